"""Building the HTML book from executed notebooks."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import yaml
from joblib import Parallel, cpu_count, delayed

from fairrepro.errors import InputError
from fairrepro.io.folders import REPLAY_ONLY, chapters, notebooks, project_root
from fairrepro.site.execution import execute, run_chapter
from fairrepro.site.mathjax import mathjax_script
from fairrepro.site.placing import check_folder, place_book
from fairrepro.site.staging import stage_notebook


def build_book(out: Path, runs: Path | None = None, *, offline: bool = False) -> Path:
    """Write the book to `out/html`. Chapters that `runs` lacks are replayed from `results/`."""
    own = {name: runs / name / f"{name}.ipynb" for name in chapters()} if runs else {}
    own = {name: path for name, path in own.items() if path.exists()}
    if runs and not own:
        raise InputError(f"{runs} holds no finished run. Pass the --out folder of `fairrepro run`.")
    html = out / "html"
    check_folder(html, ["index.html"])

    with tempfile.TemporaryDirectory() as scratch:
        # Executed copies take their sources' paths, so that a page's links lead to the source.
        stage = Path(scratch) / "stage"
        _stage_prose(stage, offline=offline)
        replayed = _replay([name for name in notebooks() if name not in own], Path(scratch))
        for name, executed in (own | replayed).items():
            stage_notebook(executed, stage / "notebooks" / f"{name}.ipynb")
        _run_jupyter_book(stage)
        place_book(stage / "_build" / "html", html)
    return html


def _stage_prose(stage: Path, *, offline: bool) -> None:
    shutil.copytree(project_root() / "book", stage / "book")
    shutil.copy(project_root() / "_toc.yml", stage)
    config = yaml.safe_load((project_root() / "_config.yml").read_bytes())
    config["execute"] = {"execute_notebooks": "off"}
    if offline:
        script = mathjax_script()
        shutil.copy(script, stage / "book/_static")
        config["sphinx"]["config"]["mathjax_path"] = script.name
    (stage / "_config.yml").write_text(yaml.safe_dump(config))
    (stage / "notebooks").mkdir()


def _replay(names: list[str], out: Path) -> dict[str, Path]:
    def replay(name: str) -> Path:
        if name in chapters():
            return run_chapter(name, out, {}) / f"{name}.ipynb"
        execute(name, out / f"{name}.ipynb", {})
        return out / f"{name}.ipynb"

    # Threads are enough, as each notebook has a kernel of its own, which inherits these variables.
    with patch.dict(os.environ, {REPLAY_ONLY: "1", "FAIRREPRO_SCALE": "book"}):
        copies = Parallel(cpu_count(), prefer="threads")(map(delayed(replay), names))
    return dict(zip(names, copies, strict=True))


def _run_jupyter_book(stage: Path) -> None:
    launch = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command = [*launch, "build", str(stage), "--warningiserror", "--keep-going", "--quiet"]
    built = subprocess.run(command, capture_output=True, text=True, check=False)
    if built.returncode:
        raise InputError(f"jupyter-book failed:\n{built.stderr}")
