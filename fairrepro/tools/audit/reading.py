"""From a user's table or folder to predictions. Images are opened only if a model is named."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fairrepro.data.own import Listing, read_labels
from fairrepro.errors import InputError, list_some, unknown
from fairrepro.io.spelling import normalise, respellings
from fairrepro.tools.audit.groupings import check_groups
from fairrepro.tools.audit.predictions import Predictions

MOST_MODELS = 10
_FRACTION = re.compile(r"[+-]?\d*[.,]\d+|[+-]?\d(\.\d+)?e-\d+")


def read_predictions(
    source: Path | str | None,
    truth: str,
    groups: Sequence[str],
    *,
    predictions: Sequence[str] = (),
    models: Sequence[str] = (),
    prompts: Sequence[str] = (),
    split: str | None = None,
    image_column: str = "file",
    allow_unmatched: bool = False,
    device: str = "auto",
) -> Predictions:
    """Read the columns named in `predictions`, and run `models` over the images.

    The arguments are the options of `fairrepro audit`.
    """
    if not source:
        raise InputError("Name a table of labels, or a folder of images.")
    source = Path(source).expanduser()
    groups, predictions, models, prompts = map(_listed, (groups, predictions, models, prompts))
    _check_names(truth, groups, predictions, models)
    if prompts and not models:
        raise InputError("A prompt is for a zero-shot model, and no model is named.")
    # The truth may be a group too, and the reader takes each column under one name.
    groups = [truth if normalise(name) == normalise(truth) else name for name in groups]
    has_splits = bool(split) or source.is_dir()
    listing = read_labels(
        source,
        truth,
        predictions,
        groups=groups,
        optional=[] if has_splits else ["split"],
        image_column=image_column if models or source.is_dir() else None,
        splits=has_splits,
        max_labels=None,
    )
    listing = _only(split, listing, source) if split else listing
    labels, notes = listing.labels, []
    check_groups(labels[groups])
    _refuse_scores(labels[truth])
    columns = {name: _matched(labels[name], labels[truth], allow_unmatched) for name in predictions}
    if "split" in labels and "split" not in groups and "train" in set(labels["split"].unique()):
        notes.append("Images of the train split are included. They flatter a model that saw them.")
    if listing.skipped:
        notes.append(f"Files left out as unlabelled or not images: {len(listing.skipped):,}.")
    found = Predictions(
        labels[truth], labels[groups], pd.DataFrame(columns, labels.index), {}, notes, [source]
    )
    if not models:
        return found
    from fairrepro.tools.audit.models import add_models  # It imports torch.

    return add_models(found, listing, models, prompts, device)


def _listed(names: Sequence[str] | None) -> list[str]:
    """A notebook's parameter may be one name, or none."""
    return [names] if isinstance(names, str) else list(map(str, names or ()))


def _check_names(truth: str, groups: list[str], predictions: list[str], models: list[str]) -> None:
    if not truth or not groups:
        raise InputError("Name the column of true classes, and at least one column of groups.")
    if not 1 <= len(predictions) + len(models) <= MOST_MODELS:
        raise InputError(f"Name from 1 to {MOST_MODELS} models or columns of predictions.")
    for names in ([truth, *predictions, *models], [*groups, *predictions]):
        if any(repeated := pd.Index(map(normalise, names)).duplicated()):
            raise InputError(f"{names[repeated.argmax()]!r} is named twice.")


def _only(split: str, listing: Listing, source: Path) -> Listing:
    if "split" not in listing.labels:
        raise InputError(f"{source} has no held-out split. Name none, to audit every image.")
    rows = listing.labels[listing.labels["split"] == split].reset_index(drop=True)
    if rows.empty:
        raise unknown("split", split, listing.labels["split"].unique())
    return replace(listing, labels=rows)


def _refuse_scores(column: pd.Series) -> None:
    """A few fractions may be classes, such as half stars. Scores have many."""
    fractions = [name for name in column.cat.categories if _FRACTION.fullmatch(normalise(name))]
    if len(fractions) > min(20, len(column) / 2):
        raise InputError(
            f"Column {column.name!r} holds scores, such as {fractions[0]}. Give the classes."
        )


def _matched(predicted: pd.Series, truth: pd.Series, allow_unmatched: bool) -> pd.Series:
    """The predictions, in the truth's spelling.

    A class that is never predicted, beside a prediction that is never true, may be one class under
    two names. All its images would then count as errors.
    """
    _refuse_scores(predicted)
    classes = truth.cat.categories
    predicted = predicted.cat.rename_categories(respellings(predicted.cat.categories, classes))
    never_predicted = np.setdiff1d(classes, predicted.cat.categories)
    never_true = np.setdiff1d(predicted.cat.categories, classes)
    if len(never_predicted) and len(never_true) and not allow_unmatched:
        raise InputError(
            f"Only column {truth.name!r} has {list_some(map(repr, never_predicted))}, and only "
            f"{predicted.name!r} has {list_some(map(repr, never_true))}. Give each class one "
            "name. If these are different classes, add --allow-unmatched."
        )
    return predicted
