import pytest
import torch
from torch import nn

from fairrepro.classifiers import load_model, pack, unpack
from fairrepro.debias import export
from fairrepro.debias import recipes as debias
from fairrepro.debias.networks import Networks
from fairrepro.errors import InputError
from fairrepro.fscl import recipes as fscl
from fairrepro.fscl.networks import Classifier, Encoder, serialise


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


def test_load_model_opens_either_chapters_whole_network(tmp_path):
    digits, small = debias.Recipe(architecture="mlp"), fscl.Recipe(architecture="small")
    encoder, classes = Encoder(small), ["a", "b"]
    lff, supcon = Networks("single", 2, digits), Classifier(encoder, nn.Linear(encoder.width, 2))
    files = {
        lff: export.serialise(lff, digits, classes, 28),
        supcon: serialise(supcon, small, classes),
    }
    for network, content in files.items():
        (tmp_path / "m.safetensors").write_bytes(content)
        opened = load_model(tmp_path / "m.safetensors").network
        torch.testing.assert_close(opened.state_dict(), network.state_dict())
