"""Strings in the Python package: as values, and as the data of models."""

import csv

import numpy as np
import pytest
from recorded import DATA, assert_same
from support import metric

import tensord
from tensord import ops

TEXT = DATA / "models/text"
ODD = [b"", b"nul\0", b"\0", b"\xff\xfe", "é映😀".encode(), b' "a",\r\n']


class Column:
    """What pandas's columns are to NumPy."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values, object)


def test_any_bytes_come_back_as_objects(s):
    for value in ODD, tuple(ODD), np.array(ODD, object), [each.decode(errors="surrogateescape") for each in ODD]:
        for got in s.variable(value).numpy(), s.eval("x", {"x": value}), s.constant(value).numpy():
            assert (got.dtype, got.tolist()) == (object, ODD)


@pytest.mark.parametrize("dtype", ["<U3", ">U3", "S3", object, *(["T"] if hasattr(np, "strings") else [])])
def test_numpy_strings_of_any_kind_and_layout(s, dtype):
    array = np.array([["a", "", "007"], ["d d", "e", "f"]], dtype)
    wanted = np.array([[b"a", b"", b"007"], [b"d d", b"e", b"f"]], object)
    for cut in np.asarray, np.transpose, lambda a: a[::-1, ::2], lambda a: a[:0], lambda a: a[0, 0, ...]:
        assert_same(s.variable(cut(array)).numpy(), cut(wanted))
    assert s.placeholder((1,), array.dtype).dtype == "string"


def test_a_bare_str_stays_expression_text_where_it_was(s):
    s.variable([1], name="a")
    s.variable([2], name="b")
    words = s.variable(["a", "b"], name="words")
    assert (words.dtype, s.variable("a").dtype, s.variable(b"a").dtype) == ("string", "int32", "string")
    assert [each.tolist() for each in s.eval(["a", "b"])] == [[1], [2]]
    assert s.constant("a").numpy().item() == s.eval("x", {"x": "a"}).item() == b"a"
    assert words.assign(["b", "c"]).numpy().tolist() == [b"b", b"c"]
    assert words.assign("words[::-1]").numpy().tolist() == [b"c", b"b"]
    s.eval([], updates={words: ["a", "a"]})
    assert words.numpy().tolist() == [b"a", b"a"]
    assert s.variable([], str).numpy().shape == (0,)
    assert s.object().add_variable("v", initializer=["a", "b"]).numpy().tolist() == [b"a", b"b"]


def test_strings_are_compared(s):
    words = s.variable(["a", "b\0", "b"])
    for other in "b", b"b", np.str_("b"), ["", "b", "b"]:
        assert (words == other).numpy().tolist() == [False, False, True]
    assert (words != "b\0").numpy().tolist() == ops.not_equal(words, b"b\0").numpy().tolist() == [True, False, True]


def test_a_function_takes_strings(s):
    one, many = s.placeholder((), "string"), s.placeholder((None,), "string")
    scalar, vector = s.function(one, one), s.function(many, many)
    assert scalar("a").item() == scalar(["a"]).item() == b"a"
    assert [vector(x).tolist() for x in (["a"], ["a", "b"], [], Column(["a"]))] == [[b"a"], [b"a", b"b"], [], [b"a"]]


def test_nothing_is_turned_into_a_string_or_out_of_one(s):
    for value in ["a", 1], [1, "a"], Column(["a", float("nan")]), ["a", None], [["a"], ["b", "c"]]:
        with pytest.raises(TypeError, match="only str and bytes"):
            s.eval("x", {"x": value})
    words, numbers = s.placeholder((None,), "string"), s.placeholder((None,))
    for x, value in (words, [1]), (numbers, ["1"]):
        with pytest.raises(tensord.InvalidArgumentError, match=f"{x.dtype} is wanted"):
            x.numpy({x: value})
    with pytest.raises(tensord.InvalidArgumentError, match="string 1 has no UTF-8 form"):
        s.variable(["a", "\ud800"])
    with pytest.raises(TypeError, match="sparse"):
        s.variable(tensord.SparseArray([[0]], ["a"], (2,)))


def test_large_strings_are_uploaded_staged_and_downloaded(s, server):
    def calls():
        return [metric(server, f'grpc_server_started_total{{grpc_method="{x}"') for x in ("Upload", "Hold", "Download")]

    before = calls()
    large = [bytes([i]) * (1_000_003 * i) for i in range(6)]
    variable = s.variable(large)
    assert (variable.assign(large[::-1]).numpy().tolist() == large[::-1]) is True
    assert (ops.take(variable, [0] * 14).numpy().tolist() == large[-1:] * 14) is True
    assert (s.eval("x[-1]", {"x": large[-1:] * 27}).item() == large[-1]) is True
    assert np.subtract(calls(), before).tolist() == [2, 1, 1]


def columns_of(name):
    with open(TEXT / f"{name}.csv", newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    kinds = {"age": float, "income": float, "rooms": int}
    return {key: [kinds.get(key, str)(row[key]) for row in rows] for key in rows[0]}


def assert_matches_keras(s, name, x):
    model, keras = s.load_model(TEXT / f"{name}.keras"), np.load(TEXT / f"{name}.npz")
    for got in model.predict(x), model(x).numpy():
        assert_same(got, keras["predictions"], atol=1e-6)
    assert model.evaluate(x, keras["labels"])["loss"] == pytest.approx(keras["loss"], 1e-5)
    model.fit(x, keras["labels"], shuffle=False)
    assert_same(model.predict(x), keras["trained"], atol=1e-6)


@pytest.mark.parametrize("form", [list, np.array, lambda values: [[value] for value in values]])
def test_a_tabular_model_matches_keras(s, form):
    columns = {key: form(values) for key, values in columns_of("tabular").items()}
    assert_matches_keras(s, "tabular", dict(reversed(columns.items())))
    assert_matches_keras(s, "tabular", list(columns.values()))


@pytest.mark.parametrize(
    "form",
    [list, np.array, Column, lambda x: {"text": x}, lambda x: [[y] for y in x], lambda x: [y.encode() for y in x]],
)
def test_a_text_classifier_matches_keras(s, form):
    assert_matches_keras(s, "classifier", form(columns_of("classifier")["text"]))


def test_sentences_come_alone_in_batches_or_from_the_session(s):
    model, sentences = s.load_model(TEXT / "classifier.keras"), columns_of("classifier")["text"]
    wanted = np.load(TEXT / "classifier.npz")["predictions"]
    s.variable(sentences, name="kept")
    assert_same(model.predict(sentences[:1]), wanted[:1], atol=1e-6)
    assert_same(model.predict(sentences, batch_size=3), wanted, atol=1e-6)
    assert_same(model.predict("kept"), wanted, atol=1e-6)
