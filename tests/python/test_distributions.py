"""Checks gamma, beta and binomial draws against their moments and distribution functions."""

import math

import numpy as np
import pytest

COUNT = 40_000


def assert_mean(draws, mean, variance):
    assert abs(np.mean(draws) - mean) <= 5 * math.sqrt(variance / COUNT)


def assert_even(fractions):
    """Kolmogorov's test, which an even spread fails once in 100,000 times."""
    assert np.max(np.abs(np.sort(fractions) - np.arange(COUNT) / COUNT)) < 2.5 / math.sqrt(COUNT)


@pytest.mark.parametrize("alpha", [0.05, 0.9, 1.0, 7.5, 3e6])
def test_gamma_draws_follow_their_distribution(s, alpha):
    draws = f"random.gamma(({COUNT},), {alpha}, 'float64', seed=1)"
    assert_mean(s.eval(draws), alpha, alpha)
    assert_even(s.eval(f"gammainc({alpha}, {draws})"))


@pytest.mark.parametrize(("alpha", "beta"), [(0.001, 0.002), (0.5, 0.5), (2, 30)])
def test_beta_draws_have_their_moments(s, alpha, beta):
    draws = s.eval(f"random.beta(({COUNT},), {alpha}, {beta}, seed=1)")
    mean = alpha / (alpha + beta)
    variance = mean * (1 - mean) / (alpha + beta + 1)
    assert draws.dtype == np.float32
    assert_mean(draws, mean, variance)
    assert np.var(draws) == pytest.approx(variance, rel=0.05)


@pytest.mark.parametrize(("count", "chance"), [(1, 0.5), (20, 0.9), (60, 0.45), (1000, 0.3)])
def test_binomial_draws_follow_their_distribution(s, count, chance):
    draws = s.eval(f"random.binomial(({COUNT},), {count}, {chance}, 'int32', seed=1)")
    masses = np.array([math.comb(count, k) * chance**k * (1 - chance) ** (count - k) for k in range(count + 1)])
    assert_even(np.cumsum(masses)[draws] - masses[draws] * np.random.default_rng(1).random(COUNT))


@pytest.mark.parametrize(("count", "chance"), [(1e15, 0.6), (1e18, 1e-17)])
def test_binomial_draws_of_huge_counts_have_their_moments(s, count, chance):
    excess = s.eval(f"random.binomial(({COUNT},), {count}, {chance}, 'float64', seed=1)") - count * chance
    variance = count * chance * (1 - chance)
    assert_mean(excess, 0, variance)
    assert np.var(excess) == pytest.approx(variance, rel=0.05)


def test_parameters_broadcast_and_give_nan_out_of_their_range(s):
    nan = float("nan")
    np.testing.assert_array_equal(
        s.eval("random.binomial((2, 3), [[5], [-1]], [0.0, 1.0, 1.5])"), [[0, 5, nan], [nan, nan, nan]]
    )
    np.testing.assert_array_equal(s.eval("random.gamma((3,), [0, -1, float('nan')])"), [0, nan, nan])


def test_only_a_seed_repeats_the_draws(s):
    for call in "gamma((8,), 2", "beta((8,), 2, 3", "binomial((8,), 1000, 0.5":
        assert np.array_equal(s.eval(f"random.{call}, seed=3)"), s.eval(f"random.{call}, seed=3)"))
        assert not np.array_equal(s.eval(f"random.{call})"), s.eval(f"random.{call})"))


@pytest.mark.parametrize("alpha", [0.02, 0.7, 12.0])
def test_the_gradient_of_a_mean_draw_is_that_of_the_mean(s, alpha):
    feeds = {"a": np.full(COUNT, alpha)}
    for draws, slope in [("gamma(shape(a), a", 1), ("beta(shape(a), a, 2", 2 / (alpha + 2) ** 2)]:
        slopes = s.eval(f"gradients(random.{draws}, 'float64', seed=1), [a])[0]", feeds)
        assert np.std(slopes) < 10 * slope
        assert_mean(slopes, slope, np.var(slopes))
