"""The files of quantised models give what the models gave on JAX."""

import numpy as np
import pytest
from exported import assert_close, output_names
from programs import RECORDS, hub, quantized


def assert_keeps_codes(file, model):
    wanted = [(weight.dtype, tuple(weight.shape)) for weight in model.weights]
    assert [(weight.dtype, weight.shape) for weight in file.get_weights()] == wanted
    assert "int8" in dict(wanted)


@pytest.mark.parametrize("kind", quantized.CONFIGS)
def test_transformer(exported, kind):
    model = quantized.quantized_model(kind)
    file = exported(model)
    assert_keeps_codes(file, model)
    assert_close(file.predict(quantized.TOKENS), np.load(RECORDS / f"transformer_in_{kind}.npz")["predictions"])


@pytest.mark.parametrize("mode", ["int8", "int4"])
def test_llama_generates(exported, mode):
    model, recorded = hub.quantized_llama(mode), np.load(RECORDS / f"llama_in_{mode}.npz")
    file = exported(model, sampler="greedy", stop_token_ids=None)
    assert_keeps_codes(file, model)
    prompt = [hub.PROMPT["padding_mask"], hub.PROMPT["token_ids"]]
    assert_close(file.predict(prompt), recorded["logits"])
    generated = dict(zip(output_names(file["generate"]), file["generate"].call(prompt), strict=True))
    np.testing.assert_array_equal(generated["token_ids"], recorded["greedy"])
