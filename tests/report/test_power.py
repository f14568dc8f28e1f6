import re

import numpy as np
from scipy import stats

from fairrepro.intervals import over_seeds
from fairrepro.report.claims import Claim
from fairrepro.report.power import seeds_note

CLAIM = Claim("helps", "It helps", "its gain", direction=1)


def note(values):
    return seeds_note(CLAIM, over_seeds(values), "measured", len(values))


def test_the_count_is_the_first_at_which_a_t_test_would_be_significant():
    values = [0.05, -0.03, 0.02]
    needed = int(re.search(r"take (\d+) seeds", note(values))[1])

    def p_value(seeds):
        t = np.mean(values) / np.std(values, ddof=1) * np.sqrt(seeds)
        return 2 * stats.t.sf(t, seeds - 1)

    assert p_value(needed) < 0.05 < p_value(needed - 1)


def test_no_count_is_given_where_none_is_needed_or_known():
    assert note([0.05, 0.051, 0.052]) == ""
    assert "One seed can't say" in note([0.05])
    assert "would not settle it" in note([-0.05, 0.05])
