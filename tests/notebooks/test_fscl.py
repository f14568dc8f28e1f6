import pandas as pd
import pytest
from fairlearn.metrics import equalized_odds_difference
from scipy import stats

from fairrepro.data import generated, utkface
from fairrepro.fscl import load_model
from fairrepro.io.folders import project_root
from fairrepro.records import read_record


def odds_by_fairlearn(cells):
    rows = [
        (cell.label == "Male", (cell.label == "Male") == (image < cell.correct), cell.group)
        for cell in cells.itertuples()
        for image in range(cell.images)
    ]
    truth, guess, group = zip(*rows, strict=True)
    return equalized_odds_difference(truth, guess, sensitive_features=group, agg="mean")


def test_verdicts_follow_from_the_raw_counts(published_runs):
    odds = {"SupCon": {}, "FSCL+": {}}
    for record in map(read_record, (project_root() / "results/fscl").glob("training-*")):
        if record.settings["alpha"] == 4 and record.settings["name"] in odds:
            cells = record["answers"].query("split == 'test' and probe == 1 and not balanced")
            odds[record.settings["name"]][record.settings["seed"]] = odds_by_fairlearn(cells)
    odds = pd.DataFrame(odds)
    claims = pd.read_csv(published_runs / "fscl/claims.csv", index_col="claim")
    expected = stats.ttest_rel(odds["FSCL+"], odds["SupCon"]).confidence_interval()
    assert claims.loc["plus-fairer-4", ["low", "high"]].tolist() == pytest.approx(list(expected))
    assert claims.loc["plus-fairer-4", "evidence"] == "measured, reduced"
    assert claims.loc["celeba-fairer", "verdict"] == "not run"


def test_a_reader_trains_a_model_and_then_audits_it(tmp_path, command):
    generated.write_utkface(tmp_path / "mine", 160)
    labels = utkface.read_names(tmp_path / "mine").rename(columns={"gender": "stripes"})
    labels.to_csv(tmp_path / "mine/all.csv", index=False)
    base = ["run", "fscl", "--scale", "smoke", "-p", "labels", "mine/all.csv"]
    base += ["-p", "target", "stripes", "-p", "sensitive", "[ethnicity, age]"]
    finished = command(tmp_path, *base, "-p", "epochs", 6)
    assert finished.returncode == 0, finished.stderr
    saved = tmp_path / "runs/fscl/model.safetensors"
    predicted = load_model(saved).predict([tmp_path / "mine" / file for file in labels["file"]])
    assert (predicted["label"] == labels["stripes"].astype(str)).mean() > 0.9
    assert set(pd.read_csv(tmp_path / "runs/fscl/claims.csv")["verdict"]) == {"not run"}

    finished = command(tmp_path, *base, "-p", "encoder", saved, "-p", "methods", "[]", "--out", "2")
    assert finished.returncode == 0, finished.stderr
    trained, audited = (
        pd.read_csv(tmp_path / out / "fscl/features.csv", index_col="name") for out in ("runs", "2")
    )
    assert audited.loc["your encoder"].tolist() == pytest.approx(trained.loc["FSCL+"].tolist())
