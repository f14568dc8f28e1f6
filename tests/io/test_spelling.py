import pandas as pd
import pytest

from fairrepro.errors import InputError
from fairrepro.io.spelling import speller, unify_spelling


def test_labels_that_differ_in_case_are_one():
    assert unify_spelling(pd.Series(["cat", "Cat", "Cat", "dog"])).tolist() == ["Cat"] * 3 + ["dog"]


def test_a_name_is_found_in_any_spelling_and_a_slip_is_refused():
    spell = speller("attribute", iter(["Skin_Tone", "age"]))
    assert [spell(" skin  tone"), spell("AGE")] == ["Skin_Tone", "age"]
    with pytest.raises(InputError, match=r"Unknown attribute 'agee'\. Did you mean 'age'"):
        spell("agee")


@pytest.mark.parametrize(
    "spellings", [["1", "1.0", "01", "+1", " 1.00"], ["0", "-0.0", "00"], ["-2.5", "-02.50"]]
)
def test_spellings_of_one_number_are_one_label(spellings):
    assert set(unify_spelling(pd.Series(spellings))) == {spellings[0]}


def test_different_numbers_stay_apart():
    labels = ["1", "10", "100.0", "-1", "0.1", "1.01", "1e1", "1-0", "9" * 30, "9" * 29 + "8"]
    assert unify_spelling(pd.Series(labels)).tolist() == labels


def test_names_that_differ_only_in_case_each_spell_themselves():
    assert list(map(speller("class", ["A", "a"]), ["A", "a"])) == ["A", "a"]
