"""Writes this folder's files of the Keras that it is run with, on JAX: 3.16, 3.15.1, 3.13.2, 3.11.3 or 3.3.3."""

import os
from pathlib import Path

os.environ.update(
    KERAS_BACKEND="jax", XLA_FLAGS="--xla_backend_optimization_level=0 --xla_allow_excess_precision=false"
)

import jax
import keras
import numpy as np
from keras import Input, Model, Sequential, layers, quantizers

FOLDER = Path(__file__).parent
RELEASE = tuple(map(int, keras.__version__.split(".")[:2]))
random = np.random.default_rng(0)
X = random.normal(size=(2, 3, 5)).astype("float32")
TOKENS = np.array([[1, 6, 0], [3, 2, 5]], "int32")


def branches(**options: object) -> Model:
    """Each output is one layer's. Most sizes are odd, and the kernels have their axes in several orders."""
    x, tokens = Input((3, 5)), Input((3,), dtype="int32")
    projections = [
        layers.Dense(7, "tanh", **options),
        layers.Dense(4, use_bias=False, **options),
        layers.EinsumDense("abc,cde->abde", (None, 3, 3), bias_axes="de", **options),
        layers.EinsumDense("abc,dce->abed", (None, 2, 3), **options),
        layers.EinsumDense("abc,bcd->ad", 3, bias_axes="d", **options),
        layers.EinsumDense("abc,bcd->abd", (3, 4), **options),
    ]
    if RELEASE >= (3, 16):  # Earlier ones cannot quantise an equation with an ellipsis.
        projections.append(layers.EinsumDense("...c,cd->...d", 3, bias_axes="d", **options))
        projections.append(layers.EinsumDense("ab...,bd->ad...", 2, bias_axes="d", **options))
    if RELEASE >= (3, 15) and not options:
        projections.append(layers.TimeDistributed(Sequential([Input((5,)), layers.Dense(2)])))
    rows = layers.Embedding(7, 5, mask_zero=True, **options)(tokens)
    return Model([x, tokens], [*(layer(x) for layer in projections), rows])


def attention(**options: object) -> Model:
    x, tokens = Input((3, 5)), Input((3,), dtype="int32")
    y = layers.LayerNormalization()(x) + layers.Embedding(7, 5, **options)(tokens)
    gate = {"use_gate": True} if RELEASE >= (3, 15) else {}
    y = layers.MultiHeadAttention(3, 3, **gate, **options)(y, y)
    y = layers.GroupQueryAttention(3, 2, 1, **gate, **options)(y, y)
    return Model([x, tokens], layers.Dense(2, **options)(y))


def quantized(model: Model, how: object) -> Model:
    model.set_weights([random.uniform(-0.7, 0.8, weight.shape) for weight in model.weights])
    model.quantize(how) if isinstance(how, str) else model.quantize(config=how)
    return model


def save(name: str, model: Model) -> Path:
    model.save(file := FOLDER / f"{RELEASE[0]}.{RELEASE[1]}_{name}.keras")
    return file


def record(name: str, model: Model, how: object) -> None:
    file = save(name, quantized(model, how))
    if "lora" in name:  # Saving rounds the kernel again, with the factors in it.
        model = keras.saving.load_model(file)

    def predict(x: np.ndarray) -> list[jax.Array]:
        return [
            y.astype("float32") for y in keras.tree.flatten(model([jax.numpy.asarray(x), jax.numpy.asarray(TOKENS)]))
        ]

    answers = {f"y{place}": y for place, y in enumerate(predict(X))}
    answers["gradient"] = jax.grad(lambda x: sum((y * y).sum() for y in predict(x)))(X)
    if len(model.outputs) == 1:
        model.compile(keras.optimizers.SGD(0.1), "mse")
        model.train_on_batch([X, TOKENS], np.zeros_like(answers["y0"]))
        answers["trained"] = predict(X)[0]
    np.savez_compressed(file.with_suffix(".npz"), x=X, tokens=TOKENS, count=model.count_params(), **answers)


if RELEASE != (3, 13):
    record("int8", branches(), "int8")
if RELEASE >= (3, 11):
    record("int4", branches(), "int4")
if RELEASE >= (3, 13):
    record("int4_attention", attention(), "int4")
if RELEASE >= (3, 15):
    record("int4_blocks", branches(), quantizers.Int4QuantizationConfig(block_size=2))
    record("int4_channels", branches(), quantizers.Int4QuantizationConfig(block_size=None))
if RELEASE >= (3, 16):
    narrow = quantizers.AbsMaxQuantizer(value_range=(-9, 20), epsilon=0.1)
    weights_only = quantizers.Int8QuantizationConfig(activation_quantizer=None)
    blocks = quantizers.Int4QuantizationConfig(block_size=3)
    record("int8_weights_only", branches(), weights_only)
    record("int8_narrow", branches(), quantizers.Int8QuantizationConfig(activation_quantizer=narrow))
    record("int4_narrow", branches(), quantizers.Int4QuantizationConfig(activation_quantizer=narrow, block_size=-1))
    for policy in "bfloat16", "mixed_bfloat16":
        record(f"int8_{policy}", branches(dtype=policy), "int8")
        record(f"int4_{policy}", branches(dtype=policy), blocks)
    record("int8_lora", branches(lora_rank=2), "int8")
    record("int8_attention", attention(), "int8")
    record("int8_attention_weights_only", attention(), weights_only)
    record("int4_attention_mapped", attention(dtype=keras.dtype_policies.DTypePolicyMap()), blocks)

    x = Input((3, 5))
    save("refused_float8", quantized(Model(x, layers.Dense(2)(x)), "float8"))
    save("refused_ternary", quantized(Model(x, layers.Dense(2)(x)), "ternary"))
    save("refused_time_distributed", quantized(Model(x, layers.TimeDistributed(layers.Dense(2))(x)), "int8"))
    save("refused_lone_attention", quantized(Model(x, layers.MultiHeadAttention(1, 2)(x, x)), "int8"))
