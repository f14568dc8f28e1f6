"""An executed notebook as it may be published: with nothing of one machine or one reader."""

import html
from collections.abc import Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from fairrepro.errors import InputError
from fairrepro.report.html import paragraph
from fairrepro.report.sections import applicable
from fairrepro.run.outputs import earlier_run

_WIDGET = "application/vnd.jupyter.widget-view+json"
_WITHHELD = "An output is left out here, as it may show private pictures, file names or text."


def stage_notebook(source: Path, target: Path) -> None:
    """Copy a notebook without paths, logs and live widgets.

    If its run read any of the reader's files, the cells tagged `private` lose their outputs.
    """
    notebook, run = nbformat.read(source, as_version=4), earlier_run(source.parent)
    if run and "reads" not in run:
        raise InputError(f"{source} is from an earlier version. Repeat its run to publish it.")
    # With no summary, only the injected parameters tell that it may have read a reader's files.
    injected = [cell for cell in notebook.cells if _tagged(cell, "injected-parameters")]
    private = bool(run["reads"] if run else injected)
    cells = [cell for cell in notebook.cells if cell not in injected]
    notebook.cells = applicable(cells, run.get("lacking", []))
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        if cell.cell_type != "code":
            continue
        if any(output.output_type == "error" for output in cell.outputs):
            raise InputError(f"{source} stopped with an error, so it can't be published.")
        cell.outputs = [output for output in cell.outputs if _is_static(output)]
        if private and _tagged(cell, "private") and cell.outputs:
            notice = {"text/html": paragraph(_WITHHELD, kind="notice")._repr_html_()}
            cell.outputs = [nbformat.v4.new_output("display_data", notice)]
        _hide_paths(cell, run.get("reads", []))
        _describe_pictures(cell)
        if _tagged(cell, "parameters"):
            cell.metadata["mystnb"] = {"code_prompt_show": "Show the parameters"}
    nbformat.write(notebook, target)


def _tagged(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def _is_static(output: NotebookNode) -> bool:
    return output.output_type != "stream" and _WIDGET not in output.data


def _hide_paths(cell: NotebookNode, paths: Sequence[str]) -> None:
    for output in cell.outputs:
        for kind in [kind for kind in output.data if "text/" in kind]:
            for path in sorted(paths, key=len, reverse=True):
                text = output.data[kind]
                output.data[kind] = text.replace(path, "…").replace(html.escape(path), "…")


def _describe_pictures(cell: NotebookNode) -> None:
    """MyST-NB reads a figure's description from its cell, and not from the output that has it."""
    pictures = [output.metadata.get("image/png", {}) for output in cell.outputs]
    if descriptions := [picture["alt"] for picture in pictures if "alt" in picture]:
        cell.metadata["mystnb"] = {"image": {"alt": " ".join(descriptions)}}
