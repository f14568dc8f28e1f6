import numpy as np

from fairrepro.debias import objectives
from fairrepro.debias.ensemble import vote
from fairrepro.report.listings import listing


def test_a_listing_runs_when_copied_into_an_empty_cell():
    names = {}
    exec(listing(vote), names)
    exec(listing(objectives.lff, objectives.bias_loss, objectives.soften), names)
    assert names["vote"](np.array([[0.9, 0.1]]), 0.5).tolist() == [True, False]
    assert names["cross_entropy"] is objectives.cross_entropy
    # A function's own arguments aren't imported, even if its module has that name too.
    assert "confidence" not in names
