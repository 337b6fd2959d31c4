#!/usr/bin/env bash
# stage_server_wheel.sh FOLDER makes there the project of the wheel tensord-server, from the programs in build/ and
# Debian's libraries. auditwheel would leave libstdc++ and zlib to the user's system, and gathers no licences.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/common.sh

project=$1
package=$project/tensord_server
programs=(build/bin/tensord build/bin/tensorctl)

# Prints the name of the Debian package that has the library, which dpkg may know by its path outside /usr.
owner_of() {
  local path found
  path=$(realpath "$1")
  found=$(dpkg-query --search "$path" 2>/dev/null || dpkg-query --search "${path#/usr}" 2>/dev/null) ||
    die "$1 is from no Debian package, so its licence is unknown"
  echo "${found%%:*}"
}

cp --recursive packaging/server_wheel "$project"
cp LICENSE "$project"
build/bin/tensord --version | cut --delimiter=' ' --fields=2 >"$project/VERSION"
install -D --strip --target-directory="$package/bin" "${programs[@]}"
# Unlike RUNPATH, RPATH also serves the libraries, which so stay as Debian built them, and it outranks LD_LIBRARY_PATH.
# shellcheck disable=SC2016 # The loader expands it.
patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$package"/bin/*

mkdir "$package"/{lib,licenses}
libraries=$(ldd "${programs[@]}" | awk '$2 == "=>" { print $3 }' | sort --unique)
glibc=$(dpkg-query --listfiles libc6)
for library in $libraries; do
  [[ $glibc != */"${library##*/}"$'\n'* ]] || continue
  owner=$(owner_of "$library")
  cp --dereference "$library" "$package/lib"
  cp "/usr/share/doc/$owner/copyright" "$package/licenses/$owner"
  # shellcheck disable=SC2016 # The fields are dpkg's.
  dpkg-query --show --showformat="${library##*/} $owner "'https://snapshot.debian.org/package/${source:Package}/${source:Version}/\n' \
    "$owner:$(dpkg --print-architecture)" >>"$package/licenses/SOURCES"
done
cp --dereference /usr/share/common-licenses/* "$package/licenses" # The others refer to these.
# These are compiled into the programs from their headers.
for owner in libcli11-dev libeigen3-dev nlohmann-json3-dev; do
  cp "/usr/share/doc/$owner/copyright" "$package/licenses/$owner"
done

# Only glibc is left to the system, so the newest version of it that anything asks for is the platform.
newest=$(readelf --version-info "$package"/{bin,lib}/* | grep --only-matching --perl-regexp 'Name: GLIBC_\K2\.\d+' |
  sort --version-sort | tail --lines=1)
printf '[bdist_wheel]\nplat_name = manylinux_%s_%s\n' "${newest/./_}" "$(uname --machine)" >"$project/setup.cfg"
