import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fairrepro.clip.published import VALIDATION_COUNTS
from fairrepro.data import fairface
from fairrepro.errors import InputError
from fairrepro.io.downloads import Remote


def read(tmp_path, *rows):
    (tmp_path / "labels.csv").write_text("\n".join(["file,age,gender,race", *rows]))
    return fairface.read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    ("written", "band"),
    [
        *(
            (age, "3-9")
            for age in ["3-9", "03-Sep", "9-Mar", "3/9/2026", "2019-09-03 00:00:00", "3 – 9"]
        ),
        *((age, "10-19") for age in ["Oct-19", "19-Oct", "10/19/2026", "2019-10-01"]),
        ("Feb-00", "0-2"),
        ("70+", "more than 70"),
    ],
)
def test_labels_get_fairfaces_spelling(tmp_path, written, band):
    table = read(tmp_path, rf"val\1.jpg,{written},MALE,latino hispanic")
    assert table.to_dict("records") == [
        {"file": "val/1.jpg", "age": band, "gender": "Male", "race": "Latino_Hispanic"}
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a.jpg,3-9,Male,Asian"], "line 2: 'Asian' is not a FairFace race"),
        (["a.jpg,45903,Male,White"], "'45903' is not a FairFace age"),
        (["a.jpg,3-9,Male,White", "a.jpg,3-9,Female,White"], "a.jpg twice, on lines 2 and 3"),
    ],
)
def test_faults_are_named(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, *rows)


def test_the_real_labels_have_the_published_counts(real_data):
    table = fairface.read_labels(real_data / "fairface/fairface_label_val.csv")
    assert {
        name: table[name].value_counts().to_dict() for name in VALIDATION_COUNTS
    } == VALIDATION_COUNTS


def test_a_missing_image_is_named(faces):
    (faces / "val/7.png").unlink()
    with pytest.raises(InputError, match=r"1 of the 126 .* missing: .*7\.png"):
        _ = fairface.images("val", folder=faces).identity


def test_identity_follows_content_and_not_location(faces):
    def identity(folder):
        return fairface.images("val", folder=folder).identity

    original = identity(faces)
    moved = faces.rename(faces.with_name("moved"))
    assert identity(moved) == original
    (moved / "val/1.png").write_bytes((moved / "val/2.png").read_bytes())
    other_image = identity(moved)
    labels = fairface.label_file(moved, "val")
    labels.write_text(labels.read_text().replace("Female", "Male", 1))
    assert len({original["digest"], other_image["digest"], identity(moved)["digest"]}) == 3


def test_the_mirror_is_unpacked_into_the_official_layout(server, monkeypatch):
    names = {
        "age": fairface.LABELS["age"],
        "gender": ["Male", "Female"],
        "race": ["East Asian", "Indian"],
    }
    metadata = json.dumps(
        {"info": {"features": {key: {"names": value} for key, value in names.items()}}}
    )
    remotes = []
    for shard in range(2):
        row = {"image": {"bytes": b"image %d" % shard}, "age": 1, "gender": shard, "race": 1}
        buffer = io.BytesIO()
        pq.write_table(pa.Table.from_pylist([row], metadata={"huggingface": metadata}), buffer)
        server.files[f"/{shard}.parquet"] = buffer.getvalue()
        remotes.append(Remote(f"{server.url}/{shard}.parquet", len(buffer.getvalue())))
    monkeypatch.setitem(fairface.REMOTES, "train", remotes)

    images = fairface.images("train")
    assert images.download_bytes == sum(remote.size for remote in remotes)
    assert images.labels.to_numpy().tolist() == [
        ["train/1.jpg", "3-9", "Male", "Indian"],
        ["train/2.jpg", "3-9", "Female", "Indian"],
    ]
    assert images.paths[1].read_bytes() == b"image 1"
    assert images.download_bytes == 0
