#!/usr/bin/env bash
# Passes checkpoints and Keras models between a real server and TensorFlow, in both directions. Takes unittest's
# arguments, such as -k.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
source scripts/common.sh
source scripts/install.sh

interop=tests/end_to_end/interop
need_python_packages tensorflow "$interop/tensorflow_checkpoints/requirements.txt"

start_server

export TENSORD_SERVER=$server_address KERAS_BACKEND=tensorflow KERAS_HOME=$scratch TF_CPP_MIN_LOG_LEVEL=2
export PYTHONPATH=client/python/src
"$python" "$interop/tensorflow_checkpoints/main.py" "$@"
"$python" "$interop/tensorflow_checkpoints/keras_checkpoints.py" "$@"
"$python" "$interop/keras_models/main.py" Exchange "$@"
