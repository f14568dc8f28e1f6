"""Editing a scratch checkout whose one chapter trains LfF and a plain network for a few steps."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import nbformat
import numpy as np
import pandas as pd
import pytest

from fairrepro.errors import InputError
from fairrepro.records import Record
from fairrepro.run.code import Package
from fairrepro.run.sources import AT_IMPORT, PACKAGE
from fairrepro.run.vouchers import Vouchers
from fairrepro.run.vouching import history, judging
from fairrepro.run.vouching.history import History

CHAPTER = """
from dataclasses import replace
from fairrepro.data.generated import mnist_digits
from fairrepro.debias import measurements, objectives
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.debias.recipes import RECIPES
from fairrepro.run.runs import Run
from fairrepro.run.settings import Settings

run = Run("tiny", Settings.resolve(scale=scale, record=record, jobs=1))
recipe = replace(RECIPES["mnist"], steps=4 + (scale == "book"), evaluations=1, batch_size=32)
shared = dict(data=ColoredMnist(mnist_digits()), percent=10, recipe=recipe, seed=0)
shared |= dict(ensemble=None, pretrained=None, keep_model=False)
run.measure([
    measurements.training(name="plain", objective=objectives.plain, layout="single", **shared),
    measurements.training(name="LfF", objective=objectives.lff, layout="pair", **shared),
])
run.finish({})
"""
# Several runs share a process, as importing torch takes longer than they do.
DRIVER = f"""
import json, sys
from fairrepro.errors import InputError
outcomes = []
for request in sys.argv[1:]:
    scale, record = request.replace("record", "book"), request == "record"
    try:
        exec({CHAPTER!r})
        outcomes.append(" ".join(origin for origin, _ in run.history))
    except InputError as error:
        outcomes.append(str(error))
print(json.dumps(outcomes))
"""


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        self.results = folder / "results/tiny"

    def python(self, *arguments):
        variables = {"PYTHONPATH": str(self.folder), "FAIRREPRO_CACHE": str(self.folder / "cache")}
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=self.folder,
            env=os.environ | variables,
            input="",  # A pipe, as in a script.
            capture_output=True,
            text=True,
            check=False,
        )

    def run(self, *requests):
        """For each scale, or `record`: where its two units came from, or the error."""
        done = self.python("-c", DRIVER, *requests)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    def vouch(self):
        return self.python("-c", "from fairrepro.cli import main; main()", "vouch", "tiny")

    def git(self, *arguments):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        command = ["git", "-C", self.folder, *identity, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, *paths):
        self.git("add", *paths)
        self.git("commit", "--no-gpg-sign", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")

    def edit(self, old, new):
        path = self.folder / "fairrepro/debias/objectives.py"
        assert old in path.read_text(encoding="utf-8")
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")

    def silence_lff(self):
        self.edit("q) + (weights * debiased)", "q) + (0 * debiased)")


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("recorded"))
    shutil.copytree(PACKAGE, checkout.folder / "fairrepro", ignore=lambda *_: ["__pycache__"])
    parameters = nbformat.v4.new_code_cell(
        'scale = "book"\ndevice = "cpu"\njobs = 1\nrecord = False'
    )
    parameters.metadata.tags = ["parameters"]
    notebook = nbformat.v4.new_notebook(cells=[parameters, nbformat.v4.new_code_cell(CHAPTER)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    (checkout.folder / "notebooks").mkdir()
    nbformat.write(notebook, checkout.folder / "notebooks/tiny.ipynb")
    checkout.git("init")
    checkout.commit("fairrepro", "notebooks")
    assert checkout.run("record", "smoke") == ["computed computed"] * 2
    checkout.commit("results")
    return checkout


@pytest.fixture
def checkout(recorded, tmp_path):
    return Checkout(shutil.copytree(recorded.folder, tmp_path / "checkout"))


def test_an_edited_loss_is_not_vouched_for_and_shows_no_old_number(checkout):
    checkout.silence_lff()
    done = checkout.vouch()
    assert done.returncode == 1
    assert "Refused: training with lff (1)" in done.stdout
    assert "losses" in done.stdout
    assert not (checkout.results / "code.json").exists()

    before = set(checkout.results.iterdir())
    refusal, *others = checkout.run("book", "smoke", "record", "book")
    assert "recorded before debias.objectives.lff changed" in refusal
    assert "`fairrepro vouch tiny`" in refusal
    assert others == ["reused computed", "reused computed", "replayed replayed"]
    after = set(checkout.results.iterdir())
    assert (len(before - after), len(after - before)) == (1, 1)


def test_comments_and_docstrings_cost_nothing(checkout):
    checkout.edit('"""\n', ' So it is."""  # Indeed.\n')
    assert checkout.run("book", "smoke") == ["replayed replayed", "reused reused"]


def test_a_rename_is_vouched_for_and_the_records_stay(checkout):
    before = {path: path.read_bytes() for path in checkout.results.iterdir()}
    checkout.edit("bias_loss", "loss_of_the_biased")
    done = checkout.vouch()
    assert done.returncode == 0, done.stderr
    assert "Vouched: training with lff (1)" in done.stdout
    assert checkout.run("book", "record") == ["replayed replayed", "reused reused"]
    assert {path: path.read_bytes() for path in checkout.results.glob("*.zip")} == before


def unit(kind="kind", values=(0.0, np.nan), reaches=(), **provenance):
    provenance = {"definitions": dict.fromkeys(reaches, "")} | provenance
    return Record(kind, "A unit", 1, {}, {}, provenance, {"table": pd.DataFrame({"x": values})})


class Earlier:
    """A commit whose `soften` has other text."""

    name = "earlier"
    package = Package(
        {n: t.replace(b"def soften(", b"def soften(a, ") for n, t in AT_IMPORT.items()}
    )


SOFTEN, PLAIN = "fairrepro.debias.objectives:soften", "fairrepro.debias.objectives:plain"


def grounds(old, new, kind="kind"):
    stale = judging.Stale(None, unit(kind), {SOFTEN: "", PLAIN: ""}, {})
    return judging._grounds(stale, Earlier, old, new)


def test_twins_must_agree_to_the_bit():
    assert grounds({"a": unit()}, {"a": unit()})["unreached"] == ["debias.objectives.soften"]
    with pytest.raises(InputError, match="differs from earlier's in table"):
        grounds({"a": unit(), "b": unit()}, {"a": unit(), "b": unit(values=(-0.0, np.nan))})
    with pytest.raises(InputError, match="share no such unit"):
        grounds({"a": unit()}, {"b": unit()})


def test_a_kind_without_a_twin_needs_other_units_that_reach_every_edit():
    other = unit("other", reaches=[SOFTEN])
    assert grounds({"a": other}, {"a": other})["agreed"] == 1
    with pytest.raises(InputError, match="differs"):
        grounds({"a": unit("other", values=(1.0, 2.0))}, {"a": other})
    with pytest.raises(InputError, match=r"no other reaches debias\.objectives\.soften"):
        grounds({"a": other}, {"a": unit("other")})


def test_evidence_needs_every_unit_to_agree():
    old = {"a": unit("evidence"), "b": unit()}
    assert grounds(old, old, "evidence")["agreed"] == 2
    with pytest.raises(InputError, match="differs"):
        grounds(old, old | {"b": unit(values=(1.0, 2.0))}, "evidence")


def test_only_a_commit_with_the_recorded_code_can_be_compared_with(tmp_path, monkeypatch):
    checkout = Checkout(tmp_path / "checkout")
    monkeypatch.setattr(history, "project_root", lambda: checkout.folder)

    def commit(name, text):
        (checkout.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout.folder / name).write_text(text)
        checkout.git("init")
        return checkout.commit(".")

    commit("notebooks/tiny.ipynb", "")
    first = commit("fairrepro/a.py", "def f(): return 1")
    released = commit("results/tiny/one.zip", "one")
    commit("fairrepro/run/code.py", "")
    later = commit("fairrepro/a.py", "def f(): return 2")

    def behind(record, named, file="one.zip"):
        found = History([named], tmp_path / "trees").behind(
            checkout.results / file, record, Vouchers(checkout.results)
        )
        return found and found.name

    def early(commit):
        return replace(unit(), provenance={"commit": commit})

    (checkout.results / "two.zip").write_text("two")
    assert behind(early(None), later) == released
    assert behind(early(None), released, "two.zip") is None
    assert behind(early(first[:12]), released, "two.zip") == first
    assert behind(early(f"{first[:12]}+edits"), released, "two.zip") is None
    code = Package({"fairrepro.a": b"def f(): return 2"}).reach(["fairrepro.a:f"])
    record = unit(commit=None, code="", definitions=code)
    assert behind(record, later) == later
    assert behind(record, released) is None
    with pytest.raises(InputError, match="no commit '--help'"):
        History(["--help"], tmp_path)


def test_a_voucher_is_for_one_file_only(tmp_path):
    path, early = tmp_path / "one.zip", replace(unit(), provenance={})
    path.write_text("one")
    vouchers = Vouchers(tmp_path)
    vouchers.add(path, {"a": "1"}, {})
    vouchers.save()
    assert Vouchers(tmp_path).codes(path, early) == [{"a": "1"}]
    path.write_text("two")
    assert Vouchers(tmp_path).codes(path, early) == []
    vouchers.path.write_text("<<<<<<< HEAD")
    with pytest.raises(InputError, match=r"code\.json is damaged"):
        Vouchers(tmp_path)
