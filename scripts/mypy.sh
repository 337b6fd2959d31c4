#!/usr/bin/env bash
# Checks the types of the Python package and tools, with the settings in the package's pyproject.toml.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/common.sh
source scripts/install.sh

need_python_packages mypy tests/python/mypy-requirements.txt
"$python" -m mypy --config-file client/python/pyproject.toml --cache-dir build/mypy --no-error-summary client/python/src \
  tools/reference
