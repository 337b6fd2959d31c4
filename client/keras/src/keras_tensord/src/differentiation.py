"""Keras's ops on the gradients of functions."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from keras.src import tree
from keras.src.backend.common import KerasVariable
from keras.src.backend.common.backend_utils import standardize_argnums

import tensord
from keras_tensord.engine.body import Effects, graphs_of, results_of
from keras_tensord.engine.frames import THREAD
from keras_tensord.engine.tape import Tape
from keras_tensord.engine.tensor import Tensor, as_tensor

__all__ = ["custom_gradient", "grad", "jvp", "remat"]

_Function = Callable[..., Any]


def grad(f: _Function, argnums: Any = 0) -> _Function:
    def gradient(*args: Any, **kwargs: Any) -> Any:
        positions = standardize_argnums(argnums, len(args))
        with Tape() as tape:
            watched = [tree.map_structure(tape.watch, x) if i in positions else x for i, x in enumerate(args)]
            gradients = tape.gradients(f(*watched, **kwargs), tuple(watched[i] for i in positions))
        return gradients[0] if isinstance(argnums, int) else gradients

    return gradient


def _dot(first: Any, second: Any) -> Any:
    return sum((a * b).sum() for a, b in zip(tree.flatten(first), tree.flatten(second), strict=True))


def jvp(fun: _Function, primals: Any, tangents: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """The server differentiates in reverse. That is linear in the weights of the outputs, so twice is forward."""
    with Tape() as tape:
        inputs = tree.map_structure(tape.watch, list(primals))
        outputs, *aux = fun(*inputs) if has_aux else (fun(*inputs),)
        weights = tree.map_structure(lambda y: tape.watch(y * 0), outputs)
        pulled = tape.gradients(_dot(outputs, weights), inputs)
        return outputs, tape.gradients(_dot(pulled, tree.map_structure(as_tensor, tangents)), weights), *aux


def remat(f: _Function) -> _Function:
    """The server decides what a gradient keeps."""
    return f


def _call_gradient(gradient: _Function, args: tuple[Any, ...], upstream: Any) -> Any:
    """In the way of JAX, of TensorFlow or of PyTorch, whichever its parameters allow."""
    signature = inspect.signature(gradient)
    for positional in (upstream,), tree.flatten(upstream):
        try:
            signature.bind(*positional)
        except TypeError:
            continue
        return gradient(*positional)
    return gradient(*args, upstream=upstream)


def _with_custom_gradient(f: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    leaves = tree.flatten(args)
    inputs = {place: as_tensor(x) for place, x in enumerate(leaves) if hasattr(x, "__array__")}
    outputs: list[Tensor] = []
    structure = None

    def forward(graphs: tuple[tensord.Tensor, ...]) -> Any:
        nonlocal outputs, structure
        given = dict(zip(inputs, body.parameters(graphs, (x.type for x in inputs.values())), strict=True))
        arguments = tree.pack_sequence_as(args, [given.get(place, leaf) for place, leaf in enumerate(leaves)])
        structure, gradient = f(*arguments, **kwargs)
        outputs = [as_tensor(y) for y in tree.flatten(structure)]

        def backward(upstream_graphs: tuple[tensord.Tensor, ...]) -> Any:
            with Effects().body() as inner:
                upstream = inner.parameters(upstream_graphs, (y.type for y in outputs))
                found = tree.flatten(_call_gradient(gradient, arguments, tree.pack_sequence_as(structure, upstream)))
                inner.refuse_assignments("a custom gradient")
                if len(found) == len(leaves):
                    found = [found[place] for place in inputs]
                if len(found) != len(inputs):
                    raise ValueError(f"the custom gradient gives {len(found)} results for {len(leaves)} arguments")
                return tuple(
                    (as_tensor(x * 0 if dx is None else dx, x.type.dtype)).graph()
                    for dx, x in zip(found, given.values(), strict=True)
                )

        return graphs_of(outputs), backward

    graphs = graphs_of(inputs.values())
    with Effects().body() as body:
        results = tensord.ops.custom_gradient(forward, graphs)
    if body.assignment_count:
        f(*args, **kwargs)  # For its assignments alone. The server merges what is computed twice.
    return tree.pack_sequence_as(structure, results_of(results, (y.type for y in outputs)))


def custom_gradient(f: _Function) -> _Function:
    @functools.wraps(f)
    def apply(*args: Any, **kwargs: Any) -> Any:
        args = tree.map_structure(lambda x: x.value if isinstance(x, KerasVariable) else x, args)
        if THREAD.frame is None:  # Nobody can ask for a gradient.
            return f(*args, **kwargs)[0]
        return _with_custom_gradient(f, args, kwargs)

    return apply
