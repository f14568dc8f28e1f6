import math

import pytest

from fairrepro.intervals import Estimate
from fairrepro.report.claims import Claim, Scoreboard


def claim(**rule):
    return Claim(id="c", statement="s", quantity="q", paper=0.07, source="x", needs="a GPU", **rule)


@pytest.mark.parametrize(
    ("rule", "estimate", "evidence", "verdict"),
    [
        ({"direction": 1}, (0.02, 0.01, 0.03), "measured", "reproduced"),
        ({"direction": -1}, (0.02, 0.01, 0.03), "measured", "not reproduced"),
        ({"direction": -1}, (-0.02, -0.03, -0.01), "reanalysis", "reproduced"),
        ({"direction": 1}, (0.02, 0.0, 0.03), "measured", "inconclusive"),
        ({"direction": 1}, (0.02, -math.inf, math.inf), "measured", "inconclusive"),
        ({"tolerance": 0.01}, (0.07, -math.inf, math.inf), "measured", "inconclusive"),
        ({"direction": 1, "neutral": 0.5}, (0.4, 0.3, 0.45), "measured", "not reproduced"),
        ({"tolerance": 0.01}, (0.075, 0.0, 0.2), "measured", "reproduced"),
        ({"tolerance": 0.01}, (0.09, 0.075, 0.1), "measured", "inconclusive"),
        ({"tolerance": 0.01}, (0.03, 0.02, 0.04), "measured", "not reproduced"),
        ({"tolerance": 0.01}, (0.07, 0.06, 0.08), "measured, reduced", "inconclusive"),
        (
            {"tolerance": 0.01, "direction": 1},
            (0.03, 0.02, 0.04),
            "measured, reduced",
            "reproduced",
        ),
    ],
)
def test_rules(rule, estimate, evidence, verdict):
    assert claim(**rule).judge(Estimate(*estimate), evidence) == verdict


def test_a_claim_without_an_estimate_is_not_run_and_says_why():
    row = Scoreboard([claim(direction=1)]).table().iloc[0]
    assert (row["verdict"], row["note"]) == ("not run", "a GPU")


def test_withheld_verdicts_leave_no_figure():
    scoreboard = Scoreboard([claim(direction=1)], withheld="generated data")
    scoreboard.submit("c", Estimate(0.02, 0.01, 0.03), "measured")
    row = scoreboard.table().iloc[0]
    assert row["verdict"] == "not run"
    assert math.isnan(row["ours"])
