import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import save_file

from fairrepro.classifiers import load_model
from fairrepro.cli import main
from fairrepro.data import generated
from fairrepro.errors import InputError
from fairrepro.nets.hub import untrained_timm
from fairrepro.tools.mitigate import measurements
from fairrepro.tools.mitigate.encoders import choose_encoder

TINY = ["--encoder", "tiny-clip/untrained-0"]
MARKUP = "=<b>down"


@pytest.fixture
def labels(tmp_path, monkeypatch):
    """A private folder of stripes, one of whose classes is named like markup and like a formula."""
    monkeypatch.setattr(measurements, "WORDS", ["stripes", "red", "blue"])
    folder = shutil.copytree(generated.stripes_table(90).parent, tmp_path / "private")
    table = pd.read_csv(folder / "labels.csv").replace("down", MARKUP)
    table.to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def mitigate(labels, out, *options):
    arguments = ["mitigate", labels, "--truth", "direction", "--out", out, *options]
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def assert_model_repeats_its_predictions(out, folder, **options):
    written = pd.read_csv(out / "predictions.csv")
    again = load_model(out / "model.safetensors", **options).predict(
        [folder / file for file in written["file"]]
    )
    assert again["label"].tolist() == written["prediction"].str.removeprefix("'").tolist()
    assert again["probability"].to_numpy() == pytest.approx(written["probability"], abs=1e-3)


def test_with_groups_it_writes_a_private_report_and_a_model_that_predicts(labels, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    result = mitigate(labels, out, *TINY, "--group", "colour", "--title", "Mine & <yours>")
    summary = json.loads((out / "summary.json").read_text())
    assert result.exit_code == 0
    assert summary["headline"] in " ".join(result.output.split())
    assert [row["name"] for row in summary["test"]] == ["plain", "reweighted", "FSCL+"]
    assert_model_repeats_its_predictions(out, labels.parent)
    assert (out / "model.safetensors").stat().st_size < 50_000

    table = pd.read_csv(labels)
    tested, trained = (set(table.loc[table["split"] == name, "file"]) for name in ("test", "train"))
    predictions = pd.read_csv(out / "predictions.csv")
    assert set(predictions["file"]) == tested
    assert set(predictions["truth"]) == {"across", f"'{MARKUP}"}
    assert set(pd.read_csv(out / "suspects.csv")["file"]) == trained

    report, sheet = ((out / name).read_text() for name in ("report.html", "suspects.html"))
    assert "Mine &amp; &lt;yours&gt;" in report and "image/jpeg" in sheet
    assert MARKUP not in report + sheet
    assert not any(private in report for private in ("image/jpeg", "private", ".png"))
    assert "private" not in (out / "summary.json").read_text()

    # Another choice trains nothing again, and loses nothing.
    first = (out / "model.safetensors").read_bytes()
    result = mitigate(labels, out, *TINY, "--group", "colour", "--method", "fscl+")
    assert "To compute" not in result.output and "as you asked" in result.output
    assert_model_repeats_its_predictions(out, labels.parent)
    assert [path.read_bytes() for path in out.glob("earlier/*/model.safetensors")] == [first]
    assert (out / "notes.txt").read_text() == "mine"


def test_without_groups_it_says_what_the_data_cannot_show(labels, tmp_path):
    pd.read_csv(labels).drop(columns="split").to_csv(labels, index=False)
    result = mitigate(labels, tmp_path / "out", *TINY)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert [row["name"] for row in summary["test"]] == ["plain", "LfF", "LfF+BE"]
    assert (summary["saved"], summary["outcome"]) == ("plain", "not shown")
    assert "can't show" in result.output


def test_an_encoder_in_a_file_is_found_again_by_its_weights(labels, tmp_path):
    def write(path, seed):
        save_file(untrained_timm("test_resnet", seed).state_dict(), path)

    out, first, moved = tmp_path / "out", tmp_path / "a.safetensors", tmp_path / "b.safetensors"
    write(first, 0)
    options = ["--encoder", first, "--architecture", "test_resnet", "--group", "colour"]
    assert mitigate(labels, out, *options).exit_code == 0
    assert "hints in words" in (out / "report.html").read_text()
    first.rename(moved)
    with pytest.raises(InputError, match="no encoder at"):
        load_model(out / "model.safetensors")
    assert_model_repeats_its_predictions(out, labels.parent, encoder=moved)
    write(first, 1)
    with pytest.raises(InputError, match="not a head that was trained on your test_resnet"):
        load_model(out / "model.safetensors")


def test_a_clip_is_the_same_under_either_name(labels):
    paths = sorted(labels.parent.glob("*.png"))[:2]
    bare, prefixed = (choose_encoder(f"{start}{TINY[1]}") for start in ("", "open_clip:"))
    assert bare == prefixed
    assert np.linalg.norm(bare.encode(paths, "cpu"), axis=1) == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--group", "Direction"], 1, "both the class and a group"),
        (["--group", "color"], 1, "colour"),
        (["--method", "reweighted"], 1, "method without groups 'reweighted'"),
        (["--method", "best"], 2, "is not one of"),
        (["--encoder", "ViT-B-32/opnai"], 1, "Did you mean 'ViT-B-32/openai'"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(labels, tmp_path, options, status, cause):
    result = mitigate(labels, tmp_path / "out", *options)
    assert (result.exit_code, cause in result.output) == (status, True)
    assert not (tmp_path / "out").exists()


def test_a_file_of_the_users_is_never_replaced(labels, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    result = mitigate(labels, tmp_path, *TINY, "--group", "colour")
    assert result.exit_code == 1 and "would overwrite report.html" in result.output
    assert (tmp_path / "report.html").read_text() == "mine"


def test_another_file_is_not_taken_for_a_model(tmp_path):
    save_file({"weight": torch.ones(1)}, tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="not a model that fairrepro saved"):
        load_model(tmp_path / "other.safetensors")
    with pytest.raises(InputError, match="no such file"):
        load_model(tmp_path / "absent.safetensors")
