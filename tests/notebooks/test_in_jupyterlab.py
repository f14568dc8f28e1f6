"""Live kernels behind JupyterLab, in a real browser."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from fairrepro.artemis import read_annotations
from fairrepro.io.folders import project_root

FORM = """
from pathlib import Path
from fairrepro.artemis.collection import Collection, Painting, Query
from fairrepro.artemis.form import CollectionForm
found = [Painting("Baroque", path.stem, path) for path in sorted(Path("art").iterdir())]
queries = [Query(found[0], True, found[2:]), Query(found[1], False, found[2:])]
CollectionForm(Collection(queries, "answers.csv"))
"""
SLOW_DOWNLOAD = """
import time
from huggingface_hub.utils import tqdm
from fairrepro.clip import prompt_box
def download(*arguments):
    for _ in tqdm(range(600), desc="the weights"):
        time.sleep(0.1)
prompt_box.load_clip = download
type(main_model).download_bytes = 599_000_000
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The folder that JupyterLab serves, and a function from a file there to its address."""
    folder, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    private = {
        f"JUPYTER{name}_DIR": str(folder / ".state")
        for name in ("_RUNTIME", "_CONFIG", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    private |= {
        "JUPYTER_TOKEN": token,
        "FAIRREPRO_SCALE": "smoke",
        "FAIRREPRO_CACHE": str(folder / "cache"),
    }
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
    ]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | private, stderr=subprocess.DEVNULL
    ) as server:
        while not (found := list(folder.glob(".state/jpserver-*-open.html"))):
            assert server.poll() is None
            time.sleep(0.1)
        port = json.loads(next(found[0].parent.glob("jpserver-*.json")).read_text())["port"]
        yield folder, lambda name: f"http://127.0.0.1:{port}/doc/tree/{name}?token={token}"
        server.terminate()


def run_all(tab, address=None):
    if address:
        tab.goto(address)
    kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext"
    tab.wait_for_function(f"{kernel}?.session?.kernel?.status == 'idle'", timeout=120_000)
    tab.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def test_the_form_saves_each_answer_and_carries_on_after_a_restart(lab, tab):
    folder, address = lab
    (folder / "art").mkdir()
    for number, colour in enumerate(np.random.default_rng(0).integers(256, size=(26, 3)).tolist()):
        Image.new("RGB", (40, 30), tuple(colour)).save(folder / f"art/{number:02}.jpg")
    nbformat.write(
        nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(FORM)],
            metadata={"kernelspec": {"name": "python3", "display_name": "Python"}},
        ),
        folder / "form.ipynb",
    )
    run_all(tab, address("form.ipynb"))
    expect(tab.locator(".widget-image")).to_have_count(25, timeout=60_000)
    tab.get_by_role("button", name="Submit").click()
    expect(tab.get_by_text("Not saved. Choose one of the paintings.")).to_be_visible(timeout=30_000)

    typed = '=1+1 <img src=x onerror="document.title=1">'
    for name in ("Choose 7", "sadness"):
        tab.get_by_role("button", name=name, exact=True).click()
    tab.locator(".widget-textarea textarea").fill(typed)
    tab.get_by_role("button", name="Submit").click()
    expect(tab.get_by_text("1 of 10 answered")).to_be_visible(timeout=30_000)
    [row] = read_annotations(folder / "answers.csv").itertuples()
    assert (row.painting, row.anchor_painting, row.emotion, row.utterance) == (
        "08",
        "00",
        "sadness",
        typed,
    )

    tab.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    tab.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    run_all(tab)
    expect(tab.get_by_text("mostly negative")).to_be_visible(timeout=60_000)
    tab.get_by_role("button", name="No image available").click()
    expect(tab.get_by_text("2 of 10 answered")).to_be_visible(timeout=30_000)
    assert read_annotations(folder / "answers.csv").attrs["no_image"] == 1


def test_run_all_fills_the_opening_and_the_prompt_box_answers(lab, tab):
    folder, address = lab
    shutil.copy(project_root() / "notebooks/clip_fairface.ipynb", folder)
    run_all(tab, address("clip_fairface.ipynb"))
    notebook = "jupyterapp.shell.currentWidget.content"
    cells = tab.evaluate(f"{notebook}.model.toJSON().cells")
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert "error" not in {output["output_type"] for output in outputs}
    assert "No verdicts: smoke scale" in json.dumps(outputs[:3])
    box = next(n for n, cell in enumerate(cells) if "widget-view" in json.dumps(cell))
    tab.evaluate(f"{notebook}.scrollToItem({box})")
    classify, result = tab.get_by_role("button", name="Classify"), tab.locator(".widget-html")
    for field in tab.locator(".widget-textarea textarea").all():
        field.fill("a {} face")
    classify.click()
    expect(result.get_by_role("cell", name="Latino Hispanic")).to_be_visible(timeout=60_000)
    tab.locator(".widget-dropdown select").select_option("age")
    expect(result.get_by_role("cell", name="more than 70")).to_be_visible(timeout=30_000)

    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    tab.evaluate(f"code => {kernel}.requestExecute({{code}}).done", SLOW_DOWNLOAD)
    classify.click()
    expect(result).to_contain_text("599 MB", timeout=30_000)
    tab.get_by_role("button", name="Download and classify").click()
    expect(tab.locator(".widget-output").get_by_text("the weights")).to_be_visible(timeout=30_000)
    tab.evaluate(f"{kernel}.interrupt()")
    expect(tab.get_by_text("Stopped.")).to_be_visible(timeout=30_000)
    expect(classify).to_be_enabled()
