#!/usr/bin/env bash
# Prints the C++ sources that differ from the upstream branch, committed or not. If nothing differs, or there is no
# upstream, those of the last commit count too. A header counts through one source that includes it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

folders=(client common core server tests tools)

changed_since() {
  git diff --name-only --relative --diff-filter=d "$1"
  git ls-files --others --exclude-standard
}

changed_files() {
  local base
  if base=$(git merge-base HEAD '@{upstream}' 2>/dev/null) && [[ -n $(changed_since "$base") ]]; then
    changed_since "$base"
  elif git rev-parse --quiet --verify 'HEAD^' >/dev/null 2>&1; then
    changed_since 'HEAD^'
  else
    find "${folders[@]}" -name '*.cc'  # There is no history to go by.
  fi
}

# includers FILE GLOB
includers() { grep -rlF --include="$2" "#include \"${1#client/include/}\"" "${folders[@]}" | sort || true; }

# The file itself, its own source, or the first that includes it, if need be through other headers.
source_for() {
  local file=$1 found
  if [[ -f ${file%.*}.cc ]]; then
    echo "${file%.*}.cc"
    return
  fi
  for found in $(includers "$file" '*.cc') $(includers "$file" '*.h'); do
    source_for "$found"
    return
  done
}

changed_files | while read -r file; do
  if [[ $file == *.cc || $file == *.h ]]; then source_for "$file"; fi
done | sort -u
