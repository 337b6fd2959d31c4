#!/usr/bin/env bash
# Checks the types of the Python packages and tools, with the settings in the client's pyproject.toml.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/common.sh
source scripts/install.sh

need_python_packages mypy tests/python/mypy-requirements.txt
"$python" -m mypy --config-file client/python/pyproject.toml --cache-dir build/mypy --no-error-summary \
  client/{keras,python}/src packaging/server_wheel tools/reference
