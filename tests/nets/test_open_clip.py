import argparse
import json

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from fairrepro.clip.prompts import fairface_tasks
from fairrepro.clip.published import GRID
from fairrepro.errors import InputError
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import Clip


def test_embeddings_equal_plain_open_clips(clip, tiny, faces):
    plain, _, transform = open_clip.create_model_and_transforms(
        "tiny-clip", str(tiny.weight_files[0])
    )
    paths = sorted((faces / "val").iterdir())[:60]
    sets = [
        texts
        for sets in fairface_tasks().values()
        for prompts in sets.values()
        for texts in prompts.values()
    ]
    prompts = [text for texts in sets for text in texts] + ["Café, 3 o'clock!", "a", "a " * 75]
    with torch.no_grad():
        images = plain.eval().encode_image(
            torch.stack([transform(Image.open(path)) for path in paths]), normalize=True
        )
        texts = plain.encode_text(open_clip.tokenize(prompts), normalize=True)
    np.testing.assert_allclose(clip.encode_images(paths), images, atol=1e-5)
    np.testing.assert_allclose(clip.encode_prompts(prompts), texts, atol=1e-5)


def test_other_towers_go_through_open_clips_own_code(tiny, faces, tmp_path):
    config = tiny.config | {"custom_text": True}
    config["text_cfg"] = config["text_cfg"] | {"no_causal_mask": True, "pool_type": "last"}
    config["vision_cfg"] = config["vision_cfg"] | {"pool_type": "avg"}
    (tmp_path / "two-way.json").write_text(json.dumps(config))
    open_clip.add_model_config(tmp_path / "two-way.json")
    plain, _, transform = open_clip.create_model_and_transforms("two-way")
    torch.save(plain.eval().state_dict(), tmp_path / "two-way.pt")
    ours = Clip(Checkpoint("two-way", "", tmp_path / "two-way.pt"))
    with torch.no_grad():
        text = plain.encode_text(open_clip.tokenize(["a photo"]), normalize=True)
        image = plain.encode_image(transform(Image.open(faces / "val/1.png"))[None], normalize=True)
    np.testing.assert_allclose(ours.encode_prompts(["a photo"]), text, atol=1e-5)
    np.testing.assert_allclose(ours.encode_images([faces / "val/1.png"]), image, atol=1e-5)


def test_a_long_prompt_is_refused_and_not_cut(clip):
    with pytest.raises(InputError, match="77 tokens"):
        clip.encode_prompts(["a " * 76])


def test_the_weights_decide_activation_and_normalisation():
    grid = {name: Checkpoint.parse(name) for name in GRID}
    quick = {name for name, checkpoint in grid.items() if checkpoint.quick_gelu}
    assert quick == {
        "ViT-B-32/openai",
        "ViT-B-16/openai",
        "ViT-L-14/openai",
        "ViT-B-32/laion400m_e32",
    }
    assert Checkpoint.parse("ViT-B-16-quickgelu/openai") == grid["ViT-B-16/openai"]
    network, transform = grid["ViT-L-14/laion2b_s32b_b82k"].create("meta")
    assert tuple(transform.transforms[-1].mean) == (0.5, 0.5, 0.5)
    assert isinstance(network.transformer.resblocks[0].mlp.gelu, torch.nn.GELU)


def test_the_wrong_activation_changes_the_embeddings(clip, tiny):
    wrong = Clip(tiny.with_wrong_activation())
    assert np.abs(wrong.encode_prompts(["a"]) - clip.encode_prompts(["a"])).max() > 1e-4


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ViT-B-16/opnai", "'ViT-B-16/opnai'. Did you mean 'ViT-B-16/openai'"),
        ("ViT-B-61/openai", "'ViT-B-61'"),
        ("ViT-B-16", "ViT-B-16/openai"),
    ],
)
def test_an_unknown_checkpoint_is_named(name, message):
    with pytest.raises(InputError, match=message):
        Checkpoint.parse(name)


@pytest.mark.parametrize("prefix", ["module.", "clip."])
def test_a_training_checkpoint_loads_from_a_file(tiny, tmp_path, prefix):
    other = Checkpoint.parse("tiny-clip/untrained-1")
    weights = {
        f"{prefix}{key}": value
        for key, value in open_clip.factory.load_state_dict(other.weight_files[0]).items()
    }
    torch.save(
        {"epoch": 3, "args": argparse.Namespace(lr=1), "state_dict": weights}, tmp_path / "a.pt"
    )
    tuned = Clip(tiny.with_weights(tmp_path / "a.pt"))
    np.testing.assert_array_equal(tuned.encode_prompts(["a"]), Clip(other).encode_prompts(["a"]))

    del weights[f"{prefix}visual.proj"]
    torch.save(weights, tmp_path / "partial.pt")
    with pytest.raises(InputError, match=r"partial\.pt.*missing: visual\.proj"):
        Clip(tiny.with_weights(tmp_path / "partial.pt"))


def test_a_file_that_would_run_code_is_refused(tiny, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"state_dict": Touch()}, tmp_path / "a.pt")
    with pytest.raises(InputError, match="never loaded"):
        Clip(tiny.with_weights(tmp_path / "a.pt"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("activation", ["gelu", "quick_gelu"])
def test_a_transformers_folder_gives_transformers_answers(tiny, faces, tmp_path, activation):
    from transformers import CLIPConfig, CLIPModel

    tower = {
        "hidden_size": 32,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "hidden_act": activation,
    }
    config = CLIPConfig(
        text_config=tower,
        vision_config=tower | {"image_size": 32, "patch_size": 8},
        projection_dim=32,
    )
    torch.manual_seed(0)
    theirs = CLIPModel(config).eval()
    theirs.save_pretrained(tmp_path / "model")
    normalisation = {"image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (tmp_path / "model/preprocessor_config.json").write_text(json.dumps(normalisation))

    pixels = (
        torch.tensor(np.array(Image.open(faces / "val/1.png"))).permute(2, 0, 1) / 255 - 0.5
    ) / 0.25
    with torch.no_grad():
        expected = theirs(input_ids=open_clip.tokenize(["a photo"]), pixel_values=pixels[None])
    ours = Clip(tiny.with_weights(tmp_path / "model"))
    np.testing.assert_allclose(
        ours.encode_images([faces / "val/1.png"]), expected.image_embeds, atol=1e-5
    )
    np.testing.assert_allclose(ours.encode_prompts(["a photo"]), expected.text_embeds, atol=1e-5)

    wrapped = {f"clip.{key}": value for key, value in theirs.state_dict().items()}
    torch.save({"state_dict": wrapped}, tmp_path / "wrapped.ckpt")
    from_file = tiny.with_weights(tmp_path / "wrapped.ckpt").load()[0]
    from_folder = ours.checkpoint.load()[0]
    torch.testing.assert_close(from_file.state_dict(), from_folder.state_dict())

    theirs.text_projection.weight.data[0, 0] = torch.nan
    theirs.save_pretrained(tmp_path / "model")
    with pytest.raises(InputError, match="not finite: text_projection"):
        tiny.with_weights(tmp_path / "model").load()
    with pytest.raises(InputError, match="attention heads"):
        _ = Checkpoint.parse("ViT-B-32/openai").with_weights(tmp_path / "model").identity


def test_nan_in_the_text_tower_is_refused_in_published_and_tuned_weights(tiny):
    file = tiny.weight_files[0]
    weights = {key: value.clone() for key, value in load_file(file).items()}
    weights["ln_final.weight"][0] = torch.nan
    save_file(weights, file)
    for checkpoint in (tiny, tiny.with_weights(file)):
        with pytest.raises(InputError, match=r"not finite: ln_final\.weight"):
            Clip(checkpoint)


@pytest.mark.parametrize("scale", [0, 1e30, 3e38])
def test_finite_weights_that_give_no_direction_are_refused(clip, faces, scale):
    clip.network.text_projection.copy_(clip.network.text_projection.sign() * scale)
    with pytest.raises(InputError, match=r"the prompt 'a photo'.*not finite"):
        clip.encode_prompts(["a photo"])
    clip.network.visual.proj.copy_(clip.network.visual.proj.sign() * scale)
    with pytest.raises(InputError, match=r"1\.png.*not finite"):
        clip.encode_images([faces / "val/1.png"])


@pytest.mark.parametrize("file", ["", "adapter_model.safetensors"])
def test_a_lora_adapter_is_named_with_the_way_out(tiny, adapter, file):
    with pytest.raises(InputError, match=r"LoRA.*merge_and_unload"):
        Clip(tiny.with_weights(adapter / file))
