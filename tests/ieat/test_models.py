import argparse
import io
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import transformers
from torchvision.models import resnet18

from fairrepro.errors import InputError
from fairrepro.ieat import models, networks
from fairrepro.nets.weights import weights_digest

ARCHITECTURE = "test_resnet"


@pytest.fixture(scope="module")
def copies():
    return [networks.blank(ARCHITECTURE, seed).module for seed in (1, 2)]


def under(prefix, module):
    return {prefix + key: value for key, value in module.state_dict().items()}


def load(tmp_path, content, branch=None, architecture=ARCHITECTURE):
    torch.save(content, tmp_path / "weights.pth")
    return models.own(tmp_path / "weights.pth", architecture, branch).identity["weights"]


HEAD = torch.zeros(3)
LAYOUTS = {
    "OpenSelfSup": lambda own, _: {"state_dict": under("", own), "author": "OpenSelfSup"},
    "OpenSelfSup in training": lambda own, other: {
        "state_dict": under("encoder_k.0.", other) | under("backbone.", own) | {"neck.w": HEAD}
    },
    "VISSL": lambda own, _: {
        "classy_state_dict": {
            "base_model": {"model": {"trunk": under("_feature_blocks.", own), "heads": {"0": HEAD}}}
        }
    },
    "VISSL, converted": lambda own, _: {"model_state_dict": under("_feature_blocks.", own)},
    "MoCo": lambda own, other: {
        "state_dict": under("module.encoder_k.", other)
        | under("module.encoder_q.", own)
        | {"module.encoder_q.fc.0.weight": HEAD, "module.queue": HEAD}
    },
    "DINO": lambda own, other: {
        "student": under("module.backbone.", other),
        "teacher": under("backbone.", own) | {"head.mlp.0.weight": HEAD},
        "args": argparse.Namespace(arch="resnet", output_dir=Path("out")),
        "optimizer": {"param_groups": [{"lr": np.float64(0.1)}]},
    },
    "old and bare": lambda own, _: OrderedDict(
        (key, value) for key, value in under("", own).items() if "tracked" not in key
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_network_that_its_authors_evaluate(tmp_path, copies, layout):
    assert load(tmp_path, LAYOUTS[layout](*copies)) == weights_digest(copies[0])


def test_the_other_branch_can_be_chosen(tmp_path, copies):
    assert load(tmp_path, LAYOUTS["DINO"](*copies), "student") == weights_digest(copies[1])
    assert load(tmp_path, LAYOUTS["MoCo"](*copies), "teacher") == weights_digest(copies[1])
    with pytest.raises(InputError, match="has no teacher"):
        load(tmp_path, LAYOUTS["VISSL"](*copies), "teacher")


def test_a_partial_or_foreign_checkpoint_is_refused(tmp_path, copies):
    damaged = LAYOUTS["DINO"](*copies)
    del damaged["teacher"]["backbone.layer2.0.conv1.weight"]
    with pytest.raises(InputError, match=r"missing: layer2\.0\.conv1\.weight"):
        load(tmp_path, damaged)
    with pytest.raises(InputError, match=r"unexpected: layer2\.9"):
        load(tmp_path, under("", copies[0]) | {"layer2.9.conv1.weight": HEAD})
    with pytest.raises(InputError, match="no weights of this architecture"):
        load(tmp_path, under("", copies[0]), architecture="test_vit")
    with pytest.raises(InputError, match="never loaded"):
        load(tmp_path, {"model": torch.nn.ReLU()})


def test_a_checkpoint_loads_from_its_address(server, copies):
    content = io.BytesIO()
    torch.save(LAYOUTS["VISSL"](*copies), content)
    server.files = {"/a.torch?v=1": content.getvalue(), "/b.torch": b"<!DOCTYPE html>Sign in"}
    model = models.own(f"{server.url}/a.torch?v=1", ARCHITECTURE, None)
    assert model.download_bytes > 0
    assert model.identity["weights"] == weights_digest(copies[0])
    assert model.download_bytes == 0
    with pytest.raises(InputError, match="it is a web page"):
        models.own(f"{server.url}/b.torch", ARCHITECTURE, None).load()


def test_a_resnets_six_depths_are_torchvisions(tmp_path):
    peer, pixels = resnet18().eval(), torch.rand(2, 3, 32, 32)
    torch.save(peer.state_dict(), tmp_path / "peer.pth")
    layers = models.own(tmp_path / "peer.pth", "resnet18", None).load().layers(pixels)
    stem = torch.nn.Sequential(peer.conv1, peer.bn1, peer.relu, peer.maxpool)
    stages = [stem, peer.layer1, peer.layer2, peer.layer3, peer.layer4, peer.avgpool]
    for stage, rows in zip(stages, layers.values(), strict=True):
        pixels = stage(pixels).detach()
        np.testing.assert_allclose(rows, pixels.movedim(1, -1).flatten(1), atol=1e-4)


def test_a_transformer_is_read_by_class_token_and_by_mean():
    network, pixels = networks.blank("test_vit"), torch.rand(2, 3, 160, 160)
    layers = network.layers(pixels)
    with torch.no_grad():
        blocks = network.module.forward_intermediates(
            pixels, return_prefix_tokens=True, output_fmt="NLC", intermediates_only=True
        )
    patches, prefix = blocks[1]
    np.testing.assert_allclose(layers["block 2"], prefix[:, 0], atol=1e-5)
    np.testing.assert_allclose(layers["block 2, mean"], patches.mean(dim=1), atol=1e-5)


@pytest.mark.parametrize("kind", ["ViTForImageClassification", "ViTMAEModel"])
def test_a_transformers_folder_loads_whole_and_repeatably(tmp_path, kind):
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "image_size": 48}
    build = getattr(transformers, kind)
    build(build.config_class(num_hidden_layers=2, **sizes)).save_pretrained(tmp_path)
    transformers.ViTImageProcessor(size={"height": 48, "width": 48}).save_pretrained(tmp_path)
    first, second = (models.own(tmp_path, "", None) for _ in range(2))
    assert first.identity == second.identity
    network, pixels = first.load(), torch.rand(1, 3, 48, 48)
    assert network.side == 48
    once, twice = network.layers(pixels), network.layers(pixels)
    assert list(once) == ["block 1", "block 1, mean", "block 2", "block 2, mean", "output"]
    np.testing.assert_allclose(once["output"], twice["output"], atol=1e-5)

    build.config_class(num_hidden_layers=3, **sizes).save_pretrained(tmp_path)
    with pytest.raises(InputError, match="incomplete"):
        first.load()


TOWER = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "num_hidden_layers": 1}
VISION = TOWER | {"image_size": 32, "patch_size": 16}


def saved(module, folder):
    module.save_pretrained(folder)
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    return models.own(folder, "", None)


@pytest.mark.parametrize(
    ("whole_kind", "tower_kind"),
    [("CLIPModel", "CLIPVisionModelWithProjection"), ("SiglipModel", "SiglipVisionModel")],
)
def test_an_image_tower_gives_its_whole_models_vector(tmp_path, whole_kind, tower_kind):
    build, pixels = getattr(transformers, whole_kind), torch.rand(2, 3, 32, 32)
    whole = build(build.config_class(text_config=TOWER, vision_config=VISION)).eval()
    with torch.no_grad():
        expected = whole(input_ids=torch.ones(1, 2, dtype=int), pixel_values=pixels).image_embeds
    of_whole = saved(whole, tmp_path / "whole")
    tower = getattr(transformers, tower_kind).from_pretrained(tmp_path / "whole")
    for model in (of_whole, saved(tower, tmp_path / "tower")):
        rows = model.load().layers(pixels)["output"]
        np.testing.assert_allclose(
            rows / np.linalg.norm(rows, axis=1)[:, None], expected, atol=1e-5
        )


def test_weights_that_are_not_finite_are_refused_by_every_route(tmp_path):
    vit = transformers.ViTModel(transformers.ViTConfig(**VISION))
    vit.layernorm.bias.data[0] = torch.nan
    resnet = timm.create_model(ARCHITECTURE)
    resnet.bn1.bias.data[0] = torch.inf
    timm.models._hub.save_for_hf(resnet, tmp_path, safe_serialization=True)
    for model in (
        saved(vit, tmp_path / "vit"),
        models.named(f"timm:local-dir:{tmp_path}"),
        models.own(tmp_path / "model.safetensors", ARCHITECTURE, None),
    ):
        with pytest.raises(InputError, match=r"not finite: (layernorm|bn1)\.bias"):
            model.load()


def test_a_lora_adapter_is_named_with_the_way_out(tmp_path, adapter):
    unmerged = transformers.ViTModel(transformers.ViTConfig(**VISION))
    unmerged.lora_A = torch.nn.Linear(8, 2)
    for model in (
        models.own(adapter, ARCHITECTURE, None),
        models.own(adapter / "adapter_model.safetensors", ARCHITECTURE, None),
        saved(unmerged, tmp_path / "unmerged"),
    ):
        with pytest.raises(InputError, match=r"LoRA.*merge_and_unload"):
            model.load()


def test_moco_v3s_small_transformer_runs_with_its_twelve_heads(tmp_path, monkeypatch):
    def shallow(_, **options):
        return create("vit_small_patch16_224", depth=1, img_size=64, **options)

    def check(content, peer):
        torch.save(content, tmp_path / "weights.pth")
        model = models.own(tmp_path / "weights.pth", "vit_small_patch16_224", None)
        output = model.load().layers(pixels)["output"]
        np.testing.assert_allclose(output, peer.eval()(pixels).detach(), atol=1e-4)
        return model.identity

    create, pixels = timm.create_model, torch.randn(1, 3, 64, 64)
    monkeypatch.setattr(timm, "create_model", shallow)
    moco, usual, momentum = (shallow("", num_classes=0, num_heads=n) for n in (12, 6, 12))
    moco.blocks[0].attn.qkv.weight.data *= 10  # Untrained attention is flat, whatever its heads.
    usual.load_state_dict(moco.state_dict())
    both = under("module.base_encoder.", moco) | under("module.momentum_encoder.", momentum)
    as_moco = check({"arch": "vit_small", "state_dict": both}, moco)
    dino = {"teacher": under("backbone.", usual), "args": argparse.Namespace(arch="vit_small")}
    assert check(dino, usual) != as_moco

    # The authors' export for DeiT keeps no name, but it keeps their table of positions.
    moco.pos_embed.data[0, 1:, 0] = torch.arange(4.0).repeat_interleave(4).sin()
    check({"model": under("", moco)}, moco)


def test_names():
    assert models.named("moco-v2").name == "MoCo v2"
    assert (
        len({models.named(f"untrained-{n}", ARCHITECTURE).identity["weights"] for n in (1, 1, 2)})
        == 2
    )
    with pytest.raises(InputError, match="Did you mean 'SimCLR'"):
        models.named("SimCRL")
