import os
import subprocess
import sys
from importlib.metadata import PackageNotFoundError

import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner

from benchmarks import gpu, parity
from fairrepro.io.folders import project_root
from fairrepro.nets.devices import prefers_float16
from fairrepro.records import Record, write_record
from fairrepro.run import measuring


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())


@pytest.mark.parametrize("text", [object, "string"])
def test_only_floats_are_compared_whichever_way_pandas_stores_text(text):
    names = pd.Series(["a", "b"], dtype=text)
    vectors = [np.array([1.5, 2.5]), np.array([3.5])]
    table = pd.DataFrame({"name": names, "step": [7, 8], "loss": [0.1, 0.2], "vector": vectors})
    assert parity.floats(table).tolist() == [0.1, 0.2, 1.5, 2.5, 3.5]


@pytest.mark.parametrize(("error", "status"), [(0.01, 0), (0.03, 1), (np.nan, 1)])
def test_a_skipped_step_in_half_precision_passes_and_a_wrong_card_fails(
    monkeypatch, tmp_path, error, status
):
    def run_chapter(chapter, folder, parameters):
        device = parameters["device"]
        value = 0.5 + (0 if device == "cpu" else error)
        if chapter == "fscl" and prefers_float16(device):
            value += 0.19
        tables = {parity.COMPARED[chapter][0]: pd.DataFrame({"value": [value]})}
        write_record(Record("", "", 1, {}, {}, {}, tables), folder / "units" / chapter / "one.zip")

    def in_this_process(jobs):
        return lambda tasks: [function(*arguments) for function, arguments, _ in tasks]

    monkeypatch.setattr(parity, "run_chapter", run_chapter)
    monkeypatch.setattr(parity, "Parallel", in_this_process)
    monkeypatch.setattr(parity, "fscl_accuracy", lambda device, half: 1.0)
    monkeypatch.setattr(gpu, "project_root", lambda: tmp_path)
    monkeypatch.setattr(gpu, "choose_device", lambda device: "cuda:0")
    monkeypatch.setattr(gpu, "describe_hardware", str)
    monkeypatch.setattr(gpu, "speeds", lambda *_: [])
    result = CliRunner().invoke(gpu.main)
    assert f"| fscl, float32 precision | {error} |" in result.output
    assert result.exit_code == status


def test_half_precision_ends_well_unless_its_steps_are_lost(monkeypatch):
    assert parity.fscl_accuracy("cpu", half=True) >= 1 - parity.TOLERANCE
    monkeypatch.setattr(torch.amp.GradScaler, "step", lambda self, optimiser: None)
    assert parity.fscl_accuracy("cpu", half=False) < 0.8


def test_it_needs_neither_pycocoevalcap_nor_jupyter_book():
    hide = "import sys; sys.modules.update(pycocoevalcap=None, jupyter_book=None)"
    use = "import benchmarks.gpu, fairrepro.artemis.measurements"
    subprocess.run([sys.executable, "-c", f"{hide}; {use}"], cwd=project_root(), check=True)


def test_a_checkout_that_was_never_installed_can_describe_its_versions(monkeypatch):
    def version(name):
        if name == "fairrepro":
            raise PackageNotFoundError(name)
        return "1.2"

    monkeypatch.setattr(measuring, "version", version)
    versions = measuring.library_versions()
    assert versions["torch"] == "1.2" and "fairrepro" not in versions
