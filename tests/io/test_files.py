import errno
import shutil
from types import SimpleNamespace

import pytest

from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write


@pytest.mark.parametrize(
    ("error", "free"),
    [
        (OSError(errno.ENOSPC, "Kein Platz"), 10**9),
        (OSError(errno.EDQUOT, "Disk quota exceeded"), 10**9),
        (Exception("I/O error: No space left on device (os error 28)"), 10**9),
        (RuntimeError("unexpected pos 704 vs 598"), 0),
    ],
)
def test_a_full_disk_is_named_and_the_old_file_is_kept(tmp_path, monkeypatch, error, free):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
    path = tmp_path / "model"
    path.write_text("old")
    with pytest.raises(InputError, match="disk is full") as raised, atomic_write(path) as scratch:
        scratch.write_text("half")
        raise error
    assert str(tmp_path) in str(raised.value)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_another_fault_is_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(PermissionError), atomic_write(tmp_path / "model"):
        raise PermissionError
