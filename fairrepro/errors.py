"""The error that readers see when the fault is in their input, not in the code."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A parameter, file or name that can't be used. The message says which, and what to do."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the stack, which would bury the cause."""
        return [f"{type(self).__name__}: {self}"]


def list_some(items: Iterable[object], limit: int = 5) -> str:
    """Join the first few items for a message, and count the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def check_format_version(path: object, found: object, known: int) -> None:
    """Refuse a stored file that a later release wrote."""
    if found != known:
        raise InputError(f"{path} has format version {found}. Upgrade fairrepro to read it.")


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among `known`, with the likeliest intention."""
    known = list(known)
    close = get_close_matches(name, known, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{guess} Choices: {list_some(known, 25)}.")
