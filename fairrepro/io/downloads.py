"""Fetching a file that is verified before it gets its name."""

import hashlib
import re
import shutil
import tarfile
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import requests
from tqdm import tqdm

from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write, file_digest, writing_in

MAX_BYTES = 10_000_000_000


@dataclass(frozen=True)
class Remote:
    """An address, with the size and, where one is published, the SHA-256 of what it serves.

    Unless `exact`, the size is a guess, and whatever reads the file must check its content.
    """

    url: str
    size: int
    sha256: str | None = None
    exact: bool = True
    file_name: str | None = None
    #: The SHA-1 under which git stores the file, where that is all that is known.
    git_blob: str | None = None

    def path_in(self, folder: Path) -> Path:
        name = self.file_name or PurePosixPath(urlsplit(self.url).path).name
        return folder / (re.sub(r"^\.+|[^\w.+-]", "_", name) or "download")

    def fetch(self, folder: Path) -> Path:
        """Return the file in `folder`, downloading it unless it is there and whole."""
        path = self.path_in(folder)
        if path.exists() and not self._fault(path):
            return path
        try:
            with atomic_write(path) as scratch:
                self._download(scratch, path.name)
                if fault := self._fault(scratch):
                    raise OSError(fault)
        except OSError as error:
            raise InputError(
                f"Can't download {self.url}: {error}. You can put the file in {folder} by hand, "
                f"as {path.name}."
            ) from None
        return path

    def unpack(self, folder: Path, *members: str) -> None:
        """Fetch a tar archive, and move its folders `members` into `folder`, each whole or not."""
        archive = self.fetch(folder)
        with tempfile.TemporaryDirectory(".partial", dir=folder) as scratch:
            try:
                with writing_in(folder):
                    _extract(archive, members, Path(scratch).resolve())
                for member in members:
                    Path(scratch, member).replace(folder / Path(member).name)
            except (tarfile.TarError, OSError, EOFError, KeyError, zlib.error) as error:
                raise InputError(
                    f"Can't unpack {' and '.join(members)} from {archive}: {error}. "
                    f"Delete it to fetch {self.url} again."
                ) from None
        archive.unlink()

    def _download(self, target: Path, name: str) -> None:
        with requests.get(self.url, stream=True, timeout=60) as response, target.open("wb") as file:
            response.raise_for_status()
            total = self.size if self.exact else int(response.headers.get("Content-Length", 0))
            with tqdm(desc=name, total=total, unit="B", unit_scale=True, mininterval=2) as bar:
                for chunk in response.iter_content(1 << 20):
                    bar.update(file.write(chunk))
                    if max(total, file.tell()) > (self.size if self.exact else MAX_BYTES):
                        raise OSError("it is larger than expected")

    def _fault(self, path: Path) -> str:
        with path.open("rb") as file:
            if re.match(rb"\s*<(!doctype|html)", file.read(200), re.IGNORECASE):
                return "it is a web page"
        if path.stat().st_size != self.size if self.exact else not path.stat().st_size:
            return f"it is {path.stat().st_size:,} bytes long, and not {self.size:,}"
        if self.sha256 and file_digest(path) != self.sha256:
            return "its SHA-256 is not the published one"
        if self.git_blob:
            blob = b"blob %d\0" % path.stat().st_size + path.read_bytes()
            return (
                "" if hashlib.sha1(blob).hexdigest() == self.git_blob else "its git hash is wrong"
            )
        return ""


def _extract(archive: Path, members: tuple[str, ...], folder: Path) -> None:
    """Write only plain files, inside `folder`. A link becomes a copy of the entry that it names.

    tarfile's own safe filter is missing before Python 3.11.4, and so on Debian 12.
    """
    with tarfile.open(archive) as entries:
        for entry in entries:
            target = (folder / entry.name).resolve()
            if not target.is_relative_to(folder):
                raise OSError(f"{entry.name} would land outside the folder")
            wanted = any(target.is_relative_to(folder / member) for member in members)
            if wanted and (content := entries.extractfile(entry)):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(content, file)
