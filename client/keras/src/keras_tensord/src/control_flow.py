"""Keras's control flow. A loop is always traced, and runs on the server; a branch only if its condition is traced."""

import builtins
from collections.abc import Callable, Sequence
from typing import Any

from keras.src import tree

import tensord
from keras_tensord.engine.body import Body, Effects, TraceAgain, graphs_of, results_of
from keras_tensord.engine.dtypes import TensorType
from keras_tensord.engine.tensor import Tensor, as_tensor

__all__ = ["associative_scan", "cond", "fori_loop", "map", "scan", "switch", "vectorized_map", "while_loop"]

_Function = Callable[..., Any]
_Graphs = tuple[tensord.Tensor, ...]
_MIXED_PRECISIONS = [{"float32", "float16"}, {"float32", "bfloat16"}]


def _leaves(structure: Any) -> list[Any]:
    return [leaf for leaf in tree.flatten(structure) if leaf is not None]


def _tensors(structure: Any) -> list[Tensor]:
    return [as_tensor(leaf) for leaf in _leaves(structure)]


def _types(tensors: Sequence[Tensor]) -> list[TensorType]:
    return [tensor.type for tensor in tensors]


def _packed(structure: Any, tensors: Sequence[Tensor]) -> Any:
    remaining = iter(tensors)
    return tree.pack_sequence_as(structure, [x if x is None else next(remaining) for x in tree.flatten(structure)])


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _adapts_to(value: object, wanted: TensorType) -> bool:
    return type(value) is int or (type(value) is float and "float" in wanted.dtype)


def _keys(structure: Any) -> list[str]:
    return [step for path, _ in tree.flatten_with_path(structure) for step in path if isinstance(step, str)]


def _may_equal(first: TensorType, second: TensorType) -> bool:
    return (first.dtype, len(first.shape)) == (second.dtype, len(second.shape)) and all(
        a == b or a is None or b is None for a, b in zip(first.shape, second.shape, strict=True)
    )


def _mixes_precisions(value: Any, wanted: TensorType) -> bool:
    """JAX keeps `x * ops.sqrt(2.0)` in the 16 bits of `x`. Here it is float32, and has to fit all the same."""
    return isinstance(value, Tensor) and {value.type.dtype, wanted.dtype} in _MIXED_PRECISIONS


def _fitted(leaves: list[Any], types: Sequence[TensorType], what: str) -> list[Tensor]:
    """A plain number takes the dtype that is wanted."""
    if len(leaves) != len(types):
        raise ValueError(f"{what} must have the same structure, but one has {len(types)} tensors and one {len(leaves)}")
    tensors = [
        as_tensor(x, type.dtype if _adapts_to(x, type) or _mixes_precisions(x, type) else None)
        for x, type in zip(leaves, types, strict=True)
    ]
    for tensor, wanted in zip(tensors, types, strict=True):
        if not _may_equal(tensor.type, wanted):
            raise TypeError(f"{what} must have the same types, but one has {wanted} where one has {tensor.type}")
    return tensors


class _Results:
    """A structure of tensors whose types all tracings have to agree on."""

    def __init__(self, what: str) -> None:
        self._what = what
        self.structure: Any = None
        self.types: list[TensorType] | None = None
        self._numbers: set[int] = set()  # The places where only plain numbers have been seen.

    def take(self, structure: Any) -> list[Tensor]:
        leaves = _leaves(structure)
        if self.types is None:
            self.structure, self.types = structure, _types(_tensors(leaves))
            self._numbers = {place for place, leaf in enumerate(leaves) if _is_number(leaf)}
        if (
            isinstance(structure, dict)
            and isinstance(self.structure, dict)
            and _keys(structure) != _keys(self.structure)
        ):
            raise ValueError(
                f"{self._what} must have the same keys, not {_keys(self.structure)} and {_keys(structure)}"
            )
        for place in [place for place in self._numbers if place < len(leaves) and type(leaves[place]) is not int]:
            dtype = as_tensor(leaves[place]).type.dtype
            if not _is_number(leaves[place]):
                self._numbers.remove(place)
            elif "float" in self.types[place].dtype:
                continue
            if dtype != self.types[place].dtype:
                self.types[place] = TensorType(self.types[place].shape, dtype)
                raise TraceAgain
        return _fitted(leaves, self.types, self._what)


class _Carry(Effects):
    """What a loop carries from step to step: the caller's structure, and then the variables that it assigns."""

    def __init__(self, initial: Any) -> None:
        super().__init__()
        self._initial = initial
        self._results = _Results("the values that a loop takes and those that it gives")
        self._results.take(initial)
        self._types: list[TensorType] = []

    def start(self) -> _Graphs:
        tensors = self._results.take(self._initial) + self.values()
        self._types = _types(tensors)
        return graphs_of(tensors)

    def enter(self, body: Body, graphs: _Graphs) -> Any:
        return self._unpack(body.parameters(graphs, self._types))

    def leave(self, structure: Any) -> _Graphs:
        return graphs_of(self._results.take(structure) + self.values())

    def finish(self, graphs: _Graphs) -> Any:
        return self._unpack(results_of(graphs, self._types))

    def _unpack(self, tensors: list[Tensor]) -> Any:
        self.assign(tensors[len(tensors) - len(self.variables) :])
        return _packed(self._initial, tensors)


def _branch(choose: Callable[[list[_Function]], _Graphs], branches: Sequence[_Function]) -> Any:
    effects, results = Effects(), _Results("the results of the branches")
    types: list[list[TensorType]] = []

    def traced(branch: _Function) -> _Function:
        def run() -> _Graphs:
            with effects.body():
                tensors = results.take(branch()) + effects.values()
                types.append(_types(tensors))
                return graphs_of(tensors)

        return run

    graphs = effects.trace(lambda: choose([traced(branch) for branch in branches]))
    tensors = results_of(graphs, types[-1])
    effects.assign(tensors[len(tensors) - len(effects.variables) :])
    return _packed(results.structure, tensors)


def _as_if_traced(results: Any) -> Any:
    return tree.map_structure(lambda x: as_tensor(x) if isinstance(x, int | float) else x, results)


def cond(pred: Any, true_fn: _Function, false_fn: _Function) -> Any:
    condition = as_tensor(pred)
    if not condition.trace:
        return _as_if_traced(true_fn() if condition else false_fn())
    return _branch(lambda branches: tensord.ops.cond(condition.graph(), *branches), [true_fn, false_fn])


def switch(index: Any, branches: Sequence[_Function], *operands: Any) -> Any:
    position = as_tensor(index, "int32")
    if not position.trace:
        return _as_if_traced(branches[min(max(int(position), 0), len(branches) - 1)](*operands))
    calls: list[_Function] = [lambda branch=branch: branch(*operands) for branch in branches]
    return _branch(lambda traced: tensord.ops.case(position.graph(), traced), calls)


def _bound(value: Any) -> Any:
    """A plain number lets the gradient of a loop know its length."""
    if value is None or _is_number(value):
        return value
    tensor = as_tensor(value)
    return tensor.graph() if tensor.trace else int(tensor)


class _ConditionAssigns(Exception):  # noqa: N818  It is no error.
    """Only the body of a loop has results, so such a condition has to move there."""


def while_loop(cond: _Function, body: _Function, loop_vars: Any, maximum_iterations: Any = None) -> Any:
    is_spread = isinstance(loop_vars, list | tuple)
    initial = tuple(loop_vars) if is_spread else (loop_vars,)
    carry = _Carry(initial)

    def test(graphs: _Graphs) -> tensord.Tensor:
        with carry.body() as frame:
            variables = carry.enter(frame, graphs)
            assignments_before = frame.assignment_count
            goes_on = as_tensor(cond(*variables))
            if frame.assignment_count > assignments_before:
                raise _ConditionAssigns
            return goes_on.graph()

    def step_and_test(_: Tensor, variables: tuple[Any, ...]) -> tuple[Any, Any]:
        following = _packed(variables, _tensors(body(*variables)))
        return cond(*following), following

    def step(graphs: _Graphs) -> tuple[_Graphs]:
        with carry.body() as frame:
            return (carry.leave(body(*carry.enter(frame, graphs))),)

    limit = _bound(maximum_iterations)
    try:
        (graphs,) = carry.trace(lambda: tensord.ops.while_loop(test, step, (carry.start(),), limit))
    except _ConditionAssigns:
        start = as_tensor(cond(*_packed(initial, _tensors(initial)))), initial
        _, results = while_loop(lambda goes_on, _: goes_on, step_and_test, start, maximum_iterations)
    else:
        results = carry.finish(graphs)
    return results if is_spread else results[0]


def fori_loop(lower: Any, upper: Any, body_fun: _Function, init_val: Any) -> Any:
    carry = _Carry(init_val)
    index_type = TensorType((), "int32")

    def step(index: tensord.Tensor, graphs: _Graphs) -> _Graphs:
        with carry.body() as frame:
            (position,) = frame.parameters([tensord.ops.cast(index, index_type.dtype)], [index_type])
            return carry.leave(body_fun(position, carry.enter(frame, graphs)))

    bounds = _bound(lower), _bound(upper)
    return carry.finish(carry.trace(lambda: tensord.ops.fori_loop(*bounds, step, carry.start())))


def _sequences(xs: Any) -> Any:
    """A list of numbers is one tensor."""
    return as_tensor(xs) if isinstance(xs, list) and xs and all(builtins.map(_is_number, xs)) else xs


def _count_steps(sequences: Sequence[Tensor], length: int | None) -> int | None:
    if not sequences and length is None:
        raise ValueError("Got no `xs` to scan over and `length` not provided.")
    if any(not x.shape for x in sequences):
        raise ValueError("a scalar has no first axis to go along; give tensors of rank 1 or more")
    counts = {length, *(x.shape[0] for x in sequences)} - {None}
    if len(counts) > 1:
        raise ValueError(f"the first axes and `length` must all have the same size, but have {counts}")
    return counts.pop() if counts else None


def scan(
    f: _Function, init: Any, xs: Any = None, length: int | None = None, reverse: bool = False, unroll: Any = 1
) -> tuple[Any, Any]:
    if not callable(f):
        raise TypeError(f"`f` should be a callable. Received: f={f}")
    if not isinstance(unroll, int) or (unroll < 1 and unroll is not False):
        raise ValueError(f"`unroll` must be an positive integer or boolean. Received: unroll={unroll}")
    xs = _sequences(xs)
    carry, sequences = _Carry(init), _tensors(xs)
    count = _count_steps(sequences, length)
    collected: Any = None
    stacked_types: list[TensorType] = []

    def step(graphs: _Graphs, slices: _Graphs) -> tuple[_Graphs, _Graphs]:
        nonlocal collected, stacked_types
        with carry.body() as frame:
            x = frame.parameters(slices, (TensorType(x.shape[1:], x.type.dtype) for x in sequences))
            carried, collected = f(carry.enter(frame, graphs), _packed(xs, x))
            ys = _tensors(collected)
            stacked_types = [TensorType((count, *y.shape), y.type.dtype) for y in ys]
            return carry.leave(carried), graphs_of(ys)

    last, stacked = carry.trace(lambda: tensord.ops.scan(step, carry.start(), graphs_of(sequences), length, reverse))
    return carry.finish(last), _packed(collected, results_of(stacked, stacked_types))


def map(f: _Function, xs: Any) -> Any:
    return scan(lambda _, x: (None, f(x)), None, xs)[1]


def vectorized_map(function: _Function, elements: Any) -> Any:
    return map(function, elements)


def associative_scan(f: _Function, elems: Any, reverse: bool = False, axis: int = 0) -> Any:
    if not callable(f):
        raise TypeError(f"`f` should be a callable. Received: f={f}")
    elems = _sequences(elems)
    sequences = _tensors(elems)
    if len({x.shape[axis] for x in sequences} - {None}) > 1:
        raise ValueError(f"Array inputs to associative_scan must have the same first dimension: {_types(sequences)}")

    def several(x: Tensor) -> TensorType:
        sizes = list(x.shape)
        sizes[axis] = None
        return TensorType(tuple(sizes), x.type.dtype)

    def combine(first: _Graphs, second: _Graphs) -> _Graphs:
        with Effects().body() as frame:
            a, b = (_packed(elems, frame.parameters(x, builtins.map(several, sequences))) for x in (first, second))
            combined = _leaves(f(a, b))
            frame.refuse_assignments("the function of associative_scan")
            return graphs_of(_fitted(combined, [several(x) for x in sequences], "elems and the result of f"))

    graphs = tensord.ops.associative_scan(combine, graphs_of(sequences), reverse, axis)
    return _packed(elems, results_of(graphs, _types(sequences)))
