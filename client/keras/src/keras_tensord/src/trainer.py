"""The loops of `fit`, `evaluate` and `predict`, on Keras's iterators and callbacks."""

import warnings
from typing import Any

import numpy as np
from keras.src import callbacks as keras_callbacks
from keras.src import optimizers, tree
from keras.src.backend import config
from keras.src.trainers.data_adapters import array_slicing, data_adapter_utils
from keras.src.trainers.epoch_iterator import EpochIterator
from keras.src.utils.python_utils import pythonify_logs
from keras.src.utils.traceback_utils import filter_traceback

from keras_tensord.engine.conversion import narrow_array
from keras_tensord.engine.tensor import Tensor, as_tensor
from keras_tensord.src.adapted_ops import convert_to_numpy
from keras_tensord.src.generation import compiling
from keras_tensord.src.steps import Steps, join_batches


def _as_batch(data: Any) -> Any:
    return tree.map_structure(lambda x: x if x is None or isinstance(x, Tensor) else narrow_array(x)[0], data)


def _with_string_tensors(data: Any) -> Any:
    """Keras knows no dtype of NumPy's for strings."""

    def convert(x: Any) -> Any:
        return as_tensor(x) if isinstance(x, np.ndarray) and x.size and isinstance(x.flat[0], str | bytes) else x

    return tree.map_structure(convert, data)


class Trainer(Steps):
    def __init_subclass__(cls: Any, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if (cls.__module__, cls.__name__) == ("keras_hub.src.models.causal_lm", "CausalLM"):
            cls.make_generate_function = compiling(cls.make_generate_function)

    @filter_traceback
    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int | str = "auto",
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: Any = 1,
    ) -> Any:
        self._assert_compile_called("fit")
        if epochs > (config.max_epochs() or epochs):
            epochs = config.max_epochs()
            warnings.warn(f"Limiting epochs to {epochs}", stacklevel=2)
        if validation_split and validation_data is None:
            (x, y, sample_weight), validation_data = array_slicing.train_validation_split(
                (x, y, sample_weight), validation_split=validation_split
            )
        validation = None if validation_data is None else data_adapter_utils.unpack_x_y_sample_weight(validation_data)
        batches = self._batches(x, y, sample_weight, batch_size, steps_per_epoch, shuffle, class_weight)
        self._build_for(batches)
        callbacks = self._callback_list(callbacks, verbose, batches, epochs=epochs, add_history=True)
        self.make_train_function()

        self.stop_training = False
        self._eval_epoch_iterator = None
        logs: dict[str, Any] = {}
        callbacks.on_train_begin()
        try:
            for epoch in range(self._initial_epoch or initial_epoch, epochs):
                self.reset_metrics()
                callbacks.on_epoch_begin(epoch)
                logs = dict(self._run_epoch("train", batches, callbacks))
                if validation and self._should_eval(epoch, validation_freq):
                    logs |= self._validate(validation, validation_batch_size or batch_size, validation_steps, callbacks)
                callbacks.on_epoch_end(epoch, logs)
                if self.stop_training:
                    break
        finally:
            del self._eval_epoch_iterator
        if isinstance(self.optimizer, optimizers.Optimizer) and epochs > 0:
            self.optimizer.finalize_variable_values(self.trainable_weights)
        callbacks.on_train_end(logs=logs)
        return self.history

    @filter_traceback
    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        return_dict: bool = False,
        **kwargs: Any,
    ) -> Any:
        self._assert_compile_called("evaluate")
        is_validation = kwargs.pop("_use_cached_eval_dataset", False)
        if kwargs:
            raise ValueError(f"Arguments not recognized: {kwargs}")
        batches = self._eval_epoch_iterator if is_validation else self._batches(x, y, sample_weight, batch_size, steps)
        self._build_for(batches)
        callbacks = self._callback_list(callbacks, verbose, batches)
        self.make_test_function()

        self.stop_evaluating = False
        callbacks.on_test_begin()
        self.reset_metrics()
        logs = pythonify_logs(self._run_epoch("test", batches, callbacks))
        callbacks.on_test_end(logs)
        return logs if return_dict else self._flatten_metrics_in_order(logs)

    @filter_traceback
    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> Any:
        batches = self._batches(x, None, None, batch_size, steps)
        callbacks = self._callback_list(callbacks, verbose, batches)
        self.make_predict_function()

        self.stop_predicting = False
        callbacks.on_predict_begin()
        outputs = []
        for first_step, last_step, data in batches:
            callbacks.on_predict_batch_begin(first_step)
            outputs.append(self._run("predict", data))
            callbacks.on_predict_batch_end(last_step, {"outputs": outputs[-1]})
            if self.stop_predicting:
                break
        callbacks.on_predict_end()
        if not outputs:
            raise ValueError("there is nothing to predict, since `x` gave no batch")
        return join_batches(outputs)

    def train_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, class_weight: Any = None, return_dict: bool = False
    ) -> Any:
        self._assert_compile_called("train_on_batch")
        if class_weight is not None:
            if sample_weight is not None:
                raise ValueError("Arguments `sample_weight` and `class_weight` cannot be specified at the same time.")
            sample_weight = data_adapter_utils.class_weight_to_sample_weights(y, class_weight)
        return self._on_batch("train", (x, y, sample_weight), return_dict)

    def test_on_batch(self, x: Any, y: Any = None, sample_weight: Any = None, return_dict: bool = False) -> Any:
        self._assert_compile_called("test_on_batch")
        return self._on_batch("test", (x, y, sample_weight), return_dict)

    def predict_on_batch(self, x: Any) -> Any:
        self.make_predict_function()
        return tree.map_structure(convert_to_numpy, self._run("predict", [(x,)]))

    def _run(self, mode: str, batches: list[Any]) -> Any:
        return getattr(self, f"{mode}_function")(batches)

    def _on_batch(self, mode: str, data: Any, return_dict: bool) -> Any:
        batch = _as_batch(data)
        self._symbolic_build(data_batch=_with_string_tensors(batch))
        getattr(self, f"make_{mode}_function")()
        logs = pythonify_logs(self._run_after_reset(mode, batch))
        return logs if return_dict else self._flatten_metrics_in_order(logs)

    def _run_epoch(self, mode: str, batches: EpochIterator, callbacks: Any) -> Any:
        begin, end = (getattr(callbacks, f"on_{mode}_batch_{moment}") for moment in ("begin", "end"))
        logs = {}
        for first_step, last_step, data in batches:
            begin(first_step)
            logs = self._run(mode, data)
            end(last_step, logs)
            if self.stop_training if mode == "train" else self.stop_evaluating:
                break
        return self._get_metrics_result_or_logs(logs)

    def _validate(self, data: Any, batch_size: int | None, steps: int | None, callbacks: Any) -> dict[str, Any]:
        """By `evaluate`, which a model may override."""
        x, y, sample_weight = data
        if self._eval_epoch_iterator is None:
            self._eval_epoch_iterator = self._batches(x, y, sample_weight, batch_size, steps)
        logs = self.evaluate(
            x=x,
            y=y,
            sample_weight=sample_weight,
            batch_size=batch_size,
            steps=steps,
            callbacks=callbacks,
            return_dict=True,
            _use_cached_eval_dataset=True,
        )
        return {f"val_{name}": value for name, value in logs.items()}

    def _batches(
        self,
        x: Any,
        y: Any,
        sample_weight: Any,
        batch_size: int | None,
        steps: int | None,
        shuffle: bool = False,
        class_weight: Any = None,
    ) -> EpochIterator:
        x = _with_string_tensors(x)
        return EpochIterator(x, y, sample_weight, batch_size, steps, shuffle, class_weight, self.steps_per_execution)

    def _build_for(self, batches: EpochIterator) -> None:
        # It takes a batch only if something is left to build.
        self._symbolic_build(iterator=((first, last, _with_string_tensors(data)) for first, last, data in batches))
        batches.reset()

    def _callback_list(self, callbacks: Any, verbose: int | str, batches: EpochIterator, **options: Any) -> Any:
        if isinstance(callbacks, keras_callbacks.CallbackList):
            return callbacks
        options = {"epochs": 1, "steps": batches.num_batches, **options}
        return keras_callbacks.CallbackList(callbacks, add_progbar=verbose != 0, verbose=verbose, model=self, **options)
