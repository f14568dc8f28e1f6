import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairrepro.artemis import labels
from fairrepro.artemis.claims import CLAIMS, findings
from fairrepro.artemis.emotions import EMOTIONS
from fairrepro.artemis.settings import ArtemisSettings
from fairrepro.errors import InputError
from fairrepro.report.claims import answer, judge

V1 = [45_341, 72_893, 126_109, 37_642, 6_667, 22_394, 41_561, 49_043, 53_034]


def totals(positive=12_500, negative=50_000):
    """ArtEmis's size, with so many new labels of each emotion."""
    table = pd.DataFrame({"v1": V1, "Contrastive": [positive] * 4 + [negative] * 4 + [0]})
    half = (table["v1"] * table["Contrastive"].sum() / sum(V1)).round().astype(int)
    return table.assign(Combined=half + table["Contrastive"], union=table.sum(axis=1))


def readings(*counts):
    return pd.DataFrame({"Reading": list(labels.READINGS), "Biased paintings": counts})


def verdicts(**changes):
    evidence = {
        "totals": totals(),
        "readings": readings(53_000, 60_000, 46_000, 50_000),
        **dict.fromkeys(["specificity", "entropies", "fine", "scores"], pd.DataFrame()),
        "paintings": 80_031,
        "reading": "all labels",
        "threshold": 0.3,
        "entropy": "two polarities",
        "all_captions": True,
        "full_size": True,
    }
    return judge(CLAIMS, findings(**evidence | changes))


def test_other_data_measure_nothing_and_the_mix_stays_an_open_question():
    judged = verdicts(paintings=80_030)
    assert not any(verdict.is_measured for verdict in judged.values())
    assert answer(judged.values()) == "not tested"
    polar = judged["combined-polar"]
    assert polar.word == "open question"
    assert polar.finding.estimate.value == pytest.approx(1 - 0.116481 / 2, abs=1e-4)
    # (11.65% of 260,533 + 7,752) / 521,066 = 7.3% have no polarity.
    assert "92.7%" in polar.note


@pytest.mark.parametrize(
    ("counts", "word"),
    [
        ((53_000, 60_000, 46_000, 50_000), "reproduced"),
        ((56_000, 60_000, 46_000, 52_933), "open question"),
        ((56_000, 60_000, 46_000, 50_000), "not reproduced"),
    ],
)
def test_the_count_of_paintings_fails_only_if_every_reading_does(counts, word):
    verdict = verdicts(readings=readings(*counts))["biased-paintings"]
    assert verdict.word == word
    assert verdict.claim.show(verdict.finding.estimate) == f"{counts[0]:,} paintings"
    assert verdict.claim.show(verdict.claim.paper) == "52,933 paintings"


def test_the_balance_can_hold_and_can_fail():
    level = verdicts()["union-balanced"]
    assert level.word == "reproduced"
    assert level.finding.estimate.value == pytest.approx((331_985 - 319_665) / 704_684)
    assert verdicts(totals=totals(31_000, 31_000))["union-balanced"].word == "not reproduced"
    assert verdicts(totals=totals(10, 10))["union-balanced"].word == "not run"


def test_entropy_is_judged_from_its_summary_as_from_every_painting():
    rises = pd.Series(np.random.default_rng(0).normal(0.05, 0.1, 500))
    summary = rises.agg(["mean", "sem", "count"]).to_dict()
    judged = verdicts(
        entropies=pd.DataFrame([{"definition": "two polarities", "mix": "rise", **summary}])
    )
    found = judged["entropy-rises"].finding
    expected = stats.ttest_1samp(rises, 0).confidence_interval()
    assert list(found.estimate[1:]) == pytest.approx(list(expected))
    assert (found.evidence, judged["entropy-v1"].word) == ("measured, reduced", "not run")


def speaker_scores(paintings):
    """Combined adds a fifth to every score, but nothing for anger."""
    rows = [
        {"kind": "SAT", "trained_on": mix, "test": test, "references": name, "seed": seed}
        | {"paintings": paintings, "METEOR": np.nan, "ROUGE-L": 0.3}
        | {"CIDEr": (0.1 + seed / 100) * (1.2 if mix == "Combined" and name != "anger" else 1)}
        for mix in ("v1", "Combined")
        for test in ("Combined", "C40")
        for name in ("all", *EMOTIONS)
        for seed in range(3)
    ]
    return pd.DataFrame(rows)


def test_speakers_are_judged_on_what_was_run():
    judged = verdicts(scores=speaker_scores(30))
    assert judged["cider-gain"].finding.estimate.value == pytest.approx(0.2)
    expected = {
        "cider-gain": "reproduced",
        "c40-beats-v1": "reproduced",
        "every-emotion-gains": "negligible",
        "rare-emotions-gain-most": "not reproduced",
        **dict.fromkeys(["meteor-gain", "wider-lead", "c40-beats-contrastive"], "not run"),
    }
    assert {claim: judged[claim].word for claim in expected} == expected
    assert verdicts(scores=speaker_scores(29))["cider-gain"].word == "not run"


def test_a_contributor_may_choose_files_and_speakers_but_no_reading(tmp_path):
    chosen = {"scale": "paper", "data_dir": tmp_path, "speakers": []}
    ArtemisSettings.resolve(**chosen).check_protocol()
    with pytest.raises(InputError, match="default settings for reading"):
        ArtemisSettings.resolve(**chosen, reading="polar labels").check_protocol()
