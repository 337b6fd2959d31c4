"""Runs the conformance cases as Python code, on the package's operators and ops."""

import inspect
import json

import numpy as np
import pytest
from recorded import DATA, array_of, assert_same

import tensord
from tensord import ops

VOCABULARY = {name: getattr(ops, name) for name in ops.__all__} | {"ops": ops}
PYTHONS_REFUSALS = (NameError, SyntaxError, TypeError)


def build(s, case):
    names = {name: s.constant(array_of(record), record["dtype"]) for name, record in case.get("inputs", {}).items()}
    for name, record in case.get("placeholders", {}).items():
        names[name] = s.placeholder(record["shape"], record["dtype"], record.get("sparse", False))
    result = eval(case["expression"], VOCABULARY | names)
    results = result if isinstance(result, tensord.TensorList | list | tuple) else [result]
    return [each if isinstance(each, tensord.Tensor) else s.constant(each) for each in results]


def check(s, case):
    if case["id"].startswith(("text/", "numpy/")):  # These are mistakes only in text, such as `a.shape`.
        with pytest.raises((tensord.InvalidArgumentError, tensord.NotFoundError)):
            s.eval(case["expression"], {name: array_of(record) for name, record in case["inputs"].items()})
        return
    if case.get("error"):
        with pytest.raises((tensord.InvalidArgumentError, tensord.ResourceExhaustedError, *PYTHONS_REFUSALS)):
            tensors = build(s, case)
            s.define(tensors) if "placeholders" in case else s.eval(tensors)
        return
    for tensor, wanted in zip(build(s, case), case["expect"], strict=True):
        assert tensor.dtype == wanted["dtype"]
        if "placeholders" in case:
            assert (list(tensor.shape), tensor.sparse) == (wanted["shape"], wanted.get("sparse", False))
            continue
        value = tensor.eval()
        assert isinstance(value, np.ndarray) != wanted.get("sparse", False)
        dense = value.toarray() if wanted.get("sparse") else value
        assert_same(dense, array_of(wanted), case.get("rtol", 0), case.get("atol", 0))


@pytest.mark.parametrize("file", sorted((DATA / "conformance").glob("*.jsonl")), ids=lambda file: file.stem)
def test_agrees_with_keras(client, file):
    failures = []
    with client.create_session(ephemeral=True) as shared:
        for case in map(json.loads, file.read_text().splitlines()):
            with client.create_session(ephemeral=True) if "config" in case else shared.as_default() as s:
                for setting, value in case.get("config", {}).items():
                    getattr(s, f"set_{setting}")(value)
                try:
                    check(s, case)
                except (Exception, pytest.fail.Exception) as error:
                    failures.append(f"{case['id']}: {case['expression']}: {error!r}")
    assert not failures, "\n".join(failures)


def test_every_op_of_the_server_is_there_with_its_signature(client):
    for op in client.list_ops():
        function = eval(op.name, VOCABULARY)
        parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
        assert inspect.Signature(parameters) == inspect.signature(
            eval(f"lambda {op.signature[len(op.name) + 1 : -1]}: 0")
        )
        assert function.__doc__.split() == op.summary.split()
