import pytest

from fairrepro.errors import InputError
from fairrepro.site.placing import place_book


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    paths = [path for path in folder.rglob("*") if path.is_file() and "fairrepro" not in path.name]
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


HOSTING = {"CNAME": "example.org", ".git/HEAD": "ref"}


def test_another_site_is_refused_and_left_whole(tmp_path):
    theirs = HOSTING | {".buildinfo": "sphinx", "index.html": "theirs", "guide.html": "theirs"}
    with pytest.raises(InputError, match=r"would overwrite index\.html"):
        place_book(
            write(tmp_path / "built", {"index.html": "ours"}), write(tmp_path / "html", theirs)
        )
    assert contents(tmp_path / "html") == theirs


def test_only_our_own_unedited_files_are_removed(tmp_path):
    html = write(tmp_path / "html", HOSTING)
    place_book(write(tmp_path / "first", {"index.html": "1", "old.html": "1", "a.css": "1"}), html)
    (html / "a.css").write_text("edited")
    place_book(write(tmp_path / "second", {"index.html": "2", "a.css": "2"}), html)
    assert contents(html) == HOSTING | {"index.html": "2", "a.css": "2"}
    assert list(contents(tmp_path / "earlier").values()) == ["edited"]


def test_a_book_without_a_manifest_is_set_aside(tmp_path):
    old = {"index.html": "0", "notebooks/bias_ensemble.html": "0", "_images/face.png": "0"}
    html = write(tmp_path / "html", HOSTING | old)
    place_book(write(tmp_path / "built", {"index.html": "1"}), html)
    assert contents(html) == HOSTING | {"index.html": "1"}
    [shelf] = (tmp_path / "earlier").iterdir()
    assert contents(shelf) == old
