from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, equalized_odds_difference
from scipy import stats
from sklearn.metrics import accuracy_score, confusion_matrix

from fairrepro import metrics
from fairrepro.tools.audit import Predictions, audit, differences, headlines, sections
from fairrepro.tools.audit.example import clip_on_fairface
from fairrepro.tools.audit.groupings import divide


@pytest.fixture(scope="module")
def faces():
    return clip_on_fairface()


@pytest.fixture(scope="module")
def found(faces):
    return audit(faces)


def findings_of(predictions):
    """The groups' and the classes' tables, without the resampling that an audit adds."""
    groupings, guess = divide(predictions.groups)[0], predictions.models["guess"]
    correct = predictions.correct(guess)
    return (
        differences.compare_groups(groupings, correct, 0.05),
        differences.compare_classes(groupings, predictions.truth, guess, correct),
    )


@pytest.mark.parametrize("columns", [["race"], ["age"], ["race", "age"]])
def test_figures_equal_fairlearns(faces, found, columns):
    model, by = found.models[0], ", ".join(columns)
    truth, guess = faces.truth == "Male", faces.models[model.name] == "Male"
    groups = faces.groups[columns].astype(str).agg(", ".join, axis=1).rename("group")
    given = {"y_true": truth, "y_pred": guess, "sensitive_features": groups}
    frame = MetricFrame(metrics=accuracy_score, **given)
    recalls = MetricFrame(metrics=accuracy_score, control_features=faces.truth, **given).by_group

    ours = model.groups[model.groups["by"] == by].set_index("group")
    assert ours["accuracy"].to_dict() == pytest.approx(frame.by_group.to_dict())
    cells = model.classes[model.classes["by"] == by].set_index(["class", "group"])
    assert cells["accuracy"].to_dict() == pytest.approx(recalls.dropna().to_dict())
    gaps = model.gaps.set_index("by").loc[by]
    assert gaps["gap"] == pytest.approx(frame.by_group.mean() - frame.group_min())
    assert gaps["accuracy_range"] == pytest.approx(frame.difference())
    assert gaps["odds_range"] == pytest.approx(equalized_odds_difference(**given))
    assert gaps["odds"] == pytest.approx(metrics.equalized_odds(truth, guess, groups))


def test_a_difference_is_real_by_fishers_test_and_exactly_where_it_leaves_the_band(found):
    groups = found.models[0].groups
    for row in groups.itertuples():
        others = round(row.others * row.other_images)
        counts = [[row.correct, row.images - row.correct], [others, row.other_images - others]]
        p = 2 * stats.fisher_exact(counts, "less" if row.difference <= 0 else "greater").pvalue
        assert row.p == pytest.approx(min(p, 1))
        assert (row.finding in differences.REAL) == (p < 0.025 / len(groups))
        assert (row.finding == "worse") == (row.accuracy < row.luck_low)
        assert (row.finding == "better") == (row.accuracy > row.luck_high)
    assert set(groups["finding"]) == {"worse", "better", "close", "open"}


def test_a_fair_classifier_with_18_groups_is_seldom_found_to_differ(classifier):
    sizes = np.geomspace(20, 2000, 18).astype(int)
    tables = (findings_of(classifier(sizes, 0.85, seed)) for seed in range(200))
    alarms = [pd.concat(pair)["finding"].isin(differences.REAL).any() for pair in tables]
    assert np.mean(alarms) <= 0.05


def test_one_failed_group_among_18_is_found_and_named(classifier):
    findings = audit(classifier([600] * 18, [0.9] * 17 + [0.8]))
    [model] = findings.models
    assert model.groups.query("finding == 'worse'")["group"].tolist() == ["17"]
    assert model.gaps["worst"].tolist() == ["17"]
    assert "The clearest case is site “17”" in headlines(findings)[0]


def test_luck_is_what_a_fair_classifier_stays_under_19_times_in_20(classifier):
    sizes = [40, 80, 300, 900]
    [gaps] = audit(classifier(sizes, 0.8)).models[0].gaps.itertuples()
    fair = [classifier(sizes, 0.8, seed) for seed in range(1, 200)]
    columns = [(each.truth, each.models["guess"], each.groups["site"]) for each in fair]
    rates = [metrics.group_table(*each)["accuracy"] for each in columns]
    assert 0.9 < np.mean([each.mean() - each.min() <= gaps.gap_luck for each in rates]) < 0.99
    odds = [metrics.equalized_odds(*each) for each in columns]
    assert 0.9 < np.mean(np.less_equal(odds, gaps.odds_luck)) < 0.99


@pytest.mark.parametrize("right", [32, 35, 36])
def test_the_images_that_it_asks_for_usually_settle_a_group(classifier, right):
    sample = classifier([40, 5000, 5000], 1.0)
    correct = np.r_[np.arange(40) < right, np.arange(10_000) % 10 > 0]
    groups = differences.compare_groups(divide(sample.groups)[0], correct, 0.05)
    assert groups["finding"][0] == "open"

    def settled(images):
        draws = (classifier([images, 5000, 5000], [right / 40, 0.9, 0.9], s) for s in range(25))
        return np.mean([findings_of(each)[0]["finding"][0] != "open" for each in draws])

    size = 40 + groups["more_images"][0]
    assert settled(size) >= 0.65
    assert settled(size // 3) < 0.65


def from_counts(rows):
    table = pd.DataFrame(rows, columns=["site", "truth", "guess", "images"])
    table = table.loc[table.index.repeat(table.pop("images"))].reset_index(drop=True)
    table = table.astype("category")
    return Predictions(table["truth"], table[["site"]], table[["guess"]])


def test_opposite_errors_are_found_though_accuracy_is_equal():
    rows = [("a", "cat", "cat", 200), ("a", "dog", "dog", 140), ("a", "dog", "cat", 60)]
    rows += [("b", "dog", "dog", 200), ("b", "cat", "cat", 140), ("b", "cat", "fox", 60)]
    predictions = from_counts(rows)
    findings = audit(predictions)
    worse = findings.models[0].classes.query("finding == 'worse'")
    assert worse[["group", "class", "mistaken_for"]].to_numpy().tolist() == [
        ["a", "dog", "cat"],
        ["b", "cat", "fox"],
    ]
    assert "makes different errors" in headlines(findings)[0]
    matrix = confusion_matrix(predictions.truth[:400], predictions.models["guess"][:400])
    assert findings.models[0].gaps["odds"][0] == pytest.approx(matrix[1, 0] / matrix[1].sum())


def test_a_shortfall_that_comes_from_harder_classes_is_said_to():
    rows = [("a", "cat", "cat", 400), ("a", "dog", "dog", 50), ("a", "dog", "cat", 50)]
    rows += [("b", "cat", "cat", 100), ("b", "dog", "dog", 200), ("b", "dog", "cat", 200)]
    findings = audit(from_counts(rows))
    assert findings.models[0].groups["expected"].tolist() == pytest.approx([0.9, 0.6])
    assert "hard for everyone: (site “b”)" in sections.failed_groups(findings).text


def test_equalized_odds_leaves_out_a_class_that_a_group_lacks():
    rows = [("a", "cat", "cat", 8), ("a", "cat", "dog", 2), ("a", "dog", "dog", 5)]
    findings = audit(from_counts([*rows, ("b", "cat", "cat", 10)]))
    [gaps] = findings.models[0].gaps.itertuples()
    assert (gaps.odds, gaps.odds_classes) == (pytest.approx(0.2), 1)
    assert "only those of the 2 classes" in sections.gaps(findings).text


def test_a_tiny_groups_errors_dont_fail_the_gate():
    rows = [(site, "cat", guess, n) for site in "abc" for guess, n in [("cat", 85), ("dog", 15)]]
    findings = audit(from_counts([*rows, ("d", "cat", "dog", 2)]), max_gap=0.01)
    assert not findings.models[0].differs
    assert findings.exit_status == 4


def test_models_are_compared_in_pairs_on_the_same_images(faces, found):
    first, second = (faces.models[name] for name in faces.models)
    rows = found.comparisons.set_index(["measure", "by", "group"]).sort_index()
    overall = found.comparisons.iloc[0]
    assert overall["change"] == pytest.approx(
        accuracy_score(faces.truth, second) - accuracy_score(faces.truth, first)
    )
    expected = metrics.gap_change(faces.truth, first, second, faces.groups["race"])
    assert rows.loc[("gap", "race"), "change"].item() == pytest.approx(expected.value)
    for race, images in faces.groups.groupby("race", observed=True).groups.items():
        before, after = (column[images] == faces.truth[images] for column in (first, second))
        test = stats.binomtest((after & ~before).sum(), (after != before).sum())
        row = rows.loc[("group", "race", race)]
        assert row["change"] == pytest.approx(after.mean() - before.mean())
        assert row["real"] == (test.pvalue < 0.05 / len(found.models[0].groups))


def test_a_models_figures_dont_depend_on_the_others(faces, found):
    alone = audit(replace(faces, models=faces.models.iloc[:, 1:]))
    pd.testing.assert_frame_equal(alone.models[0].groups, found.models[1].groups)
    assert alone.models[0].largest_gap == found.models[1].largest_gap


def test_no_group_is_named_lowest_in_a_tie(classifier):
    perfect = classifier([10, 10], 1.0)
    findings = audit(replace(perfect, wordings={"guess": perfect.models}))
    assert findings.table("wordings")["lowest"].isna().all()
    assert "No one group is the lowest" in sections.wording(findings).text


def test_each_wording_is_scored(faces, found):
    model = found.models[0]
    for row in model.wordings.query("by == 'race'").itertuples():
        guess = faces.wordings[model.name][row.wording]
        assert row.accuracy == pytest.approx(accuracy_score(faces.truth, guess))
        assert row.changed == pytest.approx(1 - accuracy_score(faces.models[model.name], guess))
        assert row.gap == pytest.approx(metrics.gap(faces.truth, guess, faces.groups["race"]).value)
    assert model.wordings["accuracy"].nunique() == 3
