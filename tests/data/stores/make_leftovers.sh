#!/usr/bin/env bash
# Makes FOLDER/tensord.sqlite, a store with what dead clients left under hidden names. PROGRAMS is the folder of a tensord
# and a tensorctl that write format 1.
set -euo pipefail
programs=${2:?usage: make_leftovers.sh FOLDER PROGRAMS}
# shellcheck source=tests/data/stores/recording.sh
source "$(dirname "${BASH_SOURCE[0]}")/recording.sh"

ctl variable '[1.0, 2.0]' --as w
ctl variable 'arange(20000)' --dtype int32 --as _tensord_staged_unused
ctl variable 'one_hot([2, 0], 3, sparse=True)' --as _tensord_staged_sparse
ctl variable '[10.0, 20.0]' --as _tensord_staged_in_graph
ctl define 'w + _tensord_staged_in_graph' --as y
ctl variable '[100.0]' --as _tensord_staged_in_function
ctl function create '_tensord_staged_in_function * 2' --as f
ctl variable '[7.0]' --as _tensord_staged_in_object
ctl object create kept=_tensord_staged_in_object --as holder
ctl variable 3 --as _tensord_mine

ctl object create --as model
ctl object add-variable model kernel --value '[5, 6]'
ctl checkpoint save model saved --on-server
ctl checkpoint freeze model --as _tensord_saver_1
ctl checkpoint restore saved --as _tensord_loaded_1 --on-server
ctl object create --as waiting
ctl checkpoint restore saved --into waiting --partial --keep-status _tensord_status_1 --on-server

ctl session create second
session=second
ctl variable 'ones(100)' --as _tensord_staged_alone

keep_store
