import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
import torch
import transformers
from PIL import Image

from fairrepro.classifiers import load_model, pack_head
from fairrepro.data.own import read_labels
from fairrepro.errors import InputError
from fairrepro.nets.frozen import FrozenClip
from fairrepro.tools.audit import read_predictions
from fairrepro.tools.audit.class_names import name_classes
from fairrepro.tools.audit.networks import open_model

SIGLIP = "google/siglip-base-patch16-224"
PETS = ["cat", "dog", "owl"]
USUAL = "--truth pet --group site"


@pytest.fixture
def photos(tmp_path):
    """A table of twelve pictures in strong colours, which untrained networks tell apart."""
    random = np.random.default_rng(0)
    for number in range(12):
        picture = Image.fromarray(random.integers(256, size=(2, 3, 3), dtype=np.uint8))
        picture.resize((48, 40)).save(tmp_path / f"{number}.png")
    files = [f"{number}.png" for number in range(12)]
    table = pd.DataFrame({"file": files, "pet": PETS * 4, "site": ["a", "b"] * 6})
    table.to_csv(tmp_path / "labels.csv", index=False)
    return tmp_path / "labels.csv"


def pictures(table):
    return [Image.open(table.parent / file) for file in pd.read_csv(table)["file"]]


def predicted(table, model, **options):
    found = read_predictions(table, "pet", ["site"], models=[str(model)], **options)
    return found.models.iloc[:, 0].tolist()


def centred(head, logits):
    """Shift an untrained classifier so that it gives several answers, and return those."""
    head.bias.data -= logits.mean(dim=0)
    answers = (logits - logits.mean(dim=0)).argmax(dim=1).tolist()
    assert len(set(answers)) > 1
    return answers


@torch.no_grad()
def test_a_transformers_classifier_answers_as_in_transformers(photos, run, tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    labels = dict(enumerate(["Owl", "fox", "Cat", "Dog"]))
    config = transformers.ViTConfig(**sizes, num_hidden_layers=1, image_size=32, id2label=labels)
    model = transformers.ViTForImageClassification(config).eval()
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32})
    logits = model(**processor(pictures(photos), return_tensors="pt")).logits
    answers = centred(model.classifier, logits)
    for part in (model, processor):
        part.save_pretrained(tmp_path / "v2")

    assert predicted(photos, tmp_path / "v2") == [labels[answer].lower() for answer in answers]
    assert run(photos, USUAL, "--model", tmp_path / "v2").exit_code == 0
    assert set(pd.read_csv("out/groups.csv")["model"]) == {"v2"}

    model.vit.save_pretrained(tmp_path / "v2")
    with pytest.raises(InputError, match="Missing: classifier"):
        predicted(photos, tmp_path / "v2")


@torch.no_grad()
def test_a_timm_classifier_answers_as_in_timm(photos, run, tmp_path):
    torch.manual_seed(0)
    model = timm.create_model("test_resnet", num_classes=3).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    logits = model(torch.stack([transform(picture) for picture in pictures(photos)]))
    answers = centred(model.fc, logits)
    config = {"label_names": PETS[::-1]}
    timm.models._hub.save_for_hf(model, tmp_path / "v3", config, safe_serialization=True)

    name = f"timm:local-dir:{tmp_path / 'v3'}"
    assert predicted(photos, name) == [PETS[::-1][answer] for answer in answers]
    assert run(photos, USUAL, "--model", name).exit_code == 0
    assert set(pd.read_csv("out/groups.csv")["model"]) == {"v3"}


@torch.no_grad()
def test_a_zero_shot_model_answers_as_in_open_clip_in_every_wording(photos, tiny, clip):
    found = read_predictions(photos, "pet", ["site"], models=[tiny.name], prompts=["my {}"])
    wordings = found.wordings[tiny.name]
    pixels = torch.stack([clip.transform(picture) for picture in pictures(photos)])
    features = clip.network.encode_image(pixels, normalize=True)
    expected = {
        "my CLASS": ["my cat", "my dog", "my owl"],
        "a photo of a CLASS": ["a photo of a cat", "a photo of a dog", "a photo of an owl"],
        "CLASS": PETS,
    }
    for wording, prompts in expected.items():
        texts = clip.network.encode_text(clip.tokenizer(prompts), normalize=True)
        assert wordings[wording].tolist() == [PETS[n] for n in (features @ texts.T).argmax(dim=1)]
    assert found.models[tiny.name].tolist() == wordings["my CLASS"].tolist()
    assert wordings.shape[1] == 11


@torch.no_grad()
def test_a_saved_model_answers_as_it_predicts(photos, tiny, tmp_path):
    torch.manual_seed(0)
    encoder, files = FrozenClip(tiny.name), [tmp_path / f"{number}.png" for number in range(12)]
    embeddings = torch.from_numpy(encoder.encode(files, "cpu"))
    head = torch.nn.Sequential(torch.nn.Linear(embeddings.shape[1], 3))
    answers = centred(head[0], head(embeddings))
    path = tmp_path / "model.safetensors"
    path.write_bytes(pack_head(head, PETS[::-1], encoder))

    assert predicted(photos, path) == [PETS[::-1][answer] for answer in answers]
    assert predicted(photos, path) == load_model(path).predict(files)["label"].tolist()


def test_a_zero_shot_model_needs_a_choice(photos, run, tiny):
    result = run(pd.read_csv(photos).assign(pet="cat"), USUAL, "--model", tiny.name)
    assert "needs two classes" in result.output


def test_a_model_is_compared_with_a_column_on_one_copy_of_each_image(photos, run, tiny):
    photos.with_name("6.png").write_bytes(photos.with_name("0.png").read_bytes())
    table = pd.read_csv(photos).assign(old=lambda rows: rows["pet"])
    assert run(table, USUAL, "--prediction", "old", "--model", tiny.name).exit_code == 0
    summary = json.loads(Path("out/summary.json").read_bytes())
    assert summary["images"] == 11
    assert summary["models"][0]["accuracy"]["value"] == 1
    assert {"comparisons.csv", "wordings.csv"} <= set(summary["files"])
    assert ".png" not in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("runs/model.safetensors", "There is no model at"),
        ("ViT-B-32/opnai", "Did you mean 'ViT-B-32/openai'"),
        ("ViT-B-32", "Unknown checkpoint"),
        ("resnet_none", "Can't load the timm model"),
        ("labels.csv", "not a model that fairrepro saved"),
    ],
)
def test_a_name_that_is_no_model_is_explained(photos, run, name, message):
    result = run(photos, USUAL, "--model", name)
    assert result.exit_code == 1
    assert message in result.output


OUTPUTS = [["tabby, tabby cat", "n01"], ["crane", "n02"], ["crane", "n03"], ["dog", "n04"]]


def test_classes_are_found_by_synonym_identifier_or_number():
    assert name_classes(OUTPUTS, ["Tabby_Cat", "n02", "3"], "m") == [
        "Tabby_Cat",
        "n02",
        "crane",
        "3",
    ]
    assert name_classes([["a"], ["A"]], ["A"], "m") == ["a", "A"]


@pytest.mark.parametrize(
    ("outputs", "classes", "message"),
    [
        (OUTPUTS, ["dog", "wolf"], "has no class 'wolf'"),
        (OUTPUTS, ["crane"], r"could be 1 \(crane\), 2"),
        (OUTPUTS, ["tabby", "tabby cat"], "are one class"),
        ([["1"], ["2"]], ["0", "1"], "has no class '0'"),
    ],
)
def test_classes_that_a_model_lacks_or_confuses_are_refused(outputs, classes, message):
    with pytest.raises(InputError, match=message):
        name_classes(outputs, classes, "m")


@torch.no_grad()
def test_siglip_gives_transformers_own_logits(real_data, tmp_path):
    faces = pd.read_csv(real_data / "fairface/fairface_label_val.csv").head(3)
    faces["file"] = [real_data / "fairface" / file for file in faces["file"]]
    faces.to_csv(tmp_path / "faces.csv", index=False)
    prompts = ["a photo of a woman", "A man."]
    ours = open_model(SIGLIP)
    images = read_labels(tmp_path / "faces.csv", "gender").images()
    cosines = ours.embed(images) @ ours.encode_prompts(prompts).T

    model = transformers.AutoModel.from_pretrained(SIGLIP)
    inputs = transformers.AutoProcessor.from_pretrained(SIGLIP)(
        text=prompts,
        images=[Image.open(file) for file in faces["file"]],
        padding="max_length",
        return_tensors="pt",
    )
    logits = cosines * model.logit_scale.exp().item() + model.logit_bias.item()
    np.testing.assert_allclose(logits, model(**inputs).logits_per_image, atol=1e-3)
