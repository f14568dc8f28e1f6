import nbformat
from click.testing import CliRunner

from tests.colab import check

RICH = "class Rich({}):\n    def _repr_html_(self): return '<b>bold</b>'\nRich()"
HARMLESS = ["'plain text'", RICH.format("object"), "import sys; print('50%|##', file=sys.stderr)"]
FAULTY = [
    "import warnings; warnings.warn('going away', FutureWarning)",
    RICH.format("str"),
    "import ipywidgets\nwith ipywidgets.Output(): display(Rich())",
    "1 / 0",
]


def test_it_finds_a_warning_a_rich_string_and_an_error_and_nothing_else(tmp_path):
    for name, sources in {"good": HARMLESS, "bad": HARMLESS + FAULTY}.items():
        cells = list(map(nbformat.v4.new_code_cell, sources))
        nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / f"{name}.ipynb")
    paths = map(str, tmp_path.glob("*.ipynb"))
    result = CliRunner().invoke(check.main, [*paths, "--scale", "smoke"])
    assert result.exit_code == 1
    assert "good at smoke scale: passed" in result.output
    faults = [line.strip() for line in result.output.splitlines() if line.startswith("  ")]
    assert faults[0].startswith("cell 4: a warning") and "FutureWarning: going away" in faults[0]
    assert faults[1].startswith("cell 5: a rich output is a string")
    assert faults[2] == "cell 7: an error:" and "ZeroDivisionError" in result.output
    assert faults[-1].startswith("widget") and "a rich output is a string" in faults[-1]
