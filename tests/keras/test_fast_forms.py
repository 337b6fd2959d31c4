"""The engine has to recognise attention, caches and quantised weights as Keras and KerasHub spell them."""

import keras
import keras_hub
import numpy as np
import pytest
from exported import assert_close, ids

SIZES = {"vocabulary_size": 64, "num_layers": 2, "hidden_dim": 64, "intermediate_dim": 64}
GROUPED = {"num_query_heads": 4, "num_key_value_heads": 2}
LANGUAGE_MODELS = {
    "gpt2": lambda hub: hub.GPT2CausalLM(hub.GPT2Backbone(**SIZES, num_heads=2, max_sequence_length=600)),
    "llama": lambda hub: hub.LlamaCausalLM(hub.LlamaBackbone(**SIZES, **GROUPED, tie_word_embeddings=True)),
    "gemma": lambda hub: hub.GemmaCausalLM(
        hub.GemmaBackbone(**SIZES, **GROUPED, head_dim=8, attention_logit_soft_cap=5)
    ),
}
PROMPT = {"padding_mask": np.arange(9) < [[2]], "token_ids": ids(64, 1, 9)}
LENGTH = 600


def language_model(name):
    model = LANGUAGE_MODELS[name](keras_hub.models)
    model.compile(sampler="greedy")
    return model


def steps_of_a_token(session, file):
    steps = session.explain(file["generate"](*(session.constant(x, "int32") for x in PROMPT.values()))).steps
    (loop,) = (step.work for step in steps if step.work.startswith("while"))
    return loop


def assert_attends_in_linear_memory(session, outputs):
    steps = session.explain(outputs).steps
    assert any(step.work == "attention" for step in steps)
    assert [step.work for step in steps if step.bytes_written >= LENGTH * LENGTH] == []


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
def test_language_models_attend_in_tiles_and_leave_their_caches_in_place(session, exported, name):
    file = exported(language_model(name), stop_token_ids=None)
    text = session.constant(np.ones((1, LENGTH), "int32"))
    assert_attends_in_linear_memory(session, file([text, text]))
    loop = steps_of_a_token(session, file)
    assert loop.count("attention") == SIZES["num_layers"]
    # What follows the last product chooses the token. A stacked cache would be joined there.
    assert "concatenate" not in loop.rpartition("update_slice; attention")[2]


@pytest.mark.filterwarnings("ignore:.*were skipped")
@pytest.mark.parametrize(("mode", "step"), [("int8", "matmul(int8)"), ("int4", "matmul(int4 weights)")])
def test_quantized_weights_are_read_as_they_are_stored(session, exported, mode, step):
    model = language_model("llama")
    model.quantize(mode)
    loop = steps_of_a_token(session, exported(model, stop_token_ids=None))
    assert loop.count(step) == loop.count("matmul") == 7 * SIZES["num_layers"] + 1


@pytest.mark.parametrize(
    "attention",
    [
        lambda: keras.layers.MultiHeadAttention(2, 4),
        lambda: keras.layers.MultiHeadAttention(2, 4, dropout=0.1),
        lambda: keras.layers.GroupQueryAttention(4, 4, 2),
    ],
)
def test_layers_attend_in_linear_memory(session, exported, tmp_path, attention):
    tokens = keras.Input((None,), dtype="int32")
    x = keras.layers.Embedding(9, 8, mask_zero=True)(tokens)
    model = keras.Model(tokens, attention()(x, x, use_causal_mask=True))
    model.save(tmp_path / "m.keras")
    text = ids(8, 1, LENGTH) * (np.arange(LENGTH, dtype="int32") < 400)
    for file in exported(model), session.load_model(tmp_path / "m.keras"):
        assert_attends_in_linear_memory(session, file(session.constant(text)))
        assert_close(file.predict(text), model.predict_on_batch(text))


def test_generate_is_traced_again_only_if_the_model_changes(monkeypatch):
    model, traces = language_model("gpt2"), []
    step = type(model).generate_step
    monkeypatch.setattr(type(model), "generate_step", lambda *args, **kwargs: traces.append(1) or step(*args, **kwargs))
    first = model.generate(PROMPT, stop_token_ids=None)
    np.testing.assert_equal(model.generate(PROMPT, stop_token_ids=None), first)
    assert len(traces) == 1

    embeddings = model.backbone.token_embedding.embeddings
    embeddings.assign(np.roll(embeddings.numpy(), 1, axis=0))
    changed = model.generate(PROMPT, stop_token_ids=None)
    assert len(traces) == 1
    model.sampler = keras_hub.samplers.BeamSampler(num_beams=2)
    model.generate(PROMPT, stop_token_ids=None)
    assert len(traces) == 2
    model.compile(sampler="greedy", run_eagerly=True)
    np.testing.assert_equal(model.generate(PROMPT, stop_token_ids=None), changed)
