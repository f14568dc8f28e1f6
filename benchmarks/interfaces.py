"""The commands that people call, from start to finish."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import Comparison, measure
from fairrepro.io.folders import cache_dir, chapters, notebook_path


def _call(program: str, *arguments: object) -> None:
    command = list(map(str, [Path(sys.executable).with_name(program), *arguments]))
    subprocess.run(command, cwd=cache_dir(), capture_output=True, check=True)


def compare() -> Iterator[Comparison]:
    yield Comparison("`fairrepro --help`", None, measure(partial(_call, "fairrepro", "--help"), 5))
    for chapter in chapters():
        plain = measure(partial(_call, "papermill", notebook_path(chapter), "out.ipynb"))
        yield Comparison(
            f"Replaying `{chapter}`", plain, measure(partial(_call, "fairrepro", "run", chapter))
        )
    yield Comparison(
        "`fairrepro book`, with five replays", None, measure(partial(_call, "fairrepro", "book"))
    )
