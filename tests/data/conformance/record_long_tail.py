"""Records long_tail.jsonl and long_tail.keras from Keras 3.16.

KERAS_BACKEND=jax python record_long_tail.py > long_tail.jsonl
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import keras
import numpy as np

NAN, INF = np.nan, np.inf
generator = np.random.default_rng(1)


def floats(*shape: int) -> np.ndarray:
    """Distinct values other than 0, so that no gradient rests on a tie."""
    count = int(np.prod(shape))
    return ((generator.permutation(count) - count // 2 + 0.3) * 4 / count).round(3).reshape(shape).astype("float32")


INPUTS = {
    "a": floats(3, 4),
    "b": floats(3, 4) + np.float32(0.11),
    "c": floats(2, 3, 2),
    "p": np.abs(floats(3, 4)) + np.float32(0.2),
    "u": floats(4),
    "v": floats(7),
    "s": np.float32(1.5),
    "gaps": np.float32([[1, NAN, -3, 2], [4, 0.5, NAN, NAN], [-1, 7, 2.5, 6]]),
    "holes": np.float32([[NAN, NAN, NAN], [1, NAN, INF], [2, 2, -1]]),
    "edges": np.float32([-INF, -1e30, -2.5, -1, -0.0, 0, 1e-20, 1, 30, 1e30, INF, NAN]),
    "none": np.zeros((0, 3), "float32"),
    "h": floats(5).astype("float16"),
    "i": np.int32([[12, -18, 0, 7], [5, 5, -3, 20], [9, 1, 4, -8]]),
    "j": np.int32([8, -12, 5, 7]),
    "k": np.int32([3, 1, 3, 0, 1, 3]),
    "small": np.int8([-128, -3, 0, 100, 127]),
    "octets": np.uint8([0, 1, 200, 255]),
    "flags": np.array([True, False, False, True]),
    "line": floats(1, 7, 2),
    "images": floats(1, 4, 6, 2),
    "deep": floats(1, 4, 2, 8),
    "volume": floats(1, 3, 4, 5, 1),
    "patches": floats(1, 8, 6),
    "logits": floats(3, 6, 4),
    "labels": np.int32([[1, 2, 3], [2, 2, 0], [3, 0, 0]]),
}

# Each of these also has its gradient recorded.
SMOOTH = """
fabs(a); cbrt(a); deg2rad(a); rad2deg(a); sinc(a); erfc(a); lgamma(a); lgamma(p * 20); i0(a * 5); gammainc(p, abs(b))
gammainc(p * 40, 45.0); hypot(a, b); hypot(a, 2); logaddexp2(a, b); copysign(a, b); float_power(p, b); fmod(a * 3, b)
fmax(a, b); fmin(a, u); ldexp(a, j); real(a); conj(a); conjugate(a); heaviside(a * (a > 0), b); convert_to_tensor(a)
saturate_cast(a * 1e5, 'float16') * 1e-5; amax(a, axis=1); amin(a, keepdims=True); ptp(a, axis=0); average(a)
average(a, 1, p); average(a, 1, abs(u)); nansum(gaps, axis=1); nanprod(gaps, axis=0); nanmax(gaps, axis=1); nanmin(gaps)
nanmean(gaps, axis=1, keepdims=True); nanvar(gaps, axis=1); nanstd(gaps); nancumsum(gaps); nancumprod(gaps, axis=1)
nanmedian(gaps, axis=1); nanquantile(gaps, [0.2, 0.9], axis=1); nanpercentile(gaps, 40); quantile(a, 0.3)
percentile(a, [10, 75], axis=0); quantile(c, [0.1, 0.7], axis=(0, 2), keepdims=True)
quantile(a, 0.4, axis=1, method='midpoint'); quantile(v, [0.3, 0.8], method='lower'); quantile(v, 0.3, method='higher')
quantile(v, [0.3, 0.8], method='nearest'); cov(a); cov(v); corrcoef(a); cdist(a, b); cdist(c, b[:, :2]); psnr(a, b, 4.0)
trapezoid(a); trapezoid(a, u); trapezoid(a, b, axis=0); trapezoid(a, dx=0.5, axis=0); correlate(v, u); correlate(u, v)
correlate(v, u, 'same'); correlate(u, v, 'same'); correlate(u[:3], v[:6], 'same'); correlate(v, u, 'full')
correlate(u, v, 'full'); inner(a, b); inner(a, s); vdot(a, c); kron(a, u); kron(c, a[:2, :2]); cross(a[:, :3], b[:, 1:])
cross(a, b, axis=0); cross(c, c[0] * 2); cross(c, u[:3], axisc=0); vander(u); vander(u, 3, True); diagflat(c[0], k=-1)
logspace(u, s, 3); logspace(s, 3, 4, False, 2); geomspace(p[0], p[1], 3, axis=-1); geomspace(-s, -100, 4, False)
append(a, u); append(a, b, axis=1); vstack([a, u]); hstack([a, b]); hstack([u, v, s]); dstack([u, u]); dstack([a, b])
column_stack([transpose(a), u]); fliplr(c); flipud(c); rot90(a); rot90(c, 2); rot90(c, -1, (2, 1)); vsplit(a, 3)[1]
hsplit(a, [1, 3])[1]; dsplit(c, 2)[0]; array_split(v, 3)[1]; rearrange(c, 'x y z -> z (y x)')
segment_min(a, array([1, 0, 1]), 2); adaptive_average_pool(line, 3); adaptive_max_pool(line, 5)
adaptive_average_pool(images, (3, 4)); adaptive_max_pool(images, (3, 4)); adaptive_max_pool(images, 2)
adaptive_average_pool(images, (4, 1), 'channels_first'); adaptive_average_pool(volume, (2, 3, 2))
adaptive_max_pool(volume, 2); unfold(deep, 2); unfold(deep, (2, 3), (1, 2), 1, 2); fold(patches, (3, 4), 2)
fold(patches, (3, 5), 2, (1, 2), 1, (3, 2)); depth_to_space(deep, 2); space_to_depth(images, 2)
depth_to_space(reshape(deep, (1, 8, 2, 4)), 2, 'channels_first'); space_to_depth(deep[..., :4], 2, 'channels_first')
ctc_loss(labels, logits, array([3, 2, 1]), array([6, 4, 5]))
ctc_loss(labels - 1, logits, array([2, 0, 1]), array([6, 2, 1]), 3); layer_normalization(a, u, u, rms_scaling=True)
top_k(a, 2, is_stable=False)[0]
select([a > 1, b > 0], [a, u], s)
"""

OTHERS = """
fabs(i); cbrt(edges); sinc(edges[2:9]); erfc(edges); lgamma(edges[2:]); i0(j); i0(h)
gammainc([0.5, 2.0, 1.0], [0.0, 1e30, -1.0]); hypot(edges, flip(edges)); hypot(edges, edges); hypot(i, j); hypot(h, h)
logaddexp2(edges, edges); logaddexp2(i, j); signbit(edges[:-1]); signbit(i); signbit(h); copysign(2.0, edges[:-1])
copysign(i, j); heaviside(edges[:-1], 0.5); nextafter(u, 0.0) - u == 0; view(nextafter(edges[:-1], 1.0), 'int32')
view(nextafter(h, -h), 'int16'); ldexp(i, j); ldexp(edges[1:4], [-120, 100, 127]); view(u, 'uint8')
view(octets, 'int16'); view(j, 'uint32'); view(a); view(flags, 'int8'); fmod(i, j); fmod(octets, 7); gcd(i, j)
lcm(i, j); gcd(octets, 10); lcm(0, j); float_power(i, 2); fmax(holes, transpose(holes)); fmin(holes, 1.5); fmax(i, j)
isposinf(edges); isneginf(edges); isneginf(i); isreal(a); imag(a); angle(edges[:-1]); angle(j); allclose(a, a + 1e-7)
allclose(a, b); allclose(gaps, gaps); allclose(gaps, gaps, equal_nan=True); allclose(none, none)
bitwise_left_shift(k, 2); bitwise_right_shift(j, 1); saturate_cast(i * 20, 'int8'); saturate_cast(small, 'uint8')
saturate_cast(octets, 'int8'); saturate_cast(a * 200, 'uint8'); saturate_cast(i * 10000, 'float16')
convert_to_tensor(a, 'int32'); nanmax(holes, axis=1); nanmin(holes, axis=0, keepdims=True); nanargmax(holes, axis=1)
nanargmin(holes, axis=1); nanargmax(gaps); nanargmin(i, keepdims=True); nansum(holes, axis=1); nansum(small)
nanprod(octets[1:]); nanmean(holes, axis=1); nanmean(i); nanmax(i, axis=0); nanvar(holes, axis=1)
nanstd(i, axis=(0, 1)); nanmedian(holes[:, :2], axis=1); nancumsum(flags); nancumprod(j); nansum(none, axis=0)
quantile(gaps, 0.5, axis=1); quantile(i, [0.0, 1.0], keepdims=True); quantile(h, 0.25)
nanquantile(holes[:, :2], [0.5], 1, 'lower', True); ptp(i); average(i, axis=(0, 1)); average(i, 1, j); cov(i)
corrcoef(v); cov(a[:1]); correlate(k, j, 'full'); trapezoid(j); trapezoid(u[:1]); histogram(v); histogram(v, 3, (-1, 1))
histogram(k, 3); histogram(u * 0, 2); digitize(a, array([-1, 0, 0.1, 1.5])); digitize(k, array([3, 1, 0])); isin(i, j)
isin(a, a[1], invert=True); isin(gaps, holes); isin(k, none); argpartition(v, 2); argpartition(a, 1, axis=0)
argpartition(i, -2); argpartition(a, 5, axis=None); unravel_index(k, (2, 2)); unravel_index(abs(i), (3, 2, 4))
inner(i, j); vdot(small, small); kron(j, k); cross(i[:, :3], j[1:]); vander(j, 3); vander(u, 0); identity(3)
identity(2, 'int8'); diagflat(j); logspace(0, 3, 4); geomspace(1, 1000, 4); empty((0, 2)); empty_like(none, 'int8')
append(j, u); hstack([j, u]); vstack([s, s]); dstack([c, c]); vsplit(a, [1]); hsplit(u, 2); dsplit(c, [1])
array_split(a, 3, axis=1); array_split(u, 6); rot90(i, 4); rot90(none); segment_min(i, array([2, 0, 2]), 3)
segment_prod(a, array([2, 0, 2]), 3); segment_prod(j, array([1, 1, 0, -1]), 2)
ctc_loss(labels, logits, array([3, 2, 1]), array([2, 2, 0])); ctc_decode(logits, array([6, 4, 1]))
ctc_decode(logits, array([6, 6, 3]), merge_repeated=False, mask_index=3)
ctc_decode(logits, array([6, 4, 2]), 'beam_search', top_paths=3)
ctc_decode(logits, array([6, 6, 5]), 'beam_search', 3, 2, mask_index=2)
unique(k, True, True, True, True); unique(holes, return_counts=True); unique(i % 2, return_inverse=True); unique(none)
unique(i % 2, True, True, True, True, 1); unique(vstack([i, i[:1]]), return_counts=True, axis=0)
unique(flags); unique(s); unique(a)
unique(k, return_counts=True, size=5, fill_value=-1); unique(k, size=2); unique(i, axis=0, size=4, fill_value=7)
select([j > 6, j > 0], [j, 2.5]); select([i > 4], [1], default=-1)
"""

# The first size of each input is unknown.
INFERRED = """
hypot(a, u); nanmean(a, axis=1); nanargmax(c, axis=-1); quantile(c, array([0.1, 0.5]), axis=1); histogram(v, 4)
digitize(a, u); isin(a, u); cdist(c, c); inner(a, b); vander(u, 3); hstack([a, b]); vstack([a, b]); dsplit(c, 2)
rot90(a); view(a, 'int8'); argpartition(a, 1); trapezoid(a); average(a, 1); adaptive_max_pool(images, 3)
adaptive_average_pool(line, 2); unfold(deep, 2); fold(patches, (3, 4), 2); depth_to_space(deep, 2)
space_to_depth(images, 2); ctc_loss(labels, logits, k, k)
unique(a, True, True, True, True); unique(a, axis=1, size=3); select([a > 0], [u])
"""

REFUSED = """
gcd(a, b); ldexp(a, b); fmod(i, 0); view(c[0, :, 0], 'float64'); quantile(a, 0.5, method='cubic'); average(a, 0, u)
cov(c); correlate(a, u); correlate(u, v, 'wide'); cdist(a, c); psnr(a, u, 1.0); histogram(v, 3, (1, -1)); digitize(u, a)
argpartition(u, 4); cross(a, b); vander(a); vsplit(a, 2); dsplit(a, 2); array_split(a, 0); fliplr(u)
rot90(a, 1, (0, 0)); rearrange(c, 'x y -> y x'); rearrange(c, 'x y z -> x y'); unfold(line, 2); fold(patches, (4, 4), 2)
depth_to_space(images, 2); space_to_depth(images, 4); adaptive_max_pool(a, 2); ctc_loss(labels, a, k, k)
ctc_decode(logits, array([6, 4, 1]), 'best')
"""

# The outputs of long_tail.keras, whose inputs are a, b and u.
NODES = """
hypot(a, u); nanmean(a, axis=1); quantile(a, 0.3, axis=1); average(a, 1, abs(u)); cdist(a, b); hstack([a, b]); rot90(a)
hsplit(a, 2); histogram(u, 3); psnr(a, b, 4.0); isin(a, a[0]); rearrange(a, 'x y -> y x')
"""

VOCABULARY = {name: getattr(keras.ops, name) for name in dir(keras.ops)}


def expressions(text: str) -> list[str]:
    return [each.strip() for each in re.split("[;\n]", text) if each.strip()]


def inputs_of(expression: str) -> dict[str, np.ndarray]:
    words = re.findall(r"\b\w+\b(?!=)", re.sub("'.*?'", "", expression))
    return {name: value for name, value in INPUTS.items() if name in words}


def evaluate(expression: str, names: dict[str, Any]) -> list[Any]:
    result = eval(expression, VOCABULARY | names)
    return list(result) if isinstance(result, list | tuple) else [result]


def tensors(arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    return {name: keras.ops.convert_to_tensor(value) for name, value in arrays.items()}


def record(tensor: object) -> dict[str, Any]:
    array = np.asarray(tensor)
    values = array.ravel().tolist()
    if array.dtype.kind == "f":
        values = [float(str(np.float32(value))) if np.isfinite(value) else str(value) for value in values]
    return {"dtype": str(array.dtype), "shape": list(array.shape), "values": values}


def computed(expression: str, inputs: dict[str, np.ndarray], results: list[Any]) -> dict[str, Any]:
    is_coarse = any(np.asarray(result).dtype == np.float16 for result in results)
    return {
        "expression": expression,
        "inputs": {name: record(value) for name, value in inputs.items()},
        "expect": [record(result) for result in results],
        "rtol": 2e-3 if is_coarse else 1e-4,
        "atol": 1e-5,
    }


def gradient_case(expression: str, inputs: dict[str, np.ndarray]) -> dict[str, Any]:
    loss = f"sum(arcsinh({expression}))"
    names = [name for name, value in inputs.items() if value.dtype == np.float32]
    given = tensors(inputs)
    gradients = jax.grad(lambda xs: evaluate(loss, given | xs)[0])({name: given[name] for name in names})
    return computed(f"gradients({loss}, [{', '.join(names)}])", inputs, [gradients[name] for name in names])


def inferred_case(expression: str) -> dict[str, Any]:
    def type_of(tensor: keras.KerasTensor) -> dict[str, Any]:
        return {"dtype": tensor.dtype, "shape": list(tensor.shape)}

    given = {name: keras.KerasTensor((None, *x.shape[1:]), str(x.dtype)) for name, x in inputs_of(expression).items()}
    return {
        "expression": expression,
        "placeholders": {name: type_of(tensor) for name, tensor in given.items()},
        "expect": [type_of(result) for result in evaluate(expression, given)],
    }


def cases() -> Iterator[tuple[str, str, dict[str, Any]]]:
    for kind, text in ("smooth", SMOOTH), ("value", OTHERS), ("node", NODES):
        for expression in expressions(text):
            inputs = inputs_of(expression)
            yield expression, kind, computed(expression, inputs, evaluate(expression, tensors(inputs)))
    for expression in expressions(SMOOTH):
        yield expression, "gradient", gradient_case(expression, inputs_of(expression))
    for expression in expressions(INFERRED):
        yield expression, "type", inferred_case(expression)
    for expression in expressions(REFUSED):
        yield expression, "error", computed(expression, inputs_of(expression), []) | {"error": True}


def save_model() -> None:
    given = {name: keras.Input(batch_shape=INPUTS[name].shape) for name in "abu"}
    outputs = [output for expression in expressions(NODES) for output in evaluate(expression, given)]
    outputs.append(keras.ops.rearrange(given["a"], "x (y z) -> z y x", y=2))
    keras.Model(list(given.values()), outputs).save(Path(__file__).with_name("long_tail.keras"))


if __name__ == "__main__":
    save_model()
    counts: Counter[str] = Counter()
    for source, kind, case in cases():
        prefix = f"long_tail/{source.partition('(')[0]}/{kind}"
        counts[prefix] += 1
        if "error" in case:
            del case["expect"]
        print(json.dumps({"id": f"{prefix}/{counts[prefix]}"} | case, separators=(",", ":")))
