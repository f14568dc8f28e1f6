"""Reading each image's class and split from where it lies, or from its name."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from fairrepro.data.split_names import find_splits, is_filler, name_only_splits
from fairrepro.errors import InputError, list_some
from fairrepro.io.spelling import composed, normalise, unify_spelling

#: The names of the nested folders that an image lies in.
Place = tuple[str, ...]

_CLASS_AND_NUMBER = re.compile(r"([^\W\d_].*?)[_. -]+\(?\d+\)?")
_CAMERA_NAME = re.compile(r"(img|image|dsc\w?|pxl|photo|pic|frame|screenshot)(?![a-z])", re.I)
_USE_A_TABLE = "Give a table with the columns file, label and split"


def classes_and_splits(folder: Path, files: Sequence[str]) -> pd.DataFrame:
    """`file`, `label` and, if there are any, `split`. The files are relative to the folder."""
    if not files:
        raise InputError(f"There is no image in {folder}.")
    places = [tuple(composed(file).split("/")[:-1]) for file in files]
    splits, remainders = split_places(folder, set(places))
    table = pd.DataFrame({"file": files})
    inner = [remainders[place] for place in places]
    if any(inner):
        for file, place in zip(files, inner, strict=True):
            if not place:
                raise InputError(f"{folder / file} should be inside a class's folder.")
        if not splits:
            _refuse_crossed_levels(folder, set(inner))
        siblings = {(splits.get(place), rest[0]) for place, rest in remainders.items()}
        table["label"] = _class_names(pd.Series([place[0] for place in inner]), siblings)
    else:
        table["label"] = unify_spelling(pd.Series([_class_in_name(folder / f) for f in files]))
    _check_classes(folder, table["label"], have_splits=bool(splits))
    return table.assign(split=[splits[place] for place in places]) if splits else table


def split_places(
    folder: Path, places: Collection[Place]
) -> tuple[dict[Place, str], dict[Place, Place]]:
    """Each place's split, if the folders name splits, and the rest of its folders.

    The split may come first or second. Folders that merely wrap all the others don't count.
    """
    start = _wrappers(places)
    rest = {place: place[start:] for place in places}
    for level in range(max(map(len, rest.values()))):
        names = {inner[level] for inner in rest.values() if len(inner) > level}
        found = find_splits(names)
        # Below the first level, one such name alone is a class or a subfolder: `vehicles/train`.
        if not found or (level and len(set(found.values())) < 2):
            continue
        for place, inner in sorted(rest.items()):
            if len(inner) <= level or inner[level] not in found:
                raise InputError(
                    f"The layout of {folder} is ambiguous: {min(found)}/ names a split, but "
                    f"{folder.joinpath(*place)} has images in no split. Move them into one, or "
                    f"if {min(found)} is a class, put all the classes inside a folder train/."
                )
        if level > 1 or not name_only_splits(names) or (level and _go_deeper(rest, level)):
            raise InputError(
                f"The layout of {folder} is ambiguous: {list_some(sorted(found))} name splits, "
                f"but not as SPLIT/CLASS/ or CLASS/SPLIT/. {_USE_A_TABLE}."
            )
        splits = {place: found[inner[level]] for place, inner in rest.items()}
        if level:
            return splits, {place: inner[:1] for place, inner in rest.items()}
        return splits, _inside_splits(rest)
    return {}, rest


def _go_deeper(rest: dict[Place, Place], level: int) -> bool:
    return any(not is_filler(name) for inner in rest.values() for name in inner[level + 1 :])


def _wrappers(places: Collection[Place]) -> int:
    """How many leading folders every image shares, short of a split."""
    depth = 0
    for names in zip(*places, strict=False):
        if len(set(names)) > 1 or find_splits(names[:1]):
            break
        depth += 1
    return depth


def _inside_splits(rest: dict[Place, Place]) -> dict[Place, Place]:
    """Drop each split's folder, and a lone `images/` or, as unzipping leaves, a namesake in it."""
    children = defaultdict(set)
    for split, *inner in rest.values():
        children[split].add(inner[0] if inner else "")
    wrapped = {
        split
        for split, names in children.items()
        if len(names) == 1 and (names == {split} or is_filler(min(names)))
    }
    return {place: inner[2 if inner[0] in wrapped else 1 :] for place, inner in rest.items()}


def _refuse_crossed_levels(folder: Path, places: set[Place]) -> None:
    """In `first/{cats,dogs}` and `second/{cats,dogs}`, either level could hold the classes."""
    parents = defaultdict(set)
    for place in places:
        if len(place) > 1:
            parents[normalise(place[1])].add(place[0])
    shared = sorted(name for name, above in parents.items() if len(above) > 1)
    if len(shared) > 1:
        outer = sorted({place[0] for place in places})
        raise InputError(
            f"The layout of {folder} is ambiguous: the classes could be {list_some(outer)}, or "
            f"{list_some(shared)}. If one level holds splits, name its folders train, valid and "
            "test. If the outer one holds the classes, put them all inside a folder train/."
        )


def _class_names(names: pd.Series, siblings: set[tuple[str | None, str]]) -> pd.Series:
    """`train/cat` and `test/Cat` are one class. `A` and `a` side by side are two."""
    spellings = defaultdict(set)
    for split, name in siblings:
        spellings[split, normalise(name)].add(name)
    distinct = {key for (_, key), written in spellings.items() if len(written) > 1}
    exact = names.isin([name for _, name in siblings if normalise(name) in distinct])
    return names.where(exact, unify_spelling(names))


def _class_in_name(path: Path) -> str:
    name = composed(path.name)
    match = _CLASS_AND_NUMBER.fullmatch(Path(name).stem) or _CLASS_AND_NUMBER.fullmatch(name)
    if not match or _CAMERA_NAME.match(name):
        raise InputError(
            f"Nothing gives the class of {path}. Use a folder for each of two or more classes, "
            "or names such as cat_1.jpg, or give a table of labels in place of the folder."
        )
    return match[1]


def _check_classes(folder: Path, labels: pd.Series, *, have_splits: bool) -> None:
    classes = sorted(labels.unique())
    if len(classes) < 2:
        raise InputError(
            f"{folder} needs two or more classes, and its layout gives only {classes[0]!r}. "
            "If a table holds the labels, give that in place of the folder."
        )
    if not have_splits and len(set((found := find_splits(classes)).values())) > 1:
        raise InputError(
            f"The layout of {folder} is ambiguous: {list_some(found)} could be classes or "
            f"splits. {_USE_A_TABLE}."
        )
