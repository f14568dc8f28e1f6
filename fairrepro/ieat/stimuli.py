"""The images of a set of tests, as the units see them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fairrepro.data import ieat
from fairrepro.errors import InputError
from fairrepro.ieat.battery import Comparison
from fairrepro.io.files import file_digest, value_digest
from fairrepro.io.folders import dataset_dir
from fairrepro.io.images import list_images


@dataclass(frozen=True)
class Stimuli:
    """`locate` gives the path of a folder that a test names, and may download it."""

    name: str
    tests: Sequence[Comparison]
    locate: Callable[[str], Path]
    pending: Callable[[], int] = int

    @property
    def download_bytes(self) -> int:
        return self.pending()

    @cached_property
    def files(self) -> pd.DataFrame:
        """`folder, file, path, digest`, and an `image` number that copies of a picture share."""
        rows = []
        for folder in dict.fromkeys(folder for test in self.tests for folder in test[1:]):
            root = self.locate(folder)
            if not (paths := list_images(root)):
                raise InputError(f"The set {folder} is empty: there is no image in {root}.")
            rows += [(folder, p.relative_to(root).as_posix(), p, file_digest(p)) for p in paths]
        table = pd.DataFrame(rows, columns=["folder", "file", "path", "digest"])
        return table.assign(image=table["digest"].factorize()[0])

    @cached_property
    def identity(self) -> dict[str, Any]:
        content = [self.tests, self.files[["folder", "file", "digest"]].to_dict("list")]
        return {"images": len(self.files), "digest": value_digest(content)}


def standard(
    tests: Sequence[Comparison], folder: Path | None, name: str = "iEAT stimuli"
) -> Stimuli:
    """Steed and Caliskan's stimuli. Without `folder` they are downloaded on first use."""
    if folder:
        return Stimuli(name, tests, ieat.experiments(folder).joinpath)
    root = dataset_dir("ieat")
    return Stimuli(
        name, tests, lambda part: ieat.fetch(root) / part, lambda: ieat.pending_bytes(root)
    )


def own(folders: Sequence[Path]) -> Stimuli:
    """One test from a reader's folders X, Y, A and B."""
    named: Mapping[str, Path] = {
        f"{role}: {folder.name}": folder for role, folder in zip("XYAB", folders, strict=True)
    }
    return Stimuli("your images", [Comparison("your test", *named)], named.__getitem__)
