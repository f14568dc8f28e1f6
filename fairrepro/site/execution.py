"""papermill made strict: unknown parameters are errors, and a failed run replaces nothing."""

import sys
from collections.abc import Mapping
from pathlib import Path

import papermill

from fairrepro.errors import InputError, unknown
from fairrepro.io.folders import chapters, notebook_path


def check_request(chapter: str, parameters: Mapping[str, object]) -> None:
    """Refuse an unknown chapter or parameter name. The notebook itself checks the values."""
    if chapter not in chapters():
        raise unknown("chapter", chapter, chapters())
    known = papermill.inspect_notebook(_literal(notebook_path(chapter)))
    for name in parameters:
        if name not in known:
            raise unknown(f"{chapter} parameter", name, known)


def run_chapter(chapter: str, out: Path, parameters: Mapping[str, object]) -> Path:
    """Execute a notebook into `out/chapter/`, and return that folder."""
    folder = out / chapter
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / f"{chapter}.unfinished.ipynb"
    try:
        papermill.execute_notebook(
            _literal(notebook_path(chapter)),
            _literal(unfinished),
            parameters={**parameters, "output_dir": str(folder)},
            progress_bar=False,
            request_save_on_cell_execute=False,
            stdout_file=sys.stdout,
            stderr_file=sys.stderr,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:
            raise InputError(error.evalue) from None
        raise InputError(
            f"{error.ename}: {error.evalue}\nThe traceback is in {unfinished}."
        ) from None
    unfinished.replace(folder / f"{chapter}.ipynb")
    return folder


def _literal(path: Path) -> str:
    """papermill treats a path as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")
