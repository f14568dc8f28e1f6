"""Run notebooks as Colab would, and fail on an error, a warning or a rich output that is a string.

`make colab` runs this with the packages in versions.txt. Name notebooks to check only those.
"""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click
import nbformat
from joblib import Parallel, delayed
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from fairrepro.io.folders import notebook_path, notebooks

#: Colab adds this to the output of every `str`, subclasses too, and then shows only the text.
STRING_MARK = "application/vnd.google.colaboratory.intrinsic+json"
SET_UP = f"""
def set_up():
    import sys
    from IPython.core.formatters import JSONFormatter

    assert sys.prefix == {sys.prefix!r}, "The python3 kernel belongs to another environment."
    formatters = get_ipython().display_formatter
    marker = JSONFormatter(parent=formatters, format_type={STRING_MARK!r}, print_method="_unused_")
    marker.for_type(str, lambda text: dict(type="string"))
    formatters.formatters[{STRING_MARK!r}] = marker

set_up()
del set_up
"""
_WARNING = re.compile(r"^.*(?:\wWarning: |\bWARNING\b).*", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def find_faults(path: Path, scale: str, folder: Path) -> list[str]:
    """Run a notebook in `folder`, with an empty cache and no data set, and say what went wrong."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(SET_UP))
    environment = os.environ | {
        "FAIRREPRO_SCALE": scale,
        "FAIRREPRO_CACHE": str(folder / "cache"),
        "FAIRREPRO_DATA": str(folder / "data"),
        "IPYTHONDIR": str(folder / "ipython"),
    }
    client = NotebookClient(notebook, kernel_name="python3", startup_timeout=300)
    # An error stops the run, and stays among its cell's outputs.
    with suppress(CellExecutionError):
        client.execute(cwd=folder, env=environment)
    # An `Output` widget keeps what it captures, errors too, out of the cell.
    places = {f"cell {number}": cell for number, cell in enumerate(notebook.cells)}
    places |= {f"widget {name}": state for name, state in client.widget_state.items()}
    return [
        f"{name}: {fault}"
        for name, place in places.items()
        for fault in _faults(place.get("outputs", []))
    ]


def _faults(outputs: list[dict]) -> Iterator[str]:
    for output in outputs:
        data = output.get("data", {})
        if output["output_type"] == "error":
            yield "an error:\n" + _COLOUR.sub("", "\n".join(output["traceback"]))
        elif output.get("name") == "stderr":
            yield from (f"a warning: {line}" for line in _WARNING.findall(output["text"]))
        elif STRING_MARK in data and set(data) - {STRING_MARK, "text/plain"}:
            yield f"a rich output is a string, so Colab shows {data['text/plain'][:60]}"


def _check(path: Path, scale: str) -> tuple[str, list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        return f"{path.stem} at {scale} scale", find_faults(path, scale, Path(folder))


@click.command(help=__doc__)
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--scale", "scales", multiple=True, default=["smoke", "book"], show_default=True)
def main(paths: tuple[Path, ...], scales: tuple[str, ...]) -> None:
    # The old kernel's debugger would otherwise complain as it is imported.
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"
    paths = paths or tuple(map(notebook_path, notebooks()))
    checks = [delayed(_check)(path, scale) for scale in scales for path in paths]
    # Threads are enough, as each notebook has a kernel of its own.
    outcomes = Parallel(-1, prefer="threads", return_as="generator_unordered")(checks)
    failed = False
    for name, faults in outcomes:
        print(f"{name}: {'FAILED' if faults else 'passed'}", *faults, sep="\n  ", flush=True)
        failed |= bool(faults)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
