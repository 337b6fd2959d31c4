# Generated from the op registry by `./dev build update_ops`. Do not edit.
"""Ops with Keras's names, parameters and defaults. They build a graph, and make no call."""

from typing import Any

from tensord._tensor import Tensor, TensorList
from tensord._terms import Argument, op_call
from tensord._values import DType

__all__ = ['conv_lstm', 'gru', 'lstm', 'simple']


def conv_lstm(inputs: Argument, kernel: Argument, recurrent_kernel: Argument, bias: Argument = None,
              initial_state: Argument = None, mask: Argument = None, activation: Argument = 'tanh',
              recurrent_activation: Argument = 'sigmoid', go_backwards: bool = False,
              zero_output_for_mask: bool = False, strides: Argument = 1, padding: Argument = 'valid',
              dilation_rate: Argument = 1, dropout_masks: Argument = None,
              recurrent_dropout_masks: Argument = None) -> TensorList:
    """Keras's ConvLSTM over (batch, time, spatial..., channels), with the results of rnn.lstm. Dropout takes a stack of
    4 masks, one for each gate."""
    return TensorList(op_call('rnn.conv_lstm', inputs, kernel, recurrent_kernel, bias, initial_state, mask, activation,
                              recurrent_activation, go_backwards, zero_output_for_mask, strides, padding, dilation_rate,
                              dropout_masks, recurrent_dropout_masks))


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
