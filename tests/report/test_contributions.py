"""Adding evidence with `--record`, end to end on a scratch copy of the project."""

import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from fairrepro.data import generated
from fairrepro.debias.settings import DebiasSettings
from fairrepro.errors import InputError
from fairrepro.io.folders import project_root

# In the copy, paper scale is as short as smoke scale.
SHORTCUT = 'return by("scale", book, **others | {"paper": others.get("smoke", book)})'


@pytest.fixture
def copy(tmp_path):
    copy = tmp_path / "copy"
    for name in ("fairrepro", "notebooks", "results/bias_ensemble"):
        shutil.copytree(project_root() / name, copy / name)
    subprocess.run(["git", "init", "--quiet"], cwd=copy, check=True)
    settings = copy / "fairrepro/run/settings.py"
    settings.write_text(
        settings.read_text().replace('return by("scale", book, **others)', SHORTCUT)
    )
    return copy


def run(copy, *arguments):
    command = [sys.executable, "-c", "from fairrepro.cli import main; main()"]
    environment = os.environ | {"PYTHONPATH": str(copy)}
    subprocess.run(
        [*command, "run", "bias_ensemble", *arguments], cwd=copy, env=environment, check=True
    )
    return pd.read_csv(copy / "runs/bias_ensemble/claims.csv", index_col="claim")


def test_the_book_judges_each_claim_on_the_strongest_evidence(copy):
    before = set(copy.glob("results/*/*"))
    part = ["-p", "percents", "2", "-p", "methods", "[LfF, LfF+BE]"]
    digits = generated.mnist_digits().folder
    theirs = run(copy, "--scale", "paper", "--record", "--data", digits, *part)
    [added] = set(copy.glob("results/*/*")) - before
    assert added.name.startswith("evidence-")

    book = run(copy)
    new, old = book.loc["lff-be-mnist-2pct"], book.loc["be-helps-lff"]
    assert new["ours"] == pytest.approx(theirs.loc["lff-be-mnist-2pct", "ours"])
    assert "From a contributed run" in new["note"]
    assert theirs.loc["be-helps-lff", "evidence"] == "measured, reduced"
    assert old["evidence"] == "measured" and "at 1%" in old["on"]


@pytest.mark.parametrize("change", [{"seeds": 2}, {"q": 0.5}, {"scale": "quick"}])
def test_only_the_papers_protocol_can_be_recorded(change):
    DebiasSettings.resolve(scale="paper", percents=2).check_protocol()
    with pytest.raises(InputError, match="record needs"):
        DebiasSettings.resolve(**{"scale": "paper"} | change).check_protocol()
