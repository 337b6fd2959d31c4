"""Compiles `generate` for KerasHub's models. KerasHub does that itself only on the backends that it knows by name."""

import functools
from collections.abc import Callable
from typing import Any

from keras_tensord.engine.function import Compiled
from keras_tensord.src.steps import parts_of


class _Generation:
    """Traces `generate_step` once for each choice of stop tokens, and again if the model changes."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._parts: list[Any] = []
        self._compiled: dict[Any, Compiled] = {}

    def __call__(self, inputs: Any, stop_token_ids: Any = None) -> Any:
        parts = [self._model.sampler, *parts_of(self._model)]
        if parts != self._parts:
            self._parts, self._compiled = parts, {}
        stops = None if stop_token_ids is None else tuple(map(int, stop_token_ids))
        if stops not in self._compiled:
            self._compiled[stops] = Compiled(functools.partial(self._model.generate_step, stop_token_ids=stops))
        return self._compiled[stops](inputs)


def compiling(make_generate_function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @functools.wraps(make_generate_function)
    def make(model: Any) -> Any:
        if make_generate_function(model) == model.generate_step and not model.run_eagerly:
            model.generate_function = _Generation(model)
        return model.generate_function

    return make
