"""The package's source text, as it is on disk and as it was when this process imported it."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def read_sources(folder: Path = PACKAGE) -> dict[str, bytes]:
    """Each module's text, by its dotted name."""
    paths = {
        ".".join(path.relative_to(folder.parent).with_suffix("").parts): path
        for path in folder.rglob("*.py")
        # Editors leave locks and copies under names that can't be imported.
        if path.stem.isidentifier()
    }
    return {name.removesuffix(".__init__"): path.read_bytes() for name, path in paths.items()}


AT_IMPORT = read_sources()
