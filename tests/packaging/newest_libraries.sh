#!/usr/bin/env bash
# Builds everything in build-newest/ with conda-forge's current compiler and libraries, which are what newer
# distributions have or soon will, and runs the tests. The arguments are ctest's.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/common.sh

prefix=$TENSORD_DEV_CACHE/newest
packages=(
  cmake gxx ninja
  eigen libgrpc libhwy libprotobuf onednn
  cli11 fmt gperftools gtest hdf5 isa-l leveldb libedit libpq libzip nlohmann_json openssl prometheus-cpp snappy sqlite zlib
  'spdlog>=1.15' # Else the solver may take an old one, which has a copy of fmt inside.
)

command -v micromamba >/dev/null || die "micromamba is needed: https://mamba.readthedocs.io"
if [[ ! -f $prefix/include/civetweb.h ]]; then
  say "installing conda-forge's libraries in $prefix"
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${packages[@]}" >&2
  # conda-forge has no civetweb. Debian's is linked in, since searching its folders would find the old libraries too.
  ln -s /usr/lib/*/libcivetweb.so* "$prefix/lib/"
  # Its compiler's glibc is too old to have all the vector functions.
  ln -s /usr/lib/*/libmvec.so* "$prefix/lib/"
  ln -s /usr/include/civetweb.h "$prefix/include/"
fi
micromamba list --prefix "$prefix" '^(eigen|gxx|libgrpc|libprotobuf|onednn)$' >&2

[[ -f build-newest/build.ninja ]] ||
  "$prefix/bin/cmake" -S . -B build-newest -G Ninja -DCMAKE_CXX_COMPILER="$prefix/bin/g++" -DCMAKE_PREFIX_PATH="$prefix"
"$prefix/bin/cmake" --build build-newest --parallel "$(nproc)" --target all tensord_bench tensord_fuzz_targets
"$prefix/bin/ctest" --test-dir build-newest --parallel "$(nproc)" --output-on-failure --no-tests=error "$@"
