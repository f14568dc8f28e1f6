"""Which code a published record stands for: its own, and any that `code.json` vouches for."""

import json
from pathlib import Path
from typing import Any

from fairrepro.errors import InputError, check_format_version
from fairrepro.io.files import atomic_write, file_digest
from fairrepro.records import FORMAT_VERSION, Record
from fairrepro.run.code import Code, code_digest


class Vouchers:
    """A chapter's `code.json`. Only `fairrepro vouch` writes it."""

    def __init__(self, results: Path) -> None:
        self.path = results / "code.json"
        self._records: dict[str, dict[str, Any]] = {}
        self._codes: dict[str, Code] = {}
        if not self.path.exists():
            return
        try:
            content = json.loads(self.path.read_bytes())
            check_format_version(self.path, content["format_version"], FORMAT_VERSION)
            self._records, self._codes = content["records"], content["codes"]
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
            raise InputError(f"{self.path} is damaged. Restore it from git.") from None

    def codes(self, path: Path, record: Record) -> list[Code]:
        """The code that is known to give this record, latest first. Early records name none."""
        known = [record.provenance["definitions"]] if "definitions" in record.provenance else []
        voucher = self._records.get(path.name)
        if voucher and voucher["sha256"] == file_digest(path):
            known.insert(0, self._codes[voucher["code"]])
        return known

    def add(self, path: Path, code: Code, grounds: dict[str, Any]) -> None:
        self._codes[code_digest(code)] = code
        self._records[path.name] = {
            "sha256": file_digest(path),
            "code": code_digest(code),
            **grounds,
        }

    def save(self) -> None:
        """Write the vouchers of the records that are still there."""
        records = {
            name: voucher
            for name, voucher in self._records.items()
            if self.path.with_name(name).exists()
        }
        codes = {voucher["code"]: self._codes[voucher["code"]] for voucher in records.values()}
        content = {"format_version": FORMAT_VERSION, "records": records, "codes": codes}
        with atomic_write(self.path) as scratch:
            scratch.write_bytes(json.dumps(content, indent=1, sort_keys=True).encode() + b"\n")
