"""Building the HTML book from executed notebooks."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import yaml

from fairrepro.errors import InputError
from fairrepro.execution import run_chapter
from fairrepro.locations import chapters, project_root


def build_book(out: Path, runs: Path | None = None) -> Path:
    """Write the book to `out/html`. Chapters that `runs` lacks are replayed from `results/`."""
    own = {name: runs / name / f"{name}.ipynb" for name in chapters()} if runs else {}
    own = {name: path for name, path in own.items() if path.exists()}
    if runs and not own:
        raise InputError(f"{runs} holds no finished run. Pass the --out folder of `fairrepro run`.")

    with tempfile.TemporaryDirectory() as scratch:
        # Executed copies take their sources' paths, so that a page's links lead to the source.
        stage = Path(scratch) / "stage"
        shutil.copytree(project_root() / "book", stage / "book")
        shutil.copy(project_root() / "_toc.yml", stage)
        config = yaml.safe_load((project_root() / "_config.yml").read_bytes())
        config["execute"] = {"execute_notebooks": "off"}
        (stage / "_config.yml").write_text(yaml.safe_dump(config))
        (stage / "notebooks").mkdir()
        for name in chapters():
            executed = own.get(name) or _replay(name, Path(scratch))
            _stage_notebook(executed, stage / "notebooks" / f"{name}.ipynb")
        _run_jupyter_book(stage)

        html = out / "html"
        if html.exists():
            if any(html.iterdir()) and not (html / ".buildinfo").exists():
                raise InputError(
                    f"{html} holds files that are not a built book. Choose another --out."
                )
            shutil.rmtree(html)
        shutil.copytree(stage / "_build" / "html", html)
    return html


def _replay(chapter: str, out: Path) -> Path:
    return run_chapter(chapter, out, {"scale": "book"}) / f"{chapter}.ipynb"


def _stage_notebook(source: Path, target: Path) -> None:
    """Copy a notebook without what belongs to one machine: paths, logs and live widgets."""
    notebook = nbformat.read(source, as_version=4)
    notebook.cells = [
        cell
        for cell in notebook.cells
        if "injected-parameters" not in cell.metadata.get("tags", [])
    ]
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        if cell.cell_type != "code":
            continue
        if any(output.output_type == "error" for output in cell.outputs):
            raise InputError(f"{source} stopped with an error, so it can't be published.")
        cell.outputs = [
            output
            for output in cell.outputs
            if output.output_type != "stream"
            and "application/vnd.jupyter.widget-view+json" not in output.data
        ]
        # MyST-NB reads a figure's description from its cell, and not from the output that has it.
        pictures = [output.metadata.get("image/png", {}) for output in cell.outputs]
        if descriptions := [picture["alt"] for picture in pictures if "alt" in picture]:
            cell.metadata["mystnb"] = {"image": {"alt": " ".join(descriptions)}}
    nbformat.write(notebook, target)


def _run_jupyter_book(stage: Path) -> None:
    launch = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command = [*launch, "build", str(stage), "--warningiserror", "--keep-going", "--quiet"]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode:
        raise InputError(f"jupyter-book failed:\n{built.stderr}")
