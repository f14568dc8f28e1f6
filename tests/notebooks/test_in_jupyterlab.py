"""A chapter with a live kernel, in a real browser."""

import json
import shutil

from playwright.sync_api import expect

from fairrepro.io.folders import project_root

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


def test_run_all_fills_the_opening_and_the_prompt_box_answers(lab, tab, run_all):
    folder, address = lab
    shutil.copy(project_root() / "notebooks/clip_fairface.ipynb", folder)
    run_all(address("clip_fairface.ipynb"))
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
