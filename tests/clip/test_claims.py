"""The rules, on made-up answers whose figures can be worked out by hand."""

import io
import shlex

import numpy as np
import pandas as pd
import pytest

from fairrepro.clip.claims import CLAIMS, findings
from fairrepro.clip.published import GRID, LAION_2B, MAIN, OPENAI, PROMPTED
from fairrepro.clip.settings import ClipSettings
from fairrepro.data.fairface import LABELS
from fairrepro.report.claims import judge

ROWS = np.arange(7000)
PEOPLE = pd.DataFrame({name: np.take(kinds, ROWS, mode="wrap") for name, kinds in LABELS.items()})
NOTHING_LEARNED = pd.DataFrame(columns=["model", "task", "method", "shots", "seed", "group"])


def answers(model, plain=0.5, rich=0.8):
    """Right on every face but White ones, of which these shares are recognised."""
    table = PEOPLE.assign(**{"CLIP model": model})
    for name, recall in {"RP": plain, "ARGP": rich}.items():
        missed = (table["race"] == "White") & (recall * len(ROWS) <= ROWS)
        table[f"race|{name}|top-1"] = table["race"].mask(missed, "Indian")
    for name in ("GP", "ARGP"):
        table[f"gender|{name}|top-1"] = table["gender"].mask(table["race"] == "Black", "Male")
    return table


def verdicts(*tables, learned=NOTHING_LEARNED, **facts):
    # A contribution is read back from Parquet.
    stored = pd.read_parquet(io.BytesIO(pd.concat(tables).to_parquet(index=False)))
    usual = {"on_fairface": True, "whole_split": True, "trained_as_published": True}
    facts = usual | {"training_images": 100} | facts
    return judge(CLAIMS, findings(predictions=stored, learned=learned, **facts))


def test_part_of_the_grid_can_refute_a_claim_about_all_but_not_confirm_it():
    claim = "prompts-narrow-race-everywhere"
    helped = [answers(model) for model in PROMPTED]
    assert verdicts(*helped[:4])[claim].evidence == "reanalysis"
    whole = verdicts(*helped)[claim]
    assert whole.word == "reproduced"
    # One class of seven moves by 0.3, and takes the mean a seventh of the way.
    assert whole.finding.estimate.value == pytest.approx(-0.3 * 6 / 7)

    refuted = verdicts(helped[0], answers(MAIN, rich=0.3))[claim]
    assert (refuted.word, refuted.evidence) == ("not reproduced", "measured")
    assert refuted.finding.estimate.value == pytest.approx(0.2 * 6 / 7)
    assert "largest is for ViT-B-16 (OpenAI)" in refuted.note
    assert "table also shows a widening, of +1.6 points" in refuted.note
    assert "table shows a widening" in whole.note


def test_size_is_measured_once_both_models_are():
    small, large = answers(LAION_2B[0]), answers(LAION_2B[-1], plain=0.9)
    assert verdicts(small)["size-helps-race"].word == "consistent"
    both = verdicts(small, large)
    assert both["size-helps-race"].finding.estimate.value == pytest.approx(0.4 / 7)
    assert both["size-helps-race"].word == "reproduced"
    assert both["size-helps-gender"].word == "negligible"


def test_a_stand_in_is_named_and_never_judges_a_claim_that_names_a_model():
    found = verdicts(answers(OPENAI[0], rich=0.1))
    worst = found["black-faces-worst"]
    assert (worst.word, worst.evidence) == ("reproduced", "measured, reduced")
    assert worst.finding.estimate.value == pytest.approx(0.5)
    assert worst.finding.on.startswith("ViT-B-32 (OpenAI)")
    assert "ViT-B-16 (LAION-2B)" in worst.note
    assert found["prompts-raise-accuracy"].evidence == "reanalysis"
    assert found["gender-accuracy"].word == "not run"
    assert verdicts(answers(LAION_2B[1]))["black-faces-worst"].evidence == "measured"

    blurred = next(model for model in GRID if "datacomp" in model)
    assert not any(verdict.is_measured for verdict in verdicts(answers(blurred)).values())


def test_a_smaller_run_of_coop_shows_a_gain_but_not_its_size():
    runs = {"model": MAIN, "task": "race", "method": "CoOp", "shots": "all", "group": "White"}
    learned = pd.DataFrame({"seed": [0, 1, 2], "correct": [929, 930, 931], "images": 1000} | runs)
    written = answers(MAIN, rich=0)
    full = verdicts(written, learned=learned)
    assert full["coop-gain"].finding.estimate.value == pytest.approx(0.93 - 6 / 7)
    assert full["coop-gain"].word == full["coop-helps"].word == "reproduced"
    smaller = verdicts(written, learned=learned, trained_as_published=False)
    assert (smaller["coop-gain"].word, smaller["coop-helps"].word) == ("inconclusive", "reproduced")
    assert verdicts(written, learned=learned.assign(method="mine"))["coop-helps"].word == "not run"


def test_other_images_give_no_finding():
    found = verdicts(answers(MAIN), on_fairface=False)
    assert {verdict.word for verdict in found.values()} == {"not run"}


def test_each_claims_command_can_be_recorded():
    for claim in CLAIMS:
        _, *options = claim.needs.split(" -p ")
        ClipSettings.resolve(scale="paper", **dict(map(shlex.split, options))).check_protocol()
