"""Whole Keras programs give what they gave on JAX."""

import numpy as np
import pytest
from keras_hub import samplers
from programs import PROGRAMS, RECORDS, custom_steps, hub

# Two units in the last place of 1, since JAX and the server round to 16 bits at different points.
TOLERANCES = {"mixed_float16": 2**-9, "mixed_bfloat16": 2**-6}


def assert_as_recorded(name, results):
    tolerance = TOLERANCES.get(name, 2e-5)
    with np.load(RECORDS / f"{name}.npz") as recorded:
        assert sorted(results) == sorted(recorded)
        for key, value in results.items():
            np.testing.assert_allclose(value, recorded[key], rtol=1e-4, atol=tolerance, err_msg=key, strict=True)


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    assert_as_recorded(name, PROGRAMS[name]())


@pytest.mark.parametrize("name", ["spectral_normalization", "layer_with_state", "steps_that_call_the_stock_ones"])
def test_program_run_eagerly(name):
    assert_as_recorded(name, PROGRAMS[name](run_eagerly=True))


@pytest.mark.parametrize("run_eagerly", [False, True])
@pytest.mark.parametrize(("name", "kind"), [("vae", custom_steps.Vae), ("gan", custom_steps.Gan)])
def test_step_that_assigns_its_state(name, kind, run_eagerly):
    assert_as_recorded(name, PROGRAMS[name](kind, run_eagerly=run_eagerly))


@pytest.mark.parametrize("make_model", [hub.gpt2_model, hub.llama_model, hub.gemma_model])
@pytest.mark.parametrize(
    ("kind", "options", "is_allowed"),
    [
        (samplers.TopKSampler, {"k": 3}, lambda likelier: np.count_nonzero(likelier, axis=-1) < 3),
        (samplers.TopPSampler, {"p": 0.4}, lambda likelier: likelier.sum(axis=-1) < 0.4 + 1e-5),
        (samplers.RandomSampler, {}, lambda likelier: likelier.sum(axis=-1) < 1),
    ],
    ids=["top_k", "top_p", "random"],
)
def test_sampler_draws_what_it_may_and_follows_its_seed(make_model, kind, options, is_allowed):
    model = make_model()
    tokens = hub.generate(model, kind(**options, seed=1))["token_ids"]
    given = hub.PROMPT["padding_mask"]
    assert (tokens[given] == hub.PROMPT["token_ids"][given]).all()
    assert (hub.generate(model, model.sampler)["token_ids"] != tokens).any()
    assert (hub.generate(model, kind(**options, seed=1))["token_ids"] == tokens).all()

    odds = np.exp(model.predict_on_batch({"token_ids": tokens, "padding_mask": np.ones_like(given)})[:, :-1])
    chances = odds / odds.sum(axis=-1, keepdims=True)
    likelier = chances * (chances > np.take_along_axis(chances, tokens[:, 1:, None], axis=-1) + 1e-6)
    assert is_allowed(likelier)[~given[:, 1:]].all()
