#!/usr/bin/env bash
# Runs buf breaking on the API, and on the wire form of the stored records, against the previous main and the last
# release.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/common.sh

# In a clone of main itself the upstream is no earlier state, so this commit is what guards it. Move it at a release.
release=6ab6ad31c308
records=core/session/records
records_config='{"version": "v2", "modules": [{"path": ".", "includes": ["'$records'"]}], "breaking": {"use": ["WIRE"]}}'

previous=$(git merge-base HEAD '@{upstream}' 2>/dev/null || git rev-parse HEAD)
revisions=("$release")
git merge-base --is-ancestor "$previous" "$release" 2>/dev/null || revisions+=("$previous")

need_scratch
for revision in "${revisions[@]}"; do
  if ! git cat-file -e "$revision" 2>/dev/null; then
    say "compatibility with $revision is NOT checked, since this clone's history lacks it"
    continue
  fi
  mkdir -p "$scratch/$revision"
  git archive "$revision" proto "$records" | tar --extract --directory="$scratch/$revision"
  buf breaking proto --against "$scratch/$revision/proto"
  buf breaking . --config "$records_config" --against "$scratch/$revision" --against-config "$records_config"
done
