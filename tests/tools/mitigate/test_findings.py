import numpy as np
import pandas as pd
import pytest

from fairrepro.records import Record, Records
from fairrepro.tools.mitigate.findings import Findings
from fairrepro.tools.mitigate.report import report


def record(settings, **tables):
    return Record("", "", 1, settings, {}, {}, tables)


def findings(valid, test, *, images=2000, groups=True, origin="test"):
    """Plain is right on 70% of class b and all of a. The other's shares of b are given by split."""
    cells = pd.DataFrame({"truth": [*"ab"] * (images // 2), "group": [*"xxyy"] * (images // 4)})
    cells = cells.assign(group=cells["group"] if groups else None).astype("category")
    place = np.arange(images) / images

    def answers(split, share):
        prediction = cells["truth"].where(place < share, "a")
        return cells.assign(split=split, prediction=prediction, probability=0.9)

    def fit(name, *shares):
        both = pd.concat(map(answers, ["valid", "test"], shares), ignore_index=True)
        return record({"name": name}, answers=both)

    sizes = cells.groupby(["truth", "group"], dropna=False).size().reset_index(name="images")
    counts = pd.concat([sizes.assign(split=split) for split in ("train", "test")])
    files = pd.DataFrame([{"copies": 0, "skipped": 0, "test_origin": origin}])
    survey = record({"encoder": "an encoder"}, counts=counts, files=files)
    return Findings(survey, Records([fit("plain", 0.7, 0.7), fit("mine", valid, test)]))


@pytest.mark.parametrize(
    ("shares", "options", "saved", "outcome", "words"),
    [
        ((0.9, 0.9), {}, "mine", "helped", "the test images show a gain"),
        ((0.9, 0.5), {}, "mine", "helped", "the test images show no gain"),
        ((0.7, 0.9), {}, "plain", "not shown", "never chosen by its test"),
        ((0.6, 0.6), {}, "plain", "nothing helped", "No method helped"),
        ((0.7, 0.7), {"images": 40}, "plain", "not shown", "takes more images"),
        ((0.6, 0.6), {"groups": False}, "plain", "nothing helped", "weakest on “b”"),
        (
            (0.6, 0.6),
            {"groups": False, "origin": "drawn"},
            "plain",
            "not shown",
            "break the shortcut",
        ),
    ],
)
def test_validation_chooses_and_the_headline_says_what_the_data_show(
    shares, options, saved, outcome, words
):
    found = findings(*shares, **options)
    assert (found.saved, found.outcome) == (saved, outcome)
    assert words in " ".join(found.headline())


def test_the_report_warns_of_probabilities_that_are_too_high():
    assert b"too sure of itself where it says 80% to 95%" in report(findings(0.6, 0.6), "Title")
    assert b"nowhere clearly too sure" in report(findings(0.9, 0.9), "Title")
