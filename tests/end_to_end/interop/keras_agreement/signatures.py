"""Checks that a server's ListOps has each function of the installed Keras, with its parameters and their defaults."""

import argparse
import inspect
import sys
from collections.abc import Callable
from typing import Any

import keras

import tensord

MODULES = {"": keras.ops, "image.": keras.ops.image, "random.": keras.random}
RENAMED = {"switch": "case"}  # Our `switch` is Keras 2's, which picks between two tensors.
LEFT_OUT = {
    "polar view_as_complex view_as_real": "there are no complex dtypes",
    "convert_to_numpy dtype is_tensor": "it concerns Python's objects, and computes nothing",
    "random.SeedGenerator": "it is a class; a variable serves as the state of a seed",
    "grad jvp vectorize": "it transforms a Python function; `gradients` differentiates here",
}
# A default here cannot be a tuple, so these have one that means the same.
RESPELLED = {"axes=(0, 1)": "axes=None", "kernel_size=(3, 3)": "kernel_size=3", "sigma=(1.0, 1.0)": "sigma=1.0"}


def parameters_of(function: Callable[..., Any]) -> list[str]:
    """Without **kwargs, in which Keras takes only former names and hints to a backend."""
    parameters = inspect.signature(function).parameters.values()
    return [str(each.replace(annotation=each.empty)) for each in parameters if each.kind is not each.VAR_KEYWORD]


def parameters_in(signature: str) -> list[str]:

    return parameters_of(eval(f"lambda {signature[signature.index('(') + 1 : -1]}: None"))


def differences(served: dict[str, str]) -> tuple[int, list[str]]:
    """How many functions were compared, and what is amiss."""
    functions = {
        prefix + name: function
        for prefix, module in MODULES.items()
        for name, function in vars(module).items()
        if callable(function) and not name.startswith("_")
    }
    left_out = {name for names in LEFT_OUT for name in names.split()}
    faults = [f"{name} is listed as left out, but Keras has none" for name in left_out - set(functions)]
    faults += [f"{name} is listed as left out, but the server has it" for name in left_out & set(served)]
    compared = sorted(set(functions) - left_out)
    for name in compared:
        wanted = [RESPELLED.get(each, each) for each in parameters_of(functions[name])]
        signature = served.get(RENAMED.get(name, name))
        if signature is None:
            faults.append(f"{name} is missing")
        elif parameters_in(signature)[: len(wanted)] != wanted:  # Ours may have more.
            faults.append(f"{signature} should take ({', '.join(wanted)})")
    return len(compared), faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="HOST:PORT")
    with tensord.Client(parser.parse_args().server) as client:
        compared, faults = differences({op.name: op.signature for op in client.list_ops()})
    print(*faults, f"{len(faults)} differences in {compared} functions of Keras {keras.__version__}.", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
