"""The names and types of a model's inputs, as the caller gives them or as Keras knows them."""

import inspect
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import tree
from numpy.typing import NDArray

from keras_tensord.exporting.errors import ExportError


@dataclass(frozen=True, eq=False)
class Spec:
    """One input. Structures of these stand for a model's structures of tensors."""

    shape: tuple[int | None, ...]
    dtype: str = ""
    """Empty if it has to be found out."""
    name: str = ""
    is_one_case: bool = False
    """Whether the sizes are only those of some batch, so that the model may take others too."""
    seen: tuple[int | None, ...] = ()
    """The sizes of that batch, once some of them have become unknown."""
    example: NDArray[Any] | None = None


class Data(NamedTuple):
    """Each is a structure of `Spec`, or None."""

    x: Any
    y: Any = None
    sample_weight: Any = None


def leaves(structure: Any) -> list[Any]:
    return [leaf for leaf in tree.flatten(structure) if leaf is not None]


def packed(structure: Any, items: Any) -> Any:
    """The reverse of `leaves`."""
    remaining = iter(items)
    return tree.pack_sequence_as(structure, [x if x is None else next(remaining) for x in tree.flatten(structure)])


def leaf_names(structure: Any, stem: str, known: list[str] | None = None) -> list[str]:
    """A dict's keys come first, then the `known` names, and then the places in the structure."""
    paths = [path for path, leaf in tree.flatten_with_path(structure) if leaf is not None]
    own = known if known and len(known) == len(paths) else [""] * len(paths)

    def name(path: tuple[Any, ...], own_name: str) -> str:
        if own_name and not (path and isinstance(path[-1], str)):
            return own_name
        return "_".join(map(str, path if any(isinstance(step, str) for step in path) else (stem, *path)))

    return list(map(name, paths, own))


def named(specs: Any, stem: str, known: list[str] | None = None) -> Any:
    flat = leaves(specs)
    known = known if known and len(known) == len(flat) else [""] * len(flat)
    names = leaf_names(specs, stem, [spec.name or name for spec, name in zip(flat, known, strict=True)])
    return packed(specs, (replace(spec, name=name) for spec, name in zip(flat, names, strict=True)))


def graph_of(model: Any) -> Any:
    """The Functional model that it is or has, or None."""
    graph = getattr(model, "_functional", model)
    return graph if hasattr(graph, "_inputs_struct") else None


def built_inputs(model: Any) -> Any:
    """Those that it was built with, or None."""
    if graph := graph_of(model):
        specs = tree.map_structure(_spec_of_input, graph.input)
        return named(specs[0] if isinstance(specs, list) and len(specs) == 1 else specs, "input")
    by_parameter = model._build_shapes_dict or {}
    if len(names := call_parameters(model)) > 1:
        if any(f"{name}_shape" not in by_parameter for name in names):  # Only a `build` of its own records them all.
            return None
        return [named(_specs_of_shapes(by_parameter[f"{name}_shape"]), name) for name in names]
    shapes = list(by_parameter.values())
    if len(shapes) != 1 or shapes[0] is None:
        return None
    return named(_specs_of_shapes(shapes[0]), call_parameters(model)[0])


def _spec_of_input(x: Any) -> Spec:
    """A known batch size is mostly that of the first call of a Sequential model."""
    return Spec(tuple(x.shape), x.dtype, x._keras_history.operation.name, is_one_case=bool(x.shape and x.shape[0]))


def _specs_of_shapes(shapes: Any) -> Any:
    if isinstance(shapes, dict):
        return {key: _specs_of_shapes(item) for key, item in shapes.items()}
    if shapes is None:
        return None
    if all(size is None or isinstance(size, int) for size in shapes):
        return Spec(tuple(shapes), is_one_case=True)
    return [_specs_of_shapes(item) for item in shapes]


def has_call(model: Any) -> bool:
    return type(model).call is not keras.Model.call


def call_parameters(model: Any) -> list[str]:
    """Those that are inputs."""
    each = inspect.signature(model.call).parameters.values()
    names = [p.name for p in each if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    return [name for name in names if name not in ("training", "mask")] or ["inputs"]


def _spec_of(given: Any) -> Spec | None:
    if given is None:
        return None
    if hasattr(given, "__array__") and not isinstance(given, keras.KerasTensor):
        example = np.asarray(keras.ops.convert_to_numpy(given) if keras.ops.is_tensor(given) else given)
        dtype = "string" if example.dtype.kind in "OSUT" else example.dtype.name
        dtype = keras.config.floatx() if dtype == "float64" else dtype
        return Spec(example.shape, dtype, is_one_case=True, example=example if example.size else None)
    if getattr(given, "shape", None) is None:
        raise ExportError(
            f"input_signature has {given!r}, which has no shape; for each input give an array or "
            "a keras.InputSpec(shape=(None, ...), dtype=...)"
        )
    name = getattr(given, "name", None) or ""
    dtype = keras.backend.standardize_dtype(given.dtype) if given.dtype else ""
    return Spec(tuple(given.shape), dtype, "" if name.startswith("keras_tensor") else name)


def _has_targets(given: Any, built: Any, train: bool) -> bool:
    if not isinstance(given, list | tuple) or len(given) not in (2, 3):
        return False
    if built is None:
        return train and isinstance(given, tuple)
    return len(leaves(given[0])) == len(leaves(built))


def read_signature(model: Any, input_signature: Any, train: bool) -> Data:
    built = built_inputs(model)
    if input_signature is None:
        return Data(built)
    given = tree.map_structure(_spec_of, input_signature)
    if isinstance(given, list | tuple) and len(given) == 1:  # Keras's own `export` takes a list of arguments.
        given = given[0]
    x, y, sample_weight = Data(*given) if _has_targets(given, built, train) else Data(given)
    if not leaves(x):
        raise ExportError("input_signature has no input; give one for each of the model's, or leave it out")
    if graph_of(model):
        x = _as_declared(x, built)
    parameters = call_parameters(model)
    x = named(x, parameters[0], [spec.name for spec in leaves(built)] or parameters)
    return Data(x, named(y, "y"), named(sample_weight, "sample_weight"))


def _as_declared(x: Any, declared: Any) -> Any:
    """Puts them into the structure of a Functional model's inputs, and fills in what they leave open."""
    wanted = leaves(declared)
    if isinstance(x, dict) and sorted(x) == sorted(spec.name for spec in wanted):
        x = [x[spec.name] for spec in wanted]
    elif isinstance(x, dict) and isinstance(declared, dict) and set(x) < set(declared):
        x = dict.fromkeys(declared) | x
    if len(tree.flatten(x)) != len(wanted):
        names = [spec.name for spec in wanted]
        raise ExportError(f"input_signature has {len(tree.flatten(x))} inputs, but the model takes {names}")

    def completed(given: Spec | None, own: Spec) -> Spec | None:
        if given is None:  # An optional input that is left out.
            return None
        if given.example is not None and len(given.shape) == len(own.shape) and not own.is_one_case:
            return replace(own, example=given.example)
        return replace(given, dtype=given.dtype or own.dtype, name=given.name or own.name)

    return packed(declared, map(completed, tree.flatten(x), wanted))


def distinct(names: list[str]) -> list[str]:
    """Numbers the repeats."""
    taken: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for wanted in names:
        name = wanted
        while name in taken:
            repeats[wanted] = repeats.get(wanted, 0) + 1
            name = f"{wanted}_{repeats[wanted]}"
        taken[name] = None
    return list(taken)
