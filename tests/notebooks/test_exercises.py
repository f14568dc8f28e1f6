"""Each chapter with its exercises' solutions pasted in, as a student would."""

import json
import re
from html import escape

import nbformat
import papermill
import pytest

from fairrepro.io.folders import chapters, notebook_path


def execute(notebook, folder):
    nbformat.write(notebook, folder / "edited.ipynb")
    parameters = {"scale": "smoke", "output_dir": str(folder / "out")}
    return papermill.execute_notebook(
        folder / "edited.ipynb", None, parameters, progress_bar=False, cwd=folder
    )


@pytest.mark.parametrize("chapter", chapters())
def test_the_solutions_run_beside_the_originals(chapter, tmp_path):
    notebook = nbformat.read(notebook_path(chapter), as_version=4)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    solutions = re.findall(r"Solution</summary>.*?```python\n(.*?)```", prose, re.S)
    assert len(solutions) >= 2
    [turn] = [cell for cell in notebook.cells if "your-turn" in cell.metadata.get("tags", [])]
    turn.source = "\n".join(solutions)

    cells = execute(notebook, tmp_path).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for solution in solutions:
        names = re.findall(r'^[A-Z_]+\["(.+?)"\] =', solution, re.M)
        assert names and all(escape(name) in shown for name in names), solution
    assert json.loads((tmp_path / "out/run.json").read_text())["units"]


@pytest.mark.parametrize(
    ("line", "message"),
    [('scale = "quik"', "scale can't be 'quik'"), ("epoch = 1", "Did you mean 'epochs'?")],
)
def test_a_slip_in_the_parameters_cell_gives_one_sentence(tmp_path, line, message):
    notebook = nbformat.read(notebook_path("fscl"), as_version=4)
    [cell] = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    cell.source += f"\n{line}"
    with pytest.raises(papermill.PapermillExecutionError) as error:
        papermill.execute_notebook(notebook, None, progress_bar=False)
    [sentence] = error.value.traceback
    assert message in sentence
