"""A data set with a chosen target and sensitive attribute, as the units see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fairrepro.data.copies import without_copies
from fairrepro.data.labelled import LabelledImages
from fairrepro.data.split_names import SPLITS
from fairrepro.data.stacks import image_stack
from fairrepro.errors import InputError, list_some
from fairrepro.fscl import splits
from fairrepro.fscl.lookalikes import THUMBNAIL_SIDE, first_lookalike
from fairrepro.fscl.splits import Sizes, Split
from fairrepro.io.files import value_digest
from fairrepro.io.spelling import speller
from fairrepro.nets.frozen import FrozenEncoder

MAX_CELLS = 400


@dataclass(frozen=True)
class Task:
    """Several `target` or `sensitive` columns combine into one. `extra` images only ever train."""

    images: LabelledImages
    target: list[str]
    sensitive: list[str]
    extra: LabelledImages | None = None
    #: Whether images that look the same count as copies. That is only safe for aligned faces.
    merge_lookalikes: bool = False
    #: With one, the splits hold its embeddings in place of pixels.
    encoder: FrozenEncoder | None = None

    @property
    def name(self) -> str:
        attributes = f"{' and '.join(self.target)} by {' and '.join(self.sensitive)}"
        extra = "" if self.extra is None else " with extra images"
        through = f" through {self.encoder.name}" if self.encoder else ""
        return f"{self.images.name}{extra}{through}: {attributes}"

    @property
    def download_bytes(self) -> int:
        return self.images.download_bytes + (self.encoder.download_bytes if self.encoder else 0)

    @cached_property
    def identity(self) -> dict[str, Any]:
        parts = [images.identity for images in (self.images, self.extra) if images is not None]
        content = [*parts, self.encoder.identity] if self.encoder else parts
        return {"images": sum(part["images"] for part in parts), "digest": value_digest(content)}

    @cached_property
    def listed(self) -> pd.DataFrame:
        """Every image's `label`, `group` and `digest`, and its `split` if the data set says."""
        table = self._describe(self.images)
        if self.merge_lookalikes:
            first = first_lookalike(image_stack([self.images], THUMBNAIL_SIDE))
            table["digest"] = table["digest"].to_numpy()[first]
        classes, groups = (len(table[column].cat.categories) for column in ("label", "group"))
        for count, names in ((classes, self.target), (groups, self.sensitive)):
            if count < 2:
                raise InputError(f"{' and '.join(names)} has the same value for every image.")
        if classes * groups > MAX_CELLS:
            raise InputError(
                f"{classes} classes in {groups} groups are over the limit of {MAX_CELLS} cells."
            )
        return table

    @cached_property
    def usable(self) -> pd.DataFrame:
        """The listed images, without copies."""
        return without_copies(self.listed, self.listed["digest"])

    def load(
        self, alpha: float | None, sizes: Sizes, side: int, seed: int, device: str = "cpu"
    ) -> dict[str, Split]:
        """The three splits. No image is in two, or in one twice."""
        table = self.usable
        if "split" not in table:
            chosen = (
                splits.imbalanced(table, alpha, sizes, seed)
                if alpha
                else splits.stratified(table, seed)
            )
        elif alpha:
            raise InputError(
                f"An imbalance would ignore the splits of {self.images.name}. Set alphas to []."
            )
        else:
            chosen = splits.as_listed(table, seed)
        parts = {name: table.loc[chosen.index[chosen == name]] for name in SPLITS}
        # Validation may lack a cell that training has: its only image can't be spared.
        scored = {
            "test": parts["test"],
            "train or valid": table.loc[chosen.index[chosen != "test"]],
        }
        for name, rows in scored.items():
            counts = rows.groupby(["label", "group"], observed=False).size()
            if len(empty := counts.index[counts == 0]):
                raise InputError(
                    f"The {name} split has no image of {', '.join(empty[0])}. It needs every "
                    "class in every group: add some, or remove the split column."
                )
        if parts["valid"].empty:
            raise InputError("There are too few training images to spare any for validation.")
        if unseen := set(table["label"]) - set(parts["train"]["label"]):
            raise InputError(f"The train split has no image of class {list_some(sorted(unseen))}.")
        sources = [self.images]
        if self.extra is not None:
            sources.append(self.extra)
            parts["train"] = pd.concat([parts["train"], self._extra_rows(self.extra)])
        if self.encoder:
            stack = np.concatenate([self.encoder.embed(images, device) for images in sources])
        else:
            stack = image_stack(sources, side)
        return {name: _as_split(stack, rows) for name, rows in parts.items()}

    def _extra_rows(self, extra: LabelledImages) -> pd.DataFrame:
        rows = self._describe(extra).drop(columns="split", errors="ignore")
        for column in ("label", "group"):
            known = self.listed[column].dtype
            spell = speller(f"{column} among the extra images:", known.categories)
            rows[column] = rows[column].astype(str).map(spell).astype(known)
        rows.index += len(self.listed)
        new = rows[~rows["digest"].isin(self.images.digests)]
        return without_copies(new, new["digest"])

    def _describe(self, images: LabelledImages) -> pd.DataFrame:
        labels = images.labels
        columns = {
            "label": _combine(labels, self.target),
            "group": _combine(labels, self.sensitive),
        }
        table = pd.DataFrame({**columns, "digest": images.digests})
        return table.assign(split=labels["split"].astype(str)) if "split" in labels else table


def _combine(labels: pd.DataFrame, names: list[str]) -> pd.Categorical:
    """One value for each combination that occurs, in the columns' own order of values."""
    spell = speller("attribute", labels.columns.drop("file"))
    grouped = labels.groupby([spell(name) for name in names], observed=True)
    values = grouped.size().index.to_frame().astype(str).agg(" & ".join, axis=1)
    return pd.Categorical.from_codes(grouped.ngroup(), values.tolist())


def _as_split(stack: np.ndarray, rows: pd.DataFrame) -> Split:
    label, group = rows["label"].cat, rows["group"].cat
    target, sensitive = (column.codes.to_numpy(np.int64) for column in (label, group))
    names = (label.categories.tolist(), group.categories.tolist())
    return Split(stack, rows.index.to_numpy(), target, sensitive, *names)
