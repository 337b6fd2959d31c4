#!/usr/bin/env bash
# Runs clang-tidy on the given sources, on all of them with --all, or else on those that changed_sources.sh names. It
# skips each that has passed before in the same state. Headers are checked through the sources that include them. It
# needs a configured build/ with its generated headers.
set -euo pipefail
cd -P "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/common.sh

export passed=$TENSORD_DEV_CACHE/clang-tidy
database=$(mktemp -d)
export database
trap 'rm -r "$database"' EXIT

# A hash of all that decides a source's verdict: the tool, its settings, the flags, and the project's files that the
# compiler reads for it. The project's own path is left out, so that clones agree.
fingerprint() {
  local source=$1 command included
  command=$(jq -r --arg file "$PWD/$source" '.[] | select(.file == $file) | .command | sub(" -o \\S+ -c "; " ")' \
    "$database/compile_commands.json")
  [[ -n $command ]] || die "$source is not a source of the build"
  included=$(cd build && sh -c "$command -M")
  {
    clang-tidy-19 --version | grep version
    clang-tidy-19 --dump-config "$source" --
    echo "${command//"$PWD"/}"
    tr -s ' ' '\n' <<<"$included" | sed -n "s|^$PWD/||p" | sort -u | xargs sha256sum
  } | sha256sum | cut -d ' ' -f 1
}

tidy() {
  local source=$1 stamp report
  stamp=$passed/$(fingerprint "$source")
  if [[ ! -e $stamp ]]; then
    echo "clang-tidy $source"
    if ! report=$(clang-tidy-19 --quiet -p "$database" "$source" 2>&1); then
      grep -v ' generated\.$' <<<"$report" >&2
      return 1
    fi
  fi
  touch "$stamp"
}
export -f die fingerprint tidy

# One command for each of our sources, though the build compiles a folder as one unit, and the kernels once for each
# instruction set. So this also finds a source that leans on its neighbours' includes.
grep -rHoP --include='unity_*.cxx' '^#include "\K[^"]+' build >"$database/units"
jq --rawfile units "$database/units" --arg root "$PWD/" '
  ($units | split("\n") | map(split(":"))) as $members
  | map(.file as $unit | (., .file = ($members[] | select($root + .[0]? == $unit) | .[1]))
        | .command = (.command | rtrimstr($unit)) + .file)
  | map(select(.file | startswith($root + "build/") | not)) | unique_by(.file)' \
  build/compile_commands.json >"$database/compile_commands.json"
case $* in
  --all) sources=$(jq -r --arg root "$PWD/" '.[].file | ltrimstr($root)' "$database/compile_commands.json") ;;
  '') sources=$(scripts/changed_sources.sh) ;;
  *) sources=$(printf '%s\n' "$@") ;;
esac

mkdir -p "$passed"
find "$passed" -type f -mtime +30 -delete
# shellcheck disable=SC2016 # The inner shell expands $1.
xargs -r -n 1 -P "$(nproc)" bash -euo pipefail -O inherit_errexit -c 'tidy "$1"' tidy <<<"$sources"
