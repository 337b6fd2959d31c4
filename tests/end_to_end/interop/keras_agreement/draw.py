"""The random choices from which the vocabulary writes one step of an expression."""

import math
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple, TypeVar

import ml_dtypes  # noqa: F401  Teaches NumPy the name bfloat16.
import numpy as np

T = TypeVar("T")
Shape = tuple[int, ...]

# Keras on JAX narrows 64-bit types, which tensord never does, so there are none here.
FLOAT32 = ("float32",)
FLOATS = (*FLOAT32, "float16", "bfloat16")
SIGNED = ("int8", "int16", "int32")
INTEGERS = (*SIGNED, "uint8", "uint16")
NUMBERS = (*FLOATS, *INTEGERS)
ANY = (*NUMBERS, "bool")


class TensorType(NamedTuple):
    dtype: str
    shape: Shape


@dataclass
class Draw:
    """Methods that give an operand return its text, and put any new input that it names in `inputs`."""

    random: Random
    on_grid: bool  # Whether float inputs are multiples of 1/4, so that arithmetic on them is exact and ties are common.
    differentiated: bool  # Whether gradients will be asked for.
    inputs: dict[str, np.ndarray] = field(default_factory=dict)
    types: dict[str, TensorType] = field(default_factory=dict)  # Of the inputs and of the steps so far.
    x: str = ""  # The operand that the step builds on.

    @property
    def dtype(self) -> str:
        return self.types[self.x].dtype

    @property
    def shape(self) -> Shape:
        return self.types[self.x].shape

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def flag(self) -> bool:
        return self.pick(False, True)

    def between(self, lowest: int, highest: int) -> int:
        return self.random.randint(lowest, highest)

    def several(self, count: int, lowest: int, highest: int) -> Shape:
        return tuple(self.between(lowest, highest) for _ in range(count))

    def axis(self, added: int = 0) -> int:
        return self.between(-self.rank - added, self.rank + added - 1)

    def distinct_axes(self, count: int) -> Shape:
        return tuple(self.random.sample(range(self.rank), count))

    def axes(self) -> int | Shape | None:
        return self.pick(None, self.axis(), self.axis(), self.distinct_axes(self.between(1, self.rank)))

    def resized(self, axis: int, size: int) -> Shape:
        shape = list(self.shape)
        shape[axis] = size
        return tuple(shape)

    def feed(self, value: np.ndarray) -> str:
        name = f"in{len(self.inputs)}"
        self.inputs[name] = value
        self.types[name] = TensorType(str(value.dtype), value.shape)
        return name

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.random.getrandbits(64))

    def new(self, shape: Shape, dtype: str = "") -> str:
        dtype = dtype or self.dtype
        if dtype in FLOATS:
            values = self.generator().uniform(-2, 2, shape)
            return self.feed(np.asarray(np.round(values * 4) / 4 if self.on_grid else values).astype(dtype))
        return self.integers(shape, -9 if dtype in SIGNED else 0, 1 if dtype == "bool" else 9, dtype)

    def integers(self, shape: Shape, lowest: int, highest: int, dtype: str = "int32") -> str:
        return self.feed(np.asarray(self.generator().integers(lowest, highest + 1, shape)).astype(dtype))

    def positive(self, shape: Shape) -> str:
        return self.feed(np.asarray(self.generator().integers(1, 9, shape) / 4).astype(self.dtype))

    def broadcastable(self) -> Shape:
        shape = tuple(self.pick(size, size, 1) if size > 1 else self.pick(1, 1, 3) for size in self.shape)
        return self.pick(self.shape, shape, shape[self.between(0, self.rank) :])

    def tensor(self, dtypes: tuple[str, ...] = ()) -> str:
        """One that broadcasts with x, in its dtype or one of `dtypes`: a new input, or an earlier input or step."""
        dtype = self.pick(self.dtype, self.pick(*dtypes)) if dtypes else self.dtype
        earlier = [name for name, known in self.types.items() if known == (dtype, self.shape) and name != self.x]
        return self.pick(*earlier) if earlier and self.flag() else self.new(self.broadcastable(), dtype)

    def operand(self, dtypes: tuple[str, ...] = ()) -> str:
        return str(self.pick(1, 2, 3, 0.5, 1.25)) if self.between(0, 3) == 0 else self.tensor(dtypes)
