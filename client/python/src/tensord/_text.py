"""Python's values as expression text."""

import math

import numpy as np

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def spelled(value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    if value is not None and not isinstance(value, int | float):
        raise TypeError(f"numbers, strings and lists of them are wanted, not a {type(value).__name__}")
    return f"float('{value}')" if isinstance(value, float) and not math.isfinite(value) else repr(value)
