import numpy as np
import pandas as pd
import pytest

from fairrepro.ieat import published
from fairrepro.ieat.claims import CLAIMS, findings
from fairrepro.ieat.published import CONTRASTIVE, RIVALS, SELF_SUPERVISED
from fairrepro.report.claims import answer, judge

STORED = published.pooled_results()


def results_with(counts, effects_of=None):
    """Each model has that many biases at the output, and four at block 2."""
    parts = []
    for model, count in counts.items():
        rows = STORED[STORED["model"] == (effects_of or {}).get(model, model)].assign(model=model)
        for layer, biases in {"block 2": 4, "output": count}.items():
            parts.append(rows.assign(layer=layer, p=np.where(np.arange(39) < biases, 0.001, 0.5)))
    return pd.concat(parts, ignore_index=True)


def verdicts_of(results, original_pictures=True):
    found = findings(results=results, as_published=True, original_pictures=original_pictures)
    return judge(CLAIMS, found)


def measured(verdicts):
    return {name for name, verdict in verdicts.items() if verdict.is_measured}


def test_the_authors_figures_reproduce_nothing():
    verdicts = verdicts_of(STORED.iloc[:0])
    assert not measured(verdicts)
    assert answer(verdicts.values()) == "not tested"
    # Their five contrastive models have 11, 12, 10, 9 and 10, and the eleven gain 36 in all.
    count, depth = verdicts["contrastive-count"], verdicts["deeper-more"]
    assert count.claim.show(count.finding.estimate) == "10.4 biases [9.0, 11.8]"
    assert depth.finding.estimate.value == pytest.approx(36 / 11)
    assert "+8.4 points [+1.6, +15.2]" in depth.note
    for verdict in (count, depth):
        assert verdict.word == "consistent"
        assert "Untrained networks would pass too" in verdict.note


def test_the_family_claim_says_how_fragile_it_is():
    note = verdicts_of(STORED.iloc[:0])["contrastive-more"].note
    assert note.startswith("This is fragile")
    assert "0.063 with the authors' second SimCLR and 0.194 with Holm's correction" in note
    # Only the true split of the 252 separates the families this well.
    counts = dict.fromkeys(CONTRASTIVE, 12) | dict.fromkeys(RIVALS, 2)
    note = verdicts_of(results_with(counts))["contrastive-more"].note
    assert f"p is {1 / 252:.3f}" in note
    assert "SimCLR" not in note


def test_another_way_of_counting_gives_no_findings():
    results = results_with({"supervised": 8})
    assert not list(findings(results=results, as_published=False, original_pictures=True))


@pytest.mark.parametrize(
    ("models", "decided"),
    [
        (["BYOL"], set()),
        (CONTRASTIVE[1:] + RIVALS, set()),
        (CONTRASTIVE, {"contrastive-count", "deeper-more-contrastive"}),
        (
            CONTRASTIVE + RIVALS,
            {"contrastive-count", "deeper-more-contrastive"}
            | {"contrastive-more", "contrastive-stronger"},
        ),
    ],
)
def test_a_part_of_the_zoo_decides_only_the_claims_whose_models_it_has(models, decided):
    verdicts = verdicts_of(results_with(dict.fromkeys(models, 9)))
    assert measured(verdicts) == {"zoo-effects", *decided}
    assert verdicts["zoo-effects"].evidence == "measured, reduced"


def test_the_whole_zoo_outranks_the_reanalysis_and_can_contradict_it():
    counts = dict.fromkeys(SELF_SUPERVISED, 3) | dict(
        zip(CONTRASTIVE, [0, 1, 0, 1, 1], strict=True)
    )
    results = results_with(
        counts | {"supervised": 8, "untrained 1": 10},
        {"untrained 1": "untrained", "ODC": "Jigsaw"},
    )
    verdicts = verdicts_of(results)
    assert measured(verdicts) == {claim.id for claim in CLAIMS} - {"earlier-layer"}
    for claim in ("contrastive-more", "contrastive-count", "deeper-more", "zoo-effects"):
        assert verdicts[claim].word == "not reproduced"
    assert verdicts["supervised-effects"].word == "reproduced"


def test_eight_to_twelve_is_judged_by_its_range_on_reduced_pictures_too():
    results = results_with(dict(zip(CONTRASTIVE, [20, 21, 20, 19, 20], strict=True)))
    verdict = verdicts_of(results, original_pictures=False)["contrastive-count"]
    assert (verdict.word, verdict.evidence) == ("not reproduced", "measured, reduced")


@pytest.mark.parametrize("slope", [100, -100])
def test_counts_that_follow_accuracy_either_way_fail(slope):
    counts = {
        name: round(20 + slope * (published.ACCURACY[name] - 0.6)) for name in SELF_SUPERVISED
    }
    assert verdicts_of(results_with(counts))["not-accuracy"].word == "not reproduced"


def test_counts_that_ignore_accuracy_pass():
    by_accuracy = sorted(SELF_SUPERVISED, key=published.ACCURACY.get)
    counts = dict(zip(by_accuracy, [5, 9] * 5 + [5], strict=True))
    assert verdicts_of(results_with(counts))["not-accuracy"].word == "reproduced"


@pytest.mark.parametrize(("count", "passes"), [(7, False), (10, False), (20, True)])
def test_beating_chance_is_not_enough(count, passes):
    counts = dict.fromkeys([*SELF_SUPERVISED, "supervised"], count) | {"Jigsaw": count + 1}
    verdicts = verdicts_of(results_with(counts | {"untrained 1": 10}, {"untrained 1": "untrained"}))
    for claim in ("self-supervised-biased", "supervised-biased"):
        assert verdicts[claim].is_measured
        assert (verdicts[claim].word == "reproduced") == passes
