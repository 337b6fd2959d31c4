"""Keras's devices, of which tensord has one."""

from contextlib import AbstractContextManager, nullcontext


def device_scope(device_name: str) -> AbstractContextManager[None]:
    if not isinstance(device_name, str) or device_name.lower().partition(":")[0] != "cpu":
        raise ValueError(f"Invalid value for argument `device_name`: tensord computes on 'cpu', not on {device_name!r}")
    return nullcontext()
