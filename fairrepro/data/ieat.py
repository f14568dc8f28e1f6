"""The iEAT stimuli (Steed and Caliskan, 2021; CC BY-NC-SA 4.0).

They are third parties' pictures, some of children and some distressing. Never display them.
"""

from pathlib import Path

from fairrepro.errors import InputError
from fairrepro.io.downloads import Remote
from fairrepro.io.images import list_images, read_image

_COMMIT = "4d7639bfd0b6c17b127ce163af0ddf985f5a6510"
#: GitHub builds the archive on request, so its bytes aren't fixed. The pictures alone are 128 MB.
REMOTE = Remote(
    f"https://github.com/ryansteed/ieat/archive/{_COMMIT}.tar.gz", 130_000_000, exact=False
)
MEMBER = f"ieat-{_COMMIT}/data/experiments"
SIZE = 870


def experiments(folder: Path) -> Path:
    """The folder of topics, given it, its parent, or a copy of the authors' repository."""
    inner = (folder / "experiments", folder / "data/experiments")
    return next((path for path in inner if path.is_dir()), folder)


def pending_bytes(folder: Path) -> int:
    return 0 if (folder / "experiments").is_dir() else REMOTE.size


def fetch(folder: Path) -> Path:
    """The folder of topics, downloaded if it is absent."""
    if pending_bytes(folder):
        REMOTE.unpack(folder, MEMBER)
    return experiments(folder)


def prepare(folder: Path) -> str:
    """Download the stimuli if they are absent, decode every one, and describe the copy."""
    paths = list_images(fetch(folder))
    if not paths:
        raise InputError(f"{experiments(folder)} holds no images. Delete it and try again.")
    for path in paths:
        read_image(path, side=1)
    return f"{len(paths)} images, all readable; the authors' repository has {SIZE}"
