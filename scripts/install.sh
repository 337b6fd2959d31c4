# shellcheck shell=bash disable=SC2034 # The lists are for the scripts that source this one.
# What the project needs from outside, and how to get it. Source common.sh first.

BUILD_PACKAGES=(
  g++ binutils ccache cmake mold ninja-build
  grpc-proto libabsl-dev libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc
  libdnnl-dev libeigen3-dev libgoogle-perftools-dev libhwy-dev
  libhdf5-dev libzip-dev
  libisal-dev libleveldb-dev libpq-dev libsnappy-dev libsqlite3-dev
  libcivetweb-dev libcli11-dev libedit-dev libfmt-dev libspdlog-dev libssl-dev prometheus-cpp-dev
  libgmock-dev libgtest-dev nlohmann-json3-dev
)
LINT_PACKAGES=(clang-format-19 clang-tidy-19 jq shellcheck)
SANITIZER_PACKAGES=(clang-19 libclang-rt-19-dev llvm-19)
TEST_PACKAGES=(
  haproxy openssl pgbouncer postgresql sqlite3
  python3-grpcio python3-numpy python3-protobuf python3-pytest python3-scipy
)
if [[ $(uname -m) == x86_64 ]]; then TEST_PACKAGES+=(qemu-user); fi

# Installs those of the given Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not a Debian system, so nothing is installed; the equivalents of these are needed: $*"
    return
  fi

  local package
  local -a missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get update && apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "installing ${missing[*]}"
  # Scripts that run side by side take turns, since apt-get fails if another holds its locks.
  local -a apt=("${as_root[@]}" flock --close /var/lib/dpkg env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  "${apt[@]}" update >&2
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2
}

# need_program NAME URL [PACKAGE] puts on PATH a program that Debian 12 lacks and conda-forge has, by default in the
# package of its own name. URL tells how else to get it.
need_program() {
  local name=$1 url=$2 package=${3:-$1}
  local prefix=$TENSORD_DEV_CACHE/programs/$name
  command -v "$name" >/dev/null && return

  if [[ ! -x $prefix/bin/$name ]]; then
    command -v micromamba >/dev/null ||
      die "$name is needed and Debian 12 lacks it; put it on PATH ($url), or install micromamba and run this again"
    say "installing $name in $prefix"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$package" >&2
  fi
  PATH=$PATH:$prefix/bin
}

# need_python_packages NAME REQUIREMENTS sets `python` to an interpreter that has the packages listed in that file.
need_python_packages() {
  local name=$1 requirements=$2 environment
  environment=$TENSORD_DEV_CACHE/$name-$(sha256sum <"$requirements" | cut -c1-16)
  python=$environment/bin/python

  # The copy of the requirements marks an installation that was finished.
  [[ ! -f $environment/requirements.txt ]] || return 0
  python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
  say "installing $name in $environment"
  python3 -m venv --clear "$environment"
  "$python" -m pip install --quiet --disable-pip-version-check --requirement "$requirements"
  cp "$requirements" "$environment/requirements.txt"
}

# need_python_overlay NAME REQUIREMENTS sets `overlay` to a folder for the path of `python`, with just those packages.
need_python_overlay() {
  local name=$1 requirements=$2
  overlay=$TENSORD_DEV_CACHE/$name-$(sha256sum <"$requirements" | cut -c1-16)
  [[ ! -f $overlay/requirements.txt ]] || return 0
  say "installing $name in $overlay"
  "$python" -m pip install --quiet --disable-pip-version-check --no-deps --upgrade --target "$overlay" \
    --requirement "$requirements"
  cp "$requirements" "$overlay/requirements.txt"
}

# Sets `older_keras` to a folder with earlier releases of Keras, which use the backends of `python` from first on its path.
need_older_keras() {
  need_python_overlay older-keras tests/end_to_end/interop/random_models/requirements.txt
  # shellcheck disable=SC2034 # For the caller.
  older_keras=$overlay
}
