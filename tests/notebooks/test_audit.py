import pandas as pd

from fairrepro.site.execution import execute


def test_the_notebook_writes_what_the_command_does(tmp_path, command):
    table = tmp_path / "table.csv"
    pets = {"pet": ["cat", "dog"] * 6, "guess": ["cat"] * 3 + ["dog"] * 9, "site": [*"abc"] * 4}
    pd.DataFrame(pets).to_csv(table)
    parameters = {"images": str(table), "truth": "pet", "groups": ["site"], "predictions": "guess"}
    parameters |= {"max_gap": 0.1, "title": "Pets", "output_dir": str(tmp_path / "notebook")}
    execute("audit", tmp_path / "audit.ipynb", parameters)
    options = "--truth pet --prediction guess --group site --max-gap 0.1 --title Pets --out command"
    command(tmp_path, "audit", table, *options.split())

    by_notebook, by_command = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}
        for folder in ("notebook", "command")
    )
    assert "report.html" in by_notebook
    assert by_notebook == by_command
