"""The one policy on pictures that a data set holds more than once."""

import numpy as np
import pandas as pd

from fairrepro.data.split_names import SPLITS


def without_copies(labels: pd.DataFrame, pictures: pd.Series) -> pd.DataFrame:
    """One row for each picture, and none where its copies disagree on a label.

    `pictures` has the same value for rows that are copies. If there is a `split` column, the copy
    in the latest split is kept, so that nothing that is scored was trained on.
    """
    compared = labels.drop(columns="split", errors="ignore")
    kept = labels[(compared.groupby(pictures).transform("nunique") <= 1).all(axis=1)]
    if "split" in kept:
        stage = pd.Index(SPLITS).get_indexer(kept["split"])
        kept = kept.iloc[np.argsort(-stage, kind="stable")]
    return kept[~pictures[kept.index].duplicated()].sort_index()
