#!/usr/bin/env bash
# Follows docs/guide.md to its end, where tritonclient calls the model that it has trained.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
source scripts/common.sh
source scripts/install.sh

need_python_packages tritonclient tests/end_to_end/interop/triton_client/requirements.txt
PYTHONPATH=tools/reference "$python" -B tests/manual/follow.py docs/guide.md --programs=build/bin
