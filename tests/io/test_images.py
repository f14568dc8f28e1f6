import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from fairrepro.errors import InputError
from fairrepro.io import images


@pytest.mark.parametrize(
    ("mode", "colour", "suffix", "expected"),
    [
        ("L", 100, "png", (100, 100, 100)),
        ("1", 1, "png", (255, 255, 255)),
        ("I;16", 128 * 257, "png", (128, 128, 128)),
        ("F", 0.2, "tiff", (51, 51, 51)),
        ("CMYK", (0, 255, 255, 0), "tiff", (255, 0, 0)),
        ("P", (0, 0, 255), "gif", (0, 0, 255)),
        ("RGBA", (255, 0, 0, 0), "png", (255, 255, 255)),
        ("LA", (0, 255), "png", (0, 0, 0)),
    ],
)
def test_every_mode_becomes_rgb(tmp_path, mode, colour, suffix, expected):
    Image.new(mode, (4, 4), colour).save(tmp_path / f"a.{suffix}")
    misnamed = (tmp_path / f"a.{suffix}").rename(tmp_path / "a.jpg")
    assert images.read_image(misnamed).getpixel((0, 0)) == expected


def test_exif_rotation_is_applied(tmp_path):
    upright = np.random.default_rng(0).integers(256, size=(6, 4, 3), dtype=np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6  # Stored turned a quarter anticlockwise.
    Image.fromarray(np.rot90(upright)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(images.read_image(tmp_path / "a.png"), upright)


def test_a_cut_off_image_is_named(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:900])
    with pytest.raises(InputError, match=r"cut\.jpg"):
        images.read_image(tmp_path / "cut.jpg")


def test_an_oversized_image_is_refused(tmp_path):
    (tmp_path / "big.png").write_bytes(png(b"", 20_000, 20_000))
    with pytest.raises(InputError, match="over the limit"):
        images.read_image(tmp_path / "big.png")


@pytest.mark.filterwarnings("error")
def test_108_megapixels_are_within_the_limit(tmp_path):
    # The file has no pixels, as so many would be slow to decode.
    (tmp_path / "big.png").write_bytes(png(b"", 12_000, 9000))
    with pytest.raises(InputError, match="truncated"):
        images.read_image(tmp_path / "big.png")


@pytest.mark.parametrize(
    ("size", "side", "decoded"),
    [
        ((2000, 2000), 32, (2000, 2000)),
        ((2400, 1680), None, (1680, 2400)),
        ((2400, 1680), 32, (210, 300)),
        ((2400, 1680), 224, (420, 600)),
        ((2400, 1680), 600, (1680, 2400)),
    ],
)
def test_only_a_large_jpeg_is_decoded_smaller_and_it_looks_the_same(tmp_path, size, side, decoded):
    path, exif = tmp_path / "a.jpg", Image.Exif()
    exif[0x112] = 6
    Image.linear_gradient("L").resize(size).save(path, exif=exif)
    whole = Image.open(path).transpose(Image.Transpose.ROTATE_270).convert("RGB")
    image = images.read_image(path, side=side)
    assert image.size == decoded
    expected = np.asarray(whole.reduce(whole.width // image.width), int)
    assert np.abs(np.asarray(image) - expected).max() <= (0 if decoded == whole.size else 2)


def png(data, width, height, colour_type=0, bits=None):
    """A 16-bit PNG, as Pillow writes none in colour."""
    chunks = [b"IHDR" + struct.pack(">IIBBxxx", width, height, 16, colour_type)]
    chunks += [b"sBIT" + bytes([bits] * (colour_type + 1))] if bits else []
    chunks += [b"IDAT" + (data and zlib.compress(data)), b"IEND"]
    framed = ((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.parametrize(
    ("values", "bits", "expected"),
    [
        ([819, 4095], 12, [51, 255]),
        ([205, 1023], 10, [51, 255]),
        ([819, 1000], 14, [13, 16]),
        ([13107, 65535], 12, [51, 255]),
        ([16 * 16, 16 * 241], 12, [1, 15]),
        ([819, 4095], 16, [3, 16]),
        ([257, 2570], None, [1, 10]),
        ([0, 0], None, [0, 0]),
        ([819, 4095], None, None),
        ([819, 16383], None, None),
        ([[819] * 3, [4095] * 3], None, None),
        ([[819] * 3, [4095] * 3], 12, None),
        ([[819] * 3, [4095] * 3], 16, [3, 15]),
        ([[13107] * 3, [65535] * 3], None, [51, 255]),
    ],
)
def test_16_bits_are_read_at_a_known_depth_or_refused(tmp_path, values, bits, expected):
    row, path = np.array(values, ">u2"), tmp_path / "a.png"
    path.write_bytes(png(b"\0" + row.tobytes(), 2, 1, 2 if row.ndim == 2 else 0, bits))
    if expected:
        assert np.asarray(images.read_image(path))[0, :, 0].tolist() == expected
    else:
        with pytest.raises(InputError, match=r"a\.png.*10, 12 or 14 bits"):
            images.read_image(path)


def test_a_tiff_must_state_12_bits_too(tmp_path):
    Image.new("I;16", (2, 2), 819).save(tmp_path / "a.tif", tiffinfo={281: 4095})
    assert images.read_image(tmp_path / "a.tif").getpixel((0, 0)) == (51, 51, 51)
    Image.new("I;16", (2, 2), 819).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="12 or 14 bits"):
        images.read_image(tmp_path / "a.tif")


def test_heic_is_read_upright():
    """The file stores 64 x 32 pixels, red on the left and blue on the right, to be turned right."""
    image = images.read_image(Path(__file__).with_name("turned.heic"))
    assert image.size == (32, 64)
    assert np.allclose(np.asarray(image)[[8, 56], 16], [(255, 0, 0), (0, 0, 255)], atol=8)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
@pytest.mark.parametrize("junk", [b"not a TIFF header", b"II*\0\xff", b"MM\0+\0\0\0\0"])
def test_a_junk_exif_block_is_ignored(tmp_path, suffix, junk):
    Image.new("RGB", (6, 4), "white").save(tmp_path / f"a.{suffix}", exif=b"Exif\0\0" + junk)
    assert np.array_equal(images.read_image(tmp_path / f"a.{suffix}"), np.full((4, 6, 3), 255))


def test_rotation_survives_junk_in_another_tag(tmp_path):
    turn, resolution = (0x112, 3, 1, b"\6\0\0\0"), (0x11A, 2, 4, b"abc\0")
    tags = b"".join(struct.pack("<HHI4s", *tag) for tag in (turn, resolution))
    exif = b"Exif\0\0II*\0\x08\0\0\0\2\0" + tags + bytes(4)
    Image.new("RGB", (6, 4)).save(tmp_path / "a.jpg", exif=exif)
    assert images.read_image(tmp_path / "a.jpg").size == (4, 6)


def test_listing_skips_what_operating_systems_leave(tmp_path):
    for name in ["a/1.JPG", "a/._1.JPG", "a/.DS_Store", "__MACOSX/a/1.JPG", "notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "linked").symlink_to(tmp_path / "a")
    assert images.list_images(tmp_path) == [tmp_path / "a/1.JPG", tmp_path / "linked/1.JPG"]
