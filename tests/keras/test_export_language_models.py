"""KerasHub's language models, with `generate`."""

import keras
import keras_hub
import numpy as np
from exported import assert_close, ids, inputs_of, output_names

from keras_tensord import cli

SIZES = {"vocabulary_size": 30, "num_layers": 1, "hidden_dim": 8, "intermediate_dim": 8}
PROMPTS = {"padding_mask": np.arange(9) < [[2], [4], [1]], "token_ids": ids(30, 3, 9)}


def assert_generates_alike(file, model, prompts, stops=None):
    wanted = model.generate(prompts, stop_token_ids=stops)
    found = file["generate"].call(keras.tree.flatten(prompts))
    np.testing.assert_equal(dict(zip(output_names(file["generate"]), found, strict=True)), wanted)


def test_generate_draws_with_the_compiled_sampler(exported):
    backbone = keras_hub.models.LlamaBackbone(**SIZES, num_query_heads=2, num_key_value_heads=1)
    model = keras_hub.models.LlamaCausalLM(backbone)
    model.compile(sampler=keras_hub.samplers.TopKSampler(seed=1))
    file = exported(model, stop_token_ids=[3])
    assert inputs_of(file["generate"]) == [("padding_mask", "int32", (-1, -1)), ("token_ids", "int32", (-1, -1))]
    assert_generates_alike(file, model, PROMPTS, [3])


def test_an_encoder_has_a_length_of_its_own(exported):
    model = keras_hub.models.BartSeq2SeqLM(keras_hub.models.BartBackbone(**SIZES, num_heads=2, max_sequence_length=9))
    file = exported(model, sampler="greedy")
    assert isinstance(model.sampler, keras_hub.samplers.TopKSampler)
    model.compile(sampler="greedy")
    prompts = {f"decoder_{key}": value for key, value in PROMPTS.items()}
    prompts |= {"encoder_padding_mask": np.ones((3, 4), bool), "encoder_token_ids": ids(30, 3, 4)}
    assert_generates_alike(file, model, prompts)


def test_a_preset_is_greedy_and_trains(session, tmp_path):
    model = keras_hub.models.GPT2CausalLM(keras_hub.models.GPT2Backbone(**SIZES, num_heads=2, dropout=0))
    model.backbone.save_to_preset(tmp_path / "preset")
    assert (
        cli.main(["export", str(tmp_path / "preset"), str(tmp_path / "m.tensord"), "--train", "--sample-weight"]) == 0
    )
    file = session.load_model(tmp_path / "m.tensord")
    model.compile(sampler="greedy")
    assert_generates_alike(file, model, PROMPTS)
    targets = ids(29, 3, 9), PROMPTS["padding_mask"].astype("float32")
    assert_close(file["train_step"](*PROMPTS.values(), *targets), model.train_on_batch(PROMPTS, *targets))
