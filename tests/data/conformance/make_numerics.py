"""Writes numerics.jsonl, with Keras 3.16 on JAX: linear algebra, signals and images."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import jax
import keras
import numpy as np

Array = np.ndarray
random = np.random.default_rng(0)
cases: list[dict[str, object]] = []


def draw(*shape: int) -> Array:
    return random.normal(size=shape).round(2).astype("float32")


def unit(*shape: int) -> Array:
    return random.uniform(size=shape).round(2).astype("float32")


def floats(*rows: object) -> Array:
    return np.array(rows, "float32")


def described(x: Array) -> dict[str, object]:
    x = np.asarray(x)
    values = x.ravel().tolist()
    if x.dtype.kind == "f":
        values = [float(f"{value:.7g}") if np.isfinite(value) else str(value) for value in values]
    return {"dtype": str(x.dtype), "shape": list(x.shape), "values": values}


def function_of(expression: str) -> Callable[[dict[str, Array]], object]:
    return lambda inputs: eval(expression, vars(keras.ops) | inputs)


def add(expression: str, **fields: object) -> None:
    op = re.findall(r"([\w.]+)\(", re.sub(r"\b(abs|gradients|sin|sum)\(", "", expression))[0]
    cases.append({"id": f"numerics/{op}/{len(cases) + 1}", "expression": expression, **fields})


def add_results(expression: str, inputs: dict[str, Array], results: list[Array]) -> None:
    given = {name: described(x) for name, x in inputs.items()}
    add(expression, inputs=given, expect=[described(y) for y in results], rtol=3e-4, atol=1e-4)


def case(expression: str, slopes: str = "", **inputs: Array) -> None:
    """Also records the gradients for the inputs that `slopes` names, of a sum over all float results."""
    function = function_of(expression)
    result = jax.jit(function)(inputs)
    add_results(expression, inputs, jax.tree.leaves(result))
    if not slopes:
        return
    terms = [expression]
    if isinstance(result, tuple | list):
        terms = [f"({expression})[{i}]" for i, y in enumerate(result) if y.dtype.kind == "f"]
    loss = " + ".join(f"sum(sin({term}))" for term in terms)
    names = slopes.split()
    gradient = jax.grad(lambda varied: function_of(loss)(inputs | varied))
    found = jax.jit(gradient)({name: inputs[name] for name in names})
    add_results(f"gradients({loss}, [{', '.join(names)}])", inputs, [found[name] for name in names])


def static(expression: str, **shapes: tuple[int | None, ...]) -> None:
    results = jax.tree.leaves(function_of(expression)({name: keras.KerasTensor(x) for name, x in shapes.items()}))
    add(
        expression,
        placeholders={name: {"dtype": "float32", "shape": shape} for name, shape in shapes.items()},
        expect=[{"dtype": y.dtype, "shape": y.shape} for y in results],
    )


def refused(*expressions: str) -> None:
    for expression in expressions:
        add(expression, inputs={}, error=True)


# Vectors are compared without their signs, which are arbitrary.
for shape in (4, 4), (2, 5, 3), (3, 5):
    a = draw(*shape)
    case("qr(a)", "a", a=a)
    case("qr(a, 'complete')", a=a)
    case("lu_factor(a)", "a", a=a)
    case("(abs(svd(a, False)[0]), svd(a, False)[1], abs(svd(a, False)[2]))", "a", a=a)
    case("svd(a, compute_uv=False)", "a", a=a)
    case("pinv(a)", "a", a=a)
low_rank = floats([1, 2, 3], [2, 4, 6], [1, 0, 1], [0, 2, 2])
root = draw(2, 4, 4)
case("(eigh(a)[0], abs(eigh(a)[1]))", "a", a=root + root.swapaxes(1, 2))
case("pinv(a)", "a", a=2 * np.eye(3, dtype="float32"))
case("pinv(a)", "a", a=low_rank)
case("pinv(a, 0.5)", a=draw(4, 3))
case("pinv(a)", a=np.zeros((2, 3), "float32"))
case("pinv(a)", a=draw(0, 3))
case("lstsq(a, b)", "a b", a=draw(5, 3), b=draw(5))
case("lstsq(a, b, -1)", "a b", a=draw(3, 5), b=draw(3, 2))
case("lstsq(a, b, 0.01)", a=low_rank, b=draw(4))
case("(matrix_rank(a), matrix_rank(a, 3.0), matrix_rank(0 * a))", a=low_rank)
case("matrix_rank(a)", a=np.ones((2, 3, 3), "int32"))
case("slogdet(a)", "a", a=draw(4, 4, 4))
case("slogdet(a)", a=floats([1, 2], [2, 4]))
case("logdet(a)", "a", a=root @ root.swapaxes(1, 2) + np.eye(4, dtype="float32"))
for upper in False, True:
    case(f"cholesky_inverse(a, {upper})", "a", a=unit(3, 3) + np.eye(3, dtype="float32"))
for n in 0, 1, 5, -3:
    case(f"matrix_power(a, {n})", "a", a=0.3 * unit(2, 3, 3) + np.eye(3, dtype="float32"))
case("matrix_power(a, 20)", a=np.array([[1, 1], [1, 0]], "int32"))
case("qr(a, 'complete')", a=draw(3, 0))
case("svd(a)", a=draw(0, 2))
case("svd(a, compute_uv=False)", a=floats([1, np.nan], [2, 3]))
static("svd(a)", a=(None, 5, 3))
static("(qr(a)[1], lu_factor(a)[1], pinv(a), matrix_rank(a))", a=(None, 3, 5))
static("eigh(a)", a=(None, 3, 3))
refused("qr(ones(3))", "qr(eye(2), 'r')", "eigh(ones((2, 3)))", "lstsq(eye(2), ones(3))", "matrix_power(eye(2), 0.5)")

for n in 1, 6, 17:
    a, b = draw(2, n), draw(2, n)
    case("fft((a, b))", "a b", a=a, b=b)
    case("rfft(a)", "a", a=a)
for op in "fft2", "ifft2":
    case(f"{op}((a, b))", "a b", a=draw(2, 3, 4), b=draw(2, 3, 4))
for length in None, 3, 8, 19:
    case(f"rfft(a, {length})", a=draw(2, 7))
    case(f"irfft((a, b), {length})", "a b", a=draw(2, 4), b=draw(2, 4))
case("extract_sequences(a, 4, 3)", "a", a=draw(2, 12))
case("extract_sequences(a, 2, 5)", a=np.arange(11, dtype="int32"))
case("extract_sequences(a, 4, 1)", a=draw(2, 3))
for options in "8, 2, 8", "5, 3, 8, window='hamming', center=False", "4, 2, 7, window=None", "4, 3, 4, window=w":
    window = {"w": unit(4) + 0.5} if "=w" in options else {}
    bins = int(options.split(", ")[2]) // 2 + 1
    case(f"stft(a, {options})", "a", a=draw(2, 16), **window)
    case(f"istft((a, b), {options})", "a b", a=draw(2, 5, bins), b=draw(2, 5, bins), **window)
for length in 5, 50:
    case(f"istft((a, b), 4, 2, 4, {length}, 'hamming')", a=draw(5, 3), b=draw(5, 3))
for n in 0, 1, 6, 7:
    case(f"(bartlett({n}), blackman({n}), hamming({n}), hanning({n}), kaiser({n}, 8.6))")
static("stft(a, 8, 2, 16)", a=(None, None))
static("stft(a, 8, 2, 16)", a=(None, 40))
static("istft((a, b), 8, 2, 16)", a=(None, 9, 9), b=(None, 9, 9))
static("(irfft((a, b)), rfft(a, 8)[0])", a=(3, None), b=(3, None))
refused("fft(ones((2, 3)))", "fft((ones(2), ones(3)))", "fft2((ones(2), ones(2)))", "fft((arange(2), arange(2)))")
refused("rfft(ones(3), 0)", "stft(ones(9), 8, 2, 4)", "stft(ones(9), 4, 0, 4)", "stft(ones(9), 4, 2, 4, ones(3))")

FIRST = "data_format='channels_first'"
for op in "rgb_to_grayscale", "rgb_to_hsv", "hsv_to_rgb":
    case(f"image.{op}(a)", "a", a=unit(2, 2, 3, 3) * 0.97)
    case(f"image.{op}(a, {FIRST})", a=unit(3, 2, 2))
case("image.rgb_to_hsv(a)", a=floats([[0, 0, 0], [1, 1, 1], [1, 0, 1], [0, 1, 1], [1, 1, 0], [-1, -2, -3]]))
case("image.rgb_to_grayscale(a)", a=(255 * unit(2, 2, 3)).astype("uint8"))
transforms = floats(
    [0.913, 0.217, -1.331, -0.311, 1.123, 0.707, 0, 0], [1.517, 0.113, 2.219, 0.419, -1.213, 1.113, 0, 0]
)
for mode in "constant", "nearest", "wrap", "mirror", "reflect":
    for order, interpolation in enumerate(["nearest", "bilinear"]):
        slopes = "a t" if order else ""
        case(f"image.map_coordinates(a, t, {order}, '{mode}', 2)", slopes, a=draw(3, 4), t=4 * draw(2, 3, 4) + 0.005)
        case(f"image.affine_transform(a, t, '{interpolation}', '{mode}', 2)", a=draw(2, 3, 4, 2), t=transforms)
case("image.map_coordinates(a, t, 0)", a=draw(4), t=floats([-0.5, 0.5, 1.5, 2.5, 3.5]))
case("image.map_coordinates(a, t, 1)", a=np.arange(24, dtype="int32").reshape(2, 3, 4), t=2 * unit(3, 6))
case(f"image.affine_transform(a, t, {FIRST})", "a", a=draw(2, 3, 4), t=transforms[0])
case("image.affine_transform(a, t)", a=(255 * unit(3, 4, 1)).astype("uint8"), t=transforms[0])
corners = floats([0, 0], [4, 0], [4, 3], [0, 3])
case("image.perspective_transform(a, s, e)", "a s e", a=draw(2, 4, 5, 2), s=corners, e=corners + 0.4 * draw(4, 2))
starts = corners + 0.3 * draw(2, 4, 2)
case(f"image.perspective_transform(a, s, e, 'nearest', 3, {FIRST})", a=draw(2, 1, 4, 5), s=starts, e=starts[::-1])
case("image.gaussian_blur(a)", "a", a=draw(2, 4, 5, 2))
case(f"image.gaussian_blur(a, (4, 5), s, {FIRST})", "a s", a=draw(2, 5, 3), s=floats(0.7, 2))
case("image.sobel_edges(a)", "a", a=draw(2, 3, 4, 2))
case(f"image.sobel_edges(a, {FIRST})", a=draw(1, 2, 3, 4))
case("image.ssim(a, b)", a=unit(12, 11, 1), b=unit(12, 11, 1))
case(f"image.ssim(a, b, 2.0, 3, 0.8, 0.1, 0.2, {FIRST})", "a b", a=unit(2, 2, 4, 5), b=unit(2, 2, 4, 5))
for method in "linear", "cubic", "lanczos3", "lanczos5":
    for antialias in True, False:
        expression = f"image.scale_and_translate(a, (3, 7, 2), s, t, (0, 1), '{method}', {antialias})"
        case(expression, "a s t", a=draw(6, 4, 2), s=floats(0.53, 1.41), t=floats(0.21, 0.83))
for options in "2", "(2, 3), 1", "3, 2, padding='same'", "2, 1, 2", f"2, (1, 2), {FIRST}":
    case(f"image.extract_patches(a, {options})", "a", a=draw(2, 4, 5, 3))
case("image.extract_patches(a, (2, 1, 2))", a=draw(4, 2, 4, 2))
case("image.extract_patches_3d(a, 2, 1, padding='same')", "a", a=draw(1, 2, 3, 2, 1))
for options in (
    "2",
    "2, (5, 3), padding='same'",
    "2, strides=1",
    "2, strides=(1, 3), reduction='sum'",
    "(4, 2), (5, 2), (2, 1), 'same'",
    f"(1, 3), strides=1, {FIRST}",
):
    case(f"image.reconstruct_patches(a, {options})", "a", a=draw(3, 2, 8))
case("image.reconstruct_patches(a, (2, 1, 2), strides=1)", a=(9 * unit(2, 2, 1, 2, 4)).astype("int32"))
for options in "1, 0, 0, 2", "bottom_padding=1, left_padding=1, target_height=6, target_width=6":
    case(f"image.pad_images(a, {options})", "a", a=draw(3, 4, 2))
for options in "1, 0, 0, 2", f"bottom_cropping=1, left_cropping=1, target_height=2, target_width=1, {FIRST}":
    case(f"image.crop_images(a, {options})", "a", a=draw(2, 3, 4, 3))
for call in "rgb_to_hsv(a)", "gaussian_blur(a)", "sobel_edges(a)", "ssim(a, a)", "elastic_transform(a)":
    static(f"image.{call}", a=(None, None, None, 3))
static("image.affine_transform(a, t)", a=(None, None, 4, 3), t=(None, 8))
static("(image.extract_patches(a, 2), image.pad_images(a, 1, 1, None, 1, 9))", a=(None, None, 6, 3))
refused("image.rgb_to_hsv(ones((2, 2, 4)))", "image.affine_transform(ones((2, 2, 1)), ones(6))")
refused("image.map_coordinates(ones(2), ones((2, 1)), 1)", "image.map_coordinates(ones(2), ones((1, 1)), 2)")
refused("image.pad_images(ones((2, 2, 1)), 1, 1)", "image.crop_images(ones((2, 2, 1)), 3, 0, 0, 0)")
refused("image.reconstruct_patches(ones((2, 2, 4)), 2, (5, 4))", "image.reconstruct_patches(ones((2, 2, 3)), 2)")

lines = [json.dumps(each, separators=(",", ":")) + "\n" for each in cases]
Path(__file__).with_name("numerics.jsonl").write_text("".join(lines))
