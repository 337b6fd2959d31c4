"""What gives a model its structure: inputs, branches, merges, nested models, shared layers and ops."""

from collections.abc import Callable

from drawing import DROPS_ALL, STEPS, TOKENS, Drawing, Layer, Shape, Tensor, graph_step, layer_step, shape_of
from layer_steps import dropping, low_rank, penalties
from release import IS_KERAS_2, keras, tf

ops = tf if IS_KERAS_2 else keras.ops
nn = tf.nn if IS_KERAS_2 else keras.ops
mean, total, largest = (tf.reduce_mean, tf.reduce_sum, tf.reduce_max) if IS_KERAS_2 else (ops.mean, ops.sum, ops.max)
concatenate, clip = (tf.concat, tf.clip_by_value) if IS_KERAS_2 else (ops.concatenate, ops.clip)

UNARY_OPS: dict[str, Callable[[Tensor], Tensor]] = {
    "{0} * 0.5 + 0.25": lambda x: x * 0.5 + 0.25,
    "1 - {0}": lambda x: 1 - x,
    "-{0}": lambda x: -x,
    "{0} / 1.5": lambda x: x / 1.5,
    "{0}[..., ::-1]": lambda x: x[..., ::-1],
    "{0}[:, ::-1]": lambda x: x[:, ::-1],
    "tanh({0})": lambda x: ops.tanh(x),
    "sin({0})": lambda x: ops.sin(x),
    "gelu({0})": lambda x: nn.gelu(x),
    "softmax({0})": lambda x: nn.softmax(x),
    "sqrt(square({0}) + 1)": lambda x: ops.sqrt(ops.square(x) + 1),
    "clip({0}, -0.6, 0.7)": lambda x: clip(x, -0.6, 0.7),
    "cumsum({0}, axis=1)": lambda x: ops.cumsum(x, axis=1),
    "cast({0}, 'float32')": lambda x: ops.cast(x, "float32"),
    "{0} - mean({0}, axis=1, keepdims=True) / 2": lambda x: x - mean(x, axis=1, keepdims=True) / 2,
    "{0} + stop_gradient({0})": lambda x: x + ops.stop_gradient(x),
    "where({0} > 0.1, {0}, {0} * 0.5 + 0.05)": lambda x: ops.where(x > 0.1, x, x * 0.5 + 0.05),
    "total(stack([{0}, {0}], axis=1), axis=1)": lambda x: total(ops.stack([x, x], axis=1), axis=1),
}
BINARY_OPS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "{0} + {1}": lambda a, b: a + b,
    "{0} - {1}": lambda a, b: a - b,
    "{0} * {1}": lambda a, b: a * b,
    "concatenate([{0}, {1}], axis=-1)": lambda a, b: concatenate([a, b], axis=-1),
}
REDUCING_OPS: dict[str, Callable[[Tensor], Tensor]] = {
    "{0}[:, -1]": lambda x: x[:, -1],
    "{0}[:, 0]": lambda x: x[:, 0],
    "mean({0}, axis=1)": lambda x: mean(x, axis=1),
    "largest({0}, axis=1)": lambda x: largest(x, axis=1),
}


def apply_op(d: Drawing, table: dict[str, Callable], *operands: Tensor) -> Tensor:
    text = d.pick(*table)
    return d.note(table[text](*operands), text.format(*map(d.text, operands)))


@graph_step(4, 3)
def unary_op(d: Drawing, x: Tensor) -> Tensor:
    return apply_op(d, UNARY_OPS, x)


@graph_step(1, 0.3, ranks=(3, 4, 5), reshapes=True)
def reducing_op(d: Drawing, x: Tensor) -> Tensor:
    return apply_op(d, REDUCING_OPS, x)


def embedding(d: Drawing, width: int, mask_zero: bool) -> Layer:
    return d.layer("Embedding", TOKENS, width, mask_zero=mask_zero, **penalties(d, "embeddings"), **low_rank(d))


def padded_input(d: Drawing, steps: int | None, width: int, masks: bool = True) -> tuple[Tensor, Layer]:
    """A new input, and the layer that finds its mask."""
    if d.chance(0.3):
        return d.new_input((steps, width), padded=True), d.layer("Masking" if masks else "Identity")
    earlier = [layer for layer in d.used if isinstance(layer, keras.layers.Embedding) and layer.output_dim == width]
    layer = d.pick(*earlier) if earlier and d.chance(0.4) else embedding(d, width, masks)
    return d.new_input((steps,), "int32", padded=True), layer


def with_width(d: Drawing, x: Tensor, width: int) -> Tensor:
    return x if x.shape[-1] == width else d.call(d.layer("Dense", width), x)


def partner(d: Drawing, x: Tensor) -> Tensor:
    """Another tensor of the same shape: an earlier one, one from a new input, or a branch."""
    shape = shape_of(x)
    earlier = [y for y in d.tensors if y is not x and shape_of(y) == shape and y.dtype == x.dtype]
    if earlier and d.chance(0.4):
        return d.pick(*earlier)
    if d.depth == 0 and len(d.inputs) < 3 and d.chance(0.4):
        if not (d.masked and len(shape) == 3 and shape[1] in (None, STEPS)):
            return d.new_input(shape[1:])
        source, first = padded_input(d, *shape[1:], masks=d.chance(0.75))
        return d.call(first, source)
    return with_width(d, d.extend(x, int(d.has_room()), keep_shape=True), shape[-1])


def merge(d: Drawing, *tensors: Tensor) -> Tensor:
    """Of tensors that differ at most in their last axis."""
    if len({shape_of(x) for x in tensors}) > 1 or d.chance(0.15):
        return d.call(d.layer("Concatenate"), list(tensors))
    kinds = ["Add", "Add", "Add", "Multiply", "Average", "Maximum", "Minimum"]
    kind = d.pick(*kinds, *(["Subtract", "CustomScaleLayer", "op", "op"] * (len(tensors) == 2)))
    if kind == "op":
        return apply_op(d, BINARY_OPS, *tensors)
    return d.call(d.layer(kind, *([0.3] * (kind == "CustomScaleLayer"))), list(tensors))


@graph_step(7, 10)
def merging(d: Drawing, x: Tensor) -> Tensor:
    tensors = [x, *(partner(d, x) for _ in range(d.pick(1, 1, 1, 2)))]
    return merge(d, *d.random.sample(tensors, len(tensors)))


@graph_step(3, 5, when=Drawing.has_room)
def branches(d: Drawing, x: Tensor) -> Tensor:
    return merge(d, *(d.extend(x, d.pick(1, 1, 2), keep_shape=True) for _ in range(2)))


@graph_step(1, 1.5, ranks=(3, 4), reshapes=True, needs_sizes=True)
def joining_steps(d: Drawing, x: Tensor) -> Tensor:
    return d.call(d.layer("Concatenate", axis=1), [x, partner(d, x)])


@graph_step(1.5, 0.7, ranks=(2, 3), reshapes=True, needs_sizes=True)
def dot(d: Drawing, x: Tensor) -> Tensor:
    return d.call(d.layer("Dot", d.pick(1, -1), **d.some(0.3, normalize=True)), [x, partner(d, x)])


@graph_step(1, 1, ranks=(3,))
def broadcasting(d: Drawing, x: Tensor) -> Tensor:
    summary = d.call(d.layer("GlobalAveragePooling1D", **d.some(0.5, keepdims=True)), x)
    return d.call(d.layer(d.pick("Add", "Multiply")), [x, summary])


@graph_step(2, 2, has_modes=True)
def dropped_branch(d: Drawing, x: Tensor) -> Tensor:
    """It doubles `x` in inference, and leaves it as it is in training."""
    return d.call(d.layer("Add"), [x, d.call(dropping(d, shape_of(x), DROPS_ALL), x)])


@graph_step(6, 8, when=lambda d: bool(d.shareable))
def shared(d: Drawing, x: Tensor) -> Tensor:
    fitting = [layer for layer, shape in d.shareable if shape == shape_of(x) and not getattr(layer, "stateful", False)]
    return d.call(d.pick(*fitting), x) if fitting else d.extend(x, keep_shape=True)


def fill_sequential(d: Drawing, model: keras.Sequential, count: int, keep_shape: bool) -> None:
    for _ in range(count):
        add_layer(d, model, d.layer_for(shape_of(model.outputs[0]), keep_shape))


def add_layer(d: Drawing, model: keras.Sequential, layer: Layer) -> None:
    model.add(layer)
    d.say(f"{d.use(layer)}  # {shape_of(model.outputs[0])}")


def start_sequential(d: Drawing, x: Tensor, name: str) -> keras.Sequential:
    model = d.known_as(keras.Sequential([x], name=name), name)
    add_layer(d, model, d.layer_for(shape_of(x), keep_shape=True))
    return model


@layer_step(4, 5, has_modes=True, when=Drawing.has_room)
def nested_sequential(d: Drawing, shape: Shape) -> Layer:
    name = d.name("sequential")
    with d.nested(f"{name} = Sequential"):
        model = start_sequential(d, d.new_input(shape[1:]), name)
        fill_sequential(d, model, d.pick(0, 1, 1, 2), keep_shape=True)
        if d.chance(0.4):
            d.say("(made again of those layers, without the input)")
            model = d.known_as(keras.Sequential(model.layers, name=name), name)
    return model


def functional(d: Drawing, shapes: list[Shape], output_count: int) -> Layer:
    name = d.name("functional")
    with d.nested(f"{name} = Functional"):
        inputs = [d.new_input(shape[1:]) for shape in shapes]
        outputs = [d.extend(inputs[0] if len(inputs) == 1 else merge(d, *inputs), d.pick(1, 2), keep_shape=True)]
        outputs += [d.extend(d.pick(outputs[0], *inputs), keep_shape=True) for _ in range(1, output_count)]
        d.say(f"gives {d.text(outputs)}")
    model = keras.Model(*(each[0] if len(each) == 1 else each for each in (inputs, outputs)), name=name)
    return d.known_as(model, name)


@layer_step(4, 5, has_modes=True, when=Drawing.has_room)
def nested_functional(d: Drawing, shape: Shape) -> Layer:
    return functional(d, [shape], 1)


@graph_step(1, 2, has_modes=True, when=Drawing.has_room)
def nested_with_several(d: Drawing, x: Tensor) -> Tensor:
    input_count, output_count = d.pick((2, 1), (1, 2), (2, 2))
    inputs = [x, partner(d, x)] if input_count == 2 else x
    outputs = d.call(functional(d, [shape_of(x)] * input_count, output_count), inputs)
    return merge(d, *outputs) if output_count == 2 else outputs
