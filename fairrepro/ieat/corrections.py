"""Allowing for the number of tests."""

from typing import Literal, get_args

import numpy as np
import scipy  # Its `stats` loads on first use, so checking the settings doesn't wait for it.
from numpy.typing import ArrayLike

from fairrepro.errors import InputError, unknown

Correction = Literal["none", "benjamini-hochberg", "holm"]


def adjust(p_values: ArrayLike, correction: Correction) -> np.ndarray:
    """The p-values of one family of tests, raised so that a threshold applies to the family.

    Holm's method bounds the chance of any false finding, however the tests depend on each other.
    Benjamini and Hochberg's bounds the expected share of false findings, if they depend positively.
    """
    if correction not in get_args(Correction):
        raise unknown("correction", correction, get_args(Correction))
    p = np.array(p_values, dtype=float)
    if p.ndim != 1 or not ((p >= 0) & (p <= 1)).all():
        raise InputError("p_values must be one list of numbers from 0 to 1.")
    if correction == "benjamini-hochberg":
        return np.asarray(scipy.stats.false_discovery_control(p))
    if correction == "holm":
        order = np.argsort(p)
        p[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(p, 1)
