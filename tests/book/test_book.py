import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from fairrepro.locations import chapters, project_root


@pytest.fixture(scope="module")
def html(published_runs, command):
    finished = command(published_runs.parent, "book", "--runs", published_runs)
    assert finished.returncode == 0, finished.stderr
    return published_runs.parent / "_build/html"


@pytest.mark.parametrize("chapter", chapters())
def test_a_chapter_opens_with_its_findings_and_leaks_nothing(html, chapter):
    page = (html / f"notebooks/{chapter}.html").read_text()
    opening = page[page.index("<article") :].split("<h2")[0]
    assert 'class="verdict' in opening
    assert "replayed from the published record" in opening
    for image in re.findall(r"<img [^>]*_images/[^>]*>", page):
        assert re.search(r'alt="[\w-]+ \w+', image)
    for text in (page, (html / f"_sources/notebooks/{chapter}.ipynb").read_text()):
        assert not any(
            leak in text for leak in ["Traceback", str(project_root()), str(html.parents[1])]
        )


def test_the_record_is_small():
    assert sum(path.stat().st_size for path in (project_root() / "results").rglob("*.zip")) < 10e6


def test_the_explorer_works_without_a_kernel_or_a_network(html):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.route(re.compile("^http"), lambda route: route.abort())
        tab.goto((html / "notebooks/clip_fairface.html").as_uri())
        panel, lists = tab.locator(".explorer [data-key]:visible"), tab.locator(".explorer select")
        seen = {panel.inner_text()}
        for position, option in enumerate(["ViT-B-32/openai", "race: ARGP", "age"]):
            lists.nth(position).select_option(option)
            seen.add(panel.inner_text())
        assert len(seen) == 4
        assert "more than 70" in panel.inner_text()
