#!/usr/bin/env bash
# Has three releases of Keras save seeded random models, and checks that a real server predicts, trains and saves them
# alike. --help lists the phases and the flags. TENSORD_TEST_SERVER names another server program.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
source scripts/common.sh
source scripts/install.sh

interop=tests/end_to_end/interop
need_python_packages tensorflow "$interop/tensorflow_checkpoints/requirements.txt"

# The older releases share that TensorFlow, from a folder that goes first on their path.
requirements=$interop/random_models/requirements.txt
older=$TENSORD_DEV_CACHE/older-keras-$(sha256sum <"$requirements" | cut -c1-16)
if [[ ! -f $older/requirements.txt ]]; then
  say "installing the older releases of Keras in $older"
  "$python" -m pip install --quiet --disable-pip-version-check --no-deps --upgrade --target "$older" \
    --requirement "$requirements"
  cp "$requirements" "$older/requirements.txt"
fi

server_program=("${TENSORD_TEST_SERVER:-${server_program[@]}}")
start_server

export TENSORD_SERVER=$server_address OLDER_KERAS=$older KERAS_HOME=$scratch PYTHONPATH=client/python/src
"$python" "$interop/random_models/main.py" --folder "$scratch/models" "$@"
