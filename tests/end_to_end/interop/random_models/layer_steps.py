"""The layers that take one tensor, but for the recurrent ones. Each function draws one for an input of that shape."""

import math
from typing import Any

from cases import Trait
from drawing import DROPS_ALL, DROPS_NOTHING, Drawing, Layer, Shape, in_keras_3, layer_step
from release import IS_KERAS_2

ACTIVATIONS = ("tanh", "tanh", "relu", "sigmoid", "elu", "selu", "softplus", "softsign", "swish", "gelu", "mish")
SPATIAL = {"ranks": (3, 4, 5), "reshapes": True, "needs_sizes": True}
IMAGES = {**SPATIAL, "ranks": (4,)}


def activation(d: Drawing) -> str | None:
    return d.pick(None, None, None, "hard_sigmoid", *ACTIVATIONS)


def epsilon(d: Drawing) -> float:
    """Large, since a few values may have a variance near zero."""
    return d.pick(0.03, 0.1, 0.3)


def penalties(d: Drawing, weight: str = "kernel") -> dict[str, Any]:
    options = {}
    if d.chance(0.08):
        kind, *factors = d.pick(("L1", 0.02), ("L2", 0.05), ("L1L2", 0.01, 0.03))
        options[f"{d.pick(weight, weight, 'activity')}_regularizer"] = d.make(f"regularizers.{kind}", *factors)
    if d.chance(0.04):
        kind, *limits = d.pick(("MaxNorm", 0.7), ("MinMaxNorm", 0.6, 0.8, 0.5), ("UnitNorm",), ("NonNeg",))
        options[f"{weight}_constraint"] = d.make(f"constraints.{kind}", *limits)
    return options


def low_rank(d: Drawing) -> dict[str, Any]:
    return {"lora_rank": 2, **d.some(0.5, lora_alpha=3)} if not IS_KERAS_2 and d.chance(0.02) else {}


def affine(d: Drawing, weight: str = "kernel") -> dict[str, Any]:
    return {"activation": activation(d), **d.some(0.15, use_bias=False), **penalties(d, weight)}


def data_format(d: Drawing, probability: float = 0.2) -> dict[str, Any]:
    return d.some(probability, data_format="channels_first")


def spatial_sizes(shape: Shape, options: dict[str, Any]) -> Shape:
    return shape[2:] if "data_format" in options else shape[1:-1]


def is_small(shape: Shape) -> bool:
    return math.prod(shape[1:]) <= 100


@layer_step(8, 8)
def dense(d: Drawing, _: Shape) -> Layer:
    return d.layer("Dense", d.width(), **affine(d), **low_rank(d))


@layer_step(2, 1.5)
def einsum_dense(d: Drawing, shape: Shape) -> Layer:
    width = d.width()
    forms = [("...x,xy->...y", width, "y")]
    if len(shape) == 3:
        forms += [("abc,cd->abd", (shape[1], width), d.pick("d", None, "bd" if shape[1] else "d"))] * 2
    equation, output_shape, bias_axes = d.pick(*forms)
    return d.layer("EinsumDense", equation, output_shape, activation(d), bias_axes, **low_rank(d))


@layer_step(4, 3)
def activating(d: Drawing, shape: Shape) -> Layer:
    unknown = [axis for axis in range(1, len(shape)) if shape[axis] is None]
    kind, options = d.pick(
        ("Activation", {"activation": d.pick("softmax", *ACTIVATIONS)}),
        ("ReLU", d.some(0.4, max_value=0.9, negative_slope=0.2, threshold=0.1)),
        ("LeakyReLU", d.some(0.5, **{"alpha" if IS_KERAS_2 else "negative_slope": 0.1})),
        ("PReLU", {"shared_axes": unknown} if unknown else d.some(0.3, shared_axes=[1])),
        ("ELU", d.some(0.5, alpha=0.6)),
        ("Identity", {}),
    )
    return d.layer(kind, **options)


@layer_step(1, 0.1)
def softmax(d: Drawing, _: Shape) -> Layer:
    return d.layer("Softmax", d.pick(-1, 1))


@layer_step(0, 1, ranks=(3,))
def masking(d: Drawing, _: Shape) -> Layer:
    return d.layer("Masking")


@layer_step(5, 5, has_modes=True)
def batch_normalization(d: Drawing, shape: Shape) -> Layer:
    options = d.some(0.15, center=False, scale=False)
    if shape[1] and len(shape) > 2 and d.chance(0.05 if d.masked else 0.3):
        options["axis"] = d.pick(1, [1, len(shape) - 1]) if IS_KERAS_2 else 1
    return d.layer("BatchNormalization", momentum=d.pick(0.6, 0.9), epsilon=epsilon(d), **options)


@layer_step(2, 3)
def layer_normalization(d: Drawing, shape: Shape) -> Layer:
    axes = d.some(0.25, axis=d.pick(1, [-2, -1])) if len(shape) > 2 and None not in shape[1:] else {}
    return d.layer("LayerNormalization", epsilon=epsilon(d), **axes, **d.some(0.15, center=False, scale=False))


@layer_step(1.5, 0.7, ranks=(3, 4, 5))
def group_normalization(d: Drawing, shape: Shape) -> Layer:
    groups = d.pick(-1, *(count for count in (1, 2, 3) if shape[-1] % count == 0))
    return d.layer("GroupNormalization", groups, epsilon=epsilon(d), **d.some(0.15, center=False, scale=False))


@layer_step(1, 1, when=in_keras_3)
def rms_normalization(d: Drawing, _: Shape) -> Layer:
    return d.layer("RMSNormalization", epsilon=epsilon(d))


@layer_step(0.7, 0.5)
def unit_normalization(d: Drawing, shape: Shape) -> Layer:
    return d.layer("UnitNormalization", -1 if shape[-1] > 2 else list(range(1, len(shape))))


@layer_step(2, 1)
def scaling(d: Drawing, shape: Shape) -> Layer:
    each = [round(d.random.uniform(0.5, 1.5), 2) for _ in range(shape[-1])]
    kind, options = d.pick(
        ("Rescaling", {"scale": 0.7, "offset": d.pick(0.0, 0.2)}),
        ("Rescaling", {"scale": each, "offset": d.pick(0.1, each)}),
        ("Normalization", {"mean": each[::-1], "variance": each, **d.some(0.3, invert=True)}),
        ("Normalization", d.some(0.3, axis=None)),
        ("LayerScale", {"init_values": 0.5, "projection_dim": shape[-1]}),
    )
    return d.layer(kind, **options)


@layer_step(0.7, 0.3, when=in_keras_3)
def pipeline(d: Drawing, _: Shape) -> Layer:
    stages = [d.layer("Rescaling", 0.8, 0.1), d.layer("Normalization", axis=None, mean=0.2, variance=1.5)]
    return d.layer("Pipeline", stages[: d.pick(1, 2)])


def dropping(d: Drawing, shape: Shape, rate: float) -> Layer:
    kind = d.pick("Dropout", "Dropout", "Dropout", "StochasticDepth", f"SpatialDropout{len(shape) - 2}D")
    return d.layer("Dropout" if kind == "SpatialDropout0D" else kind, rate)


@layer_step(2, 2, has_modes=True)
def dropout(d: Drawing, shape: Shape) -> Layer:
    return dropping(d, shape, DROPS_ALL if d.chance(0.1) else DROPS_NOTHING)


@layer_step(25, 30, when=lambda d: d.trait is Trait.NOISE)
def noise(d: Drawing, _: Shape) -> Layer:
    return d.layer(d.pick("GaussianNoise", "GaussianDropout", "AlphaDropout"), 0.4)


@layer_step(0.7, 0.7)
def activity_regularization(d: Drawing, _: Shape) -> Layer:
    return d.layer("ActivityRegularization", d.pick(0.0, 0.01), 0.02)


def convolution_of(d: Drawing, shape: Shape, keep_shape: bool) -> Layer:
    rank = len(shape) - 2
    stems = ["Conv{}D", "Conv{}D", "Conv{}DTranspose", *(["DepthwiseConv{}D", "SeparableConv{}D"] * (rank < 3))]
    kind = d.pick(*stems).format(rank)
    is_plain, is_transposed = kind == f"Conv{rank}D", kind.endswith("Transpose")
    # TensorFlow has no channels_first for a CPU, and only Keras 3 makes up for that.
    options = {} if keep_shape or IS_KERAS_2 else data_format(d, 0.1)
    sizes = spatial_sizes(shape, options)
    options["kernel_size"] = kernel = tuple(d.pick(1, 2, 2, 3, 3) for _ in sizes)

    if not keep_shape and d.chance(0.5) and (is_small(shape) or not is_transposed):
        options["strides"] = 2
    elif not is_transposed and rank < 3 and d.chance(0.25):
        options["dilation_rate"] = 2
    reaches = [(size - 1) * options.get("dilation_rate", 1) for size in kernel]
    paddings = ["same", *(["causal"] * (rank == 1 and is_plain and "data_format" not in options))]
    if not keep_shape and all(reach < size for reach, size in zip(reaches, sizes, strict=True)):
        paddings += ["valid"] * 2
    options["padding"] = d.pick(*paddings)

    if kind.startswith(("Depthwise", "Separable")):
        options |= affine(d, "depthwise") | (d.some(0.3, depth_multiplier=2) if shape[-1] <= 3 else {})
    else:
        options |= affine(d)
    if not kind.startswith("Depthwise"):
        options["filters"] = d.width()
    if is_plain and "data_format" not in options and shape[-1] % 3 == 0 and d.chance(0.04):
        options |= {"groups": 3, "filters": d.pick(3, 6)}  # Seldom, since TensorFlow compiles it.
    return d.layer(kind, **options, **(low_rank(d) if is_plain else {}))


@layer_step(6, 1.5, ranks=(3, 4, 5))
def same_convolution(d: Drawing, shape: Shape) -> Layer:
    return convolution_of(d, shape, keep_shape=True)


@layer_step(12, 0.3, **SPATIAL)
def convolution(d: Drawing, shape: Shape) -> Layer:
    return convolution_of(d, shape, keep_shape=False)


@layer_step(7, 0.5, **SPATIAL)
def pooling(d: Drawing, shape: Shape) -> Layer:
    options = {} if IS_KERAS_2 else data_format(d)
    window = tuple(min(size, d.pick(2, 2, 3)) for size in spatial_sizes(shape, options))
    kind = f"{d.pick('Max', 'Average')}Pooling{len(window)}D"
    return d.layer(kind, window, d.pick(None, 1, 2), d.pick("valid", "same"), **options)


@layer_step(2, 0.5, ranks=(3, 4, 5), reshapes=True)
def global_pooling(d: Drawing, shape: Shape) -> Layer:
    options = d.some(0.2, keepdims=True) | (data_format(d) if shape[1] and not d.masked else {})
    return d.layer(f"Global{d.pick('Max', 'Average', 'Average')}Pooling{len(shape) - 2}D", **options)


@layer_step(7, 0.5, **SPATIAL)
def resizing_by_steps(d: Drawing, shape: Shape) -> Layer:
    rank = len(shape) - 2
    options = data_format(d) if rank > 1 else {}
    sizes = spatial_sizes(shape, options)
    stem = d.pick("ZeroPadding", "Cropping", "UpSampling") if is_small(shape) else "Cropping"
    if stem == "UpSampling":
        amounts = tuple(d.pick(1, 2, 2) for _ in sizes)
        if rank == 2:
            options["interpolation"] = d.pick("nearest", "nearest", "bilinear", "bicubic", "lanczos3", "lanczos5")
    else:
        amounts = tuple((d.pick(0, 1), d.pick(0, 1)) if size > 2 else (0, 0) for size in sizes)
    return d.layer(f"{stem}{rank}D", amounts[0] if rank == 1 else amounts, **options)


@layer_step(4, 0, **IMAGES)
def resizing(d: Drawing, _: Shape) -> Layer:
    methods = ("bilinear", "nearest", "bicubic", "lanczos3", "lanczos5", *(["area"] * IS_KERAS_2))
    options = d.some(0.25, crop_to_aspect_ratio=True)
    if not IS_KERAS_2:
        options = (options or d.some(0.2, pad_to_aspect_ratio=True)) | d.some(0.3, antialias=True)
    return d.layer("Resizing", d.pick(3, 4, 7), d.pick(3, 5, 6), d.pick(*methods), **options)


@layer_step(2, 0, **IMAGES)
def center_crop(d: Drawing, _: Shape) -> Layer:
    return d.layer("CenterCrop", d.pick(2, 3, 6), d.pick(2, 3, 4))


@layer_step(1, 0.2, **SPATIAL)
def flatten(d: Drawing, _: Shape) -> Layer:
    return d.layer("Flatten", **data_format(d))


@layer_step(2, 0.4, reshapes=True, needs_sizes=True)
def reshape(d: Drawing, shape: Shape) -> Layer:
    return d.layer("Reshape", d.pick((-1, shape[-1]), (shape[-1], -1), (1, -1, shape[1]), shape[:0:-1]))


@layer_step(2, 0.3, **SPATIAL)
def permute(d: Drawing, shape: Shape) -> Layer:
    return d.layer("Permute", tuple(d.random.sample(range(1, len(shape)), len(shape) - 1)))


@layer_step(3, 5, ranks=(2,), reshapes=True)
def repeat_vector(d: Drawing, _: Shape) -> Layer:
    return d.layer("RepeatVector", d.pick(2, 4))


def augmentation(d: Drawing) -> Layer:
    kind, *args = d.pick(
        ("RandomBrightness", 0.2),
        ("RandomContrast", 0.2),
        ("RandomFlip",),
        ("RandomRotation", 0.2),
        ("RandomTranslation", 0.2, 0.1),
        ("RandomZoom", 0.2),
    )
    return d.layer(kind, *args)
