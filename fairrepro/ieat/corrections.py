"""Allowing for the number of tests."""

from typing import Literal, get_args

import numpy as np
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
    order, ranks = np.argsort(p), np.arange(1, len(p) + 1)
    if correction == "holm":
        p[order] = np.maximum.accumulate(p[order] * ranks[::-1])
    elif correction == "benjamini-hochberg":
        p[order] = np.minimum.accumulate((p[order] * len(p) / ranks)[::-1])[::-1]
    return np.minimum(p, 1)
