import hashlib
import io
import tarfile

import pytest

from fairrepro.errors import InputError
from fairrepro.io.downloads import Remote

CONTENT = b"0123456789" * 10


def remote(server):
    return Remote(f"{server.url}/file.bin", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


def test_a_file_is_fetched_once(server, tmp_path):
    server.files["/file.bin"] = CONTENT
    assert remote(server).fetch(tmp_path).read_bytes() == CONTENT
    server.files.clear()
    assert remote(server).fetch(tmp_path).read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("served", "cause"),
    [
        ((CONTENT[:50], 100), "Connection broken"),
        (CONTENT[:50], "50 bytes long"),
        (CONTENT * 2, "larger than expected"),
        (CONTENT[::-1], "SHA-256"),
        (b"<html>Sign in</html>", "web page"),
        (404, "404"),
        (429, "429"),
    ],
)
def test_a_bad_download_leaves_nothing_and_says_where_to_put_the_file(
    server, tmp_path, served, cause
):
    server.files["/file.bin"] = served
    with pytest.raises(InputError, match=f"{server.url}/file.bin.*{cause}.*{tmp_path.name}"):
        remote(server).fetch(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_file_of_unknown_size_is_still_checked(server, tmp_path):
    # What `git hash-object` prints for these bytes.
    wanted = Remote(
        f"{server.url}/a", 1, exact=False, git_blob="ce013625030ba8dba906f756967f9e9ca394464a"
    )
    for served in [(b"hel", 6), b"", b"jello\n"]:
        server.files["/a"] = served
        with pytest.raises(InputError, match="Can't download"):
            wanted.fetch(tmp_path)
    server.files["/a"] = b"hello\n"
    assert wanted.fetch(tmp_path).read_text() == "hello\n"


def serve_archive(server, *entries):
    """`inner/a.txt`, and then entries given by name, type and the name that they link to."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        first = tarfile.TarInfo("inner/a.txt")
        first.size = len(CONTENT)
        archive.addfile(first, io.BytesIO(CONTENT))
        for name, kind, link in entries:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, link
            archive.addfile(entry)
    server.files["/a.tar.gz"] = content.getvalue()
    return Remote(f"{server.url}/a.tar.gz", len(content.getvalue()))


def test_an_archive_unpacks_without_the_filter_that_debians_python_lacks(
    server, tmp_path, monkeypatch
):
    monkeypatch.setattr(tarfile.TarFile, "extractall", lambda self, path, members=None: None)
    served = serve_archive(
        server, ("inner/deep/b.txt", tarfile.SYMTYPE, "../a.txt"), ("other", tarfile.REGTYPE, "")
    )
    served.unpack(tmp_path, "inner")
    files = [path for path in tmp_path.rglob("*") if path.is_file() and not path.is_symlink()]
    assert {path.name: path.read_bytes() for path in files} == {"a.txt": CONTENT, "b.txt": CONTENT}


@pytest.mark.parametrize(
    "entry",
    [
        ("../../outside.txt", tarfile.REGTYPE, ""),
        ("{}/outside.txt", tarfile.REGTYPE, ""),
        ("inner/up", tarfile.SYMTYPE, "../../.."),
        ("inner/hard", tarfile.LNKTYPE, "../a.tar.gz"),
    ],
)
def test_an_archive_unpacks_only_inside_its_folder(server, tmp_path, entry):
    name, kind, link = entry
    served = serve_archive(server, (name.format(tmp_path), kind, link))
    with pytest.raises(InputError, match="Can't unpack inner"):
        served.unpack(tmp_path / "data", "inner")
    assert [path.name for path in tmp_path.rglob("*")] == ["data", "a.tar.gz"]
