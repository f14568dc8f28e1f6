"""Leaving out the cells that don't apply to a run.

A cell's first line may list what it needs: `# Needs: bias labels, a test set` in code, and
`<!-- Needs: digits -->` in prose. If the run lacks one, the code isn't executed, and
`fairrepro run` drops either kind of cell from the notebook that it saves.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

_NEEDS = re.compile(r"(?:#|<!--) Needs: (.+?)(?: -->)?$", re.MULTILINE)


def needs(source: str) -> list[str]:
    found = _NEEDS.match(source)
    return found[1].split(", ") if found else []


def applicable(cells: list[Any], lacking: Collection[str]) -> list[Any]:
    """A notebook's cells, without those that need what the run lacks."""
    return [cell for cell in cells if set(needs(cell.source)).isdisjoint(lacking)]


@dataclass(frozen=True)
class _Skipper:
    """One of IPython's input transformers: it sees each cell's lines before they run."""

    lacking: Collection[str]

    def __call__(self, lines: list[str]) -> list[str]:
        unmet = [need for need in needs("".join(lines)) if need in self.lacking]
        if not unmet:
            return lines
        note = f"Left out, as this run lacks {' and '.join(unmet)}."
        # Displayed and not printed, so that it stays out of the command's log.
        return [f"display({{'text/plain': {note!r}}}, raw=True)\n"]


def skip_cells_that_need(lacking: Collection[str]) -> None:
    """From now on, and in place of any earlier call. `lacking` may grow as the run goes."""
    from IPython import get_ipython  # The command reads `needs` too, and must start quickly.

    if shell := get_ipython():
        others = [step for step in shell.input_transformers_post if not isinstance(step, _Skipper)]
        shell.input_transformers_post[:] = [*others, _Skipper(lacking)]
