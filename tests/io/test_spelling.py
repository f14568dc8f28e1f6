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
