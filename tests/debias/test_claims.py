import pandas as pd
import pytest
from scipy import stats

from fairrepro.debias.claims import CLAIMS, findings
from fairrepro.report.claims import judge

ACCURACIES = {"LfF": [0.800, 0.805, 0.810], "LfF+BE": [0.815, 0.818, 0.826]}


def verdicts(**changes):
    results = pd.DataFrame(
        {"name": name, "percent": 1.0, "seed": seed, "rule": rule, "accuracy": accuracy}
        for name, accuracies in ACCURACIES.items()
        for seed, accuracy in enumerate(accuracies)
        for rule in ("last", "test")
    )
    nothing = pd.DataFrame(columns=["name", "seed", "all", "aligned", "conflicting"])
    tables = dict.fromkeys(["biased", "weights", "votes", "likeness"], nothing)
    facts = {"dataset": "mnist", "percent": 1.0, "as_published": True} | changes
    return judge(CLAIMS, findings(results=results, **tables, **facts))


def test_a_gain_is_a_paired_t_interval():
    gain = verdicts()["be-helps-lff"]
    expected = stats.ttest_rel(ACCURACIES["LfF+BE"], ACCURACIES["LfF"]).confidence_interval()
    assert gain.finding.estimate[1:] == pytest.approx(tuple(expected))
    assert (gain.word, gain.finding.on) == ("reproduced", "Colored MNIST at 1%, with 3 seeds")
    assert verdicts()["be-helps-disent"].word == "not run"


def test_a_published_accuracy_says_when_the_method_without_it_would_pass():
    accuracy = verdicts()["lff-be-mnist-1pct"]
    assert accuracy.word == "reproduced"
    assert accuracy.note.startswith("LfF without BiasEnsemble would pass too")


def test_a_smaller_protocol_cant_confirm_a_number_and_other_data_gives_no_verdict():
    assert verdicts(as_published=False)["lff-be-mnist-1pct"].word == "inconclusive"
    assert {each.word for each in verdicts(dataset="folders").values()} == {"not run"}
