import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from fairrepro.cli import main
from fairrepro.tools.audit import Predictions


@pytest.fixture
def classifier():
    """Predictions of two classes by groups of these sizes, which are right at these rates."""

    def draw(sizes, rates, seed=0):
        random = np.random.default_rng(seed)
        group = np.repeat(np.arange(len(sizes)), sizes)
        truth = random.integers(2, size=len(group))
        right = random.random(len(group)) < np.broadcast_to(rates, len(sizes))[group]
        table = pd.DataFrame({"truth": truth, "guess": np.where(right, truth, 1 - truth)})
        table = table.assign(site=group).astype(str).astype("category")
        return Predictions(table["truth"], table[["site"]], table[["guess"]])

    return draw


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command in this process, on a table or a path, into `out`."""
    monkeypatch.chdir(tmp_path)

    def invoke(source, options, *more):
        if isinstance(source, pd.DataFrame):
            source.to_csv(tmp_path / "table.csv", index=False)
            source = tmp_path / "table.csv"
        arguments = ["audit", str(source), "--out", "out", *options.split(), *map(str, more)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return invoke
