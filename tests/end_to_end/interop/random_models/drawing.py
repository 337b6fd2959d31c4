"""A model while it is drawn: its random choices, its tensors, and the text that describes it."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

from cases import Trait
from release import APPLICATION_LAYERS, IS_KERAS_2, keras

BATCH = 5
STEPS = 4
TOKENS = 6
# Dropout at these rates keeps all or nothing, so its mode shows in values that no generator decides.
DROPS_NOTHING = 1e-12
DROPS_ALL = 1 - 2**-24

Tensor = Any
Layer = Any
Shape = tuple[int | None, ...]
T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """A way to go on from a tensor. Its function takes a shape and gives a layer, or takes and gives a tensor."""

    function: Callable
    gives_layer: bool
    weight: float
    masked: float  # Its weight in a model with masks.
    ranks: Sequence[int] = (2, 3, 4, 5)
    reshapes: bool = False  # Whether it may change more than the size of the last axis.
    needs_sizes: bool = False
    has_modes: bool = False
    when: Callable[["Drawing"], bool] = lambda _: True


ALL_STEPS: list[Step] = []


def layer_step(weight: float, masked: float, **conditions: object) -> Callable[[T], T]:
    return lambda function: ALL_STEPS.append(Step(function, True, weight, masked, **conditions)) or function


def graph_step(weight: float, masked: float, **conditions: object) -> Callable[[T], T]:
    return lambda function: ALL_STEPS.append(Step(function, False, weight, masked, **conditions)) or function


def in_keras_2(_: "Drawing") -> bool:
    return IS_KERAS_2


def in_keras_3(_: "Drawing") -> bool:
    return not IS_KERAS_2


def shape_of(x: Tensor) -> Shape:
    return tuple(x.shape)


class Drawing:
    def __init__(self, random: Random, trait: Trait, masked: bool) -> None:
        self.random = random
        self.trait = trait
        self.masked = masked
        self.sets_modes = self.chance(0.3)
        self.lines: list[str] = []
        self.depth = 0  # Of nesting.
        self.inputs: list[Tensor] = []
        self.padded: set[str] = set()  # The names of the inputs that have padding.
        self.tensors: list[Tensor] = []  # Those of the model that is being drawn, which may be a nested one.
        self.used: list[Layer] = []
        self.shareable: list[tuple[Layer, Shape]] = []
        self.recurrences = 0
        self._texts: dict[int, tuple[object, str]] = {}
        self._count = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def width(self) -> int:
        """Mostly the same, so that tensors can be merged and layers shared."""
        return self.pick(3, 3, 3, 3, 2, 6)

    def some(self, probability: float, **options: object) -> dict[str, Any]:
        """Each of the options with that probability."""
        return {name: value for name, value in options.items() if self.chance(probability)}

    def has_room(self) -> bool:
        """Whether the model is still small enough for a step that brings several layers."""
        return len(self.used) < 7 and self.depth < 2

    def name(self, stem: str) -> str:
        self._count += 1
        return f"{stem.lower()}_{self._count}"

    def text(self, value: object) -> str:
        if id(value) in self._texts:
            return self._texts[id(value)][1]
        return f"[{', '.join(map(self.text, value))}]" if isinstance(value, list) else repr(value)

    def arguments(self, args: Sequence[object], options: dict[str, Any]) -> str:
        return ", ".join([*map(self.text, args), *(f"{name}={self.text(value)}" for name, value in options.items())])

    def known_as(self, value: T, text: str) -> T:
        self._texts[id(value)] = value, text
        return value

    def say(self, line: str) -> None:
        self.lines.append("  " * self.depth + line)

    def make(self, kind: str, *args: object, **options: object) -> Any:  # noqa: ANN401
        """An object of Keras, such as "regularizers.L2"."""
        module, _, name = kind.partition(".")
        made = getattr(getattr(keras, module), name)(*args, **options)
        return self.known_as(made, f"{name}({self.arguments(args, options)})")

    def layer(self, kind: str, *args: object, **options: object) -> Layer:
        made = (APPLICATION_LAYERS.get(kind) or getattr(keras.layers, kind))(*args, **options, name=self.name(kind))
        return self.known_as(made, f"{made.name}:{kind}({self.arguments(args, options)})")

    def note(self, outputs: T, source: str) -> T:
        """Names what `source` gives."""
        flat = list(outputs) if isinstance(outputs, list | tuple) else [outputs]
        self.tensors += [self.known_as(x, self.name("t").replace("_", "")) for x in flat]
        self.say(f"{', '.join(map(self.text, flat))} = {source}  # {', '.join(str(shape_of(x)) for x in flat)}")
        return outputs

    def new_input(self, sample: Shape, dtype: str = "float32", padded: bool = False) -> Tensor:
        batch = BATCH if self.trait is Trait.STATE and self.depth == 0 else None
        name = self.name("input")
        x = self.note(keras.Input(sample, batch, dtype=dtype, name=name), f"{name}:Input({dtype})")
        if self.depth == 0:
            self.inputs.append(x)
            self.padded |= {name} if padded else set()
        return x

    def use(self, layer: Layer) -> str:
        """Gives its text, which from now on is just its name."""
        text = self.text(layer)
        if layer not in self.used:
            self.used.append(self.known_as(layer, layer.name))
        return text

    def call(self, layer: Layer, *args: object, **options: object) -> Tensor:
        if self.sets_modes and "training" in inspect.signature(layer.call).parameters and self.chance(0.4):
            options.setdefault("training", self.chance(0.5))
        source = f"{self.use(layer)}({self.arguments(args, options)})"
        return self.note(layer(*args, **options), source)

    @contextmanager
    def nested(self, title: str) -> Iterator[None]:
        self.say(f"{title}:")
        outer, self.tensors = self.tensors, []
        self.depth += 1
        yield
        self.depth -= 1
        self.tensors = outer

    def step_for(self, shape: Shape, keep_shape: bool = False, only_layers: bool = False) -> Step:
        steps = [
            step
            for step in ALL_STEPS
            if len(shape) in step.ranks
            and (step.gives_layer or not only_layers)
            and not (step.reshapes and keep_shape)
            and not (step.needs_sizes and None in shape[1:])
            and step.when(self)
        ]
        weights = [
            (step.masked if self.masked else step.weight) * (3 if step.has_modes and self.sets_modes else 1)
            for step in steps
        ]
        return self.random.choices(steps, weights)[0]

    def layer_for(self, shape: Shape, keep_shape: bool = False) -> Layer:
        return self.step_for(shape, keep_shape, only_layers=True).function(self, shape)

    def extend(self, x: Tensor, count: int = 1, keep_shape: bool = False) -> Tensor:
        for _ in range(count):
            shape = shape_of(x)
            step = self.step_for(shape, keep_shape)
            if not step.gives_layer:
                x = step.function(self, x)
                continue
            layer = step.function(self, shape)
            x = self.call(layer, x)
            if layer.weights and shape_of(x)[:-1] == shape[:-1]:
                self.shareable.append((layer, shape))
        return x
