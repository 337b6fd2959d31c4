"""The ops that take functions. Each is called once, now, on symbolic tensors, and the server runs its graph."""

import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tensord._errors import InvalidArgumentError
from tensord._structures import leaves_of, outline, with_leaves
from tensord._tensor import Tensor
from tensord._terms import Argument, Body, Handle, OpCall, Parameter, Subgraph, op_call, parameter_term
from tensord._values import is_array

_Function = Callable[..., Any]


def _item(items: OpCall, position: int) -> OpCall:
    return op_call("get_item", Tensor(items), position)


def _results(structure: Any, leaves: OpCall) -> Any:
    return with_leaves(structure, (Tensor(_item(leaves, position)) for position in itertools.count()))


def _whole(leaf: Any) -> OpCall:
    return op_call("copy", leaf)


def _first_slice(leaf: Any) -> OpCall:
    return op_call("get_item", Tensor(_whole(leaf)), 0)


def _stand_in(body: Body, position: int, structure: Any, example_of: Callable[[Any], OpCall] = _whole) -> Any:
    """For a parameter that the server has as a flat tuple."""
    terms = (
        parameter_term(body, "get_item", (Parameter(body, position), place), example_of(leaf))
        for place, leaf in enumerate(leaves_of(structure))
    )
    return with_leaves(structure, (Tensor(term) for term in terms))


def _leaves_like(result: Any, what: str, model: Any, model_name: str) -> tuple[Any, ...]:
    if outline(result) != outline(model):
        raise InvalidArgumentError(
            f"{what} gives {outline(result)}, but {model_name} is {outline(model)}; give them the same structure"
        )
    return leaves_of(result)


def _pair(result: Any, description: str) -> tuple[Any, Any]:
    if not isinstance(result, list | tuple) or len(result) != 2:
        raise InvalidArgumentError(f"f must give a pair {description}, but gives {outline(result)}")
    return result[0], result[1]


def _sequences(xs: Any) -> Any:
    """Here a list of numbers is one tensor."""
    if isinstance(xs, list | range) and not any(isinstance(x, Handle) or is_array(x) for x in leaves_of(xs)):
        return Tensor(op_call("array", xs))
    return xs


def _branches(functions: Iterable[_Function], operands: tuple[Any, ...]) -> tuple[list[Subgraph], Any]:
    """The subgraphs, and the structure of their results."""
    subgraphs, results = [], []
    for function in functions:
        with Body() as body:
            results.append(function(*_stand_in(body, 0, operands)))
            leaves = _leaves_like(results[-1], "a branch", results[0], "the result of the first")
            subgraphs.append(Subgraph(body, min(len(operands), 1), leaves))
    if not results:
        raise InvalidArgumentError("branches is empty; give at least one function")
    return subgraphs, results[0]


def cond(pred: Argument, true_fn: _Function, false_fn: _Function) -> Any:
    """true_fn() if pred is true, or else false_fn(). Only that one runs."""
    subgraphs, structure = _branches([true_fn, false_fn], ())
    return _results(structure, op_call("cond", pred, *subgraphs))


def case(index: Argument, branches: Sequence[_Function], *operands: Any) -> Any:
    """Keras 3's `switch`: calls the branch at index, or the nearest one, on the operands. Only that one runs."""
    subgraphs, structure = _branches(branches, operands)
    return _results(structure, op_call("case", index, subgraphs, *([leaves_of(operands)] if operands else [])))


def while_loop(cond: _Function, body: _Function, loop_vars: Any, maximum_iterations: Argument = None) -> Any:
    """Replaces loop_vars with what body gives for them, as long as cond is true of them. It has no gradient."""
    is_spread = isinstance(loop_vars, list | tuple)
    variables = tuple(loop_vars) if is_spread else (loop_vars,)
    with Body() as testing:
        test = Subgraph(testing, 1, cond(*_stand_in(testing, 0, variables)))
    with Body() as stepping:
        result = body(*_stand_in(stepping, 0, variables))
        if len(variables) == 1 and outline(result) == outline(variables[0]):
            result = (result,)
        step = Subgraph(stepping, 1, (_leaves_like(result, "body", variables, "loop_vars"),))
    call = op_call("while_loop", test, step, (leaves_of(variables),), maximum_iterations)
    return _results(loop_vars, _item(call, 0))


def fori_loop(lower: Argument, upper: Argument, body_fun: _Function, init_val: Any) -> Any:
    """Replaces the value with body_fun(i, value) for each i from lower up to upper."""
    with Body() as body:
        example = op_call("reshape", Tensor(op_call("add", lower, upper)), ())
        index = Tensor(parameter_term(body, "copy", (Parameter(body, 0),), example))
        result = body_fun(index, _stand_in(body, 1, init_val))
        step = Subgraph(body, 2, _leaves_like(result, "body_fun", init_val, "init_val"))
    return _results(init_val, op_call("fori_loop", lower, upper, step, leaves_of(init_val)))


def scan(
    f: _Function, init: Any, xs: Any = None, length: Argument = None, reverse: bool = False, unroll: Argument = 1
) -> tuple[Any, Any]:
    """Takes `carry, y = f(carry, x)` along the first axis of xs, and gives the last carry and the stacked ys."""
    xs = _sequences(xs)
    with Body() as body:
        carry, y = _pair(f(_stand_in(body, 0, init), _stand_in(body, 1, xs, _first_slice)), "(carry, y)")
        step = Subgraph(body, 2, (_leaves_like(carry, "f", init, "init"), leaves_of(y)))
    call = op_call("scan", step, leaves_of(init), leaves_of(xs), length, reverse, unroll)
    return _results(init, _item(call, 0)), _results(y, _item(call, 1))


def map(f: _Function, xs: Any) -> Any:
    """The results of f for each slice along the first axis of xs, stacked."""
    xs = _sequences(xs)
    with Body() as body:
        y = f(_stand_in(body, 0, xs, _first_slice))
        step = Subgraph(body, 1, leaves_of(y))
    return _results(y, op_call("map", step, leaves_of(xs)))


def vectorized_map(function: _Function, elements: Any) -> Any:
    """The same as `map`."""
    return map(function, elements)


def associative_scan(f: _Function, elems: Any, reverse: bool = False, axis: Argument = 0) -> Any:
    """The running combination by an associative f, which is given many elements at a time."""
    elems = _sequences(elems)
    with Body() as body:
        result = f(_stand_in(body, 0, elems), _stand_in(body, 1, elems))
        combine = Subgraph(body, 2, _leaves_like(result, "f", elems, "elems"))
    return _results(elems, op_call("associative_scan", combine, leaves_of(elems), reverse, axis))


def _call_grad_fn(grad_fn: _Function, args: tuple[Any, ...], upstream: Any) -> Any:
    """In the way of JAX, of TensorFlow or of PyTorch, whichever its parameters allow."""
    signature = inspect.signature(grad_fn)
    for positional in (upstream,), leaves_of(upstream):
        try:
            signature.bind(*positional)
        except TypeError:
            continue
        return grad_fn(*positional)
    return grad_fn(*args, upstream=upstream)


def _gradient_leaves(gradients: Any, args: tuple[Any, ...]) -> list[Any]:
    """A None among them keeps its place, for all the tensors of that argument."""
    if len(args) == 1 and (gradients is None or outline(gradients) == outline(args[0])):
        gradients = (gradients,)
    if not isinstance(gradients, list | tuple) or len(gradients) != len(args):
        return list(leaves_of(gradients))
    return [(None,) * len(leaves_of(x)) if dx is None else leaves_of(dx) for dx, x in zip(gradients, args, strict=True)]


def _with_custom_gradient(f: _Function, args: tuple[Any, ...]) -> Any:
    with Body() as forward:
        inputs = _stand_in(forward, 0, args)
        output, grad_fn = _pair(f(*inputs), "(output, grad_fn)")
        with Body() as backward:
            given = _call_grad_fn(grad_fn, inputs, _stand_in(backward, 0, output))
            gradients = Subgraph(backward, 1, _gradient_leaves(given, args))
        both = Subgraph(forward, 1, (leaves_of(output), gradients))
    return _results(output, op_call("custom_gradient", both, leaves_of(args)))


def custom_gradient(f: _Function, *args: Any) -> Any:
    """The output of `output, grad_fn = f(*args)`, whose gradients for args are grad_fn(upstream)."""
    if args:
        return _with_custom_gradient(f, args)
    return functools.wraps(f)(lambda *given: _with_custom_gradient(f, given))  # A decorator, as in Keras.
