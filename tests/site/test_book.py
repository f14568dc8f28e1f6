"""The built book, as files and in a real browser with no outside network."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pandas as pd
import pytest
import yaml
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from fairrepro.io.folders import chapters, project_root

TOC = yaml.safe_load((project_root() / "_toc.yml").read_bytes())
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]
# With everything unfolded: the verdicts, figures, bars and formulas that stick out of their box.
CLIPPED = """() => {
    document.querySelectorAll("article details").forEach(details => details.open = true);
    const parts = document.querySelectorAll(".verdict, .number span, meter, mjx-container > svg");
    const box = part => part.closest(".scrolls, article").getBoundingClientRect();
    return [...parts]
        .filter(part => part.getBoundingClientRect().right > box(part).right + 1)
        .map(part => part.textContent || part.outerHTML.slice(0, 80));
}"""


@pytest.fixture(scope="module")
def html(published_runs, command, tmp_path_factory):
    folder, offline = tmp_path_factory.mktemp("book"), ["--offline"] * bool(shutil.which("npm"))
    finished = command(folder, "book", "--runs", published_runs, *offline)
    assert finished.returncode == 0, finished.stderr
    return folder / "_build/html"


@pytest.fixture(scope="module")
def soups(html):
    return {
        (html / f"{page}.html"): BeautifulSoup((html / f"{page}.html").read_text(), "html.parser")
        for page in PAGES
    }


@pytest.fixture(scope="module")
def site(html):
    if not shutil.which("npm"):
        pytest.skip("npm is not on the PATH")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=html)
    ) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.mark.parametrize("chapter", chapters())
def test_a_chapter_opens_with_its_findings(html, soups, chapter):
    article = soups[html / f"notebooks/{chapter}.html"].article
    opening = str(article).split("<h2")[0]
    assert 'class="verdict' in opening
    assert "replayed from the published record" in opening
    assert "Its central claims" in opening
    # This copy doesn't know its address, so a button would lead nowhere.
    assert not article.find("a", string="Open in Colab")
    assert all(re.match(r"[\w-]+ \w+", image["alt"]) for image in article("img"))


def test_no_page_leaks_a_path_a_warning_or_a_progress_bar(html):
    leaks = [
        "Traceback",
        "Warning:",
        "%|",
        "site-packages",
        str(project_root()),
        str(html.parents[2]),
    ]
    for path in [*(html / f"{page}.html" for page in PAGES), *html.glob("_sources/notebooks/*")]:
        assert not [leak for leak in leaks if leak in path.read_text()], path


def test_every_internal_link_leads_somewhere(soups):
    anchors = {path: {tag["id"] for tag in soup(id=True)} for path, soup in soups.items()}
    for path, soup in soups.items():
        for link in soup.select("a[href]:not([href^=http])"):
            file, fragment = urldefrag(unquote(link["href"]))
            target = (path.parent / file).resolve() if file else path
            assert target.exists(), (path, link)
            assert not fragment or fragment in anchors[target], (path, link)


@pytest.mark.parametrize("chapter", chapters())
def test_the_scoreboard_links_each_verdict_to_its_evidence(html, soups, published_runs, chapter):
    links = soups[html / "book/scoreboard.html"].article.select(f"td a[href*='/{chapter}.html']")
    shown = {link.text: link.find_parent("tr").find(class_="verdict").text for link in links}
    claims = pd.read_csv(published_runs / chapter / "claims.csv").query("verdict != 'not run'")
    assert shown == dict(zip(claims["statement"], claims["verdict"], strict=True))
    page = soups[html / f"notebooks/{chapter}.html"]
    for link in links:
        assert not page.find(id=urldefrag(link["href"]).fragment).find_parent(class_="claims")


def test_the_front_page_gives_all_five_answers_on_its_first_screen(site, tab, published_runs):
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.goto(f"{site}/book/intro.html")
    for chapter in chapters():
        answer = tab.locator(".answer", has=tab.locator(f"a[href*={chapter}]"))
        expect(answer).to_be_in_viewport(ratio=1)
        claims = pd.read_csv(published_runs / chapter / "claims.csv")
        assert 1 <= claims["central"].sum() <= 3
        expect(answer.locator(".square")).to_have_count(len(claims))
        quoted = list(claims["evidence"]).count("reanalysis")
        expect(answer.locator(".square.quoted")).to_have_count(quoted)


def test_the_readme_gives_the_books_answers(html, soups):
    readme = (project_root() / "README.md").read_text()
    written = dict(re.findall(r"^\| `(\w+)` \| .+? \| (.+?) \|", readme, re.MULTILINE))
    answers = soups[html / "book/intro.html"].select(".answer")
    assert written == {
        Path(each.a["href"]).stem: each.find(class_="verdict").text for each in answers
    }


def test_no_page_or_table_shows_a_signed_zero_or_an_infinity(soups, published_runs):
    for path, soup in soups.items():
        for output in soup.select(".fairrepro"):
            assert not re.search(r"−0\.0+\b|\b(nan|inf)\b", output.get_text(" ")), path
    for path in published_runs.glob("*/*.csv"):
        assert not re.search(r",-?inf\b", path.read_text()), path


def test_the_parameter_reference_follows_the_notebooks(html, soups):
    rows = soups[html / "book/parameters.html"].select("#fscl tr")
    [epochs] = [
        row.get_text(" ", strip=True) for row in rows if row.code and row.code.text == "epochs"
    ]
    assert "passes over the training set" in epochs and "paper: 100" in epochs
    assert "whole number, from " in epochs


def test_the_record_is_small():
    assert sum(path.stat().st_size for path in (project_root() / "results").rglob("*.zip")) < 10e6


def test_every_page_loads_whole_and_fits_a_phone(site, tab):
    failures = []
    tab.on(
        "response",
        lambda response: response.ok or response.status == 304 or failures.append(response.url),
    )
    tab.set_viewport_size({"width": 390, "height": 800})
    for page in PAGES:
        tab.goto(f"{site}/{page}.html")
        if formulas := tab.locator(".math").count():
            expect(tab.locator(".math mjx-container svg[role=img]")).to_have_count(formulas)
        expect(tab.locator("[data-mjx-error]")).to_have_count(0)
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth)"), page
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), page
        assert tab.evaluate(CLIPPED) == [], page
        expect(tab.locator(".cell_output :not(a) > img")).to_have_count(0)
    assert (failures, tab.refused) == ([], [])
    chapter = tab.locator(".bd-docs-nav").get_by_role("link", name="BiasEnsemble")
    expect(chapter).not_to_be_in_viewport()
    tab.locator("button.primary-toggle:visible").first.click()
    expect(chapter).to_be_in_viewport()


def test_search_finds_a_chapter(site, tab):
    tab.goto(f"{site}/search.html?q=detectors")
    expect(tab.locator("#search-results a").filter(has_text="BiasEnsemble").first).to_be_visible()


def test_figures_keep_their_colours_in_the_dark(site, tab):
    tab.emulate_media(color_scheme="dark")
    for page in ("notebooks/bias_ensemble", "notebooks/fscl"):
        tab.goto(f"{site}/{page}.html")
        expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
        assert "invert" not in tab.locator("article img").first.evaluate(
            "e => getComputedStyle(e).filter"
        )
        body, text = (
            tab.locator(css).first.evaluate("e => getComputedStyle(e).color")
            for css in ("article > section > p", ".fairrepro .lead")
        )
        assert text == body
        box = tab.locator(".fairrepro").first.locator("..")
        expect(box).to_have_css("background-color", "rgba(0, 0, 0, 0)")


@pytest.mark.parametrize(
    ("chapter", "choices", "expected"),
    [
        ("clip_fairface", ["ViT-B-32/openai", "race: ARGP", "age"], "more than 70"),
        ("ssl_ieat", ["DINOv2", "block 11", "own"], "tests count as biases"),
    ],
)
def test_the_explorers_work_without_a_kernel(site, tab, chapter, choices, expected):
    tab.goto(f"{site}/notebooks/{chapter}.html")
    panel, lists = tab.locator(".explorer [data-key]:visible"), tab.locator(".explorer select")
    seen = {panel.inner_text()}
    for position, option in enumerate(choices):
        lists.nth(position).select_option(option)
        seen.add(panel.inner_text())
    assert len(seen) == 4
    assert expected in panel.inner_text()


def test_the_api_pages_examples_run():
    examples = re.findall(
        r"```python\n(.*?)```", (project_root() / "book/api.md").read_text(), re.S
    )
    names = {}
    for example in examples:
        exec(example, names)
    assert names["low"] <= names["value"] <= names["high"]
    assert 0 < names["result"].p_value <= 1
