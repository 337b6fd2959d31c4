#!/usr/bin/env bash
# Installs the wheels of the current folder, with their dependencies from wheels/, and uses nothing else.
set -euo pipefail

python3 -m venv venv
PATH=$PWD/venv/bin:$PATH
pip install --quiet --no-compile --no-index --find-links=wheels ./*.whl

# Python has brought some libraries of the same names, which must not be the ones in use.
ldd venv/lib/*/site-packages/tensord_server/bin/* |
  awk '$2 == "=>" && $3 !~ /tensord_server/ && $1 !~ /^lib(c|m|mvec|resolv)\.so/ { print "not bundled:" $0; bad = 1 } END { exit bad }'
tensord --version
python consumer/private_server.py
KERAS_BACKEND=tensord KERAS_ALLOW_UNOFFICIAL_BACKEND=1 python consumer/export_model.py
