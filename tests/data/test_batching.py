import numpy as np
import pandas as pd
import pytest
import torch

from fairrepro.data.batching import chunks, whole_batches


def test_chunks_go_by_position_and_not_by_index():
    rows = pd.Series([10, 11, 12, 13, 14], index=[4, 0, 9, 2, 1])
    assert [part.tolist() for part in chunks(rows, 2)] == [[10, 11], [12, 13], [14]]
    assert [part[0].tolist() for part in chunks(rows.to_frame(), 3)] == [[10, 11, 12], [13, 14]]


@pytest.mark.parametrize("arange", [np.arange, torch.arange])
def test_a_partial_batch_is_dropped_unless_it_is_the_only_one(arange):
    assert whole_batches(arange(5), 2).tolist() == [[0, 1], [2, 3]]
    assert whole_batches(arange(3), 8).tolist() == [[0, 1, 2]]
