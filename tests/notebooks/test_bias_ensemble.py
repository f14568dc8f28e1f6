import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from fairrepro.debias import load_model
from fairrepro.io.folders import project_root
from fairrepro.records import read_record
from fairrepro.site.staging import stage_notebook


def test_verdicts_follow_from_the_raw_counts(published_runs):
    last, best = {}, {}
    for record in map(read_record, (project_root() / "results/bias_ensemble").glob("training-*")):
        if record.settings["percent"] == 1:
            correct = (
                record["evaluations"].query("split == 'test'").groupby("step")["correct"].sum()
            )
            key = record.settings["name"], record.settings["seed"]
            last[key], best[key] = correct[50_000] / 10_000, correct.max() / 10_000
    claims = pd.read_csv(published_runs / "bias_ensemble/claims.csv", index_col="claim")
    last, best = pd.Series(last).unstack(), pd.Series(best).unstack()
    assert claims.loc["lff-be-mnist-1pct", "ours"] == pytest.approx(best.loc["LfF+BE"].mean())
    expected = stats.ttest_rel(last.loc["LfF+BE"], last.loc["LfF"]).confidence_interval()
    assert claims.loc["be-helps-lff", ["low", "high"]].tolist() == pytest.approx(list(expected))
    assert claims.loc["be-helps-lff", "on"].endswith("with 15 seeds")
    assert claims["high"].max() <= 1
    assert claims.loc["lff-be-bffhq-1pct", "verdict"] == "not run"


def test_a_reader_gets_a_model_and_finds_the_odd_image(tmp_path, command):
    random = np.random.default_rng(0)
    for label, colour in {"red $x$": (220, 30, 30), "blue": (30, 30, 220)}.items():
        (tmp_path / "mine" / label).mkdir(parents=True)
        for number in range(24):
            odd = (label, number) == ("blue", 7)
            pixels = random.normal((220, 30, 30) if odd else colour, 15, (32, 32, 3))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
                tmp_path / f"mine/{label}/{number}.jpg"
            )
    parameters = {
        "steps": 2,
        "detectors": 1,
        "detector_steps": 25,
        "batch_size": 16,
        "threshold": 0.6,
    }
    pairs = [part for pair in parameters.items() for part in ("-p", *pair)]
    finished = command(
        tmp_path, "run", "bias_ensemble", "--scale", "smoke", "--data", "mine", *pairs
    )
    assert finished.returncode == 0, finished.stderr

    folder = tmp_path / "runs/bias_ensemble"
    assert pd.read_csv(folder / "suspects.csv")["file"][0] == "blue/7.jpg"
    assert "There are no test images" in (folder / "bias_ensemble.ipynb").read_text()
    model = load_model(folder / "model.safetensors")
    assert (
        model.classes
        == pd.read_csv(folder / "classes.csv")["class"].tolist()
        == ["blue", "red $x$"]
    )
    assert model.predict([tmp_path / "mine/blue/1.jpg"])["label"].item() in model.classes

    stage_notebook(folder / "bias_ensemble.ipynb", tmp_path / "published.ipynb")
    private, public = (
        path.read_text() for path in (folder / "bias_ensemble.ipynb", tmp_path / "published.ipynb")
    )
    for leak in ("blue/7.jpg", '"alt": "A training image', '"alt": "Training im'):
        assert leak in private and leak not in public
    assert "Colored MNIST takes" not in private
