"""The vocabulary's less common NumPy functions."""

import numpy as np
from draw import ANY, FLOAT32, FLOATS, INTEGERS, NUMBERS, SIGNED, Draw
from vocabulary import (
    ALL_RANKS,
    ALWAYS,
    MATRICES,
    NEVER,
    OFF_GRID,
    WIDE,
    WITH_AXES,
    define,
    divide_whole,
    of_tensors,
    reduction,
    segments,
    unary,
)


def with_specials(d: Draw, *specials: float) -> str:
    """x with some elements replaced, but never the first along any axis, so that every reduction has a number left."""
    replaced = (d.generator().random(d.shape) < 0.3) & np.all(np.indices(d.shape) > 0, axis=0)
    divisors = d.feed(np.asarray(~replaced))
    numerator = d.pick(*specials)
    return f"where({divisors}, {d.x}, divide({numerator}, 0.0))"


def with_nans(d: Draw) -> str:
    return with_specials(d, 0.0)


# Element by element.
define("real imag conj conjugate isreal", FLOAT32, ALL_RANKS, NEVER, unary)
define("fabs signbit", (*FLOATS, *SIGNED), ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x} + 1)")
define("deg2rad sinc i0 erfc", FLOAT32, ALL_RANKS, ALWAYS, unary)
define("rad2deg", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"({op}({d.x}) / 64)")
define("cbrt lgamma", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}(abs({d.x}) + 0.5)")
define("angle", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}({d.x} + 0.125)")
define("isposinf isneginf", FLOAT32, ALL_RANKS, NEVER, lambda d, op: f"{op}({with_specials(d, -1.0, 0.0, 1.0)})")
define("fmax fmin", FLOAT32, ALL_RANKS, NEVER, lambda d, op: f"{op}({with_nans(d)}, {d.tensor()})")
define("copysign", FLOAT32, ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x}, {d.tensor()} + 0.125)")
define("heaviside", FLOAT32, ALL_RANKS, NEVER, of_tensors)
define("hypot logaddexp2", FLOAT32, ALL_RANKS, ALWAYS, of_tensors)
define("nextafter", FLOAT32, ALL_RANKS, ALWAYS, of_tensors, differentiable=False)
define("float_power", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}(abs({d.x}) + 0.5, {d.tensor()})")
define("gammainc", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}({d.positive(d.shape)}, abs({d.x}) + 0.25)")
define("ldexp", FLOAT32, ALL_RANKS, OFF_GRID, lambda d, op: f"{op}({d.x}, {d.integers(d.broadcastable(), -2, 3)})")
define("fmod", WIDE, ALL_RANKS, OFF_GRID, divide_whole)
define("bitwise_left_shift bitwise_right_shift", INTEGERS, ALL_RANKS, NEVER, divide_whole)
define("gcd lcm", ("int32",), ALL_RANKS, NEVER, of_tensors)
define("allclose isin", WIDE, ALL_RANKS, NEVER, of_tensors)
define("saturate_cast", WIDE, ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x} * 40, '{d.pick('int8', 'uint8')}')")
define("view", ("int32", "int16"), WITH_AXES, NEVER, lambda d, op: f"{op}({d.x}, '{d.pick('int8', 'uint16')}')")


def select(d: Draw, op: str) -> str:
    conditions = ", ".join(d.new(d.shape, "bool") for _ in range(2))
    return f"{op}([{conditions}], [{d.x}, {d.new(d.shape)}], {d.pick(0, 2)})"


def skipping_nans(d: Draw, op: str) -> str:
    if op.startswith("nancum"):
        return f"{op}({with_nans(d)}, axis={d.pick(None, d.axis())})"
    axis = d.pick(None, d.axis()) if op.startswith("nanarg") else d.axes()
    return f"{op}({with_nans(d)}, axis={axis}, keepdims={d.flag()})"


def quantile(d: Draw, op: str) -> str:
    # Eighths are exact, so that no method sits a rounding error away from another element.
    method = d.pick("linear", "lower", "higher", "midpoint", "nearest")
    # Halfway between two elements JAX takes the lower for the nearest, where TensorFlow and NumPy take the even one.
    shares = [d.pick(0.0, 1 / 7, 2 / 3, 1.0) if method == "nearest" else d.between(0, 8) / 8 for _ in range(2)]
    levels = [share * (100 if "percentile" in op else 1) for share in shares]
    q = d.pick(levels[0], f"array({levels})")
    x = with_nans(d) if op.startswith("nan") else d.x
    return f"{op}({x}, {q}, axis={d.axes()}, method='{method}', keepdims={d.flag()})"


def average(d: Draw, op: str) -> str:
    axis = d.axis()
    return f"{op}({d.x}, axis={axis}, weights={d.pick(None, d.positive(d.shape), d.positive((d.shape[axis],)))})"


def unique(d: Draw, op: str) -> str:
    extra = d.pick("return_index", "return_inverse", "return_counts")
    size = 1 if extra == "return_index" else d.size  # Keras's backends differ in how they pad the indices.
    return f"{op}({d.x}, {extra}=True, size={size}, fill_value=0)[{d.pick(0, 1)}]"


def histogram(d: Draw, op: str) -> str:
    return f"{op}(ravel({d.x}), bins={d.pick(1, 4, 8)}, range=(-2.125, 1.875))[{d.pick(0, 0, 1)}]"


def argpartition(d: Draw, op: str) -> str:
    """Only what is at `kth` is defined."""
    kth = d.between(0, d.shape[-1] - 1)
    return f"take_along_axis({d.x}, {op}({d.x}, {kth})[..., {kth}:{kth + 1}], axis=-1)"


# Reductions, order and counts.
define("select", WIDE, ALL_RANKS, NEVER, select)
define("amax amin", ANY, WITH_AXES, NEVER, reduction)
define("ptp", WIDE, WITH_AXES, OFF_GRID, reduction)
define("nanmax nanmin nanargmax nanargmin", FLOAT32, WITH_AXES, NEVER, skipping_nans)
define("nansum nancumsum", FLOAT32, WITH_AXES, OFF_GRID, skipping_nans)
define("nanprod nancumprod nanmean nanvar nanstd nanmedian", FLOAT32, WITH_AXES, ALWAYS, skipping_nans)
define("quantile percentile nanquantile nanpercentile", FLOAT32, WITH_AXES, ALWAYS, quantile)
define("average", FLOAT32, WITH_AXES, ALWAYS, average)
define("trapezoid", FLOAT32, WITH_AXES, ALWAYS, lambda d, op: f"{op}({d.x}, dx=0.5, axis={d.axis()})")
define("segment_min", WIDE, WITH_AXES, NEVER, segments)
define("segment_prod", FLOAT32, WITH_AXES, ALWAYS, segments, differentiable=False)
define("unique", WIDE, WITH_AXES, NEVER, unique, differentiable=False)
define("histogram", FLOAT32, WITH_AXES, OFF_GRID, histogram, differentiable=False)
define("digitize", FLOAT32, ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x}, sort({d.new((5,))}))")
define("argpartition", (*FLOAT32, "int32"), WITH_AXES, NEVER, argpartition, differentiable=False)
define("unravel_index", ("int32",), WITH_AXES, NEVER, lambda d, op: f"{op}({d.x} % 12, (3, 4))[{d.pick(0, 1)}]")


def cross(d: Draw, op: str) -> str:
    return f"{op}(stack([{d.x}, {d.new(d.shape)}, {d.new(d.shape)}], -1), {d.new((3,))})"


def correlate(d: Draw, op: str) -> str:
    return f"{op}({d.x}, {d.new((d.between(1, 9),))}, mode='{d.pick('valid', 'same', 'full')}')"


# Products.
define("inner", FLOAT32, WITH_AXES, OFF_GRID, lambda d, op: f"{op}({d.x}, {d.new((2, d.shape[-1]))})")
define("vdot", FLOAT32, WITH_AXES, OFF_GRID, lambda d, op: f"{op}({d.x}, {d.new(d.shape)})")
define("kron", (*FLOAT32, "int32"), WITH_AXES, OFF_GRID, lambda d, op: f"{op}({d.x}, {d.new(d.several(2, 1, 2))})")
define("cross", FLOAT32, ALL_RANKS, OFF_GRID, cross)
define("correlate", FLOAT32, (1,), OFF_GRID, correlate)
define("cov corrcoef", FLOAT32, (2,), ALWAYS, unary)
define("cdist", FLOAT32, (2,), ALWAYS, lambda d, op: f"{op}({d.x}, {d.new(d.resized(0, 3))} + 0.125)")
define("vander", FLOAT32, (1,), ALWAYS, lambda d, op: f"{op}({d.x}, {d.between(1, 4)}, increasing={d.flag()})")


def split_unevenly(d: Draw, op: str) -> str:
    if op == "array_split":
        return f"{op}({d.x}, {d.between(2, 4)}, axis={d.axis()})[{d.pick(0, 1)}]"
    return f"{op}({d.x}, [1])[{d.pick(0, 1)}]"


def rot90(d: Draw, op: str) -> str:
    return f"{op}({d.x}, k={d.between(-2, 5)}, axes={d.distinct_axes(2)})"


def made(d: Draw, op: str) -> str:
    count = d.shape[-1]
    arguments = {"kaiser": f"{count}, 4.0", "logspace": f"-1.0, 0.5, {count}", "geomspace": f"0.5, 3.0, {count}"}
    return f"({d.x} * {op}({arguments.get(op, count)}))"


# Joining, splitting and making.
define("hstack vstack dstack", ANY, WITH_AXES, NEVER, lambda d, op: f"{op}([{d.x}, {d.new(d.shape)}])")
define("column_stack", NUMBERS, (1, 2), NEVER, lambda d, op: f"{op}([{d.x}, {d.new(d.shape[:1])}])")
define("append", NUMBERS, WITH_AXES, NEVER, lambda d, op: f"{op}({d.x}, {d.new(d.shape)}, {d.pick(None, d.axis())})")
define("array_split hsplit", ANY, WITH_AXES, NEVER, split_unevenly)
define("vsplit", ANY, MATRICES, NEVER, split_unevenly)
define("dsplit", ANY, (3, 4, 5), NEVER, split_unevenly)
define("fliplr flipud", ANY, MATRICES, NEVER, unary)
define("rot90", ANY, MATRICES, NEVER, rot90)
define("diagflat", NUMBERS, WITH_AXES, NEVER, lambda d, op: f"{op}({d.x}, {d.between(-1, 1)})")
define("rearrange", ANY, (3,), NEVER, lambda d, op: f"{op}({d.x}, 'a b c -> {d.pick('c (a b)', '(b a) c', 'b c a')}')")
define("identity", FLOAT32, WITH_AXES, OFF_GRID, lambda d, op: f"({d.x} @ {op}({d.shape[-1]}))")
define("bartlett blackman hamming hanning kaiser logspace geomspace", FLOAT32, WITH_AXES, ALWAYS, made)
