"""Small models with the options and structures that the recorded ones in tests/data/models leave out."""

from collections.abc import Callable

import keras
from keras import Input, Model, Sequential, constraints, layers, ops, regularizers

VARIANTS: dict[str, Callable[[], Model]] = {}
FIRST = {"data_format": "channels_first"}


def variant(build: Callable[[], Model]) -> None:
    VARIANTS[build.__name__] = build


def side_by_side(shape: tuple[int | None, ...], *branches: Callable) -> Model:
    x = Input(shape)
    return Model(x, keras.tree.flatten([branch(x) for branch in branches]))


def masked(name: str = "tokens") -> tuple[keras.KerasTensor, keras.KerasTensor]:
    tokens = Input((None,), dtype="int32", name=name)
    return tokens, layers.Embedding(4, 4, mask_zero=True)(tokens)


@variant
def sequences() -> Model:
    return side_by_side(
        (None, 4),
        layers.Conv1D(4, 3, padding="causal", dilation_rate=2, groups=2),
        layers.Conv1DTranspose(2, 3, strides=2, padding="same"),
        layers.DepthwiseConv1D(2, depth_multiplier=2),
        layers.AveragePooling1D(3, 2, "same"),
        layers.ZeroPadding1D((1, 2)),
        layers.Cropping1D((0, 2)),
        layers.Reshape((-1, 2)),
        layers.GroupNormalization(2),
        layers.TimeDistributed(Sequential([layers.Dense(3), layers.Dense(2)])),
        layers.PReLU(shared_axes=[1]),
    )


@variant
def images() -> Model:
    return side_by_side(
        (6, 7, 2),
        layers.Resizing(4, 9),
        layers.Resizing(3, 5, "nearest", crop_to_aspect_ratio=True),
        layers.Resizing(9, 4, "bicubic", antialias=True),
        layers.CenterCrop(3, 4),
        layers.CenterCrop(8, 5),
        layers.UpSampling2D((2, 3), interpolation="bilinear"),
        layers.ZeroPadding2D(((0, 1), (2, 0))),
        layers.Cropping2D(1),
        layers.Conv2DTranspose(2, 3, strides=2, output_padding=1),
        layers.Rescaling([0.5, 2.0], [1, -1]),
        layers.Normalization(axis=(1, 3), mean=0.5, variance=2.0, invert=True),
        layers.Normalization(axis=None),
        layers.LayerNormalization(axis=[1, 3], center=False),
        layers.GroupNormalization(-1, scale=False),
        layers.Softmax(axis=[1, 2]),
        layers.TimeDistributed(layers.Conv1D(2, 2)),
        layers.GlobalMaxPooling2D(keepdims=True),
    )


@variant
def channels_first() -> Model:
    return side_by_side(
        (4, 5, 6),
        layers.Conv2D(2, 3, **FIRST),
        layers.DepthwiseConv2D(2, **FIRST),
        layers.BatchNormalization(axis=1),
        layers.GroupNormalization(2, axis=1),
        layers.ZeroPadding2D(2, **FIRST),
        layers.Cropping2D((1, 0), **FIRST),
        layers.UpSampling2D(**FIRST),
        layers.GlobalAveragePooling2D(**FIRST),
        layers.Flatten(**FIRST),
    )


@variant
def volumes() -> Model:
    reshapings = layers.ZeroPadding3D(), layers.Cropping3D(), layers.UpSampling3D((1, 2, 2))
    return side_by_side((3, 4, 3, 2), layers.Conv3D(2, 2, groups=2), *reshapings)


@variant
def random_layers() -> Model:
    return side_by_side(
        (4, 4, 3),
        layers.SpatialDropout2D(0.5),
        layers.AlphaDropout(0.5),
        layers.Dropout(0.5, (None, 1, 1, None), seed=1),
        layers.RandomFlip(),
        layers.RandomRotation(0.1),
        layers.RandomZoom(0.1),
        layers.RandomTranslation(0.1, 0.1),
        layers.RandomContrast(0.1),
        layers.RandomBrightness(0.1),
    )


def unmasked(outputs: list[keras.KerasTensor]) -> list[keras.KerasTensor]:
    """Keras cannot train on an output whose mask does not fit its loss, and an op drops the mask."""
    return [output * 1.0 for output in keras.tree.flatten(outputs)]


@variant
def dense_options() -> Model:
    return side_by_side(
        (3, 4),
        layers.Dense(2, activation=layers.LeakyReLU(0.1), use_bias=False),
        layers.Dense(2, activation=layers.PReLU()),
        layers.Dense(2, activation="gelu", kernel_regularizer="l1", activity_regularizer=regularizers.L1L2(0.01, 0.02)),
        layers.Dense(2, kernel_constraint=constraints.MaxNorm(0.5), bias_constraint=constraints.NonNeg()),
        layers.Dense(2, kernel_constraint=constraints.MinMaxNorm(1, 2, 0.5), bias_constraint=constraints.UnitNorm()),
        layers.ActivityRegularization(0.1, 0.2),
        layers.ReLU(0.5, 0.2, 0.1),
        layers.EinsumDense("...x,xyz->...yz", (2, 3), bias_axes="y"),
        layers.EinsumDense("ab...,bc->ac...", 2, bias_axes="c"),
        layers.EinsumDense("abc,bcd->abd", (3, 2), bias_axes="bd"),
    )


@variant
def op_nodes() -> Model:
    return side_by_side(
        (3, 4),
        lambda x: ops.pad(x, [[0, 0], [1, 0], [0, 2]], constant_values=1.0),
        lambda x: ops.stack(ops.unstack(layers.Dense(2)(x), axis=1), axis=2),
        lambda x: ops.where(x > 0, x, float("-inf")) * 1.0 > -1,
        lambda x: ops.cast(ops.cast(x * 3, "int32"), "float32"),
        lambda x: ops.take(x, ops.array([2, 0]), axis=2),
        lambda x: x[:, None, ::-1, 1],
        lambda x: x[..., 1:] @ ops.ones((3, 2)),
        lambda x: ops.amax(ops.abs(x), axis=(1, 2)),
        lambda x: ops.moments(ops.gelu(x), [1]),
        lambda x: ops.top_k(x, 2)[0],
        lambda x: ops.tile(x, [1, 2, 1]) / ops.norm(x),
        lambda x: ops.image.resize(ops.expand_dims(x, -1), (2, 2)),
    )


@variant
def cells() -> Model:
    tokens, x = masked()
    stack = layers.RNN([layers.LSTMCell(2), layers.GRUCell(3)], return_sequences=True, return_state=True)
    both = layers.Bidirectional(layers.SimpleRNN(2, return_sequences=True), None)
    unlike = layers.Bidirectional(layers.GRU(2), "mul", backward_layer=layers.LSTM(2, go_backwards=True))
    return Model(tokens, keras.tree.flatten([stack(x), layers.RNN(layers.LSTMCell(2))(x), both(x), unlike(x)]))


@variant
def masks_with_states() -> Model:
    (source, a), (target, b) = masked("source"), masked("target")
    states = layers.LSTM(3, return_state=True)(a)[1:]
    decoded = layers.LSTM(3, return_sequences=True)(b, initial_state=states)
    return Model([source, target], [decoded, layers.GlobalAveragePooling1D()(decoded)])


@variant
def masks_in_merges() -> Model:
    (left, a), (right, b) = masked("left"), masked("right")
    merges = (layers.Add, layers.Multiply, layers.Maximum, layers.Minimum, layers.Concatenate)
    return Model([left, right], [layers.GRU(2)(merge()([a, b])) for merge in merges])


@variant
def masks_in_a_transformer() -> Model:
    tokens, x = masked()
    for dropout in (0.0, 0.0, 1e-9):
        attended = layers.MultiHeadAttention(2, 3, dropout=dropout)(x, x, use_causal_mask=True)
        x = layers.LayerNormalization()(layers.Add()([x, attended]))
    return Model(tokens, [x, layers.GlobalAveragePooling1D()(x)])


@variant
def masks_in_a_sequential() -> Model:
    inner = Sequential([layers.Dense(3), layers.BatchNormalization(), layers.GRU(2, return_sequences=True)])
    return Sequential([Input((None,), dtype="int32"), layers.Embedding(4, 4, mask_zero=True), inner, layers.Dense(2)])


@variant
def attention() -> Model:
    (left, a), (right, b) = masked("left"), masked("right")
    image = Input((2, 3, 4))
    outputs = [
        layers.MultiHeadAttention(2, 2, 3, output_shape=(2, 2))(a, b, b, return_attention_scores=True),
        layers.MultiHeadAttention(1, 2, attention_axes=(1, 2))(image, image),
        layers.MultiHeadAttention(2, 2, attention_axes=2, use_bias=False, use_gate=True)(image, image),
    ]
    return Model([left, right, image], unmasked(outputs))


@variant
def parallel_attention() -> Model:
    (third, c), (fourth, d) = masked("third"), masked("fourth")
    outputs = [
        layers.Attention(use_scale=True)([c, d], use_causal_mask=True),
        layers.Attention(score_mode="concat")([c, d, d], return_attention_scores=True),
        layers.AdditiveAttention()([c, d]),
    ]
    return Model([third, fourth], unmasked(outputs))


@variant
def grouped_attention() -> Model:
    (left, a), (right, b) = masked("left"), masked("right")
    outputs = [
        layers.GroupQueryAttention(3, 4, 2)(a, b, return_attention_scores=True),
        layers.GlobalAveragePooling1D()(layers.GroupQueryAttention(2, 2, 1, use_gate=True)(a, a, use_causal_mask=True)),
    ]
    return Model([left, right], unmasked(outputs))


@variant
def partly_frozen() -> Model:
    x = Input((3,))
    base = Model(x, layers.Dense(3)(layers.BatchNormalization(trainable=False)(layers.Dense(3, trainable=False)(x))))
    y = Input((3,))
    return Model(y, [base(layers.BatchNormalization()(base(y))), base(y)])
