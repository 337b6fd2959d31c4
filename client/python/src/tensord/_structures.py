"""Nests of lists, tuples and dicts, as control flow carries them. The server gets only their leaves."""

from collections.abc import Iterator, Mapping
from typing import Any

from tensord._tensor import TensorList


def leaves_of(structure: Any) -> tuple[Any, ...]:
    """Those of a dict come in the order of its sorted keys. None has none."""
    if isinstance(structure, Mapping):
        structure = [structure[key] for key in sorted(structure)]
    if isinstance(structure, list | tuple | TensorList):
        return tuple(leaf for item in structure for leaf in leaves_of(item))
    return () if structure is None else (structure,)


def with_leaves(structure: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(structure, Mapping):
        items = {key: with_leaves(structure[key], leaves) for key in sorted(structure)}
        return {key: items[key] for key in structure}
    if isinstance(structure, list | tuple | TensorList):
        values = [with_leaves(item, leaves) for item in structure]
        if hasattr(structure, "_fields"):
            return type(structure)(*values)
        return tuple(values) if isinstance(structure, tuple) else values
    return None if structure is None else next(leaves)


def outline(structure: Any) -> str:
    """Equal for structures that are alike. A list and a tuple are."""
    if isinstance(structure, Mapping):
        return "{" + ", ".join(f"{key!r}: {outline(structure[key])}" for key in sorted(structure)) + "}"
    if isinstance(structure, list | tuple | TensorList):
        return f"[{', '.join(map(outline, structure))}]"
    return "None" if structure is None else "tensor"
