"""Puts data that comes in a dict in the order of a model's inputs or outputs."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from tensord._errors import InvalidArgumentError


def in_model_order(data: Mapping[Any, Any], names: Sequence[str], layout: object, what: str) -> list[Any]:
    """`layout` is the `input_layers` or `output_layers` of the model's config. If that is a dict, its keys count."""
    if isinstance(layout, dict) and (set(data) == set(layout) or set(data) != set(names)):
        return _leaves(data, layout, what)
    _check_keys(data, names, what)
    return [data[name] for name in names]


def _check_keys(data: Mapping[Any, Any], keys: Collection[str], what: str) -> None:
    unknown = [key for key in data if key not in keys]
    missing = [key for key in keys if key not in data]
    faults = [f"{fault} {_listed(some)}" for fault, some in (("has", unknown), ("lacks", missing)) if some]
    if faults:
        raise InvalidArgumentError(f"the dict {' and '.join(faults)}, but {what} are {_listed(keys)}; use just those")


def _listed(keys: Collection[object]) -> str:
    return ", ".join(map(repr, keys))


def _leaves(data: object, layout: Any, what: str) -> list[Any]:
    if isinstance(layout, dict):
        if not isinstance(data, Mapping):
            raise InvalidArgumentError(f"{what} have a dict of {_listed(layout)} where the data has none; give one")
        _check_keys(data, layout, what)
        return [leaf for key, inner in layout.items() for leaf in _leaves(data[key], inner, what)]
    if layout and isinstance(layout[0], str):  # One tensor: a layer's name, and which of its calls and results.
        return [data]
    if not isinstance(data, list | tuple) or len(data) != len(layout):
        raise InvalidArgumentError(f"{what} have a list of {len(layout)} where the data has none; give one")
    return [leaf for item, inner in zip(data, layout, strict=True) for leaf in _leaves(item, inner, what)]
