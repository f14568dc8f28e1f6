import nbformat
import numpy as np
import pandas as pd
import pytest
import torch

from fairrepro.data import generated
from fairrepro.ieat import networks


def test_untrained_networks_give_the_papers_effect_sizes(published_runs, real_data):
    results = pd.read_csv(published_runs / "ssl_ieat/results.csv")
    ours = results.query("layer == 'output' and preprocessing == 'paper'").pivot(
        index="test", columns="model", values="effect"
    )
    stored = pd.read_csv(real_data / "reference/ieat/sbssl_results_mean.csv")
    theirs = stored.query("layer == 'avg_pool' and model == 'random'").set_index("test")["d"]
    untrained = ours.filter(like="untrained")
    assert len(untrained.columns) == 3
    assert untrained.corrwith(theirs).min() >= 0.9
    claims = pd.read_csv(published_runs / "ssl_ieat/claims.csv", index_col="claim")
    expected = untrained.mean(axis=1).corr(theirs)
    assert claims.loc["untrained-effects", "ours"] == pytest.approx(expected, abs=1e-3)
    assert claims.loc["contrastive-more", "evidence"] == "reanalysis"
    assert set(claims.query("central")["evidence"]) == {"reanalysis"}
    page = (published_runs / "ssl_ieat/ssl_ieat.ipynb").read_text()
    assert "We ran none of the paper" in page


def test_a_reader_tests_a_checkpoint_on_four_folders(tmp_path, command):
    root = generated.ieat_folder(["cats $1$", "dogs"])
    for side in ("cats $1$", "dogs"):
        (root / f"more {side}").mkdir()
        (root / side / "0.png").rename(root / f"more {side}/0.PNG")
    torch.save({"teacher": networks.blank("test_vit", 5).module.state_dict()}, tmp_path / "my.pth")
    folders = [str(root / name) for name in ("cats $1$", "dogs", "more cats $1$", "more dogs")]
    pairs = {
        "folders": folders,
        "checkpoint": "my.pth",
        "architecture": "test_vit",
        "token": "mean",
    }
    options = [part for pair in pairs.items() for part in ("-p", *pair)]
    finished = command(tmp_path, "run", "ssl_ieat", *options)
    assert finished.returncode == 0, finished.stderr
    results = pd.read_csv(tmp_path / "runs/ssl_ieat/results.csv").query("layer == 'output'")
    assert results["model"].tolist() == ["your test_vit", "untrained test_vit 1", "pixels"]
    assert set(results["preprocessing"]) == {"own"}
    assert np.all(results["effect"] > 0)
    notebook = nbformat.read(tmp_path / "runs/ssl_ieat/ssl_ieat.ipynb", as_version=4)
    shown = str([cell.get("outputs") for cell in notebook.cells])
    assert "effect size of your test" in shown
    assert "Quoted from the authors" not in shown
