import symtable
import typing

import nbformat
import papermill
import pytest

from fairrepro.io.folders import chapters, project_root
from fairrepro.site.parameters import settings_class


def read(chapter):
    return nbformat.read(project_root() / f"notebooks/{chapter}.ipynb", as_version=4)


@pytest.mark.parametrize("chapter", chapters())
def test_sources_hold_no_output_and_no_injected_cell(chapter):
    notebook = read(chapter)
    assert notebook.metadata.kernelspec.name == "python3"
    for cell in notebook.cells:
        assert not cell.get("outputs")
        assert "injected-parameters" not in cell.metadata.get("tags", [])


@pytest.mark.parametrize("chapter", chapters())
@pytest.mark.parametrize("scale", ["smoke", "quick", "book", "paper"])
def test_the_parameters_cell_lists_every_setting_and_overrides_no_scale(chapter, scale):
    [cell] = [cell for cell in read(chapter).cells if "parameters" in cell.metadata.get("tags", [])]
    parameters = {}
    exec(cell.source, dict(vars(typing)), parameters)
    parameters.pop("__annotations__", None)
    settings = settings_class(chapter)
    visible = papermill.inspect_notebook(project_root() / f"notebooks/{chapter}.ipynb")
    assert set(visible) == set(parameters) == set(settings.model_fields)
    assert settings.resolve(**parameters | {"scale": scale}) == settings.resolve(scale=scale)


@pytest.mark.parametrize("chapter", chapters())
def test_no_later_cell_reassigns_a_parameter(chapter):
    # Or running the settings cell again would read that value.
    cells = [cell for cell in read(chapter).cells if cell.cell_type == "code"]
    later = [cell.source for cell in cells if "parameters" not in cell.metadata.get("tags", [])]
    symbols = symtable.symtable("\n".join(later), chapter, "exec").get_symbols()
    assigned = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    assert not assigned & set(settings_class(chapter).model_fields)


@pytest.mark.parametrize("chapter", chapters())
def test_what_the_book_folds_is_folded_in_jupyterlab(chapter):
    for cell in read(chapter).cells:
        tags = set(cell.metadata.get("tags", []))
        if tags & {"hide-input", "remove-input", "remove-cell"} and "parameters" not in tags:
            assert cell.metadata.jupyter.source_hidden, cell.source
