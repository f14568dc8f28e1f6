import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fairrepro.data import generated, utkface
from fairrepro.errors import InputError
from fairrepro.fscl import measurements
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.tasks import Task


def cell_sizes(split):
    return split.cells().value_counts().to_dict()


@pytest.mark.parametrize(
    ("sensitive", "usual", "other"),
    [("ethnicity", "White", "not White"), ("age", "35 or over", "under 35")],
)
def test_the_imbalance_is_the_papers(task, sensitive, usual, other):
    splits = Task(task.images, ["gender"], [sensitive]).load(3, Sizes(160, 40), 24, 0)
    assert cell_sizes(splits["train"]) == {
        ("Male", usual): 60,
        ("Female", usual): 20,
        ("Male", other): 20,
        ("Female", other): 60,
    }
    assert {*cell_sizes(splits["valid"]).values(), *cell_sizes(splits["test"]).values()} == {10}


def test_held_out_images_depend_on_the_seed_and_not_on_alpha(task):
    first, other_alpha, other_seed = (
        task.load(alpha, Sizes(100, 40), 24, seed)["test"].rows.tolist()
        for alpha, seed in [(4, 0), (2, 0), (4, 1)]
    )
    assert first == other_alpha != other_seed


def test_an_alpha_that_the_data_cannot_supply_names_the_short_cell(task):
    with pytest.raises(InputError, match=r"needs 140 images of Female, not White.*there are 120"):
        task.load(4, Sizes(300, 40), 24, 0)


def test_copies_never_cross_splits_and_disputed_ones_are_left_out(tmp_path):
    generated.write_utkface(tmp_path, 80)
    originals = sorted(tmp_path.glob("20_0_0_*"))
    for number, path in enumerate(originals):
        gender = int(number == 0)
        shutil.copy(path, tmp_path / f"21_{gender}_0_{number:017}.jpg")
    shutil.copy(originals[1], tmp_path / "39_1_20170116174525125.jpg")
    task = Task(utkface.images(tmp_path), ["gender"], ["ethnicity"])
    rows = np.concatenate([split.rows for split in task.load(0, Sizes(0, 0), 24, 0).values()])
    assert len(rows) == task.listed["digest"][rows].nunique() == 79

    files = measurements.census.function(task, 0, Sizes(0, 0), 16, 0, "cpu")["files"].iloc[0]
    counted = ["labelled", "surplus copies", "disputed pictures", "name lacks a field"]
    assert files[counted].tolist() == [90, 10, 1, 1]


def test_a_photograph_saved_again_counts_as_a_copy(tmp_path):
    random = np.random.default_rng(0)
    for number in range(20):
        picture = Image.fromarray(random.integers(256, size=(5, 5), dtype=np.uint8)).resize(
            (60, 60)
        )
        for quality in [90, 50][: 1 + (number < 3)]:
            name = f"{quality}_{number % 2}_{number // 10}_{number:017}.jpg"
            picture.save(tmp_path / name, quality=quality)
    task = Task(utkface.images(tmp_path), ["gender"], ["ethnicity"], merge_lookalikes=True)
    assert len(set(task.images.digests)) == 23
    assert sum(map(len, task.load(0, Sizes(0, 0), 24, 0).values())) == 20


def test_attributes_combine(task):
    train = Task(task.images, ["Gender"], ["ethnicity", "age"]).load(0, Sizes(0, 0), 24, 0)["train"]
    assert train.groups[:2] == ["not White & under 35", "not White & 35 or over"]
    assert len(cell_sizes(train)) == 8


def test_balancing_gives_every_cell_the_same_weight(splits):
    train = splits["train"]
    totals = pd.Series(train.balancing_weights()).groupby(train.cell).sum()
    assert totals.tolist() == pytest.approx([15] * 4)


def test_the_real_files_have_the_known_faults(real_data):
    names = utkface.read_names(real_data / "utkface")["name"].value_counts()
    assert names.to_dict() == {"regular": 23_700, "irregular": 5, "lacks a field": 3}
