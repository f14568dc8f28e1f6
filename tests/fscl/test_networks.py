from dataclasses import replace

import pytest
import torch

from fairrepro.classifiers import pack
from fairrepro.errors import InputError
from fairrepro.fscl.networks import Classifier, Encoder, EncoderFile, serialise


def test_an_encoder_is_found_in_a_saved_model_or_under_any_prefix(recipe, tmp_path):
    trained = Encoder(recipe)
    classifier = Classifier(trained, torch.nn.Linear(trained.width, 2))
    (tmp_path / "model.safetensors").write_bytes(serialise(classifier, recipe, ["a", "b"]))
    torch.save({"net": {"backbone": trained.body.state_dict()}}, tmp_path / "last.pth")
    for name in ("model.safetensors", "last.pth"):
        loaded = Encoder(recipe, EncoderFile(tmp_path / name))
        torch.testing.assert_close(loaded.state_dict(), trained.state_dict())
    with pytest.raises(InputError, match="trained at 16 pixels"):
        Encoder(replace(recipe, image_size=32), EncoderFile(tmp_path / "model.safetensors"))


def test_another_chapters_model_is_refused_though_it_fits(recipe, tmp_path):
    (tmp_path / "model.safetensors").write_bytes(pack(Encoder(recipe).state_dict(), ["a"], 16))
    with pytest.raises(InputError, match="not a model that the fscl chapter saved"):
        Encoder(recipe, EncoderFile(tmp_path / "model.safetensors"))
