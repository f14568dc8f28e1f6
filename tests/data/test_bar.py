import io
import tarfile
from dataclasses import replace

import pytest
from click.testing import CliRunner
from PIL import Image

from fairrepro.cli import main
from fairrepro.data import bar
from fairrepro.errors import InputError
from fairrepro.io.folders import dataset_dir

FILES = [
    "train/diving_0.jpg",
    "train/pole vaulting_0.jpg",
    "test/diving_1.jpg",
    "assets/figure.jpg",
]


@pytest.fixture
def served(server, monkeypatch):
    """A tiny archive in the repository's layout."""
    picture, content = io.BytesIO(), io.BytesIO()
    Image.new("RGB", (8, 8)).save(picture, "JPEG")
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for file in FILES:
            entry = tarfile.TarInfo(f"{bar.ROOT}/{file}")
            entry.size = len(picture.getvalue())
            archive.addfile(entry, io.BytesIO(picture.getvalue()))
    server.files["/bar.tar.gz"] = content.getvalue()
    monkeypatch.setattr(bar, "REMOTE", replace(bar.REMOTE, url=f"{server.url}/bar.tar.gz"))
    monkeypatch.setattr(bar, "SIZES", {"train": 2, "test": 1})
    return server


def test_it_is_fetched_once_without_the_repositorys_other_pictures(served):
    assert bar.images().download_bytes
    assert "3 images, all readable" in CliRunner().invoke(main, ["data", "bar"]).output
    served.files.clear()
    assert sorted(path.name for path in dataset_dir("bar").iterdir()) == ["test", "train"]
    assert not bar.images().download_bytes
    assert bar.images().labels[["label", "split"]].to_numpy().tolist() == [
        ["diving", "test"],
        ["diving", "train"],
        ["pole vaulting", "train"],
    ]


def test_an_incomplete_copy_is_refused(served, monkeypatch):
    monkeypatch.setitem(bar.SIZES, "test", 2)
    with pytest.raises(InputError, match="has 1 images, not 2"):
        len(bar.images())


def test_the_release_has_six_classes(real_data, monkeypatch):
    monkeypatch.setenv("FAIRREPRO_DATA", str(real_data))
    assert bar.images().labels["label"].nunique() == 6
