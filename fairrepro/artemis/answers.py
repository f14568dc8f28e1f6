"""One annotator's answers, in a file with `Contrastive.csv`'s columns."""

import codecs
import csv
import io
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from fairrepro.artemis.annotations import ANCHOR, FIRST_ROUND, NO_IMAGE, as_emotions, read_answers
from fairrepro.data.wikiart import KEY
from fairrepro.errors import InputError
from fairrepro.io.files import atomic_write, writing_in
from fairrepro.io.sheets import open_sheets, read_text
from fairrepro.io.spelling import normalise
from fairrepro.io.tables import defuse, find_header

COLUMNS = ["emotion", "utterance", *KEY, *ANCHOR, "repetition"]
#: A painting's style and name.
Key = tuple[str, str]
NO_PAINTING: Key = ("", NO_IMAGE)
NO_ANCHOR: Key = ("", FIRST_ROUND)


@dataclass(frozen=True)
class Answer:
    """What `painting` makes someone feel, and why. They chose it as the opposite of `anchor`."""

    emotion: str
    text: str
    painting: Key
    anchor: Key
    #: Where it starts in its file.
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class _Layout:
    """How a file is written. A spreadsheet may have changed any of it."""

    columns: list[str]
    separator: str = ","
    newline: str = "\n"
    has_rows: bool = False

    def line(self, cells: list[object]) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator="\n").writerow(cells)
        return text.getvalue()


class AnswersFile:
    """The file is read afresh for each step, as a spreadsheet may have saved it meanwhile."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser().resolve()

    def read(self) -> list[Answer]:
        if not self._layout().has_rows:
            return []
        rows = read_answers(self.path)
        declined = rows["painting"].map(normalise) == normalise(NO_IMAGE)
        felt = rows.loc[~declined, "emotion"]
        emotions = dict(zip(felt.index, as_emotions(felt, self.path), strict=True))
        return [
            Answer(
                emotions.get(row.Index, ""),
                row.utterance,
                NO_PAINTING if declined[row.Index] else (row.art_style, row.painting),
                (row.anchor_art_style, row.anchor_painting),
                row.Index,
            )
            for row in rows.itertuples()
        ]

    def append(self, answer: Answer) -> None:
        layout, cells = self._layout(), _cells(answer, self.read())
        added = layout.line([cells.get(normalise(name), "") for name in layout.columns])
        if self._is_blank():
            added = layout.line([*COLUMNS]) + added
        if self.path.exists() and not _is_utf8(self.path.read_bytes()):
            # A file can't mix two encodings.
            self._rewrite(read_text(self.path), layout)
        with writing_in(self.path.parent):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.touch()
            content = self.path.read_bytes()
            if content and not content.endswith(b"\n"):
                added = "\n" + added
            try:
                _write(self.path, "a", added, "utf-8", layout)
            except OSError:
                # Half a row would stop the file from opening.
                os.truncate(self.path, len(content))
                raise

    def replace(self, old: Answer, new: Answer) -> None:
        """Change one row. Other rows, and any columns that were added to the file, stay."""
        layout, answers = self._layout(), self.read()
        # The rows may have been sorted since.
        places = [answer.line for answer in answers if answer == old]
        if not places:
            raise InputError(f"That answer has since been changed or removed in {self.path}.")
        start = old.line if old.line in places else places[-1]
        lines = io.StringIO(read_text(self.path)).readlines()
        reader = csv.reader(lines[start - 1 :], delimiter=layout.separator, skipinitialspace=True)
        before = next(reader) + [""] * len(layout.columns)
        cells = _cells(new, [answer for answer in answers if answer.line < start])
        row = [cells.get(normalise(name), before[n]) for n, name in enumerate(layout.columns)]
        lines[start - 1 : start - 1 + reader.line_num] = [layout.line(row)]
        self._rewrite("".join(lines), layout)

    def _is_blank(self) -> bool:
        return not self.path.exists() or not read_text(self.path).strip()

    def _layout(self) -> _Layout:
        if not self.path.exists():
            return _Layout(COLUMNS)
        with open_sheets(self.path) as sheets:
            if not all(sheet.separator for sheet in sheets):
                raise InputError(f"Can't add to {self.path}. Save it as 'CSV UTF-8'.")
            if self._is_blank():
                return _Layout(COLUMNS)
            sheet, line = find_header(self.path, sheets, COLUMNS[:-1])
            has_rows = any("".join(row).strip() for _, row in sheet.below(line))
        newline = "\r\n" if b"\r" in self.path.read_bytes() else "\n"
        return _Layout(list(sheet.top[line - 1]), sheet.separator, newline, has_rows)

    def _rewrite(self, text: str, layout: _Layout) -> None:
        content = self.path.read_bytes()
        # Without the mark, Excel would take the new file for its old encoding.
        marked = content.startswith(codecs.BOM_UTF8) or not _is_utf8(content)
        with atomic_write(self.path) as scratch:
            # For its permissions.
            shutil.copy(self.path, scratch)
            _write(scratch, "w", text, "utf-8-sig" if marked else "utf-8", layout)


def _write(path: Path, mode: str, text: str, encoding: str, layout: _Layout) -> None:
    with path.open(mode, encoding=encoding, newline=layout.newline) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


def _cells(answer: Answer, earlier: list[Answer]) -> dict[str, object]:
    """An answer's row, by the columns' plain names."""
    repetition = 1 + sum(other.painting == answer.painting for other in earlier)
    values = [answer.emotion, answer.text, *answer.painting, *answer.anchor, repetition]
    return dict(zip(map(normalise, COLUMNS), map(defuse, values), strict=True))


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    return True
