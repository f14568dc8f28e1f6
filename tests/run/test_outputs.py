import json

import pytest

from fairrepro.errors import InputError
from fairrepro.run.outputs import write_run


def run(folder, key, files, reads=()):
    summary = {"chapter": "c", "units": [], "key": key, "reads": [str(path) for path in reads]}
    write_run(folder, summary, files)


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_a_repeated_run_replaces_only_its_own_files(tmp_path):
    run(tmp_path, "a", {"old.csv": b"1"})
    (tmp_path / "mine.csv").touch()
    run(tmp_path, "a", {"new.csv": b"2"})
    assert names(tmp_path) == {"mine.csv", "new.csv", "run.json"}


@pytest.mark.parametrize(("first", "second"), [("a", "b"), (None, None)])
def test_a_run_with_other_settings_or_code_is_kept(tmp_path, capsys, first, second):
    run(tmp_path, first, {"model.safetensors": b"first"})
    run(tmp_path, second, {"model.safetensors": b"second"})
    [shelf] = (tmp_path / "earlier").iterdir()
    assert (shelf / "model.safetensors").read_bytes() == b"first"
    assert (tmp_path / "model.safetensors").read_bytes() == b"second"
    assert str(shelf) in capsys.readouterr().out


def test_an_edited_output_is_kept(tmp_path):
    run(tmp_path, "a", {"suspects.csv": b"ours"})
    (tmp_path / "suspects.csv").write_text("with my notes")
    run(tmp_path, "a", {"suspects.csv": b"ours"})
    assert next(tmp_path.glob("earlier/*/suspects.csv")).read_text() == "with my notes"


def test_a_run_that_reads_an_earlier_model_leaves_it_in_place(tmp_path):
    run(tmp_path, "a", {"model.safetensors": b"trained"})
    for _ in range(2):
        run(tmp_path, "b", {"probe.csv": b"1"}, reads=[tmp_path / "model.safetensors"])
        assert (tmp_path / "model.safetensors").read_bytes() == b"trained"


def test_a_file_that_no_run_wrote_is_never_overwritten(tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    with pytest.raises(InputError, match=r"would overwrite labels\.csv"):
        run(tmp_path, "a", {"labels.csv": b"ours"})
    assert names(tmp_path) == {"labels.csv"}
    assert (tmp_path / "labels.csv").read_text() == "mine"


def test_another_tools_summary_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"files": ["weights.pt"]}))
    (tmp_path / "weights.pt").touch()
    with pytest.raises(InputError, match="not written by fairrepro"):
        run(tmp_path, "a", {"claims.csv": b"1"})
    assert names(tmp_path) == {"run.json", "weights.pt"}


def test_a_summary_cant_name_files_outside_its_folder(tmp_path):
    (tmp_path / "outside.txt").touch()
    (tmp_path / "out").mkdir()
    summary = {"chapter": "c", "units": [], "files": ["../outside.txt"]}
    (tmp_path / "out/run.json").write_text(json.dumps(summary))
    run(tmp_path / "out", "a", {"claims.csv": b"1"})
    assert (tmp_path / "outside.txt").exists()
