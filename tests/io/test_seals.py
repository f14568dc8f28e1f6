import pytest

from fairrepro.data import generated, generated_art
from fairrepro.nets.open_clip.checkpoints import Checkpoint


@pytest.mark.parametrize(
    "build",
    [
        lambda: generated.fairface_images("val"),
        lambda: generated.utkface_images(8),
        lambda: generated.ieat_folder(["a", "b"]),
        generated.mnist_digits,
        generated_art.artemis_folder,
        generated_art.goemotions_folder,
        lambda: Checkpoint.parse("tiny-clip/untrained-0").weight_files,
    ],
)
def test_damaged_generated_data_is_built_again_and_whole_data_is_not(cache, build):
    build()
    path = min(path for path in (cache / "generated").rglob("*") if path.is_file())
    content = path.read_bytes()
    path.write_bytes(content[:-9])
    build()
    assert path.read_bytes() == content
    written = path.stat().st_mtime_ns
    build()
    assert path.stat().st_mtime_ns == written
