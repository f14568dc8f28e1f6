import numpy as np
import pandas as pd
import pytest
import torch

from fairrepro import metrics
from fairrepro.errors import InputError


@pytest.mark.parametrize(
    ("truth", "guess"),
    [
        (["Cat", "Dog", "Cat", "Dog"], ["cat", "dog", "cat", "cat"]),
        (["East Asian", "White"] * 2, ["east_asian", "White", "east_asian", "east_asian"]),
        (["01", "2", "01", "2"], ["1.0", "2", "1.0", "1.0"]),
        ([True, False, True, False], [1.0, 0.0, 1.0, 1.0]),
        (list(torch.tensor([0, 1, 0, 1])), torch.tensor([0, 1, 0, 0], dtype=torch.bfloat16)),
    ],
)
def test_spellings_of_one_class_are_matched(truth, guess):
    assert metrics.accuracy(truth, guess).value == 0.75
    assert metrics.equalized_odds(truth, guess, list("aabb")) == 0.5


@pytest.mark.parametrize(
    ("truth", "guess", "message"),
    [
        (["0-2", "more than 70"], ["0-2", "70+"], r"'more than 70', and only y_pred has '70\+'"),
        (["cat", "dog", "cat"], ["cat", "dog", "Cat"], "'Cat', 'cat'"),
        ([1, 2, 3, 3], [0, 1, 2, 1], "'3', and only y_pred has '0'"),
        ([-1, 1, 1], [0, 1, 1], "'-1', and only y_pred has '0'"),
        ([0.2, 0.9], [0, 1], "y_true holds scores"),
    ],
)
def test_labels_that_cannot_be_matched_are_named(truth, guess, message):
    with pytest.raises(InputError, match=message):
        metrics.accuracy(truth, guess)


@pytest.mark.parametrize(
    ("truth", "guess", "expected"),
    [
        (["a", "b"], ["a", "a"], 0.5),
        (["a", "a"], ["a", "b"], 0.5),
        (["A", "a"], ["a", "A"], 0),
        ([1, 1], [0, 0], 0),
        ([5, 80, 300, 911], [5, 80, 300, 2], 0.75),
        (pd.Categorical(list("ab"), list("abc")), pd.Categorical(list("ac"), list("abc")), 0.5),
    ],
    ids=["never predicted", "never true", "case matters", "all wrong", "many classes", "declared"],
)
def test_honest_mistakes_are_counted(truth, guess, expected):
    assert metrics.accuracy(truth, guess).value == expected


def test_series_with_one_index_in_two_orders_are_refused():
    table = pd.DataFrame({"truth": [0, 0, 1, 1], "group": list("abab")})
    truth, backwards = table["truth"], table[::-1]
    with pytest.raises(InputError, match="y_true and y_pred"):
        metrics.accuracy(truth, backwards["truth"])
    with pytest.raises(InputError, match="y_true and sensitive"):
        metrics.gap(truth, truth, backwards[["group"]])
    assert metrics.accuracy(truth, backwards["truth"].reindex(truth.index)).value == 1


def test_fresh_predictions_pair_with_a_filtered_table_by_position():
    truth = pd.Series(["a", "b", "b"], index=[1, 4, 7])
    assert metrics.accuracy(truth, pd.Series(["a", "b", "b"])).value == 1


def test_bands_keep_their_order_and_are_named_as_printed():
    bands = pd.cut(pd.Series([5, 5, 30, 30, 150, 150]), [0, 9, 18, 100, 200])
    truth, guess = [1] * 6, [1, 1, 1, 0, 0, 0]
    table = metrics.group_table(truth, guess, bands)
    assert table["group"].astype(str).tolist() == ["(0, 9]", "(18, 100]", "(100, 200]"]
    for first in ("(0, 9]", pd.Interval(0, 9)):
        assert metrics.group_difference(truth, guess, bands, first, "(18, 100]").value == 0.5
    with pytest.raises(InputError, match="Unknown group"):
        metrics.group_difference(truth, guess, bands, "(0, 9]", "(9, 18]")


def test_unused_categories_are_left_out():
    truth = pd.Categorical(["cat", "dog", "cat", "dog"], ["bird", "cat", "dog"])
    group = pd.Categorical(list("aabb"), list("abc"))
    guess = ["cat", "dog", "cat", "cat"]
    assert metrics.equalized_odds(truth, guess, group) == 0.5
    assert metrics.gap(truth, guess, group).value == 0.25


def test_measurements_are_not_groups():
    with pytest.raises(InputError, match=r"pd\.cut"):
        metrics.group_table([1] * 9, [1] * 9, np.linspace(20, 30, 9))
