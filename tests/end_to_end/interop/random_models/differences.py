"""Tells how two sets of answers differ. Each function gives the first difference as "KIND: details", or ""."""

import numpy as np
from cases import Answers, Arrays, Case, Logs, Trait

RELATIVE = 1e-4  # Of an array's largest element, or of the largest change that training makes to a weight.
ABSOLUTE = 1e-5
ROUNDING = 1e-6  # A constraint changes the last bits of weights at each step, which is no randomness.


def in_arrays(got: np.ndarray, want: np.ndarray, scale: float | None = None) -> str:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype} {got.shape} for Keras's {want.dtype} {want.shape}"
    errors = np.abs(got - want)
    wrong = ~(errors <= ABSOLUTE + RELATIVE * (np.abs(want).max() if scale is None else scale))
    if not wrong.any():
        return ""
    worst = tuple(map(int, np.unravel_index(errors.argmax(), errors.shape)))
    return f"{got[worst]:.7g} for Keras's {want[worst]:.7g} at {worst}; {wrong.sum()} of {want.size} differ"


def in_randomness(got: list, want: list) -> str | None:
    """Compares whether repeated calls vary. None if neither side does, so that values are left to compare."""
    ours, theirs = (any(not np.allclose(each, calls[0], ROUNDING, 0) for each in calls[1:]) for calls in (got, want))
    if ours != theirs:
        return "it is random here and not in Keras" if ours else "it is random in Keras and not here"
    return "" if ours else None


def in_predictions(got: list[Arrays], want: list[Arrays]) -> str:
    if len(got[0]) != len(want[0]):
        return f"predict: {len(got[0])} outputs for Keras's {len(want[0])}"
    for output in range(len(want[0])):
        ours, theirs = ([call[output] for call in calls] for calls in (got, want))
        found = in_randomness(ours, theirs)
        if found := in_arrays(ours[0], theirs[0]) if found is None else found:
            return f"predict: output {output}: {found}"
    return ""


def in_logs(stage: str, got: list[Logs], want: list[Logs]) -> str:
    for call, (ours, theirs) in enumerate(zip(got, want, strict=True), 1):
        if sorted(ours) != sorted(theirs):
            return f"{stage} names: {sorted(ours)} for Keras's {sorted(theirs)}"
        for name, value in theirs.items():
            if not abs(ours[name] - value) <= ABSOLUTE + RELATIVE * abs(value):
                return f"{stage}: {name} of call {call} is {ours[name]:.7g} for Keras's {value:.7g}"
    return ""


def in_noisy_logs(stage: str, got: list[Logs], want: list[Logs]) -> str | None:
    """The first call is left out, since a constraint changes weights in it even without a learning rate."""
    found = in_randomness(*([logs["loss"] for logs in calls[1:]] for calls in (got, want)))
    return found and f"{stage}: {found}"


def in_training(got: Answers, want: Answers) -> str:
    """Releases list weights in different orders, so each is known by its random first value."""
    if found := in_logs("train", got.steps, want.steps):
        return found
    for place, (before, after) in enumerate(zip(want.weights, want.trained_weights, strict=True)):
        if not (before.any() or after.any()):  # LoRA's factors, once a .keras file has merged them into the kernel.
            continue
        candidates = [
            in_arrays(trained, after, np.abs(after - before).max())
            for first, trained in zip(got.weights, got.trained_weights, strict=True)
            if np.array_equal(first, before)
        ]
        if not candidates:
            return f"weights: none was loaded with the values of Keras's weight {place}, of shape {before.shape}"
        if all(candidates):
            return f"trained weights: Keras's weight {place}, of shape {before.shape}: {candidates[0]}"
    return ""


def in_answers(case: Case, got: Answers, want: Answers) -> str:
    noisy = case.trait is Trait.NOISE
    if not got.predictions:
        return got.failure
    if found := in_predictions(got.predictions, want.predictions):
        return found

    if not got.evaluations:
        return got.failure
    found = in_noisy_logs("evaluate", got.evaluations, want.evaluations) if noisy else None
    if found := in_logs("evaluate", got.evaluations, want.evaluations) if found is None else found:
        return found

    if not want.steps:
        return ""
    if not got.steps:
        return got.failure
    found = in_noisy_logs("train", got.steps, want.steps) if noisy else None
    return in_training(got, want) if found is None else found
