#!/usr/bin/env bash
# NVIDIA's tritonclient, unmodified, classifies digits with a model of --model-dir and with one of a session.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
source scripts/common.sh
source scripts/install.sh

program=tests/end_to_end/interop/triton_client
need_python_packages tritonclient "$program/requirements.txt"

need_scratch
mkdir -p "$scratch/models/digits/3"
cp tests/data/models/digits.keras "$scratch/models/digits/3/model.keras"
start_server --model-dir="$scratch/models"
protoc --proto_path=proto --descriptor_set_out="$scratch/inference.pb" proto/inference/inference.proto

TENSORD_SERVER=$server_address TENSORD_DESCRIPTORS=$scratch/inference.pb PYTHONPATH=client/python/src \
  "$python" "$program/main.py" "$@"
