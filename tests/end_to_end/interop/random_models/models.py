"""Draws a whole model: its layers, what is frozen, its weights, how it is compiled, and a batch of data."""

import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import numpy as np
from cases import Arrays, Case, Trait
from drawing import BATCH, STEPS, TOKENS, Drawing, Layer, Shape, Tensor, shape_of
from graph_steps import add_layer, fill_sequential, padded_input, start_sequential
from layer_steps import augmentation, global_pooling
from release import IS_KERAS_2, keras
from sequence_steps import last_step, recurrent

CLASSES = 3
TRAITS = {Trait.NONE: 88, Trait.NOISE: 6, Trait.STATE: 4, Trait.AUGMENTATION: 2}
UNMASKED_SAMPLES = {(3,): 2, (STEPS, 3): 2, (None, 3): 1, (5, 4, 3): 5, (3, 4, 3, 2): 2}


@dataclass(frozen=True)
class Task:
    """What an output is judged by."""

    activation: str | None
    losses: tuple[str, ...]
    metrics: tuple[str, ...]
    targets: Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]


REGRESSION = Task(
    None,
    ("MeanSquaredError", "MeanSquaredError", "Huber", "LogCosh", "MeanAbsoluteError"),
    ("MeanAbsoluteError", "MeanSquaredError", "RootMeanSquaredError"),
    lambda random, shape: random.standard_normal(shape, "float32"),
)
TASKS = (
    REGRESSION,
    Task(
        "softmax",
        ("SparseCategoricalCrossentropy",),
        ("accuracy", "SparseCategoricalAccuracy", "SparseCategoricalCrossentropy"),
        lambda random, shape: random.integers(0, CLASSES, shape[:-1], "int32"),
    ),
    Task(
        "softmax",
        ("CategoricalCrossentropy", "CategoricalCrossentropy", "KLDivergence"),
        ("accuracy", "CategoricalAccuracy"),
        lambda random, shape: np.eye(CLASSES, dtype="float32")[random.integers(0, CLASSES, shape[:-1])],
    ),
    Task(
        "sigmoid",
        ("BinaryCrossentropy",),
        ("BinaryAccuracy", "Precision", "Recall"),
        lambda random, shape: random.integers(0, 2, shape).astype("float32"),
    ),
)
NAMES_OF_FUNCTIONS = {
    "MeanSquaredError": "mean_squared_error",
    "SparseCategoricalCrossentropy": "sparse_categorical_crossentropy",
    "CategoricalCrossentropy": "categorical_crossentropy",
    "BinaryCrossentropy": "binary_crossentropy",
}


def first_layers(d: Drawing) -> tuple[Tensor, list[Layer]]:
    """The first input, and the layers that the model must start with."""
    if d.trait is Trait.AUGMENTATION:
        return d.new_input((5, 4, 3)), [augmentation(d)]
    if d.masked:
        x, first = padded_input(d, d.pick(STEPS, STEPS, None), d.width())
        return x, [first]
    if d.trait is Trait.STATE:
        return d.new_input((STEPS, 3)), []
    return d.new_input(d.random.choices(list(UNMASKED_SAMPLES), list(UNMASKED_SAMPLES.values()))[0]), []


def last_layers(d: Drawing, shape: Shape) -> tuple[list[Layer], Task]:
    layers = []
    if len(shape) > 2 and d.chance(0.45):
        layers.append((d.pick(last_step, global_pooling) if len(shape) == 3 else global_pooling)(d, shape))
    if d.chance(0.25):
        return layers, REGRESSION
    task = d.pick(*TASKS)
    head = d.layer("Dense", CLASSES, task.activation)
    is_distributed = len(shape) == 3 and not layers and d.chance(0.25)
    return [*layers, d.layer("TimeDistributed", head) if is_distributed else head], task


def draw_sequential(d: Drawing) -> tuple[keras.Model, list[Task]]:
    d.say("Sequential:")
    x, layers = first_layers(d)
    model = keras.Sequential([x], name="model") if layers else start_sequential(d, x, "model")
    for layer in layers:
        add_layer(d, model, layer)
    if d.trait is Trait.STATE and len(model.outputs[0].shape) == 3:
        add_layer(d, model, recurrent(d, shape_of(model.outputs[0])))
    fill_sequential(d, model, d.pick(1, 2, 2, 3), keep_shape=False)
    layers, task = last_layers(d, shape_of(model.outputs[0]))
    for layer in layers:
        add_layer(d, model, layer)
    return model, [task]


def draw_functional(d: Drawing) -> tuple[keras.Model, list[Task]]:
    x, layers = first_layers(d)
    for layer in layers:
        x = d.note(layer(x), f"{d.use(layer)}({d.text(x)})")
    if d.trait is Trait.STATE:
        x = d.call(recurrent(d, shape_of(x)), x)
    trunk = [x := d.extend(x)]
    for _ in range(d.pick(1, 1, 2, 2, 3)):
        if len(d.used) < 8:
            trunk.append(x := d.extend(x))

    outputs, tasks = [], []
    for y in [x, *([d.pick(*trunk)] if d.chance(0.2) else [])]:
        layers, task = last_layers(d, shape_of(y))
        # The name of an output is in the logs, and only a layer's is the same in each run.
        if not layers and (outputs or y._keras_history[0] not in d.used):
            layers = [d.layer("Activation", "tanh")]
        for layer in layers:
            y = d.call(layer, y)
        outputs.append(y)
        tasks.append(task)
    d.say(f"gives {d.text(outputs)}")
    return keras.Model(*(each[0] if len(each) == 1 else each for each in (d.inputs, outputs)), name="model"), tasks


def freeze(d: Drawing, model: keras.Model) -> None:
    def set_trainable(layer: Layer, trainable: bool) -> None:
        layer.trainable = trainable
        d.say(f"{layer.name}.trainable = {trainable}")

    for layer in [layer for layer in d.used if layer.weights]:
        is_model = isinstance(layer, keras.Model)
        if not d.chance(0.6 if is_model else 0.25):
            continue
        set_trainable(layer, False)
        if is_model and d.chance(0.5):
            set_trainable(d.pick(*(inner for inner in layer.layers if inner.weights)), True)
    if not model.trainable_weights:
        set_trainable(model, True)


def randomize(d: Drawing, model: keras.Model, random: np.random.Generator) -> None:
    """No two weights are equal, and values keep about their size from layer to layer."""
    for weight in model.weights:
        shape = tuple(weight.shape)
        if "float" not in str(weight.dtype):
            continue
        if any(word in weight.name.split("/")[-1] for word in ("variance", "gamma", "scale")):
            value = random.uniform(0.5, 1.5, shape)
        else:
            is_kernel = "kernel" in weight.name and len(shape) > 1
            limit = min(1, math.sqrt(3 / math.prod(shape[:-1]))) if is_kernel else 1 if len(shape) > 1 else 0.5
            value = random.uniform(-limit, limit, shape)
        weight.assign(value.astype("float32"))
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.Normalization):
            layer.finalize_state()


def draw_optimizer(d: Drawing, model: keras.Model) -> tuple[object, bool]:
    """Also says whether it has a state. The large epsilons keep a gradient of mere rounding from making a full step."""
    if d.trait is Trait.NOISE:
        return d.make("optimizers.SGD", 0.0), False
    if d.chance(0.7):
        return d.make("optimizers.SGD", 0.05), False
    kind, rate, options = d.pick(
        ("SGD", 0.03, {"momentum": 0.8, **d.some(0.5, nesterov=True)}),
        ("Adam", 0.02, {"epsilon": 0.01, **d.some(0.3, amsgrad=True)}),
        ("AdamW", 0.02, {"epsilon": 0.01, "weight_decay": 0.1}),
        ("RMSprop", 0.01, {"epsilon": 0.001, **d.some(0.3, momentum=0.5, centered=True)}),
    )
    # Keras 2 clips an embedding's gradient before it adds up the rows of equal tokens; the server has only their sum.
    if not (IS_KERAS_2 and any(isinstance(layer, keras.layers.Embedding) for layer in model._flatten_layers())):
        options |= d.some(0.4, **{d.pick("clipnorm", "clipvalue", "global_clipnorm"): 0.1})
    return d.make(f"optimizers.{kind}", rate, **options), True


def compile_model(d: Drawing, model: keras.Model, tasks: list[Task]) -> bool:
    """Says whether the optimizer has a state."""
    optimizer, has_state = draw_optimizer(d, model)
    losses, metrics = [], []
    for task in tasks:
        loss, metric = d.pick(*task.losses), d.pick(*task.metrics)
        by_name = loss in NAMES_OF_FUNCTIONS and d.chance(0.5)
        losses.append(NAMES_OF_FUNCTIONS[loss] if by_name else d.make(f"losses.{loss}"))
        metrics.append([metric if metric == "accuracy" else d.make(f"metrics.{metric}", name=d.name("metric"))])
    options = {"loss": losses, "metrics": metrics, **d.some(0.5, loss_weights=[1.0, 0.5])}
    if len(tasks) == 1:
        options = {"loss": losses[0], "metrics": metrics[0]}
    d.say(f"compile({d.arguments([optimizer], options)})")
    model.compile(optimizer, **options)
    return has_state


def batch_shape(x: Tensor) -> tuple[int, ...]:
    return BATCH, *(size or STEPS for size in shape_of(x)[1:])


def draw_inputs(d: Drawing, random: np.random.Generator) -> Arrays:
    """Padding is anywhere, but each row has one step that is padding in no input."""
    real = np.eye(STEPS, dtype=bool)[random.integers(0, STEPS, BATCH)]
    arrays = []
    for x in d.inputs:
        shape = batch_shape(x)
        is_tokens = x.dtype == "int32"
        array = random.integers(1, TOKENS, shape, "int32") if is_tokens else random.standard_normal(shape, "float32")
        if x.name in d.padded:
            array[~real & (random.random(real.shape) < 0.5)] = 0
        arrays.append(array)
    return arrays


def draw_model(seed: str) -> tuple[keras.Model, Case, bool]:
    """Also says whether to train it a step before it is saved, so that the file has an optimizer's state."""
    random = Random(seed)
    numbers = np.random.default_rng(random.getrandbits(64))
    keras.utils.set_random_seed(zlib.crc32(seed.encode()) // 2)
    trait = random.choices(list(TRAITS), list(TRAITS.values()))[0]
    d = Drawing(random, trait, masked=trait is not Trait.AUGMENTATION and random.random() < 0.6)

    model, tasks = draw_sequential(d) if d.chance(0.2) else draw_functional(d)
    if d.chance(0.35):
        freeze(d, model)
    if not model.trainable_weights:
        raise ValueError("there is nothing to train")
    randomize(d, model, numbers)
    # The server starts the optimizers of Keras 2 afresh.
    resumes = compile_model(d, model, tasks) and not IS_KERAS_2 and trait is Trait.NONE and d.chance(0.5)
    if resumes:
        d.say("saved after one step")

    shapes = [batch_shape(y) for y in model.outputs]
    y = [task.targets(numbers, shape) for task, shape in zip(tasks, shapes, strict=True)]
    sample_weight = None
    if len(y) == 1 and d.chance(0.15):
        sample_weight = numbers.uniform(0.2, 2, shapes[0][:-1]).astype("float32")
        d.say("with sample_weight")
    return model, Case(d.lines, trait, draw_inputs(d, numbers), y, sample_weight), resumes
