import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import nbformat
import pytest
import yaml

from fairrepro.errors import InputError
from fairrepro.io import folders
from fairrepro.io.folders import notebook_path, notebooks, project_root
from fairrepro.site import linking


def first_cell(chapter):
    return next(
        c.source for c in nbformat.read(notebook_path(chapter), 4).cells if c.cell_type == "code"
    )


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A committed copy of the project, which stands in for it."""
    copy = tmp_path / "checkout"
    shutil.copytree(
        project_root(), copy, ignore=shutil.ignore_patterns(".*", "_build", "runs", "__pycache__")
    )
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "copy"]):
        subprocess.run(["git", *arguments], cwd=copy, check=True, capture_output=True)
    for module in (linking, folders):
        monkeypatch.setattr(module, "project_root", lambda: copy)
    return copy


def test_every_chapter_has_the_same_cell_and_it_does_nothing_elsewhere(monkeypatch):
    [cell] = set(map(first_cell, notebooks()))
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("it ran a command"))
    exec(cell, {})
    assert "FAIRREPRO_SCALE" not in os.environ


def test_on_colab_it_installs_from_git_keeps_torch_and_selects_quick(checkout, tmp_path):
    # Like Colab: an environment that has torch, but not this project.
    venv.create(tmp_path / "colab")
    [packages] = (tmp_path / "colab").glob("lib/*/site-packages")
    (packages / "preinstalled.pth").write_text(sysconfig.get_path("purelib"))
    cell = first_cell("fscl").splitlines()
    cell = [
        f'REPOSITORY = "{checkout.as_uri()}"' if line.startswith("REPOSITORY") else line
        for line in cell
    ]
    report = """
import importlib, json; importlib.invalidate_caches()
from fairrepro.io.folders import notebook_path
from fairrepro.run.settings import Settings
print(json.dumps([str(notebook_path("fscl")), Settings.from_notebook({"scale": None}).scale]))
"""
    script = "\n".join(["import sys; sys.modules['google.colab'] = sys", *cell, report])
    # Building without isolation needs no package index.
    offline = os.environ | {"PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_INDEX": "1"}
    output = subprocess.check_output(
        [tmp_path / "colab/bin/python", "-c", script], cwd=tmp_path, env=offline
    )
    notebook, scale = json.loads(output.splitlines()[-1])
    assert Path(notebook).is_relative_to(packages) and Path(notebook).exists()
    assert scale == "quick"
    assert not list(packages.glob("torch*"))


def test_a_failed_install_shows_pips_reason(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab", sys)
    failure = subprocess.CompletedProcess([], 1, "", "No matching distribution")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: failure)
    cell = re.sub(r"(?m)^REPOSITORY = .*", 'REPOSITORY = "somewhere"', first_cell("fscl"))
    with pytest.raises(AssertionError, match="No matching distribution"):
        exec(cell, {})


def test_link_sets_the_buttons_and_the_cells_and_can_be_repeated(checkout):
    linking.link("git@github.com:first/book.git", "main")
    linking.link("https://github.com/second/book", "live")
    for chapter in notebooks():
        assert 'REPOSITORY = "https://github.com/second/book@live"' in first_cell(chapter)
        text = notebook_path(chapter).read_text()
        assert (
            f"(https://colab.research.google.com/github/second/book/blob/live/notebooks/{chapter}.ipynb)"
            in text
        )
        assert "first/book" not in text
    config = (checkout / "_config.yml").read_text()
    assert yaml.safe_load(config)["repository"] == {
        "url": "https://github.com/second/book",
        "branch": "live",
    }
    assert "first/book" not in config
    with pytest.raises(InputError, match="Colab needs an address like"):
        linking.link('https://github.com/a/b"; import os', "main")
