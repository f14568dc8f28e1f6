"""The one image reader: upright RGB from any colour mode, or an error that names the file."""

import io
import mimetypes
import os
import struct
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps

from fairrepro.errors import InputError
from fairrepro.io.bit_depth import white_level

MAX_PIXELS = 120_000_000
#: Up to this size a picture is always decoded whole, as those of the recorded data sets are.
_SMALL_PIXELS = 4_000_000
_EXIF_FAULTS = (SyntaxError, ValueError, TypeError, AttributeError, ArithmeticError, struct.error)
# Python's own table, which unlike the system's is the same on every machine.
_TYPES = mimetypes.MimeTypes().types_map[True]
_MORE_SUFFIXES = (".heic", ".jfif", ".jp2", ".webp")

register_heif_opener()
# Pillow's own limit would warn of a phone's 108 megapixels.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL.TiffImagePlugin")


def read_image(path: Path, *, side: int | None = None, drop_alpha: bool = False) -> Image.Image:
    """Decode an image as a viewer shows it.

    EXIF rotation is applied, and 16 bits are scaled to 8. Transparent pixels are laid over white,
    unless `drop_alpha` leaves them the colour that they hide.

    A caller that will resize it gives the new `side`. A large JPEG is then decoded at a half, a
    quarter or an eighth of its size, which is several times faster.
    """
    too_large = f"Can't read the image {path}: it is over the limit of {MAX_PIXELS:,} pixels."
    try:
        with Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if side and image.width * image.height > _SMALL_PIXELS:
                # Half as much again, so that the caller's own filter still decides the sharpness.
                image.draft(None, (side * 3 // 2,) * 2)
            white = white_level(image, path)
            image.load()
            # Pillow turns the picture before it writes the EXIF block back, which junk can upset.
            with suppress(*_EXIF_FAULTS):
                ImageOps.exif_transpose(image, in_place=True)
            return _to_rgb(image, white, drop_alpha)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(too_large) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise InputError(f"Can't read the image {path}: {error}") from None


def _to_rgb(image: Image.Image, white: int, drop_alpha: bool) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's own conversion clips these modes at 255 without scaling.
        levels = np.asarray(image) / white
        if not 0 <= levels.min() <= levels.max() <= 1:
            raise ValueError(f"its values lie outside 0 to {white}; save it with 8 or 16 bits")
        image = Image.fromarray(np.round(levels * 255).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if not drop_alpha:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("RGB")


def are_readable(paths: Iterable[Path]) -> np.ndarray:
    """Whether each picture can be decoded."""
    with ThreadPoolExecutor() as pool:
        return np.array(list(pool.map(_is_readable, paths)), dtype=bool)


def _is_readable(path: Path) -> bool:
    try:
        read_image(path, side=1)
    except InputError:
        return False
    return True


def thumbnail(path: Path, side: int) -> bytes:
    """The image as a JPEG that fits in a square."""
    image, content = read_image(path, side=side), io.BytesIO()
    image.thumbnail((side, side))
    image.save(content, "JPEG", quality=85)
    return content.getvalue()


def list_files(folder: Path) -> list[Path]:
    """Every file under a folder and its links, sorted, without hidden ones and `__MACOSX`."""
    paths: list[Path] = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths += (Path(parent, name) for name in files if not name.startswith("."))
    return sorted(paths)


def list_images(folder: Path) -> list[Path]:
    return list(filter(is_picture, list_files(folder)))


def is_picture(path: Path) -> bool:
    """By its suffix, so that reading names a damaged one, or else by its first bytes."""
    suffix = path.suffix.lower()
    if suffix in _MORE_SUFFIXES or _TYPES.get(suffix, "").startswith("image/"):
        return True
    if not path.is_file():
        return False
    try:
        with Image.open(path) as image:
            # Pillow also opens videos and HDF5 files.
            return (image.get_format_mimetype() or "").startswith("image/")
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError):
        return False
