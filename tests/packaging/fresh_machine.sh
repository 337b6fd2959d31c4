#!/usr/bin/env bash
# In a bare Debian 12, a fresh clone of the last commit passes ./dev demo and ./dev test with nothing else done first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/common.sh
source scripts/install.sh
source tests/packaging/bare_root.sh

clone_into "$root/root/tensord"
"${inside[@]}" bash -c 'cd tensord && ./dev demo && ./dev test'
say "ok: ./dev demo and ./dev test in a bare Debian 12"
