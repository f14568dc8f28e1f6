"""Comparing our predictions, image by image, with those that the author released."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from fairrepro.clip.prompts import PromptSet
from fairrepro.clip.zero_shot import class_score, encode_classes
from fairrepro.data.labelled import LabelledImages
from fairrepro.errors import InputError, list_some
from fairrepro.io.files import file_digest
from fairrepro.io.folders import dataset_dir
from fairrepro.io.tables import read_table
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.nets.open_clip.model import embed_images, load_clip
from fairrepro.run.units import Tables, method

MODEL = "ViT-B-16/openai"
PROMPT_SETS = ("RP", "ARGP")


@dataclass(frozen=True)
class AuthorPredictions:
    """A `file, race_preds` table from github.com/groovy-lizard/clip-face-attribs (MIT)."""

    prompt_set: str
    download_bytes: int = 0

    @property
    def name(self) -> str:
        return f"the author's {self.prompt_set} predictions"

    @property
    def path(self) -> Path:
        return dataset_dir("reference") / "clip" / f"race_{self.prompt_set}_ViT-B-16_openai.csv"

    @cached_property
    def identity(self) -> dict[str, str]:
        if not self.path.exists():
            raise InputError(f"Recording needs {self.name} in {self.path}.")
        return {"digest": file_digest(self.path)}


@method(revision=1)
def agreement(
    model: Checkpoint,
    images: LabelledImages,
    prompts: PromptSet,
    author: AuthorPredictions,
    device: str,
) -> Tables:
    """For each image: whether we agree, and our winner's lead over the runner-up, as a cosine."""
    theirs = read_table(author.path, ["file", "race_preds"]).set_index("file")["race_preds"]
    files = images.labels["file"]
    if absent := set(files) - set(theirs.index):
        raise InputError(f"{author.path} has no prediction for {list_some(sorted(absent))}.")
    features = embed_images(model, images, device)
    classes = encode_classes(load_clip(model, device), prompts)
    scores = np.stack([class_score(features, texts, "top-1") for texts in classes.values()], axis=1)
    agrees = np.array(list(classes))[scores.argmax(axis=1)] == theirs[files].to_numpy()
    lead = np.diff(np.sort(scores, axis=1)[:, -2:])[:, 0]
    return {"images": pd.DataFrame({"agrees": agrees, "lead": lead.astype(np.float16)})}
