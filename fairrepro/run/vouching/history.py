"""The checkout's commits, and which of them holds the code behind a record."""

import io
import subprocess
import zipfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from fairrepro.errors import InputError
from fairrepro.io.folders import project_root
from fairrepro.records import Record
from fairrepro.run.code import Code, Package
from fairrepro.run.sources import read_sources
from fairrepro.run.vouchers import Vouchers


class Commit:
    """A commit's package and notebooks, unpacked into `folder`."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        archive = _git("archive", "--format=zip", name, "fairrepro", "notebooks")
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)

    @cached_property
    def package(self) -> Package:
        return Package(read_sources(self.folder / "fairrepro"))

    def gives(self, path: Path, record: Record, known: Sequence[Code]) -> bool:
        """Whether its code is the record's own, or one that is vouched for."""
        if any(self.package.reach(code) == code for code in known):
            return True
        if "code" in record.provenance:
            return False
        # Before records named their code, a commit answered for all that it published.
        is_early = Package.__module__ not in self.package.sources
        published = is_early and _git("show", f"{self.name}:{_in_git(path)}") == path.read_bytes()
        return published or self.name[:12] == record.provenance["commit"]


class History:
    """Finds a record's commit, among those that are `named` before any other."""

    def __init__(self, named: Sequence[str], scratch: Path) -> None:
        if not (project_root() / ".git").exists():
            raise InputError("vouch needs a checkout.")
        self._scratch = scratch
        self._commits: dict[str, Commit] = {}
        self._preferred: list[Commit] = []
        for name in named:
            if not (commit := self._commit(name)):
                raise InputError(f"This checkout has no commit {name!r}.")
            self._preferred.append(commit)

    def behind(self, path: Path, record: Record, vouchers: Vouchers) -> Commit | None:
        known = vouchers.codes(path, record)
        for commit in self._candidates(path, record, vouchers):
            if commit and commit.gives(path, record, known):
                # Each further commit costs a run.
                if commit not in self._preferred:
                    self._preferred.append(commit)
                return commit
        return None

    def _candidates(
        self, path: Path, record: Record, vouchers: Vouchers
    ) -> Iterator[Commit | None]:
        yield from self._preferred
        yield self._last_to_write(vouchers.path)
        yield self._last_to_write(path)
        yield self._commit((record.provenance["commit"] or "").removesuffix("+edits"))

    def _last_to_write(self, path: Path) -> Commit | None:
        return self._commit(_git("log", "-1", "--format=%H", "--", _in_git(path)).decode().strip())

    def _commit(self, name: str) -> Commit | None:
        found = _git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if (full := found.decode().strip()) and full not in self._commits:
            self._commits[full] = Commit(full, self._scratch / full)
        return self._commits.get(full)


def _in_git(path: Path) -> str:
    return path.relative_to(project_root()).as_posix()


def _git(*arguments: str) -> bytes:
    """Its output, which is empty if what is asked for is absent."""
    command = ["git", "-C", str(project_root()), *arguments]
    return subprocess.run(command, capture_output=True, check=False).stdout
