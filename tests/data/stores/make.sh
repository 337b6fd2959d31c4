#!/usr/bin/env bash
# Makes FOLDER/tensord.sqlite, a small store with every kind of record. Run it in the project's root, after a build.
set -euo pipefail
programs=build/bin
# shellcheck source=tests/data/stores/recording.sh
source "$(dirname "${BASH_SOURCE[0]}")/recording.sh"

# Values: in a record, in chunks, and sparse.
ctl variable '[[1.0, 2.0], [3.0, 4.0]]' --as w
ctl variable '[7, -8]' --dtype int64 --non-trainable --as counts
ctl variable 'arange(20000) % 10' --dtype int32 --as chunked
ctl variable 'one_hot([2, 0], 3, sparse=True)' --as sparse

# A graph, with each kind of argument. It is stored with the settings of its time, which then change.
ctl placeholder None,2 --as x
ctl placeholder 2 --no-history --as forgetful
ctl placeholder 2,3 --sparse --as sparse_input
ctl define 'forgetful * 2' --as detached
ctl define 'x @ w + 0.5' --as y
ctl define 'sum(w[..., ::-1][None, 0:1], axis=(0, 1), keepdims=False) + [10, 20]' --as arguments
ctl define 'full([1], 18446744073709551615, "uint64")' --as huge
ctl define 'ones(2)' --as earlier_floatx
ctl define 'split(w, 2)' --as rows
ctl function create 'sum(y)' --input x --update 'counts=counts + 1' --as step
ctl config set --floatx float64 --epsilon 0.001 --image-data-format channels_first
ctl uid get layer
ctl uid get layer

# Objects of each kind, with a cycle and a slot. A given value is kept as a constant.
ctl object create --as model
ctl object add-variable model kernel --shape 2 --initializer 'Constant(3)'
ctl object add-variable model bias --value '[5, 6]'
ctl object create --kind list model w --parent model --edge items
ctl object create --kind dict zebra=w apple=counts --parent model --edge table
ctl object create --kind template --scope block --as template
ctl object add-variable '' block/scale --capture template --value 9
ctl object create --as optimizer
ctl object add-slot optimizer 'model["kernel"]' momentum --value '[0.25, 0.5]'
ctl object create --kind checkpoint optimizer=optimizer model=model --as root
ctl assign 'model["kernel"]' '[30, 40]'
ctl assign 'model["bias"]' '[50, 60]'
ctl checkpoint freeze model --as frozen
ctl object add-variable model later --value 1

# Files, and a restore that waits although its files are gone.
ctl checkpoint save root run/ckpt --numbered --on-server
ctl checkpoint save model gone --on-server
ctl object create --as waiting
ctl object add-variable waiting kernel --shape 2
ctl checkpoint restore gone --into waiting --partial --keep-status status --on-server
ctl file delete gone.index gone.data-00000-of-00001

ctl session create second
session=second
ctl variable 42 --as old
ctl session clear
ctl variable 2.5 --as w

# Layers with the history of their calls, one of them frozen, and a model that has taken a step.
ctl placeholder None,2 --as x
ctl layer create Dense '{"units": 1, "kernel_initializer": "ones", "trainable": false}' --as base
ctl layer create Dense '{"units": 1, "kernel_initializer": "ones"}' --as head
ctl define 'base(x)' --as features
ctl model create --input x --output 'head(features)' --as net
ctl model compile net --loss mse --optimizer 'SGD{"learning_rate": 0.125, "momentum": 0.5}'
ctl model train-on-batch net --x 'ones((1, 2))' --y '[[0.0]]'

# A model that keeps the version of its Keras, and a stateful layer that has taken a step.
ctl model load tests/data/models/mlp.keras --as loaded
ctl layer create SimpleRNN --as total \
  '{"units": 1, "activation": null, "stateful": true, "kernel_initializer": "ones", "recurrent_initializer": "ones"}'
ctl eval 'total(ones((1, 3, 1)))'

# Subgraphs within subgraphs, with a layer and a gradient of their own, and strings.
ctl define 'fori_loop(0, 3, lambda i, h: cond(i > 0, lambda: h + base(h), lambda: h * 2), x)' --as looped
ctl define 'custom_gradient(lambda z: (z * 2, lambda up: up * 7))(x)' --as doubled
ctl function create 'gradients(sum(doubled), [x])' --input x --as slope
ctl variable 'array(["cat", "", "dog"])' --as words
ctl model load tests/data/models/text/vectorizations.keras --as vectorizers

# A traced model that has taken a step.
ctl model load tests/data/traced/format-1.tensord --as traced
ctl model train-on-batch traced --x 'ones((1, 2))' --y '[[0.0]]'

# A variable with two patches, the second in a blob.
ctl variable 'zeros((1024, 256))' --as patched
ctl assign patched 'slice_update(patched, [3, 0], ones((1, 256)))'
ctl assign patched 'slice_update(patched, [100, 0], full((100, 256), 2.0))'

keep_store
