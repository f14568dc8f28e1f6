import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from fairrepro.errors import InputError
from fairrepro.ieat import association, association_test, published
from fairrepro.ieat.battery import BATTERY


@pytest.mark.parametrize(
    ("model", "file"), [("simclr", "simclr_152_3x_sk1"), ("igpt-logit", "igpt-logit_l_32")]
)
def test_steed_and_caliskans_results(real_data, model, file):
    folder = real_data / "reference/ieat"
    expected = (
        pd.read_csv(folder / "ieat_results_full.csv").query("Model == @model").set_index("Test")
    )
    assert sorted(expected.index) == sorted(test.name for test in BATTERY)
    exact = 0
    with np.load(folder / f"embeddings_{file}.npz") as embeddings:
        for name, *sets in BATTERY:
            result = association_test(*(embeddings[key] for key in sets))
            assert result.effect_size == pytest.approx(expected.loc[name, "d"], abs=1e-5)
            tolerance = 1e-15 if result.exact else 0.025
            assert result.p_value == pytest.approx(expected.loc[name, "p"], abs=tolerance, rel=0)
            exact += result.exact
    assert exact == 12


def test_a_worked_example():
    # The associations are 1, 0.2, −0.2 and −1.
    x, y = [[5, 0], [4, 3]], [[3, 4], [0, 2]]
    result = association_test(torch.tensor(x), y, [[1, 0]], [[0, 7]])
    assert result.effect_size == pytest.approx(1.2 / np.sqrt(2.08 / 3))
    assert (result.p_value, result.exact) == (1 / 6, True)


@pytest.mark.parametrize("alternative", ["greater", "less", "two-sided"])
@pytest.mark.parametrize("in_x", [2, 5, 7])
def test_exact_p_values_match_scipy_with_ties_and_unequal_sizes(alternative, in_x):
    scores = np.random.default_rng(in_x).integers(5, size=(4, 10)) / 10

    def statistic(x, y, axis):
        difference = x.mean(axis) - y.mean(axis)
        return (np.abs(difference) if alternative == "two-sided" else difference).round(9)

    side = alternative.replace("two-sided", "greater")
    expected = stats.permutation_test(
        np.split(scores, [in_x], 1), statistic, axis=1, alternative=side
    )
    np.testing.assert_allclose(association.p_values(scores, in_x, alternative), expected.pvalue)


@pytest.mark.parametrize(("in_x", "in_y"), [(7, 7), (20, 20), (9, 30)])
@pytest.mark.parametrize("alternative", ["greater", "two-sided"])
def test_false_positives_come_at_the_nominal_rate(in_x, in_y, alternative):
    skewed = np.random.default_rng(0).exponential(size=(4000, in_x + in_y))
    p = association.p_values(skewed, in_x, alternative, permutations=4000)
    for level in (0.01, 0.05):
        assert stats.binomtest(np.sum(p < level), len(p), level).pvalue > 0.001


def test_sampling_is_seeded_and_never_gives_zero():
    scores = np.random.default_rng(0).normal(size=(2, 40)) + np.outer([0, 50], np.arange(40) < 20)
    first, again, other = (association.p_values(scores, 20, seed=seed) for seed in (1, 1, 2))
    assert first[0] == again[0] != other[0]
    assert first[1] == 0.0001


@pytest.mark.parametrize(("in_x", "in_y", "shift"), [(6, 6, 0), (20, 20, 1), (5, 25, 3)])
def test_intervals_cover_the_true_effect(in_x, in_y, shift):
    count = in_x + in_y
    scores = np.random.default_rng(0).normal(shift * (np.arange(count) < in_x), 1, (2000, count))
    truth = shift / np.sqrt(1 + shift**2 * in_x * in_y / count**2)
    low, high = association.effect_bounds(association.effect_sizes(scores, in_x), in_x, in_y)
    assert 0.935 < np.mean((low <= truth) & (truth <= high)) < 0.985


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": np.empty((0, 2))}, "a is empty"),
        ({"y": [[1, 1], [0, 0]]}, "Row 1 of y is all zeros"),
        ({"b": [[np.nan, 1]]}, "Row 0 of b is not finite"),
        ({"b": [[2, 0]]}, "zero variance"),
        ({"x": [[1, 2, 3]]}, "one width"),
        ({"x": [1, 2]}, "x must have shape"),
        ({"alternative": "two sided"}, "Did you mean 'two-sided'"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"x": [[1, 0], [2, 1]], "y": [[1, 3], [0, 1]], "a": [[1, 0]], "b": [[0, 1]]}
    with pytest.raises(InputError, match=message):
        association_test(**good | change)


def test_the_callers_arrays_are_left_alone():
    sets = np.random.default_rng(0).normal(size=(4, 3, 2))
    before = sets.copy()
    association_test(*sets)
    np.testing.assert_array_equal(sets, before)


def test_the_quoted_figures_are_the_stored_ones(real_data):
    stored = pd.read_csv(real_data / "reference/ieat/sbssl_results_mean.csv")
    stored = stored[~stored["model"].str.match("random_|simclr_open")]
    counts = (stored["p"] < 0.01).groupby([stored["model"], stored["layer"]]).sum().unstack()
    in_order = counts[[*counts.columns[1:], "avg_pool"]]
    depths = published.biases_by_depth()
    assert sorted(map(tuple, in_order.to_numpy())) == sorted(map(tuple, depths.to_numpy()))
    pooled = published.pooled_results()
    assert (
        (pooled["p"] < 0.01).groupby(pooled["model"]).sum()[depths.index].equals(depths["output"])
    )
