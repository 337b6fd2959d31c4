"""Models in the style of Keras's examples."""

import keras
import numpy as np
from keras import layers, metrics, ops

from programs.common import BATCH, ROWS, adam, flat, floats, integers, padded_tokens, program, trained, with_weights

FEATURES, TARGETS, CLASSES = floats(ROWS, 5), floats(ROWS, 2, seed=1), integers(3, ROWS)
SEQUENCES, IMAGES, TOKENS = floats(ROWS, 6, 4), floats(ROWS, 8, 8, 3), padded_tokens(11, 6)


def stack(x, *parts, kind=keras.Sequential):
    return with_weights(kind([keras.Input(x.shape[1:], dtype=x.dtype), *parts]))


def regression(x, *parts, kind=keras.Sequential, **options):
    model = stack(x, *parts, layers.Dense(2), kind=kind)
    model.compile(**{"optimizer": adam(), "loss": "mse", **options})
    return trained(model, x, TARGETS, validation_split=0.2)


class Custom(layers.Layer):
    """Calls a function on its input, and on weights of the given shapes."""

    def __init__(self, function, *shapes):
        super().__init__()
        self.function = function
        self.kernels = [self.add_weight(shape) for shape in shapes]

    def call(self, x):
        return self.function(x, *(kernel.value for kernel in self.kernels))


@program
def masked_recurrence():
    return regression(
        TOKENS,
        layers.Embedding(11, 4, mask_zero=True),
        layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
        layers.GRU(3, return_sequences=True, go_backwards=True),
        layers.GlobalAveragePooling1D(),
    )


@program
def stateful_recurrence():
    """JAX's compiled steps forget the state, so there the model is called."""
    recurrent = layers.LSTM(3, stateful=True, return_sequences=True), layers.Bidirectional(layers.GRU(2, stateful=True))
    model = with_weights(keras.Sequential([keras.Input(batch_shape=(BATCH, 6, 4)), *recurrent]))
    run = model if keras.backend.backend() == "jax" else model.predict_on_batch
    outputs = [run(SEQUENCES[:BATCH]), run(SEQUENCES[:BATCH])]
    recurrent[0].reset_state()
    return {"outputs": flat([*outputs, run(SEQUENCES[:BATCH])])}


@program
def ctc():
    model = stack(SEQUENCES, layers.Conv1D(4, 3, padding="causal"), layers.Dense(5))
    model.compile(adam(), keras.losses.CTC())
    results = trained(model, SEQUENCES, np.array([[1, 2, 0], [3, 3, 0], [2, 0, 0], [1, 2, 3], [2, 1, 2]] * 2))
    return results | {"decoded": flat(ops.ctc_decode(model(SEQUENCES), np.full(ROWS, 6), "beam_search", beam_width=3))}


@program
def spectral_normalization(**options):
    dense = layers.Dense(4, kernel_regularizer="l2", activity_regularizer="l2", bias_constraint="non_neg")
    return regression(FEATURES, layers.SpectralNormalization(dense), **options)


class Centre(layers.Layer):
    """Reads what it has just assigned."""

    def build(self, shape):
        self.mean = self.add_weight(shape[1:], trainable=False)

    def call(self, x, training=False):
        if training:
            self.mean.assign((self.mean + ops.mean(x, axis=0)) / 2)
        self.add_loss(ops.mean(x**2))
        return x - self.mean


@program
def layer_with_state(**options):
    return regression(FEATURES, layers.Dense(3), Centre(), **options)


class Doubling(keras.Sequential):
    def train_step(self, state, data):
        return super().train_step(state, (data[0] * 2, data[1]))

    def test_step(self, state, data):
        return super().test_step(state, (data[0] * 2, data[1]))

    def predict_step(self, state, data):
        return super().predict_step(state, data * 2)


@program
def steps_that_call_the_stock_ones(**options):
    parts = layers.Dense(3, kernel_regularizer="l2"), Centre()
    return regression(FEATURES, *parts, kind=Doubling, metrics=["mae"], **options)


@program
def optimizer_options():
    schedule = keras.optimizers.schedules.CosineDecay(0.01, 8, warmup_target=0.05, warmup_steps=2)
    optimizer = adam(learning_rate=schedule, use_ema=True, gradient_accumulation_steps=2, global_clipnorm=0.3)
    scaled = keras.optimizers.LossScaleOptimizer(optimizer, dynamic_growth_steps=2)
    return regression(FEATURES, layers.Dense(4, activation="tanh"), optimizer=scaled, steps_per_execution=2)


@program
def two_inputs_and_outputs():
    inputs = {"features": keras.Input((5,), name="features"), "tokens": keras.Input((None,), name="tokens")}
    both = layers.concatenate([inputs["features"], ops.max(layers.Embedding(11, 3)(inputs["tokens"]), axis=1)])
    outputs = {"size": layers.Dense(2, name="size")(both), "odd": layers.Dense(1, "sigmoid", name="odd")(both)}
    model = with_weights(keras.Model(inputs, outputs))
    model.compile(
        adam(),
        {"size": "huber", "odd": "binary_crossentropy"},
        loss_weights={"size": 0.3, "odd": 2},
        weighted_metrics={"size": [metrics.R2Score()], "odd": [metrics.AUC(), "accuracy"]},
    )
    x, y = {"features": FEATURES, "tokens": TOKENS}, {"size": TARGETS, "odd": CLASSES % 2}
    return trained(model, x, y, sample_weight=abs(FEATURES[:, 0]))


@program
def fine_tuning():
    base = stack(IMAGES, layers.Conv2D(3, 3), layers.BatchNormalization(), layers.ReLU(6), layers.MaxPooling2D())
    model = stack(IMAGES, base, layers.GlobalAveragePooling2D(), layers.Dense(3, "softmax"))
    results = {}
    for base.trainable in False, True:
        model.compile(adam(), "sparse_categorical_crossentropy")
        logs = trained(model, IMAGES, CLASSES, class_weight={0: 1, 1: 2, 2: 0.5})
        results |= {f"{name}_{base.trainable}": value for name, value in logs.items()}
    return results


@program
def control_flow():
    @ops.custom_gradient
    def rounded(x):
        return ops.round(x * 4) / 4, lambda upstream: upstream / 2

    def call(x, kernel):
        state, _ = ops.scan(lambda h, step: (ops.tanh(h @ kernel + step), None), x[:, 0], ops.moveaxis(x, 1, 0))
        state = ops.fori_loop(0, 3, lambda i, h: h + i * ops.sin(h) / 4, state)
        return ops.cond(ops.mean(state) > 0, lambda: state @ kernel, lambda: rounded(state))

    return regression(SEQUENCES, layers.Dense(4), Custom(call, (4, 4)))


@program
def graph_attention():
    targets, sources = integers(6, 2, 14)

    def call(x, attention):
        neighbours = x.swapaxes(0, 1).take(sources, axis=0)
        scores = ops.exp(neighbours.dot(attention).clip(-1, 1))
        shares = scores / ops.segment_sum(scores, targets, 6)[targets]
        return ops.segment_sum(neighbours * shares, targets, 6).max(axis=0)

    return regression(SEQUENCES, layers.Dense(4), Custom(call, (4, 1)))


def in_mixed_precision(policy):
    def loop(x):
        return ops.fori_loop(1, 3, lambda i, h: h * (i * 0.5) * ops.sqrt(2.0), x)

    keras.config.set_dtype_policy(policy)
    parts = layers.Conv1D(4, 3), layers.BatchNormalization(), layers.Bidirectional(layers.LSTM(3)), Custom(loop)
    return regression(SEQUENCES, *parts, optimizer=keras.optimizers.SGD(0.1))


@program
def mixed_float16():
    return in_mixed_precision("mixed_float16")


@program
def mixed_bfloat16():
    return in_mixed_precision("mixed_bfloat16")
