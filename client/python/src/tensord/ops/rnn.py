# Generated from the op registry by `./dev build update_ops`. Do not edit.
"""Ops with Keras's names, parameters and defaults. They build a graph, and make no call."""

from typing import Any

from tensord._tensor import Tensor, TensorList
from tensord._terms import Argument, op_call
from tensord._values import DType

__all__ = ['gru', 'lstm', 'simple']


def gru(inputs: Argument, kernel: Argument, recurrent_kernel: Argument, bias: Argument = None,
        initial_state: Argument = None, mask: Argument = None, activation: Argument = 'tanh',
        recurrent_activation: Argument = 'sigmoid', go_backwards: bool = False, zero_output_for_mask: bool = False,
        recurrent_dropout_mask: Argument = None, reset_after: bool = True) -> TensorList:
    """Keras's GRU over (batch, time, features): the last output, all outputs, and the final h."""
    return TensorList(op_call('rnn.gru', inputs, kernel, recurrent_kernel, bias, initial_state, mask, activation,
                              recurrent_activation, go_backwards, zero_output_for_mask, recurrent_dropout_mask,
                              reset_after))


def lstm(inputs: Argument, kernel: Argument, recurrent_kernel: Argument, bias: Argument = None,
         initial_state: Argument = None, mask: Argument = None, activation: Argument = 'tanh',
         recurrent_activation: Argument = 'sigmoid', go_backwards: bool = False, zero_output_for_mask: bool = False,
         recurrent_dropout_mask: Argument = None) -> TensorList:
    """Keras's LSTM over (batch, time, features): the last output, all outputs, and the final h and c."""
    return TensorList(op_call('rnn.lstm', inputs, kernel, recurrent_kernel, bias, initial_state, mask, activation,
                              recurrent_activation, go_backwards, zero_output_for_mask, recurrent_dropout_mask))


def simple(inputs: Argument, kernel: Argument, recurrent_kernel: Argument, bias: Argument = None,
           initial_state: Argument = None, mask: Argument = None, activation: Argument = 'tanh',
           go_backwards: bool = False, zero_output_for_mask: bool = False,
           recurrent_dropout_mask: Argument = None) -> TensorList:
    """Keras's SimpleRNN over (batch, time, features): the last output, all outputs, and the final h."""
    return TensorList(op_call('rnn.simple', inputs, kernel, recurrent_kernel, bias, initial_state, mask, activation,
                              go_backwards, zero_output_for_mask, recurrent_dropout_mask))
