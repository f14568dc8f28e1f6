import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from fairrepro.errors import InputError
from fairrepro.site.staging import stage_notebook


def published(folder, **summary):
    def cell(text, *tags):
        output = new_output("display_data", {"text/html": text})
        return new_code_cell(outputs=[output], metadata={"tags": list(tags)})

    injected = new_code_cell(
        'data_dir = "/home/user/a&b"', metadata={"tags": ["injected-parameters"]}
    )
    cells = [injected, cell("a face", "private"), cell("87% on /home/user/a&amp;b")]
    nbformat.write(new_notebook(cells=cells), folder / "run.ipynb")
    if summary:
        (folder / "run.json").write_text(json.dumps({"chapter": "c", "units": []} | summary))
    stage_notebook(folder / "run.ipynb", folder / "page.ipynb")
    return (folder / "page.ipynb").read_text()


def test_a_run_on_a_readers_files_shows_neither_them_nor_their_path(tmp_path):
    page = published(tmp_path, files=[], reads=["/home/user/a&b"])
    assert "87% on" in page
    assert "a face" not in page and "/home/user" not in page


def test_only_a_run_that_is_known_to_have_read_no_file_keeps_its_private_cells(tmp_path):
    assert "a face" not in published(tmp_path)
    assert "a face" in published(tmp_path, files=[], reads=[])
    with pytest.raises(InputError, match="earlier version"):
        published(tmp_path, files=[])
