"""Calls of the server's ops. Their types are the server's too, which is asked once for each kind of call."""

import functools
import inspect
from collections.abc import Callable, Iterator
from types import EllipsisType, NoneType
from typing import Any

import numpy as np
from keras.src.backend.common import KerasVariable

import tensord
from keras_tensord.engine.connection import connection
from keras_tensord.engine.conversion import from_array
from keras_tensord.engine.dtypes import TensorType, narrowed
from keras_tensord.engine.frames import THREAD, Trace
from keras_tensord.engine.lazy import Lazy, outside_functions
from keras_tensord.engine.parameters import as_plain, bare_signature, conversions_for
from keras_tensord.engine.refusals import as_keras_says
from keras_tensord.engine.settings import current_settings

_PLAIN_TYPES = frozenset([NoneType, bool, int, float, str, EllipsisType])
_LONGEST_LIST = 256  # More numbers than this are data.
_MOST_KNOWN_CALLS = 100_000

# Keras's other ops with several results give tuples.
_GIVE_LISTS = frozenset(["array_split", "dsplit", "hsplit", "meshgrid", "split", "unstack", "vsplit"])
# A float's value does not change the type of these, and may differ at every call.
_ARITHMETIC = frozenset(["add", "subtract", "multiply", "divide", "true_divide", "power", "maximum", "minimum"])

_known_types: dict[tuple[Any, ...], list[TensorType]] = {}


class _Arguments:
    """Turns arguments into those of `tensord.ops`, and spells all about them that the types of results depend on."""

    __slots__ = ("key", "tensors")

    def __init__(self, *key: object) -> None:
        self.key = list(key)
        self.tensors: list[Lazy] = []

    def take(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN_TYPES:
            self.key += kind, value
            return value
        if isinstance(value, Lazy):
            self.key.append(value.type)
            self.tensors.append(value)
            return value.graph()
        if isinstance(value, list | tuple) and not _is_data(value):
            self.key += isinstance(value, tuple), len(value)
            items = [self.take(item.item() if isinstance(item, np.number) else item) for item in value]
            return tuple(items) if isinstance(value, tuple) else items
        if kind is slice:
            self.key.append(slice)
            return slice(*self.take(as_plain((value.start, value.stop, value.step))))
        return self.take(_simpler(value))


def _is_data(items: list[Any] | tuple[Any, ...]) -> bool:
    return len(items) > _LONGEST_LIST and all(type(item) is float for item in items)


def _simpler(value: Any) -> Any:
    if isinstance(value, KerasVariable):
        return value.value
    if isinstance(value, np.number):  # Unlike one of Python's, it has a dtype to promote with.
        return from_array(Lazy, value)
    if isinstance(value, np.generic) and not isinstance(value, bytes):
        return value.item()
    if isinstance(value, range):
        return list(value)
    for plain in (int, float, str):
        if isinstance(value, plain):
            return plain(value)
    return from_array(Lazy, value)


def _with_stand_ins(value: Any, tensors: Iterator[Lazy]) -> Any:
    if isinstance(value, tensord.Tensor):
        return connection().session.stand_in(*next(tensors).type)
    if isinstance(value, list | tuple):
        return type(value)(_with_stand_ins(item, tensors) for item in value)
    if isinstance(value, dict):
        return {name: _with_stand_ins(item, tensors) for name, item in value.items()}
    if isinstance(value, slice):
        return slice(*_with_stand_ins((value.start, value.stop, value.step), tensors))
    return value


class Op:
    """A function of `tensord.ops` that takes and gives tensors of the backend."""

    def __init__(self, function: Callable[..., Any], result_class: type[Lazy]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._result_class = result_class
        self._ignores_floats = function.__name__ in _ARITHMETIC

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = _Arguments(self, current_settings())
        operands = list(args)
        for position, name, convert in self._conversions:
            if position < len(operands):
                operands[position] = convert(operands[position])
            elif name in kwargs:
                kwargs[name] = convert(kwargs[name])
        for position, value in enumerate(operands):
            if self._ignores_floats and type(value) is float:
                arguments.key.append(float)
            else:
                operands[position] = arguments.take(value)
        for name, value in kwargs.items():
            arguments.key.append(name)
            kwargs[name] = arguments.take(value)

        key = tuple(arguments.key)
        types = _known_types.get(key)
        if types is None:
            if len(_known_types) >= _MOST_KNOWN_CALLS:
                _known_types.clear()
            types = _known_types[key] = self._infer(operands, kwargs, arguments.tensors)

        frame = THREAD.frame
        if frame is None or frame.trace is None:
            return self._results(operands, kwargs, types, None, arguments.tensors)
        if any(tensor.trace for tensor in arguments.tensors):
            return self._results(operands, kwargs, types, frame.trace, arguments.tensors)
        return outside_functions(self._results, operands, kwargs, types, None, arguments.tensors)

    @functools.cached_property
    def _conversions(self) -> list[tuple[int, str, Callable[[Any], Any]]]:
        return conversions_for(self._function)

    @functools.cached_property
    def __signature__(self) -> inspect.Signature:
        return bare_signature(self._function)

    def _infer(self, operands: list[Any], keywords: dict[str, Any], tensors: list[Lazy]) -> list[TensorType]:
        args, kwargs = _with_stand_ins((operands, keywords), iter(tensors))
        try:
            with connection().calling() as session:
                return [TensorType.of(info) for info in session.infer(self._function(*args, **kwargs))]
        except tensord.InvalidArgumentError as error:
            raise as_keras_says(error) from None

    def _results(
        self, operands: list[Any], keywords: dict[str, Any], types: list[TensorType], trace: Any, inputs: list[Lazy]
    ) -> Any:
        graph = self._function(*operands, **keywords)
        if isinstance(graph, tensord.Tensor):
            return self._result(graph, types[0], trace, inputs)
        results = [self._result(graph[position], type, trace, inputs) for position, type in enumerate(types)]
        return results if self._function.__name__ in _GIVE_LISTS else tuple(results)

    def _result(self, graph: tensord.Tensor, type: TensorType, trace: Trace | None, inputs: list[Lazy]) -> Lazy:
        # Ids that have come in as int64 stay so, on their way to a lookup or a hash.
        if type.dtype.endswith("64") and not any(x.type.dtype == type.dtype == "int64" for x in inputs):
            type = TensorType(type.shape, narrowed(type.dtype))
            graph = tensord.ops.cast(graph, type.dtype)
        result = self._result_class(type, graph, trace)
        if trace is None and None in type.shape:
            result.find_sizes()
        return result
