"""What a model does with one batch, and the functions that run that."""

import functools
import inspect
import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from keras.src import tree
from keras.src.backend.common import StatelessScope
from keras.src.trainers.data_adapters.data_adapter_utils import unpack_x_y_sample_weight
from keras.src.trainers.trainer import BaseTrainer

from keras_tensord.engine.frames import THREAD
from keras_tensord.engine.function import Compiled, eagerly
from keras_tensord.engine.tensor import Tensor, as_tensor
from keras_tensord.gradients import value_and_gradients
from keras_tensord.src.adapted_ops import convert_to_numpy, shape

_Step = Callable[[Any], Any]


def join_batches(batches: list[Any]) -> Any:
    """Gives arrays."""
    return tree.map_structure(lambda *parts: np.concatenate([convert_to_numpy(part) for part in parts]), *batches)


@dataclass(eq=False)
class _Execution:
    """Runs a step on each of `steps_per_execution` batches."""

    step: _Step
    combine: Callable[[list[Any]], Any]
    parts: list[Any]
    """Those that the model had when this was made."""
    first_step: _Step | None

    def __call__(self, batches: list[Any]) -> Any:
        results = []
        for batch in batches:
            results.append((self.first_step or self.step)(batch))
            self.first_step = None
        return results[0] if len(results) == 1 else self.combine(results)


def parts_of(model: Any) -> list[Any]:
    """They differ once the model has another layer, variable or optimizer, or has frozen a variable."""
    layers = model._flatten_layers()
    parts: list[Any] = [getattr(model, "optimizer", None), *layers]
    for layer in layers:
        parts += [(v.cell, v.trainable) for v in (*layer._trainable_variables, *layer._non_trainable_variables)]
    return parts


def _state_of(model: Any, step_name: str) -> list[list[Any]]:
    """The groups of variables that JAX passes to that step."""
    groups = [model.trainable_variables, model.non_trainable_variables]
    if step_name == "train_step":
        groups.append(model.optimizer.variables if model.optimizer else [])
    if step_name != "predict_step":
        groups.append(model.metrics_variables)
    return groups


def _also_with_state(step: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """Lets an override that is written for JAX call it with `(state, data)`."""

    @functools.wraps(step)
    def either(model: Any, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) + len(keywords) < 2:
            return step(model, *arguments, **keywords)
        return with_state(model, *arguments, **keywords)

    def with_state(model: Any, state: Any, data: Any) -> Any:
        groups = _state_of(model, step.__name__)
        mapping = list(zip(tree.flatten(groups), tree.flatten(state), strict=True))
        with StatelessScope(mapping, collect_losses=True) as scope:
            results = step(model, data)
        new_state = tuple([scope.get_current_value(variable) for variable in group] for group in groups)
        return results, new_state[1] if step.__name__ == "predict_step" else new_state

    return either


class Steps(BaseTrainer):
    def __init__(self) -> None:
        super().__init__()
        self.train_function: _Step | None = None
        self.test_function: _Step | None = None
        self.predict_function: _Step | None = None

    @_also_with_state
    def train_step(self, data: Any) -> Any:
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        variables = self.trainable_weights

        def objective() -> tuple[Any, Any]:
            y_pred, loss = self._predict_and_track_loss(x, y, sample_weight, training=True)
            return self.optimizer.scale_loss(loss) if self.optimizer else loss, y_pred

        (_, y_pred), gradients = value_and_gradients(objective, variables)
        if variables:
            self.optimizer.apply(gradients, variables)
        else:
            warnings.warn("The model does not have any trainable weights.", stacklevel=2)
        return self.compute_metrics(x, y, y_pred, sample_weight=sample_weight)

    @_also_with_state
    def test_step(self, data: Any) -> Any:
        x, y, sample_weight = unpack_x_y_sample_weight(data)
        y_pred, _ = self._predict_and_track_loss(x, y, sample_weight, training=False)
        return self.compute_metrics(x, y, y_pred, sample_weight=sample_weight)

    @_also_with_state
    def predict_step(self, data: Any) -> Any:
        return self._forward(unpack_x_y_sample_weight(data)[0], training=False)

    def make_train_function(self, force: bool = False) -> None:
        self._make_function("train", force, operator.itemgetter(-1))

    def make_test_function(self, force: bool = False) -> None:
        self._make_function("test", force, operator.itemgetter(-1))

    def make_predict_function(self, force: bool = False) -> None:
        self._make_function("predict", force, join_batches)

    def _run_after_reset(self, mode: str, batch: Any) -> Any:
        """The zeros for the metrics go with the step, which saves a call."""
        self.reset_metrics()
        function = getattr(self, f"{mode}_function")
        if isinstance(function, _Execution) and isinstance(function.step, Compiled):
            return function.step(batch, [variable.cell for variable in self.metrics_variables if variable.cell])
        return function([batch])

    def _make_function(self, mode: str, force: bool, combine: Callable[[list[Any]], Any]) -> None:
        parts = parts_of(self)
        function = getattr(self, f"{mode}_function")
        if force or function is None or (isinstance(function, _Execution) and function.parts != parts):
            step = self._stateful_step(f"{mode}_step")
            run = Compiled(step) if self.jit_compile and not self.run_eagerly else eagerly(step)
            # What `build` computes from weights must have values. Training has built the model by now.
            builds = mode == "predict" and not all(layer.built for layer in self._flatten_layers())
            setattr(self, f"{mode}_function", _Execution(run, combine, parts, eagerly(step) if builds else None))

    def _stateful_step(self, name: str) -> _Step:
        """That method, as a function of a batch alone. It may be written as for JAX, with its state as an argument."""
        method: _Step = getattr(self, name)
        takes_state = self._takes_state(name)

        def step(data: Any) -> Any:
            try:
                return self._step_with_state(name, data) if takes_state else method(data)
            finally:
                if THREAD.frame is not None:
                    self._clear_losses()  # They have no values outside the trace.

        return step

    def _takes_state(self, name: str) -> bool:
        required = [p for p in inspect.signature(getattr(self, name)).parameters.values() if p.default is p.empty]
        return [p.kind for p in required] == [inspect.Parameter.POSITIONAL_OR_KEYWORD] * 2

    def _step_with_state(self, name: str, data: Any) -> Any:
        groups = _state_of(self, name)
        state = tuple([variable.current() for variable in group] for group in groups)
        results, new_state = getattr(self, name)(state, data)
        if name == "predict_step":
            new_state = state[0], new_state
        for variable, old, new in zip(*map(tree.flatten, (groups, state, new_state)), strict=True):
            if new is not old and new is not None:
                variable.assign(new)
        return results

    def _forward(self, x: Any, training: bool) -> Any:
        return self(x, training=training) if self._call_has_training_arg else self(x)

    def _predict_and_track_loss(self, x: Any, y: Any, sample_weight: Any, training: bool) -> tuple[Any, Tensor]:
        y_pred = self._forward(x, training)
        loss = as_tensor(self._compute_loss(x=x, y=y, y_pred=y_pred, sample_weight=sample_weight, training=training))
        first_input = next(leaf for leaf in tree.flatten(x) if leaf is not None)
        self._loss_tracker.update_state(loss, sample_weight=shape(first_input)[0])
        return y_pred, loss
