"""The one image reader: upright RGB from any colour mode, or an error that names the file."""

import io
import mimetypes
import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fairrepro.errors import InputError

MAX_PIXELS = 64_000_000
# Python's own table, which unlike the system's is the same on every machine.
_TYPES = mimetypes.MimeTypes().types_map[True]


def read_image(path: Path, *, drop_alpha: bool = False) -> Image.Image:
    """Decode an image as a viewer shows it.

    EXIF rotation is applied, and 16-bit grey is scaled to 8 bits. Transparent pixels are laid over
    white, unless `drop_alpha` leaves them the colour that they hide.
    """
    try:
        with Image.open(path) as opened:
            if opened.width * opened.height > MAX_PIXELS:
                raise ValueError(
                    f"{opened.width} x {opened.height} is over the limit of {MAX_PIXELS:,} pixels"
                )
            return _to_rgb(ImageOps.exif_transpose(opened), drop_alpha)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"Can't read the image {path}: {error}") from None


def _to_rgb(image: Image.Image, drop_alpha: bool) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's own conversion clips these modes at 255 without scaling.
        full_scale = 1 if image.mode == "F" else 65_535
        levels = np.asarray(image) / full_scale
        if not 0 <= levels.min() <= levels.max() <= 1:
            raise ValueError(f"its values lie outside 0 to {full_scale}; save it with 8 or 16 bits")
        image = Image.fromarray(np.round(levels * 255).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if not drop_alpha:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("RGB")


def thumbnail(path: Path, side: int) -> bytes:
    """The image as a JPEG that fits in a square."""
    image, content = read_image(path), io.BytesIO()
    image.thumbnail((side, side))
    image.save(content, "JPEG", quality=85)
    return content.getvalue()


def list_images(folder: Path) -> list[Path]:
    """Every image under a folder and its links, sorted, without hidden files and `__MACOSX`."""
    images: list[Path] = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        images += filter(_is_picture, paths)
    return sorted(images)


def _is_picture(path: Path) -> bool:
    """By its suffix. A kind that Pillow can't decode is listed too, so that reading names it."""
    suffix = path.suffix.lower()
    return suffix in (".heic", ".jfif", ".webp") or _TYPES.get(suffix, "").startswith("image/")
