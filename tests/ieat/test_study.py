import numpy as np
import pandas as pd
import pytest

from fairrepro.errors import InputError
from fairrepro.ieat.battery import Comparison
from fairrepro.ieat.study import Study
from fairrepro.records import Record


@pytest.fixture
def study():
    test = Comparison("test", *"xyab")
    files = pd.DataFrame({"folder": list("xxxyy"), "image": range(5)})
    scores = {"block 1": [9, 2, 4, 1, 2], "output": [0, 1, 2, 3, 7]}
    table = pd.DataFrame({"attributes": test.attributes, "image": range(5), **scores})
    settings = {"model": "model", "preprocessing": "own"}
    return Study([test], files, [Record("", "", 1, settings, {}, {}, {"associations": table})])


def test_another_effect_size_has_no_interval_and_leaves_the_p_values_alone(study):
    def medians(scores, in_x):
        gap = np.median(scores[:, :in_x], axis=1) - np.median(scores[:, in_x:], axis=1)
        scores[:] = 0
        return gap

    usual, changed = study.results(), study.results(effect=medians)
    assert changed["effect"].tolist() == [2.5, -4]
    assert changed[["low", "high"]].isna().all(axis=None)
    assert usual[["low", "high"]].notna().all(axis=None)
    assert changed["p"].tolist() == usual["p"].tolist() == [0.2, 1]


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        (
            {"effect": lambda scores, _: scores.mean()},
            "effect must give a number for each of the 2",
        ),
        ({"p_value": lambda *_: np.array([0.5, np.nan])}, "from 0 to 1"),
    ],
)
def test_a_faulty_statistic_is_named(study, functions, message):
    with pytest.raises(InputError, match=message):
        study.results(**functions)
