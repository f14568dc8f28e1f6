"""The collection notebook as an annotator meets it: a live kernel, on a laptop's screen."""

import nbformat
import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import expect

from fairrepro.artemis import read_rounds
from fairrepro.io.folders import notebook_path

PERSIAN = "\u0645\u06cc\u200c\u062a\u0631\u0633\u0645"
SLOW = 60_000


def test_an_annotator_labels_chooses_corrects_and_outlives_the_kernel(lab, tab, run_all):
    folder, address = lab
    (folder / "art").mkdir()
    for number, colour in enumerate(np.random.default_rng(0).integers(256, size=(25, 3)).tolist()):
        size = (900, 600) if number % 2 else (300, 900)
        Image.new("RGB", size, tuple(colour)).save(folder / f"art/{number:02}.jpg")
    labels = [f"art,{number:02},awe,Vast." for number in range(1, 25)]
    (folder / "v1.csv").write_text("\n".join(["art_style,painting,emotion,utterance", *labels]))
    notebook = nbformat.read(notebook_path("collect"), 4)
    [cell] = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    cell.source += "\npictures, labels, answers = 'art', 'v1.csv', 'one.csv'"
    cell.source += "\nimport os, pathlib; pathlib.Path('kernel.pid').write_text(str(os.getpid()))"
    nbformat.write(notebook, folder / "collect.ipynb")
    form = tab.locator(".collect")
    box = form.locator("textarea")

    def open_form(address=None):
        run_all(address)
        place = next(n for n, c in enumerate(notebook.cells) if c.source.startswith("Collection"))
        tab.evaluate(f"jupyterapp.shell.currentWidget.content.scrollToItem({place})")

    def click(*names):
        for name in names:
            form.get_by_role("button", name=name, exact=True).click()

    def shows(text):
        expect(form.get_by_text(text)).to_be_visible(timeout=SLOW)

    tab.set_viewport_size({"width": 1280, "height": 800})
    open_form(address("collect.ipynb"))
    shows("First round")
    click("sadness")
    box.fill(PERSIAN)
    click("Submit")
    shows("mostly negative")
    shows("one.csv: 1.")
    click("Submit")
    shows("Not saved. Choose one of the paintings.")

    typed = '=1+1 <img src=x onerror="document.title=1">'
    click("Choose 7", "awe")
    box.fill(typed)
    expect(form.locator(".large img")).to_have_count(2, timeout=SLOW)
    left, right = (each.bounding_box() for each in form.locator(".large img").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    assert min(left["width"], left["height"], right["width"], right["height"]) >= 320
    form.scroll_into_view_if_needed()
    expect(form).to_be_in_viewport(ratio=0.99)

    form.get_by_role("button", name="No image available").dblclick(delay=100)
    shows("Saved answer 2")
    click("Back")
    expect(box).to_have_value(typed, timeout=SLOW)
    click("Choose 7", "awe")
    # A kernel that has frozen, or whose connection has dropped, gives no sign of it.
    kernel = psutil.Process(int((folder / "kernel.pid").read_text()))
    kernel.suspend()
    try:
        click("Submit")
        shows("Not saved yet")
    finally:
        kernel.resume()
    shows("Saved your change")
    expect(form.get_by_text("Not saved yet")).to_be_hidden()
    first, contrastive = read_rounds(folder / "one.csv")
    assert first[["painting", "emotion", "utterance"]].to_numpy().tolist() == [
        ["00", "sadness", PERSIAN]
    ]
    [row] = contrastive.itertuples()
    assert (row.painting, row.anchor_painting, row.utterance) == ("07", "00", typed)
    assert contrastive.attrs["no_image"] == 0

    tab.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    box.fill("Too late.")
    click("Submit")
    shows("Not saved yet")
    expect(form.get_by_text("Saved your change")).to_be_hidden()
    expect(box).to_have_value("Too late.")

    tab.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    open_form()
    shows("1 of 125 answered")
    shows("one.csv: 2.")
