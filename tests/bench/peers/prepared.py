"""What an engine makes of a workload."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

THREADS = len(os.sched_getaffinity(0))

Call = Callable[[], object]
T = TypeVar("T")


@dataclass(frozen=True)
class Prepared:
    ways: dict[str, Call]  # Inputs are in the engine's own form already.
    answer: np.ndarray
    # For a way that crosses to a server: a call that carries as much and computes nothing. Its time is taken off.
    empty_calls: dict[str, Call] = field(default_factory=dict)
    facts: dict[str, float] = field(default_factory=dict)


def one_or_all(inputs: list[T]) -> T | list[T]:
    return inputs if len(inputs) > 1 else inputs[0]
