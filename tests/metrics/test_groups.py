import numpy as np
import pandas as pd
import pytest
import torch
from fairlearn.metrics import MetricFrame, equalized_odds_difference
from sklearn.metrics import accuracy_score

from fairrepro import metrics
from fairrepro.errors import InputError


def outcomes(random, rates, size):
    group = np.repeat(np.arange(len(rates)), size)
    truth = random.integers(2, size=len(group))
    return (
        truth,
        np.where(random.random(len(group)) < np.take(rates, group), truth, 1 - truth),
        group,
    )


@pytest.mark.parametrize("seed", range(4))
def test_metrics_equal_fairlearns(seed):
    random = np.random.default_rng(seed)
    truth, guess, group = outcomes(random, [0.6, 0.9, 0.8], [50, 200, 90])
    both = pd.DataFrame({"a": group, "b": random.choice(["x", "y"], len(group))})
    for sensitive in (group, both):
        frame = MetricFrame(
            metrics=accuracy_score, y_true=truth, y_pred=guess, sensitive_features=sensitive
        )
        assert metrics.accuracy(truth, guess).value == pytest.approx(frame.overall)
        table = metrics.group_table(truth, guess, sensitive)
        assert table["accuracy"].tolist() == pytest.approx(frame.by_group.tolist())
        assert metrics.worst_group(truth, guess, sensitive).value == pytest.approx(
            frame.group_min()
        )
        expected_gap = frame.by_group.mean() - frame.group_min()
        assert metrics.gap(truth, guess, sensitive).value == pytest.approx(expected_gap)
    expected = equalized_odds_difference(truth, guess, sensitive_features=both["b"], agg="mean")
    assert metrics.equalized_odds(truth, guess, both["b"]) == pytest.approx(expected)


def test_intervals_are_close_to_fairlearns_bootstrap():
    truth, guess, group = outcomes(np.random.default_rng(0), [0.6, 0.85], 600)
    frame = MetricFrame(
        metrics=accuracy_score,
        y_true=truth,
        y_pred=guess,
        sensitive_features=group,
        n_boot=200,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    )
    assert metrics.worst_group(truth, guess, group)[1:] == pytest.approx(
        frame.group_min_ci(), abs=0.01
    )
    assert metrics.group_difference(truth, guess, group, 1, 0)[1:] == pytest.approx(
        frame.difference_ci(), abs=0.012
    )


def test_a_paired_interval_has_the_textbook_width():
    before = np.repeat([1, 1, 0, 0], [7000, 200, 500, 2300])
    after = np.repeat([1, 0, 1, 0], [7000, 200, 500, 2300])
    margin = 1.96 * np.std(after - before) / 100
    change = metrics.accuracy_change(np.ones(10_000, int), before, after)
    assert change == pytest.approx((0.03, 0.03 - margin, 0.03 + margin), abs=4e-4)


def test_group_changes_are_per_group():
    table = metrics.group_changes([1] * 4, [0, 0, 1, 1], [1, 0, 0, 0], list("aabb"))
    assert table[["group", "before", "after", "change"]].to_numpy().tolist() == [
        ["a", 0, 0.5, 0.5],
        ["b", 1, 0, -1],
    ]


def test_equalized_odds_averages_over_classes_and_pairs_of_groups():
    truth, group = torch.tensor([0, 0, 0, 1, 1, 1]), torch.tensor([0, 1, 2, 0, 1, 2])
    # Class 0 is recalled 1, 1, 0: pairs differ by 0, 1, 1. Class 1 is always recalled.
    assert metrics.equalized_odds(truth, torch.tensor([0, 0, 1, 1, 1, 1]), group) == pytest.approx(
        2 / 6
    )


def test_the_odds_interval_of_clear_differences_is_near_the_textbooks():
    # Both classes are recalled 90% and 70% of the time, in cells of 1,000.
    truth, group = np.repeat([0, 1], 2000), np.tile(np.repeat([0, 1], 1000), 2)
    right = np.tile(np.repeat([1, 0, 1, 0], [900, 100, 700, 300]), 2)
    guess = np.where(right, truth, 1 - truth)
    value, low, high = metrics.equalized_odds_interval(truth, guess, group)
    margin = 1.96 * np.sqrt(2 * (0.09 + 0.21) / 1000) / 2
    assert (value, high) == pytest.approx((0.2, 0.2 + margin), abs=5e-4)
    assert 0.2 - 1.5 * margin < low < 0.2 - margin


def test_tied_groups_have_a_gap_of_exactly_zero():
    truth, guess, group = [1] * 30, ([1] * 7 + [0] * 3) * 3, np.repeat(list("abc"), 10)
    value, low, _ = metrics.gap(truth, guess, group)
    assert (value, low) == pytest.approx((0, 0), abs=1e-15)
    assert not np.signbit([value, low]).any()


@pytest.mark.parametrize("measure", ["gap", "equalized_odds_interval"])
def test_one_group_is_not_perfectly_fair(measure):
    with pytest.raises(InputError, match="needs two groups"):
        getattr(metrics, measure)([0, 1], [0, 0], ["a", "a"])


def test_one_group_has_no_change_in_its_gap():
    with pytest.raises(InputError, match="needs two groups"):
        metrics.gap_change([0, 1], [0, 0], [0, 1], ["a", "a"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 0, 1], [0, 0, 1], ["x", "y", "x"]), "class 1 and group y"),
        (([0, 1], [0, 1], ["x", "x"]), "two groups"),
        (([0, 1], [0], ["x", "y"]), "y_pred has 1 values"),
        (([0, 1], [0, 1], ["x", None]), "sensitive has no value at position 1"),
        (([0, 1], ["0", "1"], ["x", "y"]), "text"),
        (([0, 1], [0.2, 0.9], ["x", "y"]), "scores"),
        (([], [], []), "one value an image"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        metrics.equalized_odds(*arguments)


@pytest.mark.parametrize("prediction", ["a", "b"])
def test_six_images_a_group_cant_show_a_small_gap_whether_all_right_or_all_wrong(prediction):
    # Groups at 0% and 30%, a gap of 15 points, give this sample in one draw of nine.
    truth, groups = ["a", "b"] * 6, ["x"] * 6 + ["y"] * 6
    guesses = [prediction, "b" if prediction == "a" else "a"] * 6
    assert metrics.gap(truth, guesses, groups).high > 0.1
