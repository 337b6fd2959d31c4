"""What Keras gives for a case, and whether rounding leaves that answer firm enough to hold tensord to it.

Two right implementations round differently, and `floor`, `argsort` or a division can magnify that without limit. So
Keras runs each case again with noise of a few units in the last place added to every step that may have rounded. If
that moves a result by more than half the tolerance, the case is ill-conditioned and is never sent to tensord.
"""

from dataclasses import dataclass

import jax
import keras
import numpy as np
from cases import Case, Step, evaluate
from draw import FLOATS
from vocabulary import Rounding

Arrays = dict[str, np.ndarray]

# A float may be off by this times (1 + its magnitude), going by the narrowest dtype in which a step may have rounded.
# If none may have, and for integers and bools, results must be equal.
TOLERANCES = {"float32": 2e-5, "float16": 1e-2, "bfloat16": 8e-2}
NOISE_IN_ULPS = 2
NOISE_DRAWS = 3  # Each is run with both signs.
LARGEST_MAGNITUDE = 1e4


@dataclass(frozen=True)
class Reference:
    results: list[np.ndarray]
    tolerance: float

    def error(self, results: list[np.ndarray]) -> float:
        """The largest difference as a share of the tolerance, and infinity for one that no tolerance covers."""
        if [(x.dtype, x.shape) for x in results] != [(x.dtype, x.shape) for x in self.results]:
            return np.inf
        worst = 0.0
        for got, want in zip(results, self.results, strict=True):
            if np.array_equal(got, want):
                continue
            if not is_float(want) or self.tolerance == 0 or not np.isfinite(got).all():
                return np.inf
            got, want = got.astype("float64"), want.astype("float64")
            worst = max(worst, np.max(abs(got - want) / (1 + abs(want))) / self.tolerance)
        return worst


def is_float(x: np.ndarray) -> bool:
    return str(x.dtype) in FLOATS


def magnitude(x: np.ndarray) -> float:
    return float(np.max(abs(x.astype("float64"))))


def is_short(x: np.ndarray) -> bool:
    """Whether all are multiples of 1/16 with bits to spare, so that their sums and products round in no order."""
    sixteenths = x.astype("float64") * 16
    bits = jax.numpy.finfo(x.dtype).nmant if is_float(x) else 23
    return bool(np.all(sixteenths == np.round(sixteenths))) and magnitude(sixteenths) < 2 ** min(bits + 1, 12)


def rounded_values(case: Case, values: Arrays) -> list[str]:
    """The names of the floats in whose last digits implementations may differ."""
    if case.differentiated:
        # Backends take different sides at a kink, and noise on everything finds those that a case sits on.
        return [name for name, value in values.items() if is_float(value)]
    rounded: list[str] = []
    for step in case.steps:
        short = all(is_short(values[name]) for name in (step.name, *step.operands()))
        exact = step.op.rounding is Rounding.NEVER or (step.op.rounding is Rounding.OFF_GRID and short)
        if is_float(values[step.name]) and not (exact and set(rounded).isdisjoint(step.operands())):
            rounded.append(step.name)
    return rounded


def hangs_on_equality(step: Step, values: Arrays, rounded: list[str]) -> bool:
    """Whether it tests nearly equal floats for equality. Noise cannot show that, since it never makes them equal."""
    if step.op.name not in ("==", "!=") or set(rounded).isdisjoint(step.operands()):
        return False
    gap = evaluate(step.text.replace(step.op.name, "* 1.0 - 1.0 *"), values)
    return bool(np.any(np.abs(np.asarray(gap, "float32")) < TOLERANCES["float32"]))


def find_reference(case: Case, generator: np.random.Generator) -> Reference | None:
    """None if the case is ill-conditioned, or if a float in it is huge or not finite."""

    def forward(differentiated: Arrays, inputs: Arrays, noise: Arrays) -> tuple[jax.Array | None, Arrays]:
        values = {name: x + noise[name] if name in noise else x for name, x in (inputs | differentiated).items()}
        for step in case.steps:
            value = step.run(values)
            values[step.name] = value + noise[step.name] if step.name in noise else value
        return keras.ops.sum(keras.ops.sin(value)) if differentiated else None, values

    def compute(inputs: Arrays, noise: Arrays) -> tuple[list[np.ndarray], Arrays]:
        chosen = {name: inputs[name] for name in case.differentiated}
        gradients, values = (jax.grad(forward, has_aux=True) if chosen else forward)(chosen, inputs, noise)
        return [values[case.steps[-1].name], *(gradients[name] for name in chosen)], values

    compiled = jax.jit(compute)

    def run(inputs: Arrays, noise: Arrays) -> tuple[list[np.ndarray], Arrays]:
        try:
            return jax.device_get(compiled(inputs, noise))
        except jax.errors.JaxRuntimeError:  # XLA can give an FFT a layout that its kernel then refuses.
            return jax.device_get(compute(jax.device_put(inputs), jax.device_put(noise)))

    silence = {step.name: np.zeros(step.type.shape, step.type.dtype) for step in case.steps}
    silence |= {name: np.zeros_like(case.inputs[name]) for name in case.differentiated}
    silence = {name: zeros for name, zeros in silence.items() if is_float(zeros)}
    results, values = run(case.inputs, silence)
    if not all(magnitude(x) <= LARGEST_MAGNITUDE for x in (*results, *values.values()) if is_float(x)):
        return None

    rounded = rounded_values(case, values)
    if any(hangs_on_equality(step, values, rounded) for step in case.steps):
        return None
    reference = Reference(results, max((TOLERANCES[str(values[name].dtype)] for name in rounded), default=0))
    for _ in range(NOISE_DRAWS if rounded else 0):
        noise = dict(silence)
        for name in rounded:
            x = values[name]
            size = NOISE_IN_ULPS * float(jax.numpy.finfo(x.dtype).eps) * max(magnitude(x), 1)
            noise[name] = np.asarray(generator.choice([-size, size], x.shape)).astype(x.dtype)
        for signed in (noise, {name: -x for name, x in noise.items()}):
            if reference.error(run(case.inputs, signed)[0]) > 0.5:
                return None
    return reference
