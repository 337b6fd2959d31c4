#!/usr/bin/env bash
# Away from the checkout, the installed .deb serves the digits model to each client, installed in each of its ways.
# Before that, the wheels work alone. The git URLs are those of the last commit.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/common.sh
source scripts/install.sh
source tests/packaging/bare_root.sh

home=$root/root
digits=(digits.keras digits-test-x.npy labels.npy)

install_inside() {
  "${inside[@]}" DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@" >/dev/null
}

# expect_digits WHAT PROGRAM... expects the program to agree with Keras, which gets 357 of the 360 right.
expect_digits() {
  local answer
  answer=$("${@:2}" "$server_address" "${digits[@]}")
  [[ $answer == '357 right' ]] || die "$1 said: $answer"
  say "ok: $1"
}

# expect_python WHAT REQUIREMENT
expect_python() {
  python3 -m venv --clear "$scratch/venv"
  "$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "$2"
  expect_digits "$1" env --chdir="$home" "$scratch/venv/bin/python" consumer/classify.py
}

# expect_cmake WHAT CMAKE_FLAGS...
expect_cmake() {
  rm -rf "$home/build"
  "${inside[@]}" cmake -S consumer -B build -G Ninja --log-level=WARNING "${@:2}"
  "${inside[@]}" ninja -C build -j "$(nproc)" --quiet
  expect_digits "$1" "${inside[@]}" build/classify
}

cp -r build/packages/* tests/packaging/consumer tests/data/digits/labels.npy tests/data/models/digits{.keras,-test-x.npy} \
  "$home"
clone_into "$home/tensord"
"${inside[@]}" apt-get update -qq
python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv

# The wheels' dependencies are fetched from out here, where pip is set up.
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" download --quiet --disable-pip-version-check --python-version=3.11 --only-binary=:all: \
  --dest="$home/wheels" "$home"/*.whl
install_inside python3-venv
"${inside[@]}" consumer/use_wheels.sh
say "ok: the wheels, with no compiler and none of the server's libraries"
# Or Python's libraries could stand in for some that the .deb forgets to ask for.
"${inside[@]}" apt-get purge -qq --yes --autoremove python3-venv >/dev/null

install_inside "./$(basename "$home"/*.deb)"
server_program=("${inside[@]}" tensord)
start_server
[[ $("${inside[@]}" tensorctl --server="$server_address" eval '6 * 7') == 42 ]] || die "tensorctl does not work"
say "ok: the programs of the .deb run with its dependencies alone"

expect_python "Python, from the wheel" "$home"/tensord-*.whl
expect_python "Python, from a git URL" "git+file://$home/tensord#subdirectory=client/python"
expect_python "Python, from the Keras backend's git URL" "git+file://$home/tensord#subdirectory=client/keras"
compgen -G "$scratch/venv/lib/*/site-packages/keras_tensord/py.typed" >/dev/null || die "keras_tensord is not installed"

install_inside cmake g++ ninja-build
expect_cmake "C++, with the .deb"

cmake --install build --prefix "$scratch/installed" >/dev/null
mv "$scratch/installed" "$root/opt/moved"
stop_server
"${inside[@]}" dpkg --purge tensord >/dev/null
server_program=("${inside[@]}" /opt/moved/bin/tensord)
start_server
expect_cmake "C++ and the server, from a tree that was installed and then moved" -DCMAKE_PREFIX_PATH=/opt/moved

install_inside git libfmt-dev libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc
expect_cmake "C++, by FetchContent, with none of the server's dependencies" -DTENSORD_URL=file:///root/tensord
