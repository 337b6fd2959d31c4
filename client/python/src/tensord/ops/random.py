# Generated from the op registry by `./dev build update_ops`. Do not edit.
"""Ops with Keras's names, parameters and defaults. They build a graph, and make no call."""

from typing import Any

from tensord._tensor import Tensor, TensorList
from tensord._terms import Argument, op_call
from tensord._values import DType

__all__ = ['beta', 'binomial', 'categorical', 'dropout', 'gamma', 'normal', 'randint', 'shuffle', 'truncated_normal',
           'uniform']


def beta(shape: Argument, alpha: Argument, beta: Argument, dtype: DType | None = None, seed: Argument = None) -> Tensor:
    """Draws from the beta distribution."""
    return Tensor(op_call('random.beta', shape, alpha, beta, dtype, seed))


def binomial(shape: Argument, counts: Argument, probabilities: Argument, dtype: DType | None = None,
             seed: Argument = None) -> Tensor:
    """How many of `counts` trials succeed, each with that probability."""
    return Tensor(op_call('random.binomial', shape, counts, probabilities, dtype, seed))


def categorical(logits: Argument, num_samples: Argument, dtype: DType | None = 'int32',
                seed: Argument = None) -> Tensor:
    """For each row of logits, classes drawn with the probabilities of its softmax."""
    return Tensor(op_call('random.categorical', logits, num_samples, dtype, seed))


def dropout(inputs: Argument, rate: Argument, noise_shape: Argument = None, seed: Argument = None) -> Tensor:
    """Zeroes each element with probability rate, and divides the others by 1 - rate."""
    return Tensor(op_call('random.dropout', inputs, rate, noise_shape, seed))


def gamma(shape: Argument, alpha: Argument, dtype: DType | None = None, seed: Argument = None) -> Tensor:
    """Draws from the gamma distribution of scale 1."""
    return Tensor(op_call('random.gamma', shape, alpha, dtype, seed))


def normal(shape: Argument, mean: Argument = 0.0, stddev: Argument = 1.0, dtype: DType | None = None,
           seed: Argument = None) -> Tensor:
    """Normal draws. As in all random ops, a seed repeats them and None gives new ones on each call."""
    return Tensor(op_call('random.normal', shape, mean, stddev, dtype, seed))


def randint(shape: Argument, minval: Argument, maxval: Argument, dtype: DType | None = 'int32',
            seed: Argument = None) -> Tensor:
    """Integers drawn evenly from minval up to, but not including, maxval. Both broadcast to the shape."""
    return Tensor(op_call('random.randint', shape, minval, maxval, dtype, seed))


def shuffle(x: Argument, axis: Argument = 0, seed: Argument = None) -> Tensor:
    """The slices along an axis, in a random order."""
    return Tensor(op_call('random.shuffle', x, axis, seed))


def truncated_normal(shape: Argument, mean: Argument = 0.0, stddev: Argument = 1.0, dtype: DType | None = None,
                     seed: Argument = None) -> Tensor:
    """Normal draws that lie within two stddev of the mean."""
    return Tensor(op_call('random.truncated_normal', shape, mean, stddev, dtype, seed))


def uniform(shape: Argument, minval: Argument = 0.0, maxval: Argument = 1.0, dtype: DType | None = None,
            seed: Argument = None) -> Tensor:
    """Floats drawn evenly from minval up to, but not including, maxval."""
    return Tensor(op_call('random.uniform', shape, minval, maxval, dtype, seed))
