import json
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest

from fairrepro.clip import measurements
from fairrepro.clip.zero_shot import class_score
from fairrepro.data import fairface
from fairrepro.errors import InputError
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.records import read_record, write_record
from fairrepro.report.contributions import contribute
from fairrepro.run import runs
from fairrepro.run.code import Package
from fairrepro.run.runs import Run
from fairrepro.run.settings import Settings
from fairrepro.run.sources import AT_IMPORT
from fairrepro.run.vouchers import Vouchers


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.delenv(runs.REPLAY_ONLY, raising=False)
    monkeypatch.setattr(runs, "project_root", lambda: tmp_path)


def census(folder, first=None):
    return measurements.census(images=fairface.images("val", first, folder))


def zero_shot(folder, **changes):
    arguments = {
        "model": Checkpoint.parse("tiny-clip/untrained-0"),
        "images": fairface.images("val", folder=folder),
        "tasks": {"gender": {"GP": {"Female": ["a woman"], "Male": ["a man"]}}},
        "rules": ["top-1"],
        "scorer": class_score,
    }
    return measurements.zero_shot(**arguments | changes)


def origins(*units, finish=True, **parameters):
    run = Run("chapter", Settings.resolve(**parameters))
    run.measure(units)
    if finish:
        run.finish({})
    return [origin for origin, _ in run.history]


def test_a_record_is_replayed_without_its_data(faces, tmp_path):
    assert origins(census(faces), record=True) == ["computed"]
    assert origins(census(tmp_path / "absent")) == ["replayed"]


def test_a_unit_without_a_record_is_computed_but_not_published(faces, tmp_path):
    run = Run("chapter", Settings.resolve())
    run.measure([census(faces)])
    assert [origin for origin, _ in run.history] == ["computed"]
    assert run.edited
    assert not (tmp_path / "results").exists()


def test_a_missing_record_is_named_where_only_replays_are_allowed(faces, monkeypatch):
    monkeypatch.setenv(runs.REPLAY_ONLY, "1")
    with pytest.raises(InputError, match=r"no record of census \(FairFace validation\)"):
        origins(census(faces))


def test_other_runs_neither_read_nor_write_the_record(faces, tmp_path):
    origins(census(faces), record=True)
    assert origins(census(faces), census(faces, 5), data_dir=faces) == ["computed"] * 2
    assert len(list((tmp_path / "results/chapter").iterdir())) == 1
    with pytest.raises(InputError, match="book or paper scale"):
        origins(census(faces), record=True, scale="smoke")


def test_a_unit_is_reused_only_for_the_same_prompts_weights_method_and_data(faces):
    unit = zero_shot(faces)
    assert origins(unit, scale="quick") == ["computed"]
    assert origins(zero_shot(faces), scale="quick") == ["reused"]
    others = [
        zero_shot(faces, tasks={"gender": {"GP": {"Female": ["a lady"], "Male": ["a man"]}}}),
        zero_shot(faces, model=Checkpoint.parse("tiny-clip/untrained-1")),
        replace(unit, method=replace(unit.method, revision=99)),
    ]
    assert origins(*others, scale="quick") == ["computed"] * 3
    (faces / "val/1.png").write_bytes((faces / "val/2.png").read_bytes())
    assert origins(zero_shot(faces), scale="quick") == ["computed"]


def test_a_readers_function_is_used_and_never_stored(faces, tmp_path, cache):
    def contrary(images, prompts, rule):
        return -class_score(images, prompts, rule)

    origins(zero_shot(faces), record=True)
    run = Run("chapter", Settings.resolve())
    usual, own = run.measure([zero_shot(faces), zero_shot(faces, scorer=contrary)])
    assert (usual["predictions"] != own["predictions"]).all(axis=None)
    assert len(list(tmp_path.rglob("*.zip"))) == 1
    assert run.edited


def test_copies_of_a_data_set_are_never_mixed(faces):
    origins(census(faces), record=True)
    (faces / "val/1.png").write_bytes((faces / "val/2.png").read_bytes())
    with pytest.raises(InputError, match="two different copies of FairFace validation"):
        origins(census(faces), zero_shot(faces, scorer=lambda *given: class_score(*given)))


def test_a_corrupt_image_stops_the_run_and_finished_units_are_kept(faces):
    (faces / "val/9.png").write_text("not an image")
    with pytest.raises(InputError, match=r"9\.png"):
        origins(census(faces), zero_shot(faces), scale="quick")
    assert origins(census(faces), scale="quick") == ["reused"]


def test_recomputing_starts_afresh_but_resumes_if_it_was_killed(faces):
    units = census(faces, 5), census(faces, 6)
    origins(*units, scale="quick")
    assert origins(units[0], finish=False, scale="quick", recompute=True) == ["computed"]
    assert origins(*units, scale="quick", recompute=True) == ["reused", "computed"]
    assert origins(*units, scale="quick", recompute=True) == ["computed"] * 2


@pytest.mark.parametrize("parameters", [{"scale": "quick"}, {"record": True}])
def test_a_damaged_unit_is_computed_again(faces, tmp_path, parameters):
    origins(census(faces), **parameters)
    [path] = tmp_path.rglob("*.zip")
    path.write_bytes(path.read_bytes()[:-40])
    assert origins(census(faces), **parameters) == ["computed"]
    assert origins(census(faces), **parameters) == ["reused"]


def test_recording_again_replaces_a_file_of_another_name(faces, tmp_path):
    unit = census(faces)
    origins(unit, record=True)
    [path] = tmp_path.rglob("*.zip")
    path.rename(path.with_name(f"{unit.stem}-0.zip"))
    assert origins(unit, record=True) == ["reused"]
    assert origins(unit, record=True, recompute=True) == ["computed"]
    assert list(tmp_path.rglob("*.zip")) == [path]


def test_a_record_that_names_no_code_is_shown_only_with_a_voucher(faces, tmp_path):
    unit = census(faces)
    origins(unit, record=True)
    [path] = tmp_path.rglob("*.zip")
    write_record(replace(read_record(path), provenance={}), path)
    with pytest.raises(InputError, match="recorded before its code changed"):
        origins(unit)
    vouchers = Vouchers(path.parent)
    vouchers.add(path, unit.code, {})
    vouchers.save()
    assert origins(unit) == ["replayed"]


@pytest.mark.parametrize("function", ["class_score", "effect_sizes"])
def test_a_contribution_is_refused_once_its_method_or_statistic_is_edited(
    faces, tmp_path, monkeypatch, function
):
    contributor = Run("ssl_ieat", Settings.resolve(scale="paper", record=True))
    contributor.measure([zero_shot(faces)])
    finding = SimpleNamespace(estimate=True, evidence="measured")
    contribute(contributor, {"scores": pd.DataFrame({"score": [1]})}, [finding], "")
    assert len(Run("ssl_ieat", Settings.resolve()).contributions()) == 1

    old, new = f"def {function}(".encode(), f"def {function}(more, ".encode()
    edited = Package({name: text.replace(old, new) for name, text in AT_IMPORT.items()})
    monkeypatch.setattr(runs, "RUNNING", edited)
    with pytest.raises(InputError, match=rf"recorded before \S+{function} changed"):
        Run("ssl_ieat", Settings.resolve()).contributions()


def test_damaged_and_newer_records_are_refused(tmp_path):
    (tmp_path / "damaged.zip").write_text("PK")
    with pytest.raises(InputError, match="damaged"):
        read_record(tmp_path / "damaged.zip")
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as file:
        file.writestr("unit.json", json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        read_record(tmp_path / "newer.zip")


def test_a_device_that_is_absent_is_an_error():
    with pytest.raises(InputError, match="no device 'cuda:99'"):
        Run("chapter", Settings.resolve(device="cuda:99"))
