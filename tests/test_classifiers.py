import pytest
import torch
from torch import nn

from fairrepro.classifiers import pack, unpack
from fairrepro.errors import InputError


def test_a_model_of_a_later_format_is_refused(tmp_path):
    def reopen(**design):
        (tmp_path / "m.safetensors").write_bytes(
            pack(nn.Linear(2, 2).state_dict(), ["a", "b"], 8, **design)
        )
        return unpack(tmp_path / "m.safetensors", "fscl", lambda _: nn.Linear(2, 2))

    assert reopen().classes == ["a", "b"]
    with pytest.raises(InputError, match="format version 2"):
        reopen(format_version=2)


def test_a_model_whose_training_diverged_is_refused(tmp_path):
    weights = nn.Linear(2, 2).state_dict() | {"bias": torch.tensor([0, torch.nan])}
    (tmp_path / "m.safetensors").write_bytes(pack(weights, ["a", "b"], 8))
    with pytest.raises(InputError, match="not finite: bias"):
        unpack(tmp_path / "m.safetensors", "fscl", lambda _: nn.Linear(2, 2))
