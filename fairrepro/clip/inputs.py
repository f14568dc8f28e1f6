"""From the settings to the images, models and prompts that a run uses."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairrepro.clip import agreement, prompts
from fairrepro.clip.published import VALIDATION_COUNTS
from fairrepro.clip.settings import ClipSettings
from fairrepro.clip.zero_shot import class_score
from fairrepro.data import fairface, generated
from fairrepro.data.labelled import LabelledImages, spelt_like
from fairrepro.data.own import Listing, read_labels
from fairrepro.errors import InputError, list_some, unknown
from fairrepro.io.spelling import plain_words
from fairrepro.nets.open_clip.checkpoints import Checkpoint
from fairrepro.records import Record


def choose_images(settings: ClipSettings, split: fairface.Split) -> LabelledImages:
    """The evaluation (`val`) or training images."""
    limit = settings.images if split == "val" else settings.training_images
    if settings.labels and (split == "val" or settings.training_labels or settings.shots):
        choose = _own_evaluation if split == "val" else _own_training
        images = choose(settings, settings.labels)
        # A reader's table may be sorted by class, so its first rows would be no fair sample.
        return (images.sample(limit) if limit else images).without_copies()
    if settings.scale == "smoke" and settings.data_dir is None:
        return generated.fairface_images(split, limit)
    return fairface.images(split, limit, settings.data_dir)


def _own_evaluation(settings: ClipSettings, source: Path) -> LabelledImages:
    """Every image, unless the training split is needed to learn from."""
    if settings.training_labels or not settings.shots:
        return _listing(settings, source, settings.group_columns).images()
    return _part(
        _listing(settings, source, settings.group_columns, splits=True), train=False
    ).images()


def _own_training(settings: ClipSettings, source: Path) -> LabelledImages:
    if settings.training_labels:
        listing = _listing(settings, settings.training_labels, [])
    else:
        listing = _part(_listing(settings, source, [], splits=True), train=True)
    images = listing.images("your training images")
    return spelt_like(images, _own_evaluation(settings, source))


def _listing(
    settings: ClipSettings, source: Path, groups: list[str], *, splits: bool = False
) -> Listing:
    return read_labels(
        source,
        settings.target,
        groups,
        image_column=settings.image_column,
        folder=settings.data_dir,
        splits=splits,
    )


def _part(listing: Listing, *, train: bool) -> Listing:
    """The training split, or all that is held out."""
    labels = listing.labels
    if "split" not in labels or "train" not in set(labels["split"]):
        raise InputError(
            "shots needs other images to learn from: a train split beside a held-out one, or "
            "training_labels."
        )
    return replace(
        listing, labels=labels[(labels["split"] == "train") == train].drop(columns="split")
    )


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
    words = [plain_words(name) for name in classes]
    if alike := [name for name in classes if words.count(plain_words(name)) > 1]:
        raise InputError(f"CLIP reads the classes {list_some(alike)} alike. Rename them.")
    plain = {settings.target: {"plain": prompts.plain_prompts(classes)}}
    tasks = plain if settings.labels else prompts.fairface_tasks()
    if settings.prompts:
        tasks[settings.target][prompts.OWN] = prompts.own_prompts(settings.prompts, classes)
    return tasks


def added_methods(
    methods: Mapping[str, Mapping[str, Any]], usual: Mapping[str, prompts.PromptSet]
) -> dict[str, dict[str, Any]]:
    """The entries that a reader added to the notebook's table, with their prompts checked."""
    classes = list(next(iter(usual.values())))
    added = {}
    for name, entry in methods.items():
        if strange := set(entry) - {"prompts", "scorer"}:
            raise unknown(f"part of the method {name}", min(strange), ["prompts", "scorer"])
        method = {"prompts": {}, "scorer": class_score, **entry}
        if name not in usual:
            added[name] = method | {"prompts": prompts.own_prompts(method["prompts"], classes)}
        elif method != {"prompts": usual[name], "scorer": class_score}:
            raise InputError(f"Give your version of {name} a new name, so that both can be shown.")
    return added


def is_whole_split(settings: ClipSettings, census: Record) -> bool:
    """Whether these are the author's test images: all of them, at his padding."""
    return (
        not settings.own_data
        and census["size"]["width"].item() == fairface.IMAGE_SIDE
        and all(
            census["labels"][task].value_counts().to_dict() == counts
            for task, counts in VALIDATION_COUNTS.items()
        )
    )


def authors_predictions(settings: ClipSettings) -> list[agreement.AuthorPredictions]:
    """Those that can be compared with ours. Only the book's own record must have them."""
    for_the_record = settings.are_published and (settings.record or not settings.recompute)
    released = map(agreement.AuthorPredictions, agreement.PROMPT_SETS)
    return [author for author in released if for_the_record or author.path.exists()]


def can_swap_activation(model: Checkpoint) -> bool:
    """Whether GELU or QuickGELU is a choice. Towers such as SigLIP's bring their own activation."""
    options = {*model.config["vision_cfg"], *model.config.get("text_cfg", {})}
    return not options & {"timm_model_name", "hf_model_name", "act_kwargs"}


def readable(value: Any) -> Any:
    """Text with FairFace's one coded label in words. Files keep the code."""
    return value.replace("Latino_Hispanic", "Latino Hispanic") if isinstance(value, str) else value
