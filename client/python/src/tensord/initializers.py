"""Those of keras.initializers, with Keras's defaults. They run on the server, and draw anew unless seeded."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from tensord._text import spelled


@dataclass(frozen=True)
class Initializer:
    """The base of the others. `str` gives the text that the server takes."""

    def __str__(self) -> str:
        arguments = (f"{field.name}={spelled(getattr(self, field.name))}" for field in dataclasses.fields(self))
        return f"{type(self).__name__}({', '.join(arguments)})"


class Zeros(Initializer):
    """All zeros."""


class Ones(Initializer):
    """All ones."""


@dataclass(frozen=True)
class Constant(Initializer):
    """A number, or a list that broadcasts to the shape."""

    value: ArrayLike = 0.0


@dataclass(frozen=True)
class Identity(Initializer):
    """The identity matrix, times `gain`."""

    gain: float = 1.0


@dataclass(frozen=True)
class Orthogonal(Initializer):
    """A random matrix with orthonormal rows or columns, times `gain`."""

    gain: float = 1.0
    seed: int | None = None


@dataclass(frozen=True)
class _Bell(Initializer):
    mean: float = 0.0
    stddev: float = 0.05
    seed: int | None = None


class RandomNormal(_Bell):
    """Normal draws."""


class TruncatedNormal(_Bell):
    """Normal draws that lie within two `stddev` of the mean."""


@dataclass(frozen=True)
class RandomUniform(Initializer):
    """Even draws between the bounds."""

    minval: float = -0.05
    maxval: float = 0.05
    seed: int | None = None


@dataclass(frozen=True)
class VarianceScaling(Initializer):
    """Draws whose variance is `scale` over the number of inputs, of outputs, or their average."""

    scale: float = 1.0
    mode: Literal["fan_in", "fan_out", "fan_avg"] = "fan_in"
    distribution: Literal["truncated_normal", "untruncated_normal", "uniform"] = "truncated_normal"
    seed: int | None = None
    input_axes: Sequence[int] | None = None
    output_axes: Sequence[int] | None = None


@dataclass(frozen=True)
class _Scaled(Initializer):
    seed: int | None = None
    input_axes: Sequence[int] | None = None
    output_axes: Sequence[int] | None = None


class GlorotNormal(_Scaled):
    """Truncated normal draws with a variance of 2 / (inputs + outputs)."""


class GlorotUniform(_Scaled):
    """Even draws with a variance of 2 / (inputs + outputs)."""


class HeNormal(_Scaled):
    """Truncated normal draws with a variance of 2 / inputs."""


class HeUniform(_Scaled):
    """Even draws with a variance of 2 / inputs."""


class LecunNormal(_Scaled):
    """Truncated normal draws with a variance of 1 / inputs."""


class LecunUniform(_Scaled):
    """Even draws with a variance of 1 / inputs."""
