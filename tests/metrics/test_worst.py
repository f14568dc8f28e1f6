import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairrepro.errors import InputError
from fairrepro.metrics import find_worst
from fairrepro.report.explorer import group_panel


def counts(correct, images=200):
    return pd.DataFrame({"group": range(len(correct)), "images": images, "correct": correct})


def test_a_tie_is_a_tie():
    worst = find_worst(counts([190, 0, 0]))
    assert (worst.group, worst.candidates) == (None, (1, 2))
    assert worst.sentence() == "No group stands out as the worst: it could be “1” or “2”."


@pytest.mark.parametrize("correct", range(138, 148))
def test_a_group_stands_out_when_fishers_test_says_so(correct):
    p = stats.fisher_exact([[correct, 200 - correct], [160, 40]], "less").pvalue
    assert find_worst(counts([190, correct, 160])).group == (1 if p < 0.025 else None)


def test_one_wrong_image_does_not_make_a_worst_group():
    worst = find_worst(counts([0, 120, 190], [1, 200, 200]))
    assert worst.group is None and {0, 1} <= set(worst.candidates)


@pytest.mark.parametrize("rates", [[0.8] * 2, [0.8] * 18, [0.7, 0.7, 0.8, 0.9]])
def test_luck_rarely_names_a_group_or_rules_one_out(rates):
    samples = np.random.default_rng(0).binomial(200, rates, (400, len(rates)))
    found = [find_worst(counts(sample)) for sample in samples]
    assert np.mean([worst.stands_out for worst in found]) <= 0.06
    assert np.mean([0 in worst.candidates for worst in found]) >= 0.93


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (counts([5]), "two groups"),
        (counts([0.8, 0.9]), "must be counts"),
        (counts([5, 6]).assign(group="a"), "several rows"),
        (counts([5, 6]).drop(columns="correct"), "columns"),
    ],
)
def test_bad_tables_are_named(table, message):
    with pytest.raises(InputError, match=message):
        find_worst(table)


def test_a_panel_names_no_worst_among_equals():
    assert "No group stands out" in group_panel([1] * 4, [1, 0, 1, 0], list("aabb")).text
    assert "worst" not in group_panel([1] * 4, [1, 0, 1, 0], list("aaaa")).text
