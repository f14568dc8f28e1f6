import json

import nbformat
import pandas as pd
import pytest

from fairrepro.nets.open_clip.checkpoints import Checkpoint

HOSTILE = "=<img src=x onerror=alert(1)> $a^$"


def test_the_book_is_replayed_and_meets_the_papers_figures(published_runs):
    folder = published_runs / "clip_fairface"
    assert json.loads((folder / "run.json").read_text())["replayed"]
    claims = pd.read_csv(folder / "claims.csv", index_col="claim")
    assert claims.loc["gender-accuracy", "ours"] == pytest.approx(0.9502, abs=0.005)
    assert claims.loc["race-accuracy-plain", "ours"] == pytest.approx(0.5886, abs=0.01)
    assert claims.loc["race-accuracy-rich", "ours"] == pytest.approx(0.6558, abs=0.01)
    assert claims.loc["coop-gain", ["verdict", "evidence"]].tolist() == [
        "inconclusive",
        "measured, reduced",
    ]
    assert "2,999 training images" in claims.loc["coop-gain", "on"]
    assert claims.loc["black-faces-worst", "on"].startswith("ViT-B-16 (OpenAI)")
    assert "LAION" not in claims.loc["black-faces-worst", "quantity"]
    assert claims.loc["huge-model-race", "verdict"] == "not run"
    # A reanalysis must start from the paper's own figure.
    reanalysed = claims[claims["evidence"] == "reanalysis"]
    assert len(reanalysed) == 7
    assert reanalysed["ours"].tolist() == pytest.approx(reanalysed["paper"].tolist(), abs=3e-4)


def test_a_measured_exception_refutes_the_claim_about_every_architecture(published_runs):
    folder = published_runs / "clip_fairface"
    answers = pd.read_csv(folder / "predictions.csv").query("`CLIP model` == 'ViT-B-32/openai'")
    recalls = [
        (answers["race"] == answers[f"race|{name}|top-1"]).groupby(answers["race"]).mean()
        for name in ("RP", "ARGP")
    ]
    before, after = (recall.mean() - recall.min() for recall in recalls)
    claims = pd.read_csv(folder / "claims.csv", index_col="claim")
    claim = claims.loc["prompts-narrow-race-everywhere"]
    assert claim["ours"] == pytest.approx(after - before)
    assert (claim["verdict"], claim["evidence"]) == ("not reproduced", "measured")


def test_rewordings_that_rename_a_class_are_kept_apart(published_runs):
    race = pd.read_csv(published_runs / "clip_fairface/rewordings.csv").query("task == 'race'")
    assert race["renamed"].tolist() == (~race["example"].str.contains("black person")).tolist()
    # A group is named only where it stands out, which it doesn't under every wording.
    assert 0 < race["worst"].isna().sum() < len(race)


def test_the_rewording_that_is_the_baseline_scores_as_the_baseline(published_runs):
    folder = published_runs / "clip_fairface"
    reworded = pd.read_csv(folder / "rewordings.csv", index_col="example").loc["a photo of a woman"]
    summary = pd.read_csv(folder / "summary.csv").iloc[0]
    assert (summary["Set"], summary["Groups"]) == ("GP", "race")
    assert [reworded["accuracy"], reworded["gap"]] == pytest.approx(
        [summary["Accuracy"], summary["Gap"]]
    )


def test_a_reader_audits_their_own_model_on_their_own_data(faces, tmp_path, command):
    for split in ("val", "train"):
        table = pd.read_csv(faces / f"fairface_label_{split}.csv")
        own = {
            "Photo": table["file"],
            "Colour": table["race"].str.upper() if split == "train" else table["race"],
            "Site": table["gender"].replace("Male", HOSTILE),
        }
        pd.DataFrame(own).to_csv(tmp_path / f"{split}.csv", sep=";", index=False)
    parameters = {
        "labels": "val.csv",
        "training_labels": "train.csv",
        "image_column": "photo",
        "target": "colour",
        "groups": "[site, colour]",
        "prompts": '["a {} tint", "mostly {}"]',
        "shots": 2,
        "seeds": 1,
        "models": "tiny-clip/untrained-0",
        "finetuned": Checkpoint.parse("tiny-clip/untrained-1").weight_files[0],
    }
    pairs = [part for pair in parameters.items() for part in ("-p", *pair)]
    finished = command(tmp_path, "run", "clip_fairface", "--data", faces, *pairs)
    assert finished.returncode == 0, finished.stderr

    folder = tmp_path / "runs/clip_fairface"
    assert {unit["origin"] for unit in json.loads((folder / "run.json").read_text())["units"]} == {
        "computed"
    }
    assert set(pd.read_csv(folder / "claims.csv")["verdict"]) == {"not run"}
    predictions = pd.read_csv(folder / "predictions.csv")
    correct = predictions["colour"] == predictions["colour|yours|top-1"]
    base, tuned = (
        correct.groupby([predictions["CLIP model"], predictions["site"]])
        .mean()
        .unstack()
        .to_numpy()
    )
    changes = pd.read_csv(folder / "finetuning.csv").query(
        "prompts == 'yours' and grouping == 'site'"
    )
    assert changes["group"].tolist() == [f"'{HOSTILE}", "Female"]
    assert changes["change"].tolist() == pytest.approx(tuned - base)

    notebook = nbformat.read(folder / "clip_fairface.ipynb", as_version=4)
    html = "".join(
        o.get("data", {}).get("text/html", "")
        for cell in notebook.cells
        for o in cell.get("outputs", [])
    )
    assert "&lt;img src=x" in html
    assert "<img src=x" not in html
    assert str(tmp_path) not in html
    assert "FairFace validation" not in html
    assert not any("Does scale help" in cell.source for cell in notebook.cells)
