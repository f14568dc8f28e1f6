"""Fetching a file that is verified before it gets its name."""

import shutil
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

import requests
from tqdm import tqdm

from fairrepro.errors import InputError
from fairrepro.files import atomic_write, file_digest


@dataclass(frozen=True)
class Remote:
    """An address, with the size and, where one is published, the SHA-256 of what it serves."""

    url: str
    size: int
    sha256: str | None = None

    def fetch(self, folder: Path) -> Path:
        """Return the file in `folder`, downloading it unless it is there and whole."""
        path = folder / self.url.rsplit("/", 1)[1]
        if path.exists() and not self._fault(path):
            return path
        try:
            with atomic_write(path) as scratch:
                self._download(scratch, path.name)
                if fault := self._fault(scratch):
                    raise OSError(fault)
        except OSError as error:
            raise InputError(
                f"Can't download {self.url}: {error}. You can put the file in {folder} by hand."
            ) from None
        return path

    def unpack(self, folder: Path, member: str) -> None:
        """Fetch a tar archive, and move its folder `member` into `folder`, whole or not at all."""
        archive = self.fetch(folder)
        with tempfile.TemporaryDirectory(".partial", dir=folder) as scratch:
            try:
                shutil.unpack_archive(archive, scratch, "tar", filter="data")
                Path(scratch, member).replace(folder / Path(member).name)
            except (tarfile.TarError, OSError) as error:
                raise InputError(f"Can't unpack {member} from {archive}: {error}") from None
        archive.unlink()

    def _download(self, target: Path, name: str) -> None:
        with requests.get(self.url, stream=True, timeout=60) as response, target.open("wb") as file:
            response.raise_for_status()
            with tqdm(desc=name, total=self.size, unit="B", unit_scale=True, mininterval=2) as bar:
                for chunk in response.iter_content(1 << 20):
                    bar.update(file.write(chunk))
                    if file.tell() > self.size:
                        break

    def _fault(self, path: Path) -> str:
        if path.stat().st_size != self.size:
            return f"it is not the expected {self.size:,} bytes long"
        if self.sha256 and file_digest(path) != self.sha256:
            return "its SHA-256 is not the published one"
        return ""
