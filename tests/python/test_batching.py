"""The server computes in batches that fit, wherever that cannot change the answer."""

import numpy as np
import pytest
from support import inference_messages, serve

import tensord
from tensord import ops

RANDOM = np.random.default_rng(0)
SAMPLES = 1009  # A prime, so that no batch size divides it.
WIDTH = 8192  # With it, a tensor for all the samples takes twice the server's memory.


@pytest.fixture(scope="module")
def tight():
    with serve("--memory-limit=16MiB") as server, tensord.Client(server.grpc) as client:
        yield client


@pytest.fixture
def s(tight):
    with tight.create_session() as session:
        yield session


def noise(*shape):
    return RANDOM.standard_normal(shape, "float32")


def convolutional(s):
    layers = [
        s.layer("Conv2D", filters=64, kernel_size=3, padding="same", activation="relu"),
        s.layer("BatchNormalization"),
        s.layer("DepthwiseConv2D", kernel_size=3),
        s.layer("MaxPooling2D"),
        s.layer("Flatten"),
        s.layer("Dropout", rate=0.5),
        s.layer("Dense", units=10, activation="softmax"),
    ]
    return layers, noise(SAMPLES, 12, 12, 1)


def recurrent(s):
    layers = [
        s.layer("Embedding", input_dim=50, output_dim=128, mask_zero=True),
        s.layer("LSTM", units=8, return_sequences=True),
        s.layer("Dense", units=4),
        s.layer("GRU", units=4, go_backwards=True),
    ]
    return layers, RANDOM.integers(50, size=(SAMPLES, 64), dtype="int32")


@pytest.mark.parametrize("make", [convolutional, recurrent])
def test_every_way_to_predict_fits(s, make):
    layers, x = make(s)
    model = s.sequential([s.placeholder((None, *x.shape[1:]), x.dtype), *layers])
    expected = model.predict(x, batch_size=32)
    for data in x, s.variable(x):
        np.testing.assert_allclose(model.predict(data), expected, atol=1e-6)
    np.testing.assert_allclose(s.eval(f"{model.name}(a)", {"a": x}), expected, atol=1e-6)
    model.compile(loss="mse")
    assert model.evaluate(x, expected)["loss"] < 1e-10


def test_a_mask_of_attention_and_its_hidden_scores_fit(s):
    tokens = s.placeholder((None, None), "int32")
    embedded = s.layer("Embedding", input_dim=9, output_dim=4, mask_zero=True)(tokens)
    attended = s.layer("MultiHeadAttention", num_heads=2, key_dim=2)(embedded, embedded)
    model = s.model(tokens, s.layer("GlobalAveragePooling1D")(s.layer("LayerNormalization")(attended)))
    x = RANDOM.integers(9, size=(SAMPLES, 64), dtype="int32")
    np.testing.assert_allclose(model.predict(x), model.predict(x, batch_size=32), atol=1e-5)


def test_a_bad_index_in_a_late_batch_names_its_layer(s):
    layers, x = recurrent(s)
    x[-1, -1] = 50
    with pytest.raises(tensord.InvalidArgumentError, match="embedding"):
        s.sequential([s.placeholder((None, 64), "int32"), *layers]).predict(x)


def widened(s, x):
    """`x`, by way of a tensor that is too large."""
    for units in WIDTH, 4:
        x = s.layer("Dense", units=units, kernel_initializer="identity")(x)
    return x


def test_model_infer_fits(s, tmp_path):
    messages = inference_messages(tmp_path)
    a, x = s.placeholder((None, 4), name="a"), noise(SAMPLES, 4)
    request = messages["ModelInferRequest"](
        model_name=s.model(a, widened(s, a)).name,
        inputs=[{"name": "a", "datatype": "FP32", "shape": x.shape}],
        raw_input_contents=[x.tobytes()],
    )
    assert s._remote.transport.call(request, messages["ModelInferResponse"]).raw_output_contents == [x.tobytes()]


def test_outputs_need_not_start_with_the_samples(s):
    a, b, x, y = s.placeholder((None, 4)), s.placeholder((None, 4)), noise(SAMPLES, 4), noise(SAMPLES, 4)
    h = widened(s, a) - b
    outputs = [h, ops.transpose(h), ops.reshape(h, (-1, 2)), ops.argsort(h), ops.sum(s.variable([1.0, 2.0]))]
    expected = [x - y, (x - y).T, (x - y).reshape(-1, 2), np.argsort(x - y), 3]
    for result, wanted in zip(s.function([a, b], outputs)(x, y), expected, strict=True):
        np.testing.assert_array_equal(result, wanted)


ACROSS_SAMPLES = [
    "h - mean(h, axis=0)",
    "softmax(h, axis=0)",
    "transpose(softmax(transpose(h)))",
    "cumsum(h, axis=0)",
    "sort(h, axis=0)",
    "h[::-1]",
    "roll(h, 1, axis=0)",
    "h - h[:1]",
    "h / cast(shape(h)[0], 'float32')",
    "h + cast(arange(shape(h)[0]), 'float32')[:, None]",
    "reshape(transpose(h), (-1, 4)) + h",
    "h @ (transpose(h) @ h)",
    "concatenate([h, h])[::2]",
    "h + random.normal((4,), seed=1)",
    "random.dropout(h, 0.5, seed=1)",
    "take(h, cast(abs(h[:, 0]) > 1, 'int32'), axis=0)",
    "conv(h[None], ones((3, 4, 4)), padding='same')[0]",
    "h * cast(size(nonzero(h > 0)[0]), 'float32')",
]


@pytest.mark.parametrize("expression", ACROSS_SAMPLES)
def test_what_batches_would_change_is_not_cut(s, expression):
    a, x = s.placeholder((None, 4)), noise(SAMPLES, 4)
    s.define(widened(s, a), name="h")
    s.eval(expression, {"h": x})
    with pytest.raises(tensord.ResourceExhaustedError, match="memory"):
        s.eval(expression, {a: x})


def test_batch_statistics_and_states_are_those_of_all_the_samples():
    x = noise(SAMPLES, 16) + np.arange(SAMPLES, dtype="float32")[:, None]
    with serve("--memory-limit=128MiB") as server, tensord.connect(server.grpc) as s:
        a = s.placeholder((None, 16))
        normalised = s.layer("BatchNormalization")(widened(s, a[:, :4]), training=True)
        expected = (x - x.mean(0)) / np.sqrt(x.var(0) + 1e-3)
        np.testing.assert_allclose(s.eval(normalised, {a: x}), expected[:, :4], atol=1e-4)

        b = s.placeholder((SAMPLES, 16))
        options = {"units": 1, "stateful": True, "activation": None}
        summing = s.layer("SimpleRNN", kernel_initializer="ones", recurrent_initializer="ones", **options)
        model = s.model(b, summing(widened(s, b[:, :4])[:, None]))
        for calls in 1, 2:
            np.testing.assert_allclose(model.predict(x)[:, 0], calls * x[:, :4].sum(1), rtol=1e-5, atol=1e-5)
