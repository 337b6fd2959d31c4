"""Ways to extend an expression by one op. Each writes valid arguments, and keeps its operand within the op's domain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from draw import ANY, FLOAT32, FLOATS, INTEGERS, NUMBERS, SIGNED, Draw


class Rounding(Enum):
    NEVER = auto()  # It picks, compares or counts.
    OFF_GRID = auto()  # It adds and multiplies, which is exact while the numbers are short.
    ALWAYS = auto()


@dataclass(frozen=True)
class Op:
    name: str
    write: Callable[[Draw, str], str]  # Given the name.
    dtypes: Sequence[str]  # These and the ranks are what x may have.
    ranks: Sequence[int]
    rounding: Rounding
    differentiable: bool  # By Keras on JAX.


OPS: list[Op] = []
NEVER, OFF_GRID, ALWAYS = Rounding
ALL_RANKS, WITH_AXES, MATRICES, IMAGES = range(6), range(1, 6), range(2, 6), range(3, 6)
# Keras's composite ops round at every step in 16 bits, where tensord rounds once; those are compared in float32.
WIDE = (*FLOAT32, *INTEGERS)
SUMMABLE = (*FLOAT32, *SIGNED, "bool")  # Unsigned ones widen to uint32, which promotes to 64 bits.


def define(
    names: str,
    dtypes: Sequence[str],
    ranks: Sequence[int],
    rounding: Rounding,
    write: Callable[[Draw, str], str],
    *,
    differentiable: bool = True,
) -> None:
    OPS.extend(Op(name, write, dtypes, ranks, rounding, differentiable) for name in names.split())


def unary(d: Draw, op: str) -> str:
    return f"{op}({d.x})"


def binary(d: Draw, op: str) -> str:
    y = d.operand(ANY)
    return d.pick(f"{op}({d.x}, {y})", f"{op}({y}, {d.x})")


def infix(d: Draw, op: str) -> str:
    y = d.operand(NUMBERS)
    return d.pick(f"({d.x} {op} {y})", f"({y} {op} {d.x})")


def of_tensors(d: Draw, op: str) -> str:
    return f"{op}({d.x}, {d.tensor()})"


def along_axis(d: Draw, op: str) -> str:
    return f"{op}({d.x}, axis={d.axis()})"


def reduction(d: Draw, op: str) -> str:
    return f"{op}({d.x}, axis={d.axes()}, keepdims={d.flag()})"


def divide_whole(d: Draw, op: str) -> str:
    return f"{op}({d.x}, {d.integers(d.broadcastable(), 1, 5, d.dtype)})"


# Element by element.
define("abs relu", NUMBERS, ALL_RANKS, NEVER, unary)
define("sign negative", (*FLOATS, *SIGNED), ALL_RANKS, NEVER, unary)
define("floor ceil round trunc", NUMBERS, ALL_RANKS, NEVER, unary)
define("logical_not isfinite", ANY, ALL_RANKS, NEVER, unary)
define("bitwise_invert", INTEGERS, ALL_RANKS, NEVER, unary)
define("square", ANY, ALL_RANKS, OFF_GRID, unary)
define("exp expm1 sin cos tanh sinh cosh arctan arcsinh", NUMBERS, ALL_RANKS, ALWAYS, unary)
define("exp2 tan erf", FLOAT32, ALL_RANKS, ALWAYS, unary)
define("sqrt rsqrt log log2 log10 log1p", FLOATS, ALL_RANKS, ALWAYS, lambda d, op: f"{op}(abs({d.x}) + 0.5)")
define("reciprocal arccosh", FLOATS, ALL_RANKS, ALWAYS, lambda d, op: f"{op}(abs({d.x}) + 1.5)")
define("arcsin arccos arctanh erfinv", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}(sin({d.x}) * 0.75)")
define("cast", ANY, ALL_RANKS, OFF_GRID, lambda d, op: f"{op}({d.x}, '{d.pick('float32', d.pick(*ANY))}')")
define("clip", FLOATS, ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x}, {d.pick(-1.5, 0)}, {d.pick(0.75, 2)})")
define("stop_gradient", FLOAT32, ALL_RANKS, NEVER, lambda d, op: f"({op}({d.x}) + {d.x})")

# Broadcasting and promotion.
define("add multiply", ANY, ALL_RANKS, OFF_GRID, binary)
define("subtract maximum minimum", NUMBERS, ALL_RANKS, OFF_GRID, binary)
define("+ - *", NUMBERS, ALL_RANKS, OFF_GRID, infix)
define("< >= == !=", NUMBERS, ALL_RANKS, NEVER, infix)
define("greater less_equal logical_and logical_or logical_xor", ANY, ALL_RANKS, NEVER, binary)
define("bitwise_and bitwise_or bitwise_xor", INTEGERS, ALL_RANKS, NEVER, of_tensors)
define("floor_divide mod", WIDE, ALL_RANKS, OFF_GRID, divide_whole)
define("left_shift right_shift", INTEGERS, ALL_RANKS, NEVER, divide_whole)
define("divide", NUMBERS, ALL_RANKS, ALWAYS, divide_whole)
define("divide_no_nan logaddexp", FLOAT32, ALL_RANKS, ALWAYS, of_tensors)
define("arctan2", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}({d.x}, {d.positive(d.broadcastable())})")
define("power", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}(abs({d.x}) + 0.5, {d.operand()})")
define("**", WIDE, ALL_RANKS, ALWAYS, lambda d, op: f"({d.x} {op} {d.pick(2, 3)})")
define("where", ANY, ALL_RANKS, OFF_GRID, lambda d, op: f"{op}({d.new(d.shape, 'bool')}, {d.x}, {d.tensor(ANY)})")

# Activations.
define("sigmoid", FLOATS, ALL_RANKS, ALWAYS, unary)
define("relu6 hard_tanh hard_shrink", FLOATS, ALL_RANKS, NEVER, unary)
define("elu celu selu silu softplus softsign squareplus log_sigmoid", FLOAT32, ALL_RANKS, ALWAYS, unary)
define("hard_sigmoid hard_silu soft_shrink tanh_shrink sparse_plus sparse_sigmoid", FLOAT32, ALL_RANKS, ALWAYS, unary)
define("gelu", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}({d.x}, approximate={d.flag()})")
define("leaky_relu", FLOAT32, ALL_RANKS, ALWAYS, lambda d, op: f"{op}({d.x}, {d.pick(0.1, 0.3)})")
define("threshold", FLOAT32, ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x}, 0.25, -1.0)")
define("softmax log_softmax", FLOAT32, WITH_AXES, ALWAYS, along_axis)
define("glu", FLOAT32, WITH_AXES, ALWAYS, lambda d, op: f"{op}(repeat({d.x}, 2, axis=-1))")

# Reductions and running totals.
define("sum", SUMMABLE, WITH_AXES, OFF_GRID, reduction)
define("prod", SUMMABLE, WITH_AXES, ALWAYS, reduction)
define("max min any all", ANY, WITH_AXES, NEVER, reduction)
define("mean var std", NUMBERS, WITH_AXES, ALWAYS, reduction)
define("logsumexp median", FLOAT32, WITH_AXES, ALWAYS, reduction)
define("count_nonzero", ANY, WITH_AXES, NEVER, lambda d, op: f"{op}({d.x}, axis={d.axes()})")
define("cumsum", (*WIDE, "bool"), WITH_AXES, OFF_GRID, along_axis)
define("cumprod", WIDE, WITH_AXES, ALWAYS, along_axis)
define("diff", WIDE, WITH_AXES, OFF_GRID, along_axis)


def matrix_product(d: Draw, op: str) -> str:
    if d.flag():
        batch = d.pick((), d.shape[:-2])
        left, right = d.x, d.new((*batch, d.shape[-1], d.pick(1, 3, 8, 40)))
    else:
        left, right = d.new((d.pick(1, 4, 40), d.shape[max(d.rank - 2, 0)])), d.x
    return f"({left} @ {right})" if op == "@" else f"{op}({left}, {right})"


def tensordot(d: Draw, op: str) -> str:
    axes = d.distinct_axes(d.between(1, d.rank))
    y = d.new((3, *(d.shape[axis] for axis in axes)))
    return f"{op}({d.x}, {y}, axes=[{list(axes)}, {list(range(1, len(axes) + 1))}])"


def einsum(d: Draw, op: str) -> str:
    own = "abcde"[: d.rank]
    sizes = {**dict(zip(own, d.shape, strict=True)), "z": 3}
    other, output = ("".join(d.random.sample(list(sizes), d.between(1, d.rank))) for _ in range(2))
    output = output if "z" in other else output.replace("z", "")
    return f"{op}('{own},{other}->{output}', {d.x}, {d.new(tuple(sizes[letter] for letter in other))})"


def solve(d: Draw, op: str) -> str:
    rows = d.shape[0]
    dominant = d.generator().uniform(-1, 1, (rows, rows)) / rows + 2 * np.eye(rows)
    return f"{op}({d.feed(dominant.astype('float32'))}, {d.x})"


def of_gram_matrix(d: Draw, op: str) -> str:
    return f"{op}(tanh({d.x}[:4]) @ transpose(tanh({d.x}[:4])) + eye({min(d.shape[0], 4)}))"


def norm(d: Draw, op: str) -> str:
    return f"{op}({d.x}, ord={d.pick(None, 1, 2, 3)}, axis={d.axis()}, keepdims={d.flag()})"


# Products and linear algebra.
define("@ matmul dot", (*FLOAT32, "int32"), WITH_AXES, OFF_GRID, matrix_product)
define("tensordot", (*FLOAT32, "int32"), WITH_AXES, OFF_GRID, tensordot)
define("einsum", (*FLOAT32, "int32"), WITH_AXES, OFF_GRID, einsum)
define("outer", NUMBERS, ALL_RANKS, OFF_GRID, lambda d, op: f"{op}({d.x}, {d.new((3,))})")
define("solve solve_triangular", FLOAT32, (1, 2), ALWAYS, solve)
define("inv det cholesky", FLOAT32, (2,), ALWAYS, of_gram_matrix)
define("norm", FLOAT32, WITH_AXES, ALWAYS, norm)


def reshape(d: Draw, op: str) -> str:
    shape: list[int] = []
    rest = d.size
    for _ in range(d.between(0, 3)):
        shape.append(d.pick(*(size for size in range(1, 13) if rest % size == 0)))
        rest //= shape[-1]
    shape.insert(d.between(0, len(shape)), d.pick(rest, -1))
    return d.pick(f"{op}({d.x}, {tuple(shape)})", f"{d.x}.{op}({tuple(shape)})")


def subscript(d: Draw, op: str) -> str:
    def index(size: int) -> str:
        start, stop, step = d.between(0, size // 2), d.between(size // 2 + 1, size + 1), d.pick(1, 2, 3)
        slices = (":", f"{start}:", f":{stop}", f"{start - size}:{stop}:{step}", f"::{-step}", f"{stop}::{-step}")
        return d.pick(*slices, str(d.between(-size, size - 1)))

    count = d.between(1, d.rank)
    key = d.pick([index(size) for size in d.shape[:count]], ["...", *(index(size) for size in d.shape[-count:])])
    if op == "[None]":
        key.insert(d.between(0, len(key)), "None")
    if op == "[tensor]":
        place = d.between(-count, -1)
        size = d.shape[place if key[0] == "..." else count + place]
        key[place] = d.integers(d.several(d.between(0, 2), 1, 3), -size, size - 1)
    return f"{d.x}[{', '.join(key)}]"


def pad(d: Draw, op: str) -> str:
    widths = [d.several(2, 0, 2) for _ in d.shape]
    return f"{op}({d.x}, {widths}, mode='{d.pick('constant', 'reflect', 'symmetric')}')"


def concatenate(d: Draw, op: str) -> str:
    axis = d.axis()
    return f"{op}([{d.new(d.resized(axis, 2), d.pick(d.dtype, 'float32'))}, {d.x}], axis={axis})"


def split(d: Draw, op: str) -> str:
    axis = d.axis()
    return f"{op}({d.x}, [{d.shape[axis] // 2}], axis={axis})[1]"


def take(d: Draw, op: str) -> str:
    axis = d.axis()
    shape = d.several(d.between(0, 2), 1, 4) if op == "take" else d.resized(axis, d.between(1, 4))
    return f"{op}({d.x}, {d.integers(shape, 0, d.shape[axis] - 1)}, axis={axis})"


def box(d: Draw, op: str) -> str:
    starts = [d.between(0, size // 2) for size in d.shape]
    sizes = tuple(d.between(1, size - start) for size, start in zip(d.shape, starts, strict=True))
    if op == "slice_update" and d.flag():  # Past the end, where Keras's backends agree only for an update.
        starts[0] += d.shape[0]
    scalars = f"[{', '.join(d.pick(str(start), d.integers((), start, start)) for start in starts)}]"
    given = d.pick(starts, scalars, d.feed(np.array(starts, "int32")))
    return f"{op}({d.x}, {given}, {sizes if op == 'slice' else d.new(sizes)})"


def roll(d: Draw, op: str) -> str:
    return f"{op}({d.x}, {d.pick(d.between(-7, 7), d.integers((), -7, 7))}, {d.pick(None, d.axis())})"


def scatter_update(d: Draw, op: str) -> str:
    rows = [[row] for row in d.random.sample(range(d.shape[0]), (d.shape[0] + 1) // 2)]
    return f"{op}({d.x}, {d.feed(np.array(rows, 'int32'))}, {d.new(d.resized(0, len(rows)))})"


def scatter(d: Draw, op: str) -> str:
    return f"{op}({d.integers((d.shape[0], 1), 0, 3)}, {d.x}, {d.resized(0, 4)})"


def segments(d: Draw, op: str) -> str:
    count = min(d.shape[0], 3)
    ids = d.generator().permutation(d.shape[0]) % count
    return f"{op}({d.x}, {d.feed(ids.astype('int32'))}, num_segments={count})"


def with_two_axes(d: Draw, op: str) -> str:
    first, second = d.distinct_axes(2)
    return f"{op}({d.x}, {'0, ' if op in ('diagonal', 'trace') else ''}{first}, {second})"


def search(d: Draw, op: str) -> str:
    return f"{op}(sort({d.new((9,))}), ravel({d.x}), side='{d.pick('left', 'right')}')"


# Views, which the generator mixes in more often than the rest.
define("reshape", ANY, ALL_RANKS, NEVER, reshape)
define("transpose", ANY, MATRICES, NEVER, lambda d, op: f"{op}({d.x}, {d.pick(None, d.distinct_axes(d.rank))})")
define("[slice] [None] [tensor]", ANY, WITH_AXES, NEVER, subscript)
VIEWS = OPS[-5:]

# Rearranging, indexing and sorting.
define("ravel squeeze", ANY, ALL_RANKS, NEVER, unary)
define("swapaxes moveaxis diagonal", ANY, MATRICES, NEVER, with_two_axes)
define("trace", (*FLOAT32, *SIGNED), MATRICES, OFF_GRID, with_two_axes)
define("expand_dims", ANY, ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x}, {d.axis(added=1)})")
define("broadcast_to", ANY, ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x}, {(2, *d.shape)})")
define("flip", ANY, WITH_AXES, NEVER, lambda d, op: f"{op}({d.x}, {d.axes()})")
define("roll", ANY, WITH_AXES, NEVER, roll)
define("tile", ANY, WITH_AXES, NEVER, lambda d, op: f"{op}({d.x}, {d.several(d.between(1, d.rank), 1, 2)})")
define("repeat", ANY, WITH_AXES, NEVER, lambda d, op: f"{op}({d.x}, 2, {d.pick(None, d.axis())})")
define("tril triu", ANY, MATRICES, NEVER, lambda d, op: f"{op}({d.x}, {d.between(-1, 1)})")
define("diag", NUMBERS, (1, 2), NEVER, lambda d, op: f"{op}({d.x}, {d.between(-1, 1)})")
define("pad", NUMBERS, WITH_AXES, NEVER, pad)
define("concatenate", ANY, WITH_AXES, OFF_GRID, concatenate)
define("stack", ANY, ALL_RANKS, NEVER, lambda d, op: f"{op}([{d.x}, {d.new(d.shape)}], {d.axis(added=1)})")
define("split", ANY, WITH_AXES, NEVER, split)
define("unstack", ANY, MATRICES, NEVER, lambda d, op: f"{op}({d.x}[:3], axis=0)[-1]")
define("take take_along_axis", ANY, WITH_AXES, NEVER, take)
define("slice slice_update", ANY, WITH_AXES, NEVER, box)
define("scatter_update", NUMBERS, WITH_AXES, NEVER, scatter_update)
define("scatter", WIDE, WITH_AXES, OFF_GRID, scatter)
define("segment_sum segment_max", WIDE, WITH_AXES, OFF_GRID, segments)
define("one_hot", INTEGERS, ALL_RANKS, NEVER, lambda d, op: f"{op}({d.x}, 4)")
define("sort argsort argmax argmin", NUMBERS, WITH_AXES, NEVER, along_axis)
define("top_k", NUMBERS, WITH_AXES, NEVER, lambda d, op: f"{op}({d.x}, {d.between(1, d.shape[-1])})[{d.pick(0, 1)}]")
define("searchsorted", WIDE, ALL_RANKS, NEVER, search)


def normalization(d: Draw, op: str) -> str:
    axis = d.axis()
    vector = (d.shape[axis],)
    if op == "batch_normalization":
        return f"{op}({d.x}, {d.new(vector)}, {d.positive(vector)}, {axis}, {d.new(vector)}, {d.new(vector)})"
    return f"{op}({d.x}, {d.new(d.shape[-1:])}, epsilon={d.pick(0.001, 0.1)})"


def crossentropy(d: Draw, op: str) -> str:
    sparse = op.startswith("sparse")
    target = d.integers(d.shape[:-1], 0, d.shape[-1] - 1) if sparse else f"({d.positive(d.shape)} / 2)"
    return d.pick(f"{op}({target}, {d.x}, from_logits=True)", f"{op}({target}, sigmoid({d.x}))")


def attention(d: Draw, op: str) -> str:
    key, value = (d.new(d.resized(1, 5)) for _ in range(2))
    return f"{op}({d.x}, {key}, {value}, is_causal={d.flag()})"


def sliding(d: Draw, op: str) -> str:
    data_format = d.pick("channels_last", "channels_last", "channels_first")
    channels, spatial = (d.shape[-1], d.shape[1:-1]) if data_format == "channels_last" else (d.shape[1], d.shape[2:])
    window = tuple(d.between(1, min(size, 3)) for size in spatial)
    strides = d.several(len(spatial), 1, d.pick(1, 2, 3))
    options = f"strides={strides}, padding='{d.pick('valid', 'same')}', data_format='{data_format}'"
    if op.endswith("pool"):
        return f"{op}({d.x}, {window}, {options})"
    if max(strides) == 1 and all(2 * taps - 1 <= size for taps, size in zip(window, spatial, strict=True)):
        options += f", dilation_rate={d.pick(1, 2)}"
    groups = d.pick(1, 2) if channels % 2 == 0 else 1
    kernels = {
        "conv": [(*window, channels // groups, groups * d.pick(1, 3, 8))],
        "conv_transpose": [(*window, d.pick(1, 4), channels)],
        "depthwise_conv": [(*window, channels, d.pick(1, 2))],
        "separable_conv": [(*window, channels, 2), (*(1 for _ in window), 2 * channels, 3)],
    }[op]
    return f"{op}({d.x}, {', '.join(map(d.new, kernels))}, {options})"


def resize(d: Draw, op: str) -> str:
    return f"{op}({d.x}, {d.several(2, 2, 9)}, '{d.pick('bilinear', 'bicubic')}', antialias={d.flag()})"


# Layers' arithmetic.
define("batch_normalization layer_normalization rms_normalization", FLOAT32, WITH_AXES, ALWAYS, normalization)
define("normalize", FLOAT32, WITH_AXES, ALWAYS, lambda d, op: f"{op}({d.x}, {d.axis()}, order={d.pick(1, 2)})")
define("moments", FLOAT32, WITH_AXES, ALWAYS, lambda d, op: f"{op}({d.x}, [{d.axis()}])[{d.pick(0, 1)}]")
define("binary_crossentropy categorical_crossentropy", FLOAT32, WITH_AXES, ALWAYS, crossentropy)
define("sparse_categorical_crossentropy", FLOAT32, MATRICES, ALWAYS, crossentropy)
define("dot_product_attention", FLOAT32, (4,), ALWAYS, attention)
define("image.resize", FLOAT32, (3, 4), ALWAYS, resize)
define("conv conv_transpose depthwise_conv separable_conv max_pool", FLOAT32, IMAGES, OFF_GRID, sliding)
define("average_pool", FLOAT32, IMAGES, ALWAYS, sliding)
SLIDING = OPS[-6:]
