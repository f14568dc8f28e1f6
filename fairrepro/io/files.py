"""Digests, and writes that a crash can't leave half done."""

import errno
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairrepro.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_NEXT_TO_NO_BYTES = 1_000_000


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_digest(value: object) -> str:
    """SHA-256 of anything that JSON can hold. The order of a mapping's keys doesn't count."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Turn a failure for want of disk space into an error that says so, and names the folder."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or not _is_full(folder, error):
            raise
        raise InputError(
            f"Can't write in {folder}: its disk is full, or your quota is used up. "
            "Free some space there, and run again."
        ) from None


def _is_full(folder: Path, error: Exception) -> bool:
    if getattr(error, "errno", None) in _NO_ROOM:
        return True
    # safetensors gives the cause in words alone, and PyTorch and NumPy don't give it at all.
    if any(os.strerror(code) in str(error) for code in _NO_ROOM):
        return True
    return folder.is_dir() and shutil.disk_usage(folder).free < _NEXT_TO_NO_BYTES


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block succeeds."""
    scratch = path.with_name(f"{uuid.uuid4().hex}.partial")
    with writing_in(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with writing_in(path.parent):
            yield scratch
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
