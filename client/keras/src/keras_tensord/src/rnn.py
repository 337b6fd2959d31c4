"""Recurrent layers: the server's own loops where they fit, and a scan of the layer's cell elsewhere."""

from collections.abc import Callable
from typing import Any

from keras.src import tree

from keras_tensord.engine.tensor import Tensor, as_tensor, op
from keras_tensord.src.control_flow import scan

_Results = tuple[Any, Any, Any]


def _activation_name(activation: Any) -> str:
    name: str = getattr(activation, "__name__", "")
    if getattr(activation, "__module__", "") != "keras.src.activations.activations" or not name.islower():
        raise NotImplementedError
    return name


def _run_whole(
    name: str,
    inputs: Any,
    states: list[Any],
    mask: Any,
    *,
    activation: Any,
    recurrent_activation: Any,
    return_sequences: bool,
    unroll: bool = False,
    **options: Any,
) -> _Results:
    """NotImplementedError has Keras use `rnn`."""
    if mask is not None:  # Keras does not say here what a masked step should give.
        raise NotImplementedError
    last, outputs, *final_states = op(name)(
        inputs,
        initial_state=states,
        activation=_activation_name(activation),
        recurrent_activation=_activation_name(recurrent_activation),
        **options,
    )
    return last, outputs if return_sequences else last[:, None], final_states


def lstm(inputs: Any, initial_state_h: Any, initial_state_c: Any, mask: Any, **options: Any) -> _Results:
    return _run_whole("rnn.lstm", inputs, [initial_state_h, initial_state_c], mask, **options)


def gru(inputs: Any, initial_state: Any, mask: Any, **options: Any) -> _Results:
    return _run_whole("rnn.gru", inputs, [initial_state], mask, **options)


def bidirectional_lstm(*args: Any, **kwargs: Any) -> _Results:
    raise NotImplementedError  # Keras then runs each direction by itself.


bidirectional_gru = bidirectional_lstm


def cudnn_ok(*args: Any, **kwargs: Any) -> bool:
    return False


def _swap_first_axes(structure: Any) -> Any:
    return tree.map_structure(lambda x: op("swapaxes")(x, 0, 1), structure)


def _where_kept(keep: Tensor, new: Any, old: Any) -> Any:
    def choose(new_leaf: Tensor, old_leaf: Any) -> Any:
        return op("where")(keep[(..., *[None] * (new_leaf.ndim - 1))], new_leaf, old_leaf)

    return tree.pack_sequence_as(new, list(map(choose, tree.flatten(new), tree.flatten(old))))


def _output_before(output: Any, states: Any) -> Any:
    """What a masked step repeats. As on JAX that is the state which the cell gives as its output."""
    state = states[-1][0] if tree.is_nested(states[0]) else states[0]
    if isinstance(output, Tensor) and output.shape[1:] == state.shape[1:]:
        return state
    return tree.map_structure(op("zeros_like"), output)


def _unrolled_scan(step: Callable[..., Any], states: Any, sequences: Any, length: int | None) -> tuple[Any, Any]:
    if not length:
        raise ValueError("Unrolling requires a fixed number of timesteps.")
    outputs = []
    for time in range(length):
        states, output = step(states, tree.map_structure(lambda x, time=time: x if x is None else x[time], sequences))
        outputs.append(output)
    return states, tree.map_structure(lambda *steps: op("stack")(steps), *outputs)


def rnn(
    step_function: Callable[..., Any],
    inputs: Any,
    initial_states: Any,
    go_backwards: bool = False,
    mask: Any = None,
    constants: Any = None,
    unroll: bool = False,
    input_length: int | None = None,
    time_major: bool = False,
    zero_output_for_mask: bool = False,
    return_all_outputs: bool = True,
) -> _Results:
    if mask is not None:
        mask = as_tensor(mask, "bool")
        mask = mask if mask.ndim == 2 else mask.any(tuple(range(2, mask.ndim)))

    def in_order(x: Any) -> Any:
        if x is not None:
            x = as_tensor(x) if time_major else _swap_first_axes(x)
        return op("flip")(x, 0) if go_backwards and x is not None else x

    def step(states: Any, slices: tuple[Any, Any]) -> tuple[Any, Any]:
        x, keep = slices
        output, new_states = step_function(x, (*states, *constants) if constants else states)
        if keep is None:
            return new_states, output
        zeros = tree.map_structure(lambda _: 0, output)
        output = _where_kept(keep, output, zeros if zero_output_for_mask else _output_before(output, states))
        return _where_kept(keep, new_states, states), output

    sequences = tree.map_structure(in_order, (inputs, mask))
    if unroll:
        states, outputs = _unrolled_scan(step, initial_states, sequences, tree.flatten(sequences)[0].shape[0])
    else:
        states, outputs = scan(step, initial_states, sequences)
    last = tree.map_structure(lambda y: y[-1], outputs)
    if not return_all_outputs:
        outputs = tree.map_structure(lambda y: y[None], last)
    return last, outputs if time_major else _swap_first_axes(outputs), states
