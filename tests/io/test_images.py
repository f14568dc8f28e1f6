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
    Image.new("1", (9000, 8000)).save(tmp_path / "big.png")
    with pytest.raises(InputError, match="over the limit"):
        images.read_image(tmp_path / "big.png")


def test_listing_skips_what_operating_systems_leave(tmp_path):
    for name in ["a/1.JPG", "a/._1.JPG", "a/.DS_Store", "__MACOSX/a/1.JPG", "notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "linked").symlink_to(tmp_path / "a")
    assert images.list_images(tmp_path) == [tmp_path / "a/1.JPG", tmp_path / "linked/1.JPG"]
