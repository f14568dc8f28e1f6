import numpy as np
import pandas as pd
import pytest

from fairrepro.data.own import read_labels
from fairrepro.errors import InputError
from fairrepro.tools.mitigate.task import Task


@pytest.fixture
def task(tmp_path):
    """A task from its columns. Files only need to differ, as none is decoded."""

    def make(groups=(), seed=0, **columns):
        labels = pd.DataFrame(columns)
        labels["file"] = [f"{number}.png" for number in range(len(labels))]
        for file in labels["file"]:
            (tmp_path / file).write_text(file)
        labels.to_csv(tmp_path / "table.csv", index=False)
        images = read_labels(tmp_path / "table.csv", "label", groups=groups).images()
        return Task(images, "label", tuple(groups), seed)

    return make


def test_a_fifth_of_each_cell_is_tested_and_each_fold_has_its_share(task):
    columns = {"label": [*"ab"] * 125, "site": np.repeat([*"xy"], [200, 50])}
    table = task(["site"], **columns).table
    tested = table[table["split"] == "test"]
    assert pd.crosstab(tested["truth"], tested["group"]).to_numpy().tolist() == [[20, 5]] * 2
    assert tested["fold"].isna().all()
    assert set(table.groupby(["truth", "group", "fold"]).size()) == {16, 4}
    assert not task(["site"], seed=1, **columns).table["split"].equals(table["split"])


@pytest.mark.parametrize(
    ("given", "used"),
    [(["train", "valid", "test"], None), (["train", "train", "val"], ["train", "train", "test"])],
)
def test_given_splits_are_kept_and_validation_alone_becomes_the_test(task, given, used):
    table = task(label=[*"ab"] * 6, split=np.repeat(given, 4)).table
    assert table["split"].tolist() == np.repeat(used or given, 4).tolist()


def test_groups_combine_and_blank_or_tiny_ones_are_no_group(task):
    table = task(
        ["site", "age"],
        label=[*"ab"] * 17,
        site=["x"] * 10 + ["y"] * 10 + [""] * 12 + ["z"] * 2,
        age="old",
    ).table
    assert table["group"].value_counts().to_dict() == {"x, old": 10, "y, old": 10}


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"label": ["a"] * 9}, "Every image has the class a"),
        ({"label": ["a"] * 9 + ["b"]}, "fewer for b"),
        ({"label": [*"aabbc"], "split": ["train"] * 4 + ["test"]}, "fewer for c"),
        ({"label": [*"aabb"]}, "too few images to spare"),
        ({"label": [*"ab"] * 10, "site": "x", "groups": ["site"]}, "two groups of site"),
    ],
)
def test_data_that_cannot_be_learned_or_tested_is_refused(task, columns, cause):
    with pytest.raises(InputError, match=cause):
        _ = task(**columns).table
