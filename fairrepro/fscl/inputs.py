"""From the settings to the images and hyper-parameters that a run uses."""

from dataclasses import fields
from functools import partial
from pathlib import Path

import pandas as pd

from fairrepro.data import celeba, dogs_and_cats, generated, utkface
from fairrepro.data.labelled import SPLIT_NAMES, LabelledImages, own_images, read_own_labels
from fairrepro.errors import InputError, list_some
from fairrepro.fscl.recipes import Recipe
from fairrepro.fscl.settings import FsclSettings
from fairrepro.fscl.tasks import Task
from fairrepro.io.spelling import normalise


def choose_task(settings: FsclSettings, *, extra: bool = False) -> Task:
    """With `extra`, the training set also gets the images in `extra_images`."""
    attributes = [*settings.target, *settings.sensitive]
    added = None
    if extra and (folder := settings.extra_images):
        table = folder / "labels.csv"
        added = own_images("extra images", table, folder, settings.image_column, attributes)
    images = _images(settings, attributes)
    return Task(images, settings.target, settings.sensitive, added, images.name == utkface.NAME)


def choose_recipe(settings: FsclSettings) -> Recipe:
    return Recipe(**{field.name: getattr(settings, field.name) for field in fields(Recipe)})


def _images(settings: FsclSettings, attributes: list[str]) -> LabelledImages:
    folder = settings.data_dir
    if table := settings.labels:
        load = partial(_read_with_split, table, settings.image_column, attributes)
        return LabelledImages("your images", folder or table.parent, load)
    if folder is None:
        return generated.utkface_images() if settings.scale == "smoke" else utkface.images()
    if settings.dataset == "celeba":
        return celeba.images(folder, attributes)
    return (utkface if settings.dataset == "utkface" else dogs_and_cats).images(folder)


def _read_with_split(table: Path, image_column: str, attributes: list[str]) -> pd.DataFrame:
    """A reader's table, with its `split` column if it has one."""
    labels = read_own_labels(table, image_column, attributes, optional=["split"])
    if "split" in labels:
        splits = labels["split"].astype(str).map(normalise).map(SPLIT_NAMES)
        for line, name in labels.loc[splits.isna(), "split"].items():
            raise InputError(f"{table}, line {line}: {name!r} is not {list_some(SPLIT_NAMES, 6)}.")
        labels["split"] = splits
    return labels
