#!/usr/bin/env bash
# Has three releases of Keras save seeded random models, and checks that a real server predicts, trains and saves them
# alike. --help lists the phases and the flags. TENSORD_TEST_SERVER names another server program.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
source scripts/common.sh
source scripts/install.sh

interop=tests/end_to_end/interop
need_python_packages tensorflow "$interop/tensorflow_checkpoints/requirements.txt"
need_older_keras

server_program=("${TENSORD_TEST_SERVER:-${server_program[@]}}")
start_server

export TENSORD_SERVER=$server_address OLDER_KERAS=$older_keras KERAS_HOME=$scratch PYTHONPATH=client/python/src
"$python" "$interop/random_models/main.py" --folder "$scratch/models" "$@"
