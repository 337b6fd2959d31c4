"""Keras's variables."""

from typing import Any

from keras.src.backend.common import KerasVariable, get_stateless_scope

from keras_tensord.engine.body import Body
from keras_tensord.engine.cell import Cell
from keras_tensord.engine.frames import current_trace
from keras_tensord.engine.tensor import Tensor, as_tensor


class Variable(KerasVariable):
    __doc__ = KerasVariable.__doc__
    __array_priority__ = 100

    cell: Cell | None = None

    @property
    def _value(self) -> Tensor | None:
        return None if self.cell is None else self.cell.read()

    @_value.setter
    def _value(self, value: Any) -> None:
        self.cell = None if value is None else Cell(as_tensor(value, self._dtype), self._trainable)

    def current(self) -> Tensor:
        """Its value, in its own dtype whatever the layer around computes in."""
        scope = get_stateless_scope()
        value = scope and scope.get_current_value(self)
        if value is None:
            value = self._value
        return as_tensor(self._initializer(self._shape, dtype=self._dtype) if value is None else value)

    def assign(self, value: Any) -> Any:
        if isinstance(trace := current_trace(), Body):
            trace.note_assignment(self)
        return super().assign(value)

    def _initialize(self, value: Any) -> None:
        self._value = value

    def _direct_assign(self, value: Tensor) -> None:
        if self.cell is None:
            self._initialize(value)
        else:
            self.cell.write(value)

    def _convert_to_tensor(self, value: Any, dtype: Any = None) -> Tensor:
        return as_tensor(value, dtype)
