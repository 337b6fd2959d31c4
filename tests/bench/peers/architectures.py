"""The models, in the style of Keras's examples. Integer inputs are ids below VOCABULARY."""

from collections.abc import Callable

import keras
from keras import KerasTensor, applications, layers

CLASSES = 10
VOCABULARY = 8000

Step = Callable[[KerasTensor], KerasTensor]


def stack(shape: tuple[int, ...], *steps: Step, dtype: str = "float32") -> keras.Model:
    y = x = keras.Input(shape, dtype=dtype)
    for step in steps:
        y = step(y)
    return keras.Model(x, y)


def classify() -> Step:
    return layers.Dense(CLASSES, "softmax")


def mlp() -> keras.Model:
    return stack((784,), layers.Dense(512, "relu"), layers.Dense(512, "relu"), classify())


def recommender() -> keras.Model:
    fields, width = 16, 32
    ids, numbers = keras.Input((fields,), dtype="int32"), keras.Input((13,))
    dense = layers.Dense(width, "relu")(layers.Dense(256, "relu")(numbers))
    embedded = layers.Embedding(VOCABULARY, width)(ids)
    features = layers.Concatenate(axis=1)([embedded, layers.Reshape((1, width))(dense)])
    x = layers.Concatenate()([layers.Flatten()(layers.Dot(2)([features, features])), dense])
    return keras.Model([ids, numbers], classify()(layers.Dense(128, "relu")(layers.Dense(256, "relu")(x))))


def mobilenet_v2() -> keras.Model:
    return applications.MobileNetV2(weights=None)


def mobilenet_v3() -> keras.Model:
    return applications.MobileNetV3Small((224, 224, 3), weights=None)


def resnet50() -> keras.Model:
    return applications.ResNet50(weights=None)


def densenet121() -> keras.Model:
    return applications.DenseNet121(weights=None)


def efficientnet_b0() -> keras.Model:
    return applications.EfficientNetB0(weights=None)


def inception_v3() -> keras.Model:
    return applications.InceptionV3(weights=None, input_shape=(203, 203, 3))


def xception() -> keras.Model:
    return applications.Xception(weights=None, input_shape=(150, 150, 3))


def digits_cnn() -> keras.Model:
    return stack(
        (8, 8, 1),
        layers.Conv2D(12, 3, padding="same", activation="relu"),
        layers.MaxPooling2D(),
        layers.Conv2D(24, 3, padding="same", activation="relu"),
        layers.MaxPooling2D(),
        layers.Flatten(),
        layers.Dropout(1e-6),  # As much work as any rate, but engines that draw other numbers still agree.
        classify(),
    )


def normalized(x: KerasTensor, convolution: Step) -> KerasTensor:
    return layers.ReLU()(layers.BatchNormalization()(convolution(x)))


def plain(filters: int, size: int = 3, strides: int = 1) -> Step:
    return layers.Conv2D(filters, size, strides, "same", use_bias=False)


def residual_cnn() -> keras.Model:
    def block(filters: int, strides: int) -> Step:
        def apply(x: KerasTensor) -> KerasTensor:
            y = layers.BatchNormalization()(plain(filters)(normalized(x, plain(filters, 3, strides))))
            return layers.ReLU()(y + (x if strides == 1 else plain(filters, 1, strides)(x)))

        return apply

    blocks = block(16, 1), block(32, 2), block(64, 2)
    return stack((32, 32, 3), lambda x: normalized(x, plain(16)), *blocks, layers.GlobalAveragePooling2D(), classify())


def separable_cnn() -> keras.Model:
    def block(filters: int, strides: int) -> Step:
        depthwise = layers.DepthwiseConv2D(3, strides, "same", use_bias=False)
        return lambda x: normalized(normalized(x, depthwise), plain(filters, 1))

    return stack(
        (64, 64, 3),
        lambda x: normalized(x, plain(24, 3, 2)),
        *(block(48, 1), block(96, 2), block(96, 1), layers.MaxPooling2D(3, 2, "same"), block(192, 1)),
        layers.AveragePooling2D(2),
        layers.Flatten(),
        classify(),
    )


def unet() -> keras.Model:
    def twice(x: KerasTensor, filters: int) -> KerasTensor:
        for _ in range(2):
            x = layers.Conv2D(filters, 3, padding="same", activation="relu")(x)
        return x

    x = image = keras.Input((128, 128, 3))
    skips = []
    for filters in (16, 32, 64):
        skips.append(twice(x, filters))
        x = layers.MaxPooling2D()(skips[-1])
    x = twice(x, 128)
    for skip in reversed(skips):
        filters = skip.shape[-1]
        x = twice(layers.Concatenate()([layers.Conv2DTranspose(filters, 2, 2)(x), skip]), filters)
    return keras.Model(image, layers.Conv2D(3, 1, activation="softmax")(x))


def autoencoder() -> keras.Model:
    return stack(
        (64, 64, 1),
        *(layers.Conv2D(filters, 4, 2, "same", activation="leaky_relu") for filters in (20, 40, 80)),
        *(layers.Conv2DTranspose(filters, 3, 2, "same", activation="leaky_relu") for filters in (40, 20)),
        layers.UpSampling2D(),
        layers.Conv2D(4, 5, padding="same", activation="softmax"),
    )


def attention_block(heads: int, causal: bool = False) -> Step:
    def apply(x: KerasTensor) -> KerasTensor:
        width = x.shape[-1]
        attended = layers.MultiHeadAttention(heads, width // heads)(x, x, use_causal_mask=causal)
        x = layers.LayerNormalization()(x + attended)
        return layers.LayerNormalization()(x + layers.Dense(width)(layers.Dense(4 * width, "gelu")(x)))

    return apply


def encoder() -> keras.Model:
    return stack((128, 256), *[attention_block(4)] * 4, layers.GlobalAveragePooling1D(), classify())


def vision_transformer() -> keras.Model:
    patches = layers.Conv2D(192, 16, 16), layers.Reshape((196, 192))
    return stack((224, 224, 3), *patches, *[attention_block(3)] * 6, layers.GlobalAveragePooling1D(), classify())


def on_text(length: int, width: int, *steps: Step) -> keras.Model:
    return stack((length,), layers.Embedding(VOCABULARY, width), *steps, dtype="int32")


def short_text_encoder() -> keras.Model:
    return on_text(16, 384, *[attention_block(12)] * 4, layers.GlobalAveragePooling1D())


def long_text_encoder() -> keras.Model:
    return on_text(1024, 128, *[attention_block(4)] * 2, layers.GlobalAveragePooling1D())


def causal_decoder() -> keras.Model:
    return on_text(200, 320, *[attention_block(5, causal=True)] * 3, layers.Cropping1D((199, 0)), layers.Dense(4000))


def text_cnn() -> keras.Model:
    convolutions = (layers.Conv1D(128, 7, 3, activation="relu") for _ in range(2))
    return on_text(500, 128, *convolutions, layers.GlobalMaxPooling1D(), layers.Dense(128, "relu"), classify())


def wavenet() -> keras.Model:
    def block(dilation: int) -> Step:
        def apply(x: KerasTensor) -> KerasTensor:
            signal, gate = (
                layers.Conv1D(48, 2, padding="causal", dilation_rate=dilation, activation=name)(x)
                for name in ("tanh", "sigmoid")
            )
            return x + layers.Conv1D(48, 1)(signal * gate)

        return apply

    blocks = (block(2**i) for i in range(8))
    return stack((4000, 1), layers.Conv1D(48, 1), *blocks, layers.GlobalAveragePooling1D(), classify())


def mixer() -> keras.Model:
    def mix(x: KerasTensor) -> KerasTensor:
        return layers.Dense(x.shape[-1])(layers.Dense(2 * x.shape[-1], "gelu")(x))

    def block(x: KerasTensor) -> KerasTensor:
        x = x + layers.Permute((2, 1))(mix(layers.Permute((2, 1))(layers.LayerNormalization()(x))))
        return x + mix(layers.LayerNormalization()(x))

    patches = layers.Conv2D(160, 8, 8), layers.Reshape((144, 160))
    return stack((96, 96, 3), *patches, *[block] * 4, layers.GlobalAveragePooling1D(), classify())


def lstm() -> keras.Model:
    return stack((100, 64), layers.LSTM(256), classify())


def gru() -> keras.Model:
    return stack((200, 40), layers.GRU(128, return_sequences=True), layers.GRU(128), classify())


def bidirectional_lstm() -> keras.Model:
    first, second = layers.LSTM(64, return_sequences=True), layers.LSTM(64)
    return on_text(120, 96, layers.Bidirectional(first), layers.Bidirectional(second), classify())
