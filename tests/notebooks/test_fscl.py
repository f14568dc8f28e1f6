import math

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


def test_the_collapsed_runs_are_found_and_left_out(published_runs):
    health = pd.read_csv(published_runs / "fscl/training.csv").query("name == 'SupCon with GRL'")
    flat = {}
    for record in map(read_record, (project_root() / "results/fscl").glob("training-*")):
        if record.settings["name"] == "SupCon with GRL":
            # 255 other views that look alike, and an adversary that tosses a coin.
            constant = math.log(255) * 0.1 / 0.07 + math.log(2)
            losses = record["epochs"].eval("loss / steps")
            flat[record.settings["seed"]] = (abs(losses - constant) < 0.02).sum()
    assert health.set_index("seed")["stalled"].to_dict() == flat
    claims = pd.read_csv(published_runs / "fscl/claims.csv", index_col="claim")
    failed = sum(epochs > 12 for epochs in flat.values())
    assert f"Leaves out {failed} seeds" in claims.loc["grl-costs-supcon", "note"]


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

    trained = pd.read_csv(tmp_path / "runs/fscl/features.csv", index_col="name")
    weights = saved.read_bytes()

    # As the manual has it: the second run writes into the folder that holds its input.
    probe = ["-p", "encoder", "runs/fscl/model.safetensors", "-p", "methods", "[]"]
    finished = command(tmp_path, *base, *probe)
    assert finished.returncode == 0, finished.stderr
    assert saved.read_bytes() == weights
    audited = pd.read_csv(tmp_path / "runs/fscl/features.csv", index_col="name")
    assert audited.loc["your encoder"].tolist() == pytest.approx(trained.loc["FSCL+"].tolist())


def test_validation_may_lack_a_cell_and_unlisted_files_are_named(tmp_path, command):
    generated.write_utkface(tmp_path / "mine", 48)
    labels = utkface.read_names(tmp_path / "mine")[["file", "gender", "ethnicity"]].astype(str)
    cells = labels.groupby(["gender", "ethnicity"])
    labels["split"] = (cells.cumcount() % 3).map({0: "train", 1: "valid", 2: "test"})
    labels.loc[(cells.ngroup() == 0) & (labels["split"] == "valid"), "split"] = "train"
    labels.drop(index=0).to_csv(tmp_path / "mine/labels.csv", index=False)
    options = ["-p", "target", "gender", "-p", "sensitive", "ethnicity", "-p", "methods", "FSCL"]
    finished = command(tmp_path, "run", "fscl", "--scale", "smoke", "--data", "mine", *options)
    assert finished.returncode == 0, finished.stderr

    probes = pd.read_csv(tmp_path / "runs/fscl/probes.csv")
    assert probes["accuracy"].notna().all()
    assert (probes["odds"].isna() == (probes["split"] == "valid")).all()
    page = (tmp_path / "runs/fscl/fscl.ipynb").read_text(encoding="utf-8")
    assert labels.loc[0, "file"] in page
    assert "An algorithm estimated" not in page
