"""Gradients."""

from typing import Any

from keras.src import tree
from keras.src.backend.common import KerasVariable, get_stateless_scope

import tensord
from keras_tensord.engine.frames import Frame
from keras_tensord.engine.lazy import outside_functions
from keras_tensord.engine.tensor import Tensor, as_tensor, op


class Tape(Frame):
    """A block in which what is computed from watched tensors can be differentiated for them."""

    def watch(self, value: Any) -> Tensor:
        """Gives the tensor to compute with. It is a new one, so that other uses of the value do not count."""
        watched: Tensor = op("copy")(as_tensor(value))
        return watched

    def watch_variable(self, variable: KerasVariable) -> Tensor:
        """From now on the variable reads as a watched tensor, until it is assigned."""
        watched = self.watch(variable.current())
        scope = get_stateless_scope()
        if scope is not None and scope.get_current_value(variable) is not None:
            scope.add_update((variable, watched))
        else:
            self.values[variable.cell] = watched
        return watched

    def gradients(self, output: Any, watched: Any) -> Any:
        """Those of the sum of `output`, in the structure of `watched`. They are zeros where it does not depend."""
        y = as_tensor(output)
        if "float" not in y.type.dtype:
            raise TypeError(f"only floats have gradients, but the output is {y.type}")
        xs = tree.flatten(watched)
        floats = [x for x in xs if "float" in x.type.dtype]
        trace = self.trace if any(tensor.trace for tensor in (y, *floats)) else None

        def differentiate() -> list[Tensor]:
            graphs = tensord.ops.gradients(y.graph(), [x.graph() for x in floats])
            return [Tensor(x.type, graphs[position], trace) for position, x in enumerate(floats)]

        found = iter(differentiate() if trace else outside_functions(differentiate))
        return tree.pack_sequence_as(
            watched, [next(found) if "float" in x.type.dtype else op("zeros_like")(x) for x in xs]
        )
