"""Which predictions are right, when the two columns may spell their classes differently."""

from collections import Counter
from numbers import Real

import numpy as np
import pandas as pd

from fairrepro.errors import InputError, list_some
from fairrepro.io.spelling import normalise, respellings

_DECLARE = "give both as a pd.Categorical whose categories are all the classes."


def is_correct(truth: pd.Categorical, predicted: pd.Categorical, name: str) -> np.ndarray:
    """For each image, 1 if the prediction is its class, and 0 if not. `name` is for messages.

    A class may be predicted that no image has, and a class may never be predicted. Both at once
    may be two names of one class, and are refused. A categorical's unused categories count.
    """
    if len(truth) != len(predicted):
        raise InputError(f"{name} has {len(predicted)} values for {len(truth)} in y_true.")
    if _is_numeric(truth) != _is_numeric(predicted):
        raise InputError(f"One of y_true and {name} holds text and the other numbers.")
    classes, written = _as_text(truth), _as_text(predicted)
    # A column that has both "A" and "a" may mean two classes, so they must match exactly.
    twins = _twins(classes) | _twins(written)
    spelt = respellings(set(written) - twins, set(classes) - twins)
    guesses = [spelt.get(label, label) for label in written]

    never_predicted = _in_use(truth, classes) - set(guesses)
    never_true = _in_use(predicted, guesses) - set(classes)
    if unsure := {normalise(label) for label in (never_predicted | never_true) & twins}:
        spellings = {label for label in classes + written if normalise(label) in unsure}
        raise InputError(
            f"y_true and {name} spell a class in several ways: {_quote(spellings)}. "
            f"Use one spelling. If they are different classes, {_DECLARE}"
        )
    if never_predicted and never_true and (not _is_numeric(truth) or _renumbered(truth, predicted)):
        raise InputError(
            f"Only y_true has {_quote(never_predicted)}, and only {name} has {_quote(never_true)}. "
            f"Give each class one name. If they are different classes, {_DECLARE}"
        )
    codes = pd.Index(classes + guesses).factorize()[0]
    same = codes[: len(classes)][truth.codes] == codes[len(classes) :][predicted.codes]
    return np.asarray(same, dtype=int)


def _renumbered(truth: pd.Categorical, predicted: pd.Categorical) -> bool:
    """Whether the columns agree better if one counts from 1, or calls its classes -1 and 1.

    A small sample of many classes lacks some on each side, which alone is no fault.
    """
    true, guess = np.asarray(truth, dtype=float), np.asarray(predicted, dtype=float)
    if np.isin([true, guess], [0, 1]).all():
        return False  # Yes and no are named alike everywhere, even if every answer is wrong.
    others = [true == guess + 1, true == guess - 1, truth.codes == predicted.codes]
    return bool(max(map(np.sum, others)) > np.sum(true == guess))


def _is_number(label: object) -> bool:
    return isinstance(label, Real | np.bool_)


def _is_numeric(labels: pd.Categorical) -> bool:
    return all(map(_is_number, labels.categories))


def _as_text(labels: pd.Categorical) -> list[str]:
    """The categories as printed, but with 1, 1.0 and True alike."""
    return [str(int(label) if _is_number(label) else label) for label in labels.categories]


def _twins(labels: list[str]) -> set[str]:
    """The labels that are another spelling of one of the others."""
    forms = {label: normalise(label) for label in labels}
    spellings = Counter(forms.values())
    return {label for label, form in forms.items() if spellings[form] > 1}


def _in_use(labels: pd.Categorical, names: list[str]) -> set[str]:
    return {names[code] for code in pd.unique(labels.codes)}


def _quote(labels: set[str]) -> str:
    return list_some(map(repr, sorted(labels)), 10)
