"""Finding the same photograph saved twice with other bytes."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

THUMBNAIL_SIDE = 12
#: On UTKFace, lowering this to 0.98 or raising it to 0.995 finds almost the same pairs.
_CORRELATION = 0.99
_ROWS_AT_ONCE = 1024


def first_lookalike(thumbnails: np.ndarray) -> np.ndarray:
    """For each image, the position of the first whose grey thumbnail is all but the same."""
    grey = thumbnails.mean(axis=1, dtype=np.float32).reshape(len(thumbnails), -1)
    units = normalize(grey - grey.mean(axis=1, keepdims=True))
    pairs = [
        start + np.argwhere(units[start : start + _ROWS_AT_ONCE] @ units[start:].T > _CORRELATION)
        for start in range(0, len(units), _ROWS_AT_ONCE)
    ]
    ends = np.concatenate(pairs).T
    links = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(units),) * 2)
    picture = connected_components(links, directed=False)[1]
    return np.asarray(np.unique(picture, return_index=True)[1][picture])
