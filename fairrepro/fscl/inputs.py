"""From the settings to the images and hyper-parameters that a run uses."""

from dataclasses import fields
from pathlib import Path

from fairrepro.data import celeba, dogs_and_cats, generated, utkface
from fairrepro.data.labelled import LabelledImages
from fairrepro.data.own import Listing, read_labels
from fairrepro.fscl.recipes import Recipe
from fairrepro.fscl.settings import FsclSettings
from fairrepro.fscl.tasks import Task
from fairrepro.nets.frozen import usual_encoder

_PAPER_FACES = 10_000


def choose_task(settings: FsclSettings, *, extra: bool = False) -> Task:
    """With `extra`, the training set also gets the images in `extra_images`."""
    added = None
    if extra and settings.extra_images:
        added = _listing(settings, settings.extra_images, splits=False).images("extra images")
    images = _images(settings)
    encoder = usual_encoder(settings.scale) if settings.architecture == "frozen" else None
    on_faces = images.name == utkface.NAME
    return Task(images, settings.target, settings.sensitive, added, on_faces, encoder)


def choose_recipe(settings: FsclSettings) -> Recipe:
    return Recipe(**{field.name: getattr(settings, field.name) for field in fields(Recipe)})


def are_as_published(settings: FsclSettings, image_width: int) -> bool:
    """Whether the network, its training and the images are the paper's."""
    faces = (settings.training_images, image_width) == (_PAPER_FACES, utkface.IMAGE_SIDE)
    return choose_recipe(settings) == Recipe() and (faces or settings.dataset != "utkface")


def _images(settings: FsclSettings) -> LabelledImages:
    folder = settings.data_dir
    if settings.own_images:
        return _listing(settings, settings.own_images, folder).images()
    if folder is None:
        return generated.utkface_images() if settings.scale == "smoke" else utkface.images()
    if settings.dataset == "celeba":
        return celeba.images(folder, [*settings.target, *settings.sensitive])
    return (utkface if settings.dataset == "utkface" else dogs_and_cats).images(folder)


def _listing(
    settings: FsclSettings, source: Path, folder: Path | None = None, *, splits: bool = True
) -> Listing:
    target, *others = [*settings.target, *settings.sensitive]
    return read_labels(
        source, target, others, image_column=settings.image_column, folder=folder, splits=splits
    )
