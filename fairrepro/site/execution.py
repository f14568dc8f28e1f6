"""papermill made strict: unknown parameters are errors, and a failed run replaces nothing."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import nbformat
import papermill

from fairrepro.errors import InputError, unknown
from fairrepro.io.folders import chapters, notebook_path
from fairrepro.report.sections import applicable
from fairrepro.run import outputs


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
    outputs.earlier_run(folder)
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / f"{chapter}.unfinished.ipynb"
    with tempfile.TemporaryDirectory() as scratch:
        notebook = execute(chapter, unfinished, {**parameters, "output_dir": scratch})
        summary = outputs.earlier_run(Path(scratch))
        files = {name: Path(scratch, name).read_bytes() for name in summary["files"]}
    notebook.cells = applicable(notebook.cells, summary["lacking"])
    files[f"{chapter}.ipynb"] = nbformat.writes(notebook).encode()
    outputs.write_run(folder, summary, files)
    unfinished.unlink()
    return folder


def execute(chapter: str, copy: Path, parameters: Mapping[str, object]) -> nbformat.NotebookNode:
    """Execute a notebook into the file `copy`."""
    try:
        return papermill.execute_notebook(
            _literal(notebook_path(chapter)),
            _literal(copy),
            parameters=dict(parameters),
            progress_bar=False,
            request_save_on_cell_execute=False,
            stdout_file=sys.stdout,
            stderr_file=sys.stderr,
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:
            raise InputError(error.evalue) from None
        raise InputError(f"{error.ename}: {error.evalue}\nThe traceback is in {copy}.") from None


def _literal(path: Path) -> str:
    """papermill treats a path as a format string."""
    return str(path).replace("{", "{{").replace("}", "}}")
