"""What becomes of an argument, by the parameter that it is given for, before the server sees it."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from keras.src.backend.common import KerasVariable

from keras_tensord.engine.dtypes import narrowed
from keras_tensord.engine.lazy import Lazy

# A tensor there gives its value, if it has one. The server wants plain numbers for some of these, and the others shape
# the result, whose sizes then stay known and whose plan cached. None of them has a gradient.
_PLAIN = frozenset(
    """
    atol attn_logits_soft_cap axes axis axis1 axis2 beam_width block_size bottom_cropping bottom_padding decimals
    destination dilation dilation_rate epsilon fft_length filter_sigma filter_size indices_or_sections k k1 k2 keepdims
    kernel_size kth left_cropping left_padding length M mask_index minlength N n nan neginf newshape noise_shape num
    num_classes num_samples num_segments ord order output_padding output_shape output_size pad_width padding pool_size
    posinf rate repeats right_cropping right_padding rtol sequence_length sequence_stride shape size source spatial_dims
    stride strides target_height target_width top_cropping top_padding top_paths
    """.split()  # noqa: SIM905
)
# The same for names that mean data in other ops.
_PLAIN_BY_OP = {
    "diagonal": "offset",
    "histogram": "bins",
    "resize": "fill_value",
    "trace": "offset",
}


def as_plain(value: Any) -> Any:
    if isinstance(value, list | tuple | range):
        return [item if type(item) is int else as_plain(item) for item in value]
    if isinstance(value, KerasVariable):
        value = value.value
    if isinstance(value, Lazy) and not value.trace:
        value = value.array()
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _as_plain_quickly(value: Any) -> Any:
    return value if value is None or type(value) in (int, bool, float, str) else as_plain(value)


def _as_dtype(dtype: Any) -> str | None:
    return None if dtype is None else narrowed(dtype)


def conversions_for(function: Callable[..., Any]) -> list[tuple[int, str, Callable[[Any], Any]]]:
    """The position and the name of each parameter of an op that has one."""
    return [
        (position, name, _as_dtype if name == "dtype" else _as_plain_quickly)
        for position, name in enumerate(inspect.signature(function).parameters)
        if name in _PLAIN or name in ("dtype", _PLAIN_BY_OP.get(function.__name__))
    ]


def bare_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Without annotations, as Keras's are, which a backend's have to equal."""
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
