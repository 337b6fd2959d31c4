"""Checks ops against NumPy and against their definitions, on more than recorded cases can hold."""

import itertools
import json
from collections import defaultdict

import numpy as np
import pytest
from recorded import DATA, array_of, assert_same

generator = np.random.default_rng(1)


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "midpoint", "nearest"])
def test_quantiles_are_numpys(s, method):
    x = generator.normal(size=(3, 5001))
    x[1, generator.random(5001) < 0.3] = np.nan
    q = np.array([0, 0.0001, 0.3, 0.5, 0.77, 1])
    for op in "quantile", "nanquantile":
        got = s.eval(f"{op}(x, q, 1, '{method}')", {"x": x, "q": q})
        np.testing.assert_allclose(got, getattr(np, op)(x, q, 1, method=method))


def test_64_bit_integers_give_float64_and_keep_their_digits(s):
    x = np.array([2**53 - 1, -(2**40) - 1, 3])
    for op in "fabs", "cbrt", "deg2rad", "nanmean", "nanmedian", "average":
        np.testing.assert_allclose(s.eval(f"{op}(x)", {"x": x}), getattr(np, op)(x), rtol=1e-14)
    np.testing.assert_array_equal(s.eval("gcd(x * 6, 4)", {"x": x}), np.gcd(x * 6, 4))
    assert s.eval("saturate_cast(x, 'int64')", {"x": np.uint64([2**64 - 1])}) == 2**63 - 1


def labellings(logits):
    """The probability of each, from all of its alignments."""
    chances = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    totals = defaultdict(float)
    for alignment in itertools.product(range(logits.shape[1]), repeat=len(logits)):
        labels = tuple(label for label, _ in itertools.groupby(alignment) if label != 0)
        totals[labels] += chances[range(len(logits)), alignment].prod()
    return sorted(totals.items(), key=lambda item: -item[1])


def test_ctc_sums_over_every_alignment(s):
    logits = generator.normal(size=(6, 3))
    ranked = labellings(logits)
    padded = np.int32([[*labels, *[-1] * (6 - len(labels))] for labels, _ in ranked])
    scores = np.log([chance for _, chance in ranked])
    count = len(ranked)
    feeds = {"x": logits[None]}

    decoded = f"ctc_decode(x, [6], 'beam_search', 1000, {count + 1})"
    np.testing.assert_array_equal(s.eval(f"{decoded}[0]", feeds)[:, 0], [*padded, [-1] * 6])
    np.testing.assert_allclose(s.eval(f"{decoded}[1]", feeds)[0], [*scores, -np.inf])
    losses = f"ctc_loss(y, tile(x, ({count}, 1, 1)), sum(y >= 0, axis=1), full(({count},), 6))"
    np.testing.assert_allclose(s.eval(losses, feeds | {"y": padded}), -scores)


def test_ctc_takes_classes_that_cannot_occur(s):
    x = np.float32([[[0, 0, -np.inf], [0, 0, -np.inf]]])
    loss = "ctc_loss([[1]], x, [1], [2])"
    np.testing.assert_allclose(s.eval(loss, {"x": x}), [-np.log(0.75)], rtol=1e-6)
    np.testing.assert_allclose(s.eval(f"gradients({loss}, [x])[0]", {"x": x}), [[[1 / 6, -1 / 6, 0]] * 2], atol=1e-6)


def test_rearrange_splits_axes_by_the_lengths_given(s):
    x = np.arange(24).reshape(2, 12)
    got = s.eval("rearrange(x, 'b (h w) -> (w b) h', [('h', 3)])", {"x": x})
    np.testing.assert_array_equal(got, x.reshape(2, 3, 4).transpose(2, 0, 1).reshape(8, 3))


def test_ops_load_as_nodes_of_a_model_and_are_saved_again(s, tmp_path):
    cases = map(json.loads, (DATA / "conformance/long_tail.jsonl").read_text().splitlines())
    nodes = [case for case in cases if "/node/" in case["id"]]
    feeds = {name: array_of(record) for case in nodes for name, record in case["inputs"].items()}
    wanted = [array_of(record) for case in nodes for record in case["expect"]]
    wanted.append(feeds["a"].reshape(3, 2, 2).T)

    s.load_model(DATA / "conformance/long_tail.keras", name="first").save(tmp_path / "again.keras")
    s.load_model(tmp_path / "again.keras", name="again")
    for model in "first", "again":
        for got, expected in zip(s.eval(f"{model}([a, b, u])", feeds), wanted, strict=True):
            assert_same(np.asarray(got), expected, rtol=1e-4, atol=1e-5)


def test_flash_attention_changes_nothing(s):
    feeds = {"q": generator.normal(size=(1, 5, 2, 4))}
    np.testing.assert_array_equal(
        s.eval("dot_product_attention(q, q, q, flash_attention=True)", feeds),
        s.eval("dot_product_attention(q, q, q)", feeds),
    )


@pytest.mark.parametrize("width", [0, 1, 5, 9])
def test_unique_rows_are_numpys(s, width):
    x = generator.integers(2, size=(300, width))
    wanted = np.unique(x, True, True, True, axis=0)
    for i, part in enumerate(wanted):
        np.testing.assert_array_equal(s.eval(f"unique(x, True, True, True, True, 0)[{i}]", {"x": x}), part)
