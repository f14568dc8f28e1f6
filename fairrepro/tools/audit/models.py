"""Running the models that a user names over their images."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fairrepro.data.labelled import LabelledImages
from fairrepro.data.own import Listing
from fairrepro.nets.devices import choose_device
from fairrepro.tools.audit import zero_shot
from fairrepro.tools.audit.class_names import name_classes
from fairrepro.tools.audit.networks import Classifier, open_model
from fairrepro.tools.audit.predictions import Predictions


def add_models(
    found: Predictions, listing: Listing, names: Sequence[str], prompts: Sequence[str], device: str
) -> Predictions:
    """The predictions with a column for each named model, on one copy of each image."""
    device = choose_device(device)
    images = listing.images().without_copies()
    if images.omissions:
        print(images.omissions)
    notes = [f"Copies of another image left out: {len(images.copies):,}."] if images.copies else []
    labels, classes = images.labels, found.truth.cat.categories.tolist()
    sets = zero_shot.prompt_sets(classes, prompts) if prompts else None

    columns, wordings = {name: labels[name] for name in found.models}, {}
    for name in names:
        shown = _shown_name(name, taken=list(columns))
        model = open_model(name, device)
        if isinstance(model, Classifier):
            columns[shown] = _classify(model, shown, images, classes)
        else:
            sets = sets or zero_shot.prompt_sets(classes)
            wordings[shown] = zero_shot.answers(model, images, sets)
            columns[shown] = wordings[shown].iloc[:, 0]
    if prompts and not wordings:
        notes.append("The prompts were not used, as no model is a zero-shot one.")
    return replace(
        found,
        truth=labels[found.truth.name],
        groups=labels[found.groups.columns],
        models=pd.DataFrame(columns),
        wordings=wordings,
        notes=found.notes + notes,
        sources=[*found.sources, *map(Path, names), *map(Path, prompts)],
    )


def _classify(
    model: Classifier, name: str, images: LabelledImages, classes: list[str]
) -> pd.Series:
    # The classes come first, so that a mismatch stops the run before the long part.
    labels = pd.Series(name_classes(model.classes, classes, name))
    return labels.take(model.choose(images)).reset_index(drop=True).astype("category")


def _shown_name(name: str, taken: list[str]) -> str:
    """A file or folder goes by the last part of its path, as the rest is private."""
    path = Path(re.sub("^(transformers:|timm:)?(local-dir:)?", "", name)).expanduser()
    if not path.exists():
        return name
    if (shown := path.resolve().name) not in taken:
        return shown
    return f"{shown} ({len(taken) + 1})"
