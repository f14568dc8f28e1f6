"""What people call the training, validation and test splits."""

import re
from collections.abc import Collection

from fairrepro.io.spelling import plain_words

SPLITS = ["train", "valid", "test"]
_WORDS = {
    **dict.fromkeys(["train", "training", "trn"], "train"),
    **dict.fromkeys(["valid", "val", "validation", "validate", "dev"], "valid"),
    **dict.fromkeys(["test", "testing", "tst", "eval", "evaluation", "holdout"], "test"),
}
#: Words that add nothing to a split's name, as in `training_set`.
_FILLER = r"data|dataset|set|split|images?|imgs?"
_SPLIT_WORD = re.compile(rf"({'|'.join(_WORDS)})(?:{_FILLER})?")


def _parse(name: str) -> tuple[str | None, tuple[str, ...]]:
    """The one split that a name mentions, if any, and its other words."""
    words = re.findall(r"[^\W\d]+", plain_words(name))
    splits = {_WORDS[match[1]] for word in words if (match := _SPLIT_WORD.fullmatch(word))}
    rest = (word for word in words if not (_SPLIT_WORD.fullmatch(word) or is_filler(word)))
    return splits.pop() if len(splits) == 1 else None, tuple(rest)


def is_filler(name: str) -> bool:
    return bool(re.fullmatch(_FILLER, name.lower()))


def find_splits(names: Collection[str]) -> dict[str, str]:
    """The split of each name that stands for one, among names that appear side by side.

    `Train`, `training_set` and `val2017` always do. With other words, a name does only beside its
    counterpart: `seg_train` and `seg_test` are splits, but `bullet train` and `test tube` are not.
    """
    parsed = {name: _parse(name) for name in names}
    pairs = set(parsed.values())
    return {
        name: split
        for name, (split, rest) in parsed.items()
        if split and (not rest or sum((other, rest) in pairs for other in SPLITS) > 1)
    }


def _subject(name: str) -> tuple[str, ...]:
    return _parse(name)[1]


def name_only_splits(names: Collection[str]) -> bool:
    """Whether the names all stand for splits, and say nothing else that tells them apart."""
    return len(find_splits(names)) == len(names) and len(set(map(_subject, names))) == 1
