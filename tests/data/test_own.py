"""The one reader, on each layout. Every picture has a shade of its own, unless it is a copy."""

import shutil
import unicodedata
from itertools import count, product

import pytest
from PIL import Image

from fairrepro.data.own import NOT_GIVEN, read_labels
from fairrepro.errors import InputError


@pytest.fixture
def write(tmp_path):
    shades = count()

    def write(*files, kind="PNG"):
        for file in files:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", (8, 8), next(shades)).save(tmp_path / file, kind)

    return write


def rows(listing):
    return {file: tuple(rest) for file, *rest in listing.labels.to_numpy()}


@pytest.mark.parametrize(
    ("pattern", "train", "test"),
    [
        ("{split}/{label}/1.png", "train", "test"),
        ("{split}/{label}/1.png", "training_set", "test_set"),
        ("pets/{split}/{label}/1.png", "Training", "Testing"),
        ("{split}/{split}/{label}/1.png", "seg_train", "seg_test"),
        ("{split}/images/{label}/1.png", "train2017", "test2017"),
        ("{split}/{label}/indoors/1.png", "train", "test"),
        ("{label}/{split}/1.png", "train", "test"),
        ("{split}/{label}_12.png", "train", "test"),
        ("{split}/{label}.12.png", "train", "test"),
    ],
)
def test_layouts_give_the_classes_and_splits(tmp_path, write, pattern, train, test):
    expected = {
        pattern.format(split=written, label=label): (label, split)
        for label in ("cats", "pole vaulting")
        for written, split in {train: "train", test: "test"}.items()
    }
    write(*expected)
    assert rows(read_labels(tmp_path)) == expected
    assert list(read_labels(tmp_path, "kind", splits=False).labels) == ["file", "kind"]


@pytest.mark.parametrize("classes", [("A", "a"), ("bullet train", "test tube"), ("0", "1")])
@pytest.mark.parametrize("inside", ["", "train/"])
def test_class_folders_alone_have_no_split(tmp_path, write, classes, inside):
    expected = {f"{inside}{label}/{n}.png": (label,) for n, label in enumerate(classes)}
    write(*expected)
    if len(list((tmp_path / inside).iterdir())) < 2:
        pytest.skip("This disk ignores letter case.")
    assert rows(read_labels(tmp_path)) == expected


def test_a_class_named_train_and_shared_subfolders_can_be_put_inside_a_split(tmp_path, write):
    write(*(f"train/{a}/{b}/1.png" for a, b in product(["bus", "train"], ["day", "night"])))
    assert read_labels(tmp_path).labels["label"].tolist() == ["bus", "bus", "train", "train"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a/cat/1.png", "a/dog/1.png", "b/cat/1.png", "b/dog/1.png"], "could be a, b, or cat"),
        (["train/cat/1.png", "train/dog/1.png", "more/cat/1.png"], "more/cat has images in no"),
        (["bus/1.png", "train/1.png"], "if train is a class"),
        (["cat_train/1.png", "cat_test/1.png", "dog_train/1.png", "dog_test/1.png"], "ambiguous"),
        (["train_1.png", "test_1.png"], "could be classes or splits"),
        (["cat/1.png", "dog/1.png", "stray.png"], r"stray\.png should be inside"),
        (["IMG_1.png", "DSC_2.png"], "Nothing gives the class"),
        (["cat_1.png", "cat_2.png"], "gives only 'cat'"),
        ([], "no image"),
    ],
)
def test_a_layout_that_could_be_misread_is_refused(tmp_path, write, files, message):
    write(*files)
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path)


def test_pictures_are_known_by_content_and_other_files_are_counted(tmp_path, write):
    write("cat/1.jp2", kind="JPEG2000")
    write("dog/2", "dog/.hidden.png")
    (tmp_path / "dog/notes").write_text("not a picture")
    listing = read_labels(tmp_path)
    assert rows(listing) == {"cat/1.jp2": ("cat",), "dog/2": ("dog",)}
    assert "1 (dog/notes)" in listing.images().omissions


@pytest.mark.parametrize(("on_disk", "in_table"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_accents_match_in_either_form(tmp_path, write, on_disk, in_table):
    write(unicodedata.normalize(on_disk, "café/crème.png"), "tea/1.png")
    assert read_labels(tmp_path).labels["label"].tolist() == ["café", "tea"]
    text = unicodedata.normalize(in_table, "file,label\ncafé/crème.png,x\ntea/1.png,y")
    (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
    for source in (tmp_path, tmp_path / "labels.csv"):
        images = read_labels(source).images()
        assert (len(set(images.digests)), images.skipped) == (2, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv", "file_name,label,sex\n1.png,0,f\n2.png,1,\n"),
        (
            "metadata.jsonl",
            '{"file_name": "1.png", "label": 0, "sex": "f", "boxes": [1]}\n'
            '{"file_name": "2.png", "label": 1}\n',
        ),
    ],
)
def test_hugging_faces_metadata_in_each_split(tmp_path, write, name, text):
    write("train/1.png", "train/2.png", "train/3.png", "validation/1.png", "validation/2.png")
    for split in ("train", "validation"):
        (tmp_path / split / name).write_text(text)
    listing = read_labels(tmp_path, groups=["sex"])
    assert rows(listing) == {
        "train/1.png": ("0", "f", "train"),
        "train/2.png": ("1", NOT_GIVEN, "train"),
        "validation/1.png": ("0", "f", "valid"),
        "validation/2.png": ("1", NOT_GIVEN, "valid"),
    }
    assert listing.skipped == ["train/3.png"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "line 2: not JSON"),
        ("[]", "line 2: not a JSON object"),
        ('{"file_name": "2.png", "label": [1, 2]}', "line 2: 'label' must be a single value"),
        ('{"file_name": "2.png", "label": null}', "line 2: no value"),
        ('{"file_name": "1.png", "label": 2}', "twice, on lines 1 and 2"),
    ],
)
def test_a_bad_json_line_is_named(tmp_path, line, message):
    (tmp_path / "metadata.jsonl").write_text(f'{{"file_name": "1.png", "label": 1}}\n{line}')
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path)


def test_a_folders_table_can_add_groups_to_class_folders(tmp_path, write):
    write("cat/1.png", "dog/1.png")
    with pytest.raises(InputError, match="For room, put a metadata"):
        read_labels(tmp_path, groups=["room"])
    (tmp_path / "labels.csv").write_text("file,room\ndog/1.png,yard")
    assert rows(read_labels(tmp_path, groups=["room"])) == {
        "cat/1.png": ("cat", NOT_GIVEN),
        "dog/1.png": ("dog", "yard"),
    }
    with pytest.raises(InputError, match=r"no room for cat/1\.png"):
        read_labels(tmp_path, columns=["room"])
    with pytest.raises(InputError, match=r"could be room\. If folders"):
        read_labels(tmp_path)
    assert rows(read_labels(tmp_path, "room")) == {"dog/1.png": ("yard",)}
    assert rows(read_labels(tmp_path, "label")) == {"cat/1.png": ("cat",), "dog/1.png": ("dog",)}
    (tmp_path / "labels.csv").write_text("file,room\ndog/2.png,yard")
    with pytest.raises(InputError, match=r"not in .*dog/2\.png"):
        read_labels(tmp_path, groups=["room"])


def test_a_table_of_something_else_does_not_hide_class_folders(tmp_path, write):
    write("cat/1.png", "dog/1.png")
    (tmp_path / "labels.csv").write_text("number,label\n0,cat\n1,dog")
    listing = read_labels(tmp_path)
    assert (len(listing.labels), listing.skipped) == (2, ["labels.csv"])


def test_predictions_need_no_images_and_blank_groups_are_not_given(tmp_path):
    table = tmp_path / "predictions.csv"
    table.write_text("Image,Truth,model,sex,split\na,1,1,f,x\na,1.0,2,,y\n,2,2,F,y\nb,01,2,f,y\n")
    listing = read_labels(table, "truth", ["model"], groups=["sex", "split"], image_column=None)
    assert listing.labels.to_dict("list") == {
        "truth": ["1", "1", "2", "1"],
        "model": ["1", "2", "2", "2"],
        "sex": ["f", NOT_GIVEN, "f", "f"],
        "split": ["x", "y", "y", "y"],
    }
    with pytest.raises(InputError, match="no column of file names"):
        listing.images()
    with pytest.raises(InputError, match="line 3: no value for 'sex'"):
        read_labels(table, "sex", groups=["sex"], image_column=None, splits=False)


def test_the_class_column_is_assumed_only_if_one_can_be_it(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("Our photos\npath,job,sex,split\n1.png,a,f,train\n2.png,b,m,Val\n")
    listing = read_labels(table, groups=["sex"])
    assert (listing.target, rows(listing)["2.png"]) == ("job", ("b", "m", "valid"))
    with pytest.raises(InputError, match="could be job, sex"):
        read_labels(table)
    with pytest.raises(InputError, match="2 different values"):
        read_labels(table, "job", max_labels=1)


def test_a_copy_stays_in_its_latest_split_and_a_disputed_one_nowhere(tmp_path, write):
    write("train/cat/a.png", "train/cat/b.png", "train/cat/c.png", "train/dog/d.png")
    for copy in ("valid/cat/a.png", "test/cat/a.png", "train/cat/more/b.png", "test/dog/c.png"):
        (tmp_path / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / "train/cat" / copy[-5:], tmp_path / copy)
    images = read_labels(tmp_path).images().without_copies()
    assert set(images.labels["file"]) == {"test/cat/a.png", "train/cat/b.png", "train/dog/d.png"}
    assert len(images.copies) == 5


def test_bar_as_released(real_data):
    listing = read_labels(real_data / "bar")
    assert listing.labels["split"].value_counts().to_dict() == {"train": 1941, "test": 654}
    classes = ["climbing", "diving", "fishing", "pole vaulting", "racing", "throwing"]
    assert listing.labels["label"].cat.categories.tolist() == classes
