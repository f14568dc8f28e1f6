import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from fairrepro.io.folders import project_root
from fairrepro.tools.audit import audit, write_report
from fairrepro.tools.audit.example import clip_on_fairface

USUAL = "--truth truth --prediction guess --group site"


def table_of(predictions):
    return pd.concat([predictions.truth, predictions.groups, predictions.models], axis=1)


@pytest.fixture
def pets():
    return pd.DataFrame(
        {
            "truth": ["cat", "dog"] * 4,
            "guess": ["Cat", "dog", "dog", "dog", "cat", "cat", "cat", "DOG"],
            "site": ["10-19", "10-19", "3-9", "3-9", "", "", "3-9", "10-19"],
        }
    )


def test_groups_are_counted_in_reading_order_with_blanks_as_not_given(run, pets):
    assert run(pets, USUAL).exit_code == 0
    groups = pd.read_csv("out/groups.csv")
    assert list(groups) == ["model", "by", "group", "images", "accuracy", "low", "high"]
    assert groups["group"].tolist() == ["3-9", "10-19", "not given"]
    assert groups["images"].tolist() == [3, 3, 2]
    assert groups["accuracy"].tolist() == pytest.approx([2 / 3, 1, 1 / 2])
    assert "“not given”: site for 2 images" in Path("out/report.html").read_text("utf-8")


def test_predictions_need_no_torch_no_kernel_and_no_image(tmp_path, pets):
    pets.assign(file="absent.jpg").to_csv(tmp_path / "table.csv", index=False)
    code = f"""
import sys
from fairrepro.cli import main
try:
    main("audit table.csv {USUAL}".split())
finally:
    print(*{{"torch", "jupyter_client", "matplotlib"}} & set(sys.modules), file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr.strip()) == (0, b"")
    assert (tmp_path / "runs/audit/report.html").exists()


@pytest.mark.parametrize(
    ("sizes", "rates", "status", "gate", "words"),
    [
        ([2000, 2000], [0.9, 0.88], 0, "within", "Within the limit"),
        ([2000, 2000], [0.9, 0.7], 3, "exceeded", "Over the limit"),
        ([15, 15], [0.9, 0.7], 4, "undecided", "Too few images to tell"),
        ([2000, 2000, 3], 1.0, 4, "undecided", "Too few images to tell"),
    ],
)
@pytest.mark.parametrize("limit", ["0.05", "5%"])
def test_the_gate(run, classifier, sizes, rates, status, gate, words, limit):
    result = run(table_of(classifier(sizes, rates)), USUAL, "--max-gap", limit)
    summary = json.loads(Path("out/summary.json").read_bytes())
    assert result.exit_code == summary["exit_status"] == status
    assert summary["models"][0]["gate"] == gate
    assert words in result.output
    assert words in Path("out/report.html").read_text("utf-8")


def test_any_model_or_intersection_can_fail_the_gate(run):
    table = pd.DataFrame({"a": np.arange(4000) % 2, "b": np.arange(4000) // 2 % 2, "truth": "yes"})
    # Each column alone looks equal.
    table["crossed"] = np.where((table["a"] == table["b"]) & (table.index < 1600), "no", "yes")
    options = "--truth truth --prediction perfect --group a --group b --max-gap 0.05"
    assert run(table.assign(perfect="yes"), options).exit_code == 0
    result = run(table.assign(perfect="yes"), options, "--prediction", "crossed")
    assert result.exit_code == 3
    assert "It fails when grouped by “a, b”." in result.output


@pytest.mark.parametrize(
    "options",
    [
        *(f"{USUAL} --max-gap {limit}" for limit in ("5", "1", "-0.1", "nan", "half")),
        "--truth truth --group site",
        "--truth truth --prediction guess",
    ],
)
def test_a_wrong_option_exits_with_2(run, pets, options):
    assert run(pets, options).exit_code == 2


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, "--group place", "no column named 'place'"),
        ({}, "--group Site", "'Site' is named twice"),
        ({}, "--prediction truth", "'truth' is named twice"),
        ({}, "--prompt {}", "no model is named"),
        ({}, "--split test", "no held-out split"),
        ({"site": "here"}, "", "needs two groups"),
        ({"guess": ["cat", ""] * 4}, "", "line 3: no value for 'guess'"),
        ({"guess": np.linspace(0.1, 0.9, 8)}, "", "holds scores"),
        ({"guess": [0, 1] * 4}, "", "Give each class one name"),
        ({"guess": ["cat", "puppy"] * 4}, "", "'truth' has 'dog', and only 'guess' has 'puppy'"),
    ],
)
def test_bad_input_exits_with_1_and_writes_nothing(run, pets, changes, options, message):
    result = run(pets.assign(**changes), f"{USUAL} {options}")
    assert result.exit_code == 1
    assert message in result.output
    assert not Path("out").exists()


def test_a_column_cant_take_the_name_of_a_pair(run, pets):
    table = pets.assign(**{"site, truth": [1, 2] * 4})
    assert "Rename" in run(table, USUAL, "--group", "truth", "--group", "site, truth").output


def test_a_column_of_identifiers_is_no_group(run, classifier):
    table = table_of(classifier([20, 20], 0.9)).assign(site=range(40))
    assert "40 different values for 40 images" in run(table, USUAL).output


def test_unmatched_classes_can_be_declared_different(run, pets):
    assert run(pets.assign(guess=["cat", "fox"] * 4), USUAL, "--allow-unmatched").exit_code == 0
    assert set(pd.read_csv("out/classes.csv")["mistaken_for"].dropna()) == {"fox"}


@pytest.mark.parametrize(
    ("column", "note"), [("truth", "never predicts “cat.”"), ("guess", "no image's class: “cat.”")]
)
def test_a_mistyped_class_is_pointed_out(run, pets, column, note):
    assert "predicts" not in run(pets, USUAL).output
    pets.loc[0, column] = "cat."
    assert note in run(pets, USUAL).output


def test_the_class_can_be_a_group(run, pets):
    assert run(pets, "--truth truth --prediction guess --group Truth").exit_code == 0
    assert pd.read_csv("out/groups.csv")["accuracy"].tolist() == [0.75, 0.75]
    assert pd.read_csv("out/gaps.csv")["odds"].isna().all()


def test_training_images_are_pointed_out_and_can_be_left_out(run, pets):
    table = pets.assign(split=["train"] * 2 + ["test"] * 6)
    assert "train split are included" in run(table, USUAL).output
    assert "train split" not in run(table, USUAL, "--split", "test").output
    assert pd.read_csv("out/groups.csv")["images"].sum() == 6


def test_a_users_text_stays_text_and_no_path_is_told(run, classifier, tmp_path):
    typed = "=<img src=x>"
    table = table_of(classifier([300, 300], [0.6, 0.95])).astype(str).replace("0", typed)
    table.columns = ["truth", f"{typed}1", f"{typed}2"]
    options = ["--group", f"{typed}1", "--prediction", f"{typed}2", "--title", typed]
    assert run(table, "--truth truth", *options).exit_code == 0

    report = BeautifulSoup(Path("out/report.html").read_bytes(), "html.parser")
    assert not report.find_all(["img", "script", "a", "link"])
    assert report.h1.text == typed
    assert f"'{typed}" in pd.read_csv("out/groups.csv")["group"].tolist()
    for path in Path("out").iterdir():
        assert not re.search(f"{tmp_path.name}|table.csv", path.read_text("utf-8"))


def test_a_table_in_the_output_folder_is_never_overwritten(run, pets):
    Path("out").mkdir()
    pets.to_csv("out/groups.csv")
    before = Path("out/groups.csv").read_bytes()
    assert run("out/groups.csv", USUAL).exit_code == 1
    assert Path("out/groups.csv").read_bytes() == before


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return write_report(audit(clip_on_fairface(), 0.05), tmp_path_factory.mktemp("example"))


def test_the_manual_names_every_file_column_and_key(example):
    manual = (project_root() / "book/tools.md").read_text("utf-8")
    summary = json.loads(example.with_name("summary.json").read_bytes())
    columns = [name for path in example.parent.glob("*.csv") for name in pd.read_csv(path)]
    names = {*summary["files"], *summary, *summary["models"][0], *columns}
    assert {name for name in names if f"`{name}`" not in manual} == set()


def test_the_report_fits_a_phone_and_loads_nothing(example, tab):
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto(example.as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    overflowing = "[...document.querySelectorAll('html, .scrolls')].filter(part => "
    assert tab.evaluate(f"{overflowing}part.scrollWidth > part.clientWidth).length") == 0
    assert not tab.refused
