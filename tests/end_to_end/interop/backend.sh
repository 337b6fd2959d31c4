#!/usr/bin/env bash
# Runs the tests of the Keras backend, and takes pytest's arguments. --record [PROGRAMS] records JAX's results for them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
source scripts/common.sh
source scripts/install.sh

# JAX and TensorFlow are large, so they come from the environments of the other checks, which pin the same versions.
interop=tests/end_to_end/interop
need_python_packages keras "$interop/keras_agreement/requirements.txt"
with_jax=$("$python" -c 'import site; print(site.getsitepackages()[0])')
need_python_packages tensorflow "$interop/tensorflow_checkpoints/requirements.txt"
need_python_overlay keras-hub tests/keras/requirements.txt
export PYTHONPATH=$overlay:$with_jax

if [[ ${1-} == --record ]]; then
  need_scratch
  export XLA_FLAGS='--xla_backend_optimization_level=0 --xla_allow_excess_precision=false'
  KERAS_BACKEND=jax KERAS_HOME=$scratch JAX_PLATFORMS=cpu "$python" -B tests/keras/record_programs.py "${@:2}"
else
  cd tests/keras
  "$python" -B -m pytest --quiet -p no:cacheprovider "$@"
fi
