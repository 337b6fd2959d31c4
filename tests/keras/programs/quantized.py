"""A small transformer after each kind of `quantize`."""

import keras
from keras import layers, quantizers

from programs.common import BATCH, PROGRAMS, ROWS, flat, floats, padded_tokens, with_weights

TOKENS = padded_tokens(11, 5)
CONFIGS = {
    "int8": quantizers.Int8QuantizationConfig(),
    "int8_weights_only": quantizers.Int8QuantizationConfig(activation_quantizer=None),
    "int4_blocks": quantizers.Int4QuantizationConfig(block_size=3),
    "int4_channels": quantizers.Int4QuantizationConfig(block_size=None),
}


def quantized_model(kind):
    tokens = keras.Input((None,), dtype="int32")
    x = layers.LayerNormalization()(layers.Embedding(11, 7)(tokens))
    x = x + layers.MultiHeadAttention(3, 3)(x, x)
    model = with_weights(keras.Model(tokens, layers.Dense(3)(layers.Dense(5, "gelu")(x))))
    model.quantize(config=CONFIGS[kind])
    return model


def predicted_and_stepped(kind):
    model = quantized_model(kind)
    predictions = model.predict(TOKENS, batch_size=BATCH, verbose=0)
    model.compile(keras.optimizers.SGD(0.1), "mse")
    model.train_on_batch(TOKENS, floats(ROWS, 5, 3))
    return {"predictions": predictions, "weights": flat(model.weights)}


PROGRAMS.update({f"transformer_in_{kind}": lambda kind=kind: predicted_and_stepped(kind) for kind in CONFIGS})
