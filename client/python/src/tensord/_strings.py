"""Arrays of strings, and their bytes on the wire: for each, its length in four bytes and then its own."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensord._errors import DataLossError, InvalidArgumentError

STRING_KINDS = "USTO"
"""NumPy's str, bytes, StringDType and objects."""

_LENGTH = struct.Struct("<I")


def is_text(value: object) -> bool:
    """Whether it is a str or bytes, or lists that start with one."""
    while isinstance(value, list | tuple) and value:
        value = value[0]
    return isinstance(value, str | bytes)


def is_text_list(value: object) -> bool:
    return isinstance(value, list | tuple) and is_text(value)


def as_strings(value: object) -> NDArray[np.object_]:
    """A str, bytes or lists of them as an array, which is never taken for expression text."""
    return np.asarray(value, object)


def encode(strings: NDArray[Any]) -> NDArray[np.uint8]:
    encoded = bytearray()
    for position, element in enumerate(strings.ravel().tolist()):
        if isinstance(element, str):
            try:
                element = element.encode(errors="surrogateescape")  # As Python keeps bytes that are not UTF-8.
            except UnicodeEncodeError as error:
                raise InvalidArgumentError(f"string {position} has no UTF-8 form ({error}); give bytes") from None
        elif not isinstance(element, bytes):
            raise TypeError(
                f"an array of strings or objects must hold only str and bytes, but element {position} is of type "
                f"{type(element).__name__}; fill in what is missing, make the rows equally long, or convert the array"
            )
        if len(element) >> 8 * _LENGTH.size:
            raise InvalidArgumentError(f"string {position} has {len(element)} bytes; the most is just under 4 GiB")
        encoded += _LENGTH.pack(len(element))
        encoded += element
    return np.frombuffer(encoded, np.uint8)


def decode(encoded: NDArray[np.uint8], count: int) -> NDArray[np.object_]:
    """Objects of type bytes, since NumPy's own strings would lose their trailing NULs."""
    data, strings, end = encoded.data, [], 0
    while end + _LENGTH.size <= len(data):
        start = end + _LENGTH.size
        end = start + _LENGTH.unpack_from(data, end)[0]
        strings.append(data[start:end].tobytes())
    if (end, len(strings)) != (len(data), count):
        raise DataLossError("the strings do not match their lengths and their shape")
    return np.array(strings, object)
