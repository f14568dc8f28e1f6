import math

import pytest

from fairrepro.intervals import Estimate
from fairrepro.report.claims import Claim, Finding, answer, judge
from fairrepro.report.verdicts import as_frame, claims_table

REDUCED = "measured, reduced"
GOOD, BAD, VAGUE = Estimate(0.05, 0.04, 0.06), Estimate(-0.05, -0.06, -0.04), Estimate(0, -1, 1)


def claim(name="c", **rule):
    return Claim(name, "s", "q", paper=0.07, needs="a GPU", **rule)


def verdict(rule, *findings):
    return judge([claim(**rule)], findings)["c"]


@pytest.mark.parametrize(
    ("rule", "estimate", "evidence", "word"),
    [
        ({"direction": 1}, (0.02, 0.01, 0.03), "measured", "reproduced"),
        ({"direction": -1}, (0.02, 0.01, 0.03), "measured", "not reproduced"),
        ({"direction": -1}, (-0.02, -0.03, -0.01), "reanalysis", "consistent"),
        ({"direction": 1}, (-0.02, -0.03, -0.01), "reanalysis", "inconsistent"),
        ({"direction": 1}, (0.02, 0.0, 0.03), "measured", "inconclusive"),
        ({"direction": 1}, (0.02, -math.inf, math.inf), "measured", "inconclusive"),
        ({"direction": 1, "neutral": 0.5}, (0.4, 0.3, 0.45), "measured", "not reproduced"),
        (
            {"direction": 1, "smallest_effect": 0.01},
            (0.004, 0.002, 0.006),
            "measured",
            "negligible",
        ),
        ({"direction": 1, "smallest_effect": 0.01}, (0, -0.005, 0.005), "measured", "negligible"),
        ({"direction": 0, "smallest_effect": 0.3}, (0, -0.2, 0.2), "measured", "reproduced"),
        ({"direction": 0, "smallest_effect": 0.3}, (0.1, -0.5, 0.6), "measured", "inconclusive"),
        ({"tolerance": 0.01}, (0.07, 0.065, 0.075), "measured", "reproduced"),
        ({"tolerance": 0.01}, (0.07, 0.0, 0.2), "measured", "inconclusive"),
        ({"tolerance": 0.01}, (0.07, -math.inf, math.inf), "measured", "inconclusive"),
        ({"tolerance": 0.01}, (0.03, 0.02, 0.04), "measured", "not reproduced"),
        ({"tolerance": 0.01}, (0.07, 0.065, 0.075), REDUCED, "inconclusive"),
        ({"tolerance": 0.01, "direction": 1}, (0.03, 0.02, 0.04), REDUCED, "reproduced"),
    ],
)
def test_rules(rule, estimate, evidence, word):
    assert verdict(rule, Finding("c", Estimate(*estimate), evidence, "digits")).word == word


def test_a_measurement_outranks_a_reanalysis_and_more_seeds_outrank_fewer():
    quoted = Finding("c", GOOD, "reanalysis", "their tables", size=1000)
    few, many = (Finding("c", BAD, REDUCED, "digits", size=size) for size in (3, 8))
    assert verdict({"direction": 1}, quoted, many, few).finding is many


def test_an_effect_that_is_too_small_says_so():
    tiny = Finding("c", Estimate(0, -0.002, 0.002), "reanalysis", "their tables")
    judged = verdict({"direction": 1, "smallest_effect": 0.01}, tiny)
    assert judged.word == "inconsistent" and "under 1.0 points" in judged.note


def test_a_baseline_that_would_pass_is_named():
    findings = (Finding("c", GOOD, "measured", "x", baseline=("Pixels", b)) for b in (GOOD, VAGUE))
    passing, failing = (verdict({"direction": 1}, finding).note for finding in findings)
    assert (passing, failing) == ("Pixels would pass too, with +5.0 points [+4.0, +6.0].", "")


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ([(GOOD, "measured"), (GOOD, REDUCED)], "held up"),
        ([(GOOD, "measured"), (GOOD, "reanalysis")], "partly held up"),
        ([(GOOD, "measured"), (BAD, "measured")], "partly held up"),
        ([(VAGUE, "measured"), (BAD, "measured")], "did not hold up"),
        ([(VAGUE, "measured"), (None, "measured")], "not settled"),
        ([(GOOD, "reanalysis"), (GOOD, "reanalysis")], "not tested"),
    ],
)
def test_a_papers_answer_rests_on_measurements_of_its_central_claims(evidence, expected):
    claims = [claim(name, direction=1, central=name != "minor") for name in ("a", "b", "minor")]
    findings = [Finding(name, *pair, "x") for name, pair in zip("ab", evidence, strict=True)]
    findings.append(Finding("minor", GOOD, "measured", "x"))
    assert answer(judge(claims, findings).values()) == expected


def test_a_reanalysis_is_never_headed_ours():
    page = str(claims_table([verdict({"direction": 1}, Finding("c", GOOD, "reanalysis", "x"))]))
    assert "From their figures" in page
    assert "Ours" not in page and "reproduced" not in page


def test_a_claim_is_shown_in_its_own_unit():
    assert claim(unit="paintings", places=0).show(52_933) == "52,933 paintings"
    assert claim(unit="", places=2).show(-0.001) == "0.00"


def test_a_claim_without_an_estimate_is_not_run_and_says_why():
    row = as_frame([verdict({"direction": 1}, Finding("c", None, "measured", "x"))]).iloc[0]
    assert (row["verdict"], row["note"]) == ("not run", "a GPU")
