"""Building the HTML book from executed notebooks."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import nbformat
import yaml
from joblib import Parallel, cpu_count, delayed

from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write
from fairrepro.io.folders import cache_dir, chapters, project_root
from fairrepro.io.seals import is_damaged, seal
from fairrepro.site.execution import run_chapter

_MATHJAX = "mathjax@3.2.2"


def build_book(out: Path, runs: Path | None = None, *, offline: bool = False) -> Path:
    """Write the book to `out/html`. Chapters that `runs` lacks are replayed from `results/`."""
    own = {name: runs / name / f"{name}.ipynb" for name in chapters()} if runs else {}
    own = {name: path for name, path in own.items() if path.exists()}
    if runs and not own:
        raise InputError(f"{runs} holds no finished run. Pass the --out folder of `fairrepro run`.")
    html = out / "html"
    if html.exists() and any(html.iterdir()) and not (html / ".buildinfo").exists():
        raise InputError(f"{html} holds files that are not a built book. Choose another --out.")

    with tempfile.TemporaryDirectory() as scratch:
        # Executed copies take their sources' paths, so that a page's links lead to the source.
        stage = Path(scratch) / "stage"
        shutil.copytree(project_root() / "book", stage / "book")
        shutil.copy(project_root() / "_toc.yml", stage)
        config = yaml.safe_load((project_root() / "_config.yml").read_bytes())
        config["execute"] = {"execute_notebooks": "off"}
        if offline:
            script = _mathjax()
            shutil.copy(script, stage / "book/_static")
            config["sphinx"]["config"]["mathjax_path"] = script.name
        (stage / "_config.yml").write_text(yaml.safe_dump(config))
        (stage / "notebooks").mkdir()
        replayed = _replay([name for name in chapters() if name not in own], Path(scratch))
        for name, executed in (own | replayed).items():
            _stage_notebook(executed, stage / "notebooks" / f"{name}.ipynb")
        _run_jupyter_book(stage)
        if html.exists():
            shutil.rmtree(html)
        shutil.copytree(stage / "_build" / "html", html)
    return html


def _replay(names: list[str], out: Path) -> dict[str, Path]:
    """Threads are enough, as each notebook has a kernel of its own."""
    replays = (delayed(run_chapter)(name, out, {"scale": "book"}) for name in names)
    folders = Parallel(min(cpu_count(), len(chapters())), prefer="threads")(replays)
    return {name: folder / f"{name}.ipynb" for name, folder in zip(names, folders, strict=True)}


def _mathjax() -> Path:
    """The one script that the pages would otherwise load from elsewhere."""
    script = cache_dir() / "scripts" / _MATHJAX / "tex-svg.js"
    if script.exists() and not is_damaged(script):
        return script
    if not (npm := shutil.which("npm")):
        raise InputError(
            f"An offline book needs npm, to fetch {_MATHJAX}. Or put {script} there by hand."
        )
    with tempfile.TemporaryDirectory() as folder:
        packed = subprocess.run(
            [npm, "pack", _MATHJAX], cwd=folder, capture_output=True, text=True, check=False
        )
        if packed.returncode:
            raise InputError(
                f"Can't fetch {_MATHJAX}. You can put {script} there by hand.\n{packed.stderr}"
            )
        with (
            tarfile.open(next(Path(folder).glob("*.tgz"))) as archive,
            atomic_write(script) as scratch,
        ):
            content = archive.extractfile(f"package/es5/{script.name}")
            assert content is not None
            scratch.write_bytes(content.read())
    seal(script)
    return script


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
