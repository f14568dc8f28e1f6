"""The published record against the author's predictions, and against today's code."""

import itertools

import numpy as np
import pandas as pd
import pytest
import torch

from fairrepro.clip import coop, measurements
from fairrepro.clip.prompts import fairface_tasks
from fairrepro.clip.zero_shot import class_score
from fairrepro.data import fairface
from fairrepro.io.folders import project_root
from fairrepro.nets.devices import one_thread
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import embed_images, load_clip
from fairrepro.records import read_record

MODEL = Checkpoint.parse("ViT-B-16/openai")


def recorded(kind, **settings):
    settings |= {"model": MODEL.name, "images": "FairFace validation"}
    records = map(read_record, (project_root() / "results/clip_fairface").glob(f"{kind}-*.zip"))
    [record] = [record for record in records if settings.items() <= record.settings.items()]
    return record


@pytest.fixture(scope="module")
def validation(real_data):
    images = fairface.images("val", folder=real_data / "fairface")
    if images.identity != recorded("zero_shot").inputs[images.name]:
        pytest.skip("this is not the recorded copy of FairFace")
    return images


@pytest.mark.parametrize("prompts", ["RP", "ARGP"])
def test_the_record_agrees_with_the_authors_predictions(real_data, validation, prompts):
    theirs = pd.read_csv(
        real_data / f"reference/clip/race_{prompts}_ViT-B-16_openai.csv", index_col="file"
    )
    ours = recorded("zero_shot")["predictions"][f"race|{prompts}|top-1"]
    assert (
        np.mean(ours.to_numpy() == theirs.loc[validation.labels["file"], "race_preds"].to_numpy())
        >= 0.93
    )


def test_zero_shot_has_not_drifted(validation):
    record, images = recorded("zero_shot"), validation.rows(np.arange(16), "slice")
    assert MODEL.identity["weights"] == record.inputs[MODEL.name]["weights"]
    tables = measurements.zero_shot.function(
        MODEL, images, fairface_tasks(), record.settings["rules"], class_score, "cpu"
    )
    np.testing.assert_allclose(
        *(np.stack(t["fingerprint"]["embedding"]) for t in (tables, record)), atol=1e-4
    )
    pd.testing.assert_frame_equal(
        tables["predictions"].astype(str), record["predictions"].head(16).astype(str)
    )


def test_coop_has_not_drifted(real_data, validation):
    record = recorded("context_optimization", shots=1, seed=0)
    training = fairface.images("train", 3000, real_data / "fairface")
    chosen = measurements.training_images(training, validation, "race", 1, 0)
    clip, random = load_clip(MODEL), torch.Generator().manual_seed(0)
    labels, features = chosen.labels["race"].cat, torch.from_numpy(embed_images(MODEL, chosen))
    prompts, context = (
        coop.class_prompts(clip, labels.categories, 16),
        coop.initial_context(clip, 16, random),
    )
    target = torch.tensor(labels.codes.tolist())
    with one_thread():
        steps = coop.train_context(
            clip, prompts, context, features, target, epochs=50, random=random
        )
        losses = list(itertools.islice(steps, 10))
    np.testing.assert_allclose(losses, record["losses"]["loss"].head(10), atol=1e-4)
