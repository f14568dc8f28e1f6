"""Which value is white in a picture of more than 8 bits.

Scientific cameras often store 10, 12 or 14 bits in a 16-bit file without scaling them. Such a file
looks like a dark one, and a depth guessed from each picture's brightest pixel would differ from
picture to picture. So the file has to state its depth, or it is refused.
"""

import re
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.TiffImagePlugin import BITSPERSAMPLE, TiffImageFile

_WHITE = 2**16 - 1
#: One pixel this bright shows that a picture has more than 14 bits.
_BRIGHT = 2**14
_MAX_SAMPLE_VALUE = 281


def white_level(image: Image.Image, path: Path) -> int:
    """The value of white in Pillow's modes `I` and `F`. Raises ValueError if it can't be told."""
    if image.mode == "F":
        return 1
    stored, stated = _depths(image, path)
    if stored <= 8 or stated == 16:
        return _WHITE
    if stored < 16:
        return 2**stored - 1
    if image.mode.startswith("I"):
        levels = np.asarray(image)
        brightest = int(levels.max())
        # 8 bits are widened to multiples of 257.
        if brightest >= _BRIGHT or not (levels % 257).any():
            return _WHITE
        if stated:
            # Values that were scaled up, as PNG demands, leave their low bits all but empty.
            scaled = brightest >= 2**stated or (levels % 2 ** (16 - stated)).max() <= 1
            return _WHITE if scaled else 2**stated - 1
    else:
        # Of colours, Pillow keeps the high byte alone.
        brightest = int(np.asarray(image)[..., :3].max()) * 256 + 255
        if brightest >= (min(2**stated, _BRIGHT) if stated else _BRIGHT):
            return _WHITE
    raise ValueError(
        f"no value is above {brightest:,} of {_WHITE:,}, so it is either very dark or holds "
        "10, 12 or 14 bits. Save it with 8 bits, as it should look"
    )


def _depths(image: Image.Image, path: Path) -> tuple[int, int | None]:
    """The bits that a value takes in the file, and those in use if the file says."""
    if isinstance(image, TiffImageFile):
        most = int(np.max(image.tag_v2.get(_MAX_SAMPLE_VALUE, 0)))
        stated = next((bits for bits in range(8, 17) if most == 2**bits - 1), None)
        return int(np.max(image.tag_v2.get(BITSPERSAMPLE, 1))), stated
    if image.format == "PNG":
        with path.open("rb") as file:
            # The depth is the header's 25th byte. Pillow doesn't read the sBIT chunk.
            if file.read(25)[-1] == 16:
                chunks = file.read(1 << 20).partition(b"IDAT")[0]
                found = re.search(rb"\0\0\0[\1-\4]sBIT([\x01-\x10])", chunks)
                return 16, ord(found[1]) if found else None
    # Pillow scales the other formats itself.
    return 8, None
