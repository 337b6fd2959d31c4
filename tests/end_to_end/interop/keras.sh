#!/usr/bin/env bash
# Gives seeded random expressions to a real server and to Keras, and checks that they agree. Takes --seed and --count;
# without those, it compares the ops' signatures and the layers too.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
source scripts/common.sh
source scripts/install.sh

program=tests/end_to_end/interop/keras_agreement
need_python_packages keras "$program/requirements.txt"

start_server

# The programs are tiny and run only a few times each, so optimising them would take far longer than it saves.
export XLA_FLAGS='--xla_backend_optimization_level=0 --xla_cpu_use_fusion_emitters=false'
XLA_FLAGS+=' --xla_allow_excess_precision=false --xla_cpu_parallel_codegen_split_count=1'
export KERAS_BACKEND=jax KERAS_HOME=$scratch JAX_PLATFORMS=cpu JAX_ENABLE_X64=0 PYTHONPATH=client/python/src
"$python" "$program/main.py" "$server_address" "$@"
(($# == 0)) || exit 0
"$python" "$program/signatures.py" "$server_address"
need_older_keras
PYTHONPATH=$older_keras:$PYTHONPATH TENSORD_SERVER=$server_address "$python" "${program%/*}/keras_models/main.py" Layers
