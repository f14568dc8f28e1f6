import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from fairrepro import metrics
from fairrepro.intervals import Estimate
from fairrepro.tools.mitigate.choice import choose, is_ruled_out
from fairrepro.tools.mitigate.scores import calibration, changes, scores

SIZES = {("a", "x"): 400, ("a", "y"): 100, ("b", "x"): 100, ("b", "y"): 400}


def answers(recalls, seed=0, sizes=SIZES, shared=0.8):
    """Each method is right at its rates by cell, and most images are as hard for one as another."""
    random = np.random.default_rng(seed)
    images = pd.DataFrame(list(sizes), columns=["truth", "group"]).astype("category")
    cell = np.repeat(range(len(sizes)), list(sizes.values()))
    images, ease, parts = images.iloc[cell], random.random(len(cell)), []
    wrong = images["truth"].where(images["truth"] != "a", "b").where(images["truth"] == "a", "a")
    for name, rates in recalls.items():
        own = np.where(random.random(len(cell)) < shared, ease, random.random(len(cell)))
        prediction = images["truth"].where(own < np.take(rates, cell), wrong)
        parts.append(images.assign(name=name, prediction=prediction))
    return pd.concat(parts, ignore_index=True)


def test_scores_and_changes_equal_other_libraries():
    table = answers({"plain": [0.95, 0.7, 0.6, 0.9], "other": [0.9, 0.85, 0.8, 0.9]})
    found, expected = scores(table), {}
    for name, own in table.groupby("name"):
        by_cell = MetricFrame(
            metrics=accuracy_score,
            y_true=own["truth"],
            y_pred=own["prediction"],
            sensitive_features=own[["truth", "group"]].astype(str),
        ).by_group
        expected[name] = pd.Series(
            {
                "accuracy": accuracy_score(own["truth"], own["prediction"]),
                "balanced": by_cell.mean(),
                "worst": by_cell.min(),
                "odds": metrics.equalized_odds(own["truth"], own["prediction"], own["group"]),
            }
        )
        assert [score.value for score in found.loc[name]] == pytest.approx(list(expected[name]))
    change = changes(table).loc["other"]
    difference = (expected["other"] - expected["plain"])[change.index]
    assert [each.value for each in change] == pytest.approx(list(difference))


def test_without_groups_each_class_is_a_cell():
    table = answers({"plain": [0.9, 0.9, 0.5, 0.5]}, sizes=SIZES | {("b", "y"): 10})
    found = scores(table.assign(group=pd.Categorical([None] * len(table)))).loc["plain"]
    assert found["balanced"].value == balanced_accuracy_score(table["truth"], table["prediction"])
    assert "odds" not in found


def test_the_gap_leaves_out_images_of_no_group_and_groups_that_lack_a_class():
    rates = [0.95, 0.7, 0.6, 0.9]
    table = answers({"plain": [*rates, 0, 0]}, sizes=SIZES | {("a", "z"): 30, ("b", None): 30})
    whole = table[table["group"].isin(["x", "y"])]
    expected = metrics.equalized_odds(whole["truth"], whole["prediction"], whole["group"])
    assert scores(table).loc["plain", "odds"].value == pytest.approx(expected)


def test_an_equal_method_is_seldom_chosen_and_a_fairer_one_usually_is():
    biased, fair = [0.97, 0.8, 0.8, 0.97], [0.93] * 4

    def chosen(other):
        trials = (answers({"plain": biased, "other": other}, seed) for seed in range(60))
        return sum(choose(changes(table)) == "other" for table in trials)

    assert chosen(biased) <= 4
    assert chosen(fair) >= 54


def test_more_methods_must_clear_a_higher_bar():
    table = answers({"plain": [0.97, 0.8, 0.8, 0.97], "one": [0.93] * 4, "two": [0.93] * 4})
    alone, of_two = (changes(rows).loc["one"] for rows in (table.query("name != 'two'"), table))
    margins = [change["balanced"].high - change["balanced"].value for change in (of_two, alone)]
    assert margins[0] / margins[1] == pytest.approx(2.241 / 1.960, abs=1e-3)
    assert of_two["odds"].high > alone["odds"].high


def test_a_gap_that_is_closed_by_failing_everyone_is_no_gain():
    table = answers({"plain": [0.99, 0.6, 0.6, 0.99], "other": [0.6] * 4})
    [change] = [row for _, row in changes(table).iterrows()]
    assert change["odds"].high < 0
    assert choose(changes(table)) == "plain"
    assert is_ruled_out(change)


def test_a_few_images_that_agree_rule_nothing_out():
    table = answers({"plain": [1] * 4, "other": [1] * 4}, sizes=dict.fromkeys(SIZES, 5))
    assert not is_ruled_out(changes(table).loc["other"])


def test_of_two_better_methods_the_larger_gain_is_chosen():
    rows = {
        "small": {"balanced": Estimate(0.02, 0.01, 0.03), "odds": Estimate(0, -0.01, 0.01)},
        "large": {"balanced": Estimate(0.01, -0.01, 0.03), "odds": Estimate(-0.06, -0.1, -0.02)},
        "unsure": {"balanced": Estimate(0.2, -0.1, 0.5), "odds": Estimate(-0.2, -0.5, 0.1)},
    }
    assert choose(pd.DataFrame.from_dict(rows, orient="index")) == "large"


def test_calibration_sets_what_is_stated_beside_what_is_right():
    table = pd.DataFrame({"truth": "a", "prediction": [*"abaa"], "probability": [0.5, 0.6, 1, 1]})
    bands = calibration(table)
    assert bands["stated"].tolist() == [0.55, 1]
    assert [right.value for right in bands["right"]] == [0.5, 1]
