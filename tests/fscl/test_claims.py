import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairrepro.fscl.claims import CLAIMS, findings
from fairrepro.report.claims import judge

JITTER = np.array([-0.002, 0.0, 0.003])


def runs_of(odds, failed=()):
    """Three seeds for each method and α. `failed` lists names with seeds."""
    rows = [
        {"name": name, "alpha": alpha, "seed": seed, "odds": value}
        for (name, alpha), values in odds.items()
        for seed, value in enumerate(np.broadcast_to(values, 3))
    ]
    runs = pd.DataFrame(rows).assign(accuracy=0.9, leakage=0.7, compactness=0.1, separability=0.1)
    return runs.assign(failed=[(row["name"], row["seed"]) in failed for row in rows])


def verdicts(runs, dataset="utkface", alpha=4, as_published=False):
    facts = {"dataset": dataset, "question": "", "alpha": alpha, "as_published": as_published}
    return judge(CLAIMS, findings(runs=runs, **facts))


def test_a_rise_is_compared_seed_by_seed():
    odds = {("SupCon", 4): 0.12 + JITTER, ("SupCon", 2): 0.05 - JITTER}
    odds |= {("FSCL+", 4): 0.03 + JITTER[::-1], ("FSCL+", 2): 0.02}
    finding = verdicts(runs_of(odds))["plus-withstands"].finding
    rises = [odds[name, 4] - odds[name, 2] for name in ("FSCL+", "SupCon")]
    assert finding.estimate[1:] == pytest.approx(stats.ttest_rel(*rises).confidence_interval())


@pytest.mark.parametrize(
    ("seeds", "word", "note"),
    [
        ([], "reproduced", ""),
        ([1, 2], "inconclusive", "Leaves out 2 seeds"),
        ([0, 1, 2], "open question", "In every seed"),
    ],
)
def test_beating_a_failed_run_reproduces_nothing(seeds, word, note):
    odds = {("SupCon", 4): 0.12 + JITTER, ("FSCL+", 4): 0.03}
    verdict = verdicts(runs_of(odds, [("SupCon", seed) for seed in seeds]))["plus-fairer-4"]
    assert verdict.word == word
    assert note in verdict.note


def test_a_rival_that_passes_too_is_named():
    odds = {("SupCon", 4): 0.12 + JITTER, ("FSCL+", 4): 0.03}
    for rival, named in [(0.02, True), (0.12, False)]:
        note = verdicts(runs_of(odds | {("reweighting", 4): rival}))["plus-fairer-4"].note
        assert ("reweighting would pass too" in note) == named


def test_only_the_papers_protocol_and_data_set_count_in_full():
    runs = runs_of({("FSCL+", 4): 0.016 + JITTER, ("cross-entropy", 4): 0.1})
    assert verdicts(runs)["utkface-odds"].word == "not run"
    full = verdicts(runs, as_published=True)
    assert (full["utkface-odds"].word, full["utkface-odds"].evidence) == ("reproduced", "measured")
    assert full["plus-beats-cross-entropy"].evidence == "measured, reduced"

    celeba = verdicts(runs.assign(alpha=0), "celeba", 0, as_published=True)
    assert celeba["plus-beats-cross-entropy"].evidence == "measured"
    assert celeba["celeba-odds"].word == "not reproduced"
    assert celeba["utkface-odds"].word == "not run"


def test_some_run_could_measure_every_claim():
    names = ["cross-entropy", "GRL", "SupCon", "FSCL", "FSCL+", "SimCLR", "FSCL*"]
    names += [f"{name} with {more}" for name in names for more in ("GRL", "extra images")]
    runs = runs_of({(name, alpha): 0.1 for name in names for alpha in (0, 2, 3, 4)})
    measured = {
        claim
        for dataset, alpha in [("utkface", 4), ("celeba", 0), ("dogs_and_cats", 4)]
        for claim, verdict in verdicts(runs, dataset, alpha, as_published=True).items()
        if verdict.is_measured
    }
    assert measured == {claim.id for claim in CLAIMS}
