"""From the settings to the images, models and prompts that a run uses."""

from fairrepro.clip import prompts
from fairrepro.clip.settings import ClipSettings
from fairrepro.data import fairface, generated
from fairrepro.data.labelled import LabelledImages, own_images, spelt_like
from fairrepro.errors import InputError
from fairrepro.nets.open_clip.checkpoints import Checkpoint


def choose_images(settings: ClipSettings, split: fairface.Split) -> LabelledImages:
    """The evaluation (`val`) or training images."""
    limit = settings.images if split == "val" else settings.training_images
    table = settings.labels if split == "val" else settings.training_labels
    if table:
        name = "your images" if split == "val" else "your training images"
        groups = settings.groups if split == "val" else []
        columns = list(dict.fromkeys([settings.target, *groups]))
        images = own_images(name, table, settings.data_dir, settings.image_column, columns)
        if split == "train":
            images = spelt_like(images, choose_images(settings, "val"))
        # A reader's table may be sorted by class, so its first rows would be no fair sample.
        return images.sample(limit) if limit else images
    if settings.scale == "smoke" and settings.data_dir is None:
        return generated.fairface_images(split, limit)
    return fairface.images(split, limit, settings.data_dir)


def choose_models(settings: ClipSettings) -> tuple[list[Checkpoint], list[Checkpoint]]:
    """The models to test zero-shot, with the main one first, and those to train CoOp for."""
    named = [Checkpoint.parse(name) for name in settings.models]
    tuned = [named[0].with_weights(settings.finetuned)] if settings.finetuned else []
    for_coop = [Checkpoint.parse(name) for name in settings.coop_models or []]
    models = list(dict.fromkeys([*tuned, *named, *for_coop]))
    return models, list(dict.fromkeys([models[0], *for_coop]))


def choose_tasks(settings: ClipSettings, classes: list[str]) -> prompts.Tasks:
    """The prompt sets for each column to predict. `classes` are those of `settings.target`."""
    if len(classes) < 2:
        raise InputError(f"{settings.target} has only one class, {classes[0]}: nothing to predict.")
    plain = {settings.target: {"plain": prompts.plain_prompts(classes)}}
    tasks = plain if settings.labels else prompts.fairface_tasks()
    if settings.prompts:
        tasks[settings.target][prompts.OWN] = prompts.own_prompts(settings.prompts, classes)
    return tasks
