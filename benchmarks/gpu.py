"""Check a GPU against the CPU, and time it. Offline: the weights are untrained, the data generated.

python -m benchmarks.gpu [--device cuda] [--batch-size N] [--tiny] [--real]
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from safetensors.torch import save_file

from benchmarks import clip, debias, fscl
from benchmarks.timing import HEADER, Comparison
from fairrepro.data import generated, mnist, utkface
from fairrepro.errors import InputError
from fairrepro.fscl.recipes import Recipe
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.tasks import Task
from fairrepro.io.folders import dataset_dir
from fairrepro.nets.devices import choose_device, describe_hardware, seeded
from fairrepro.nets.open_clip.checkpoints import TINY, Checkpoint
from fairrepro.records import read_record
from fairrepro.site.execution import run_chapter

#: For each chapter, a table of raw measurements that no random draw on the device affects, and how
#: many of its rows to compare.
_COMPARED = {
    "artemis": ("cosines", None),
    "bias_ensemble": ("losses", 3),
    "clip_fairface": ("fingerprint", None),
    "fscl": ("losses", 2),
    "ssl_ieat": ("associations", None),
}
#: Half precision leaves about three digits.
_TOLERANCE = 0.02


def parity(chapter: str, device: str, folder: Path) -> float:
    """How far the chapter's smoke run on the device is from the CPU's. Relative, above 1."""
    (table, rows), values = _COMPARED[chapter], []
    for side, where in enumerate((device, "cpu")):
        os.environ["FAIRREPRO_CACHE"] = str(cache := folder / str(side))
        run_chapter(chapter, cache, {"scale": "smoke", "device": where})
        records = map(read_record, sorted((cache / "units" / chapter).iterdir()))
        parts = [record[table][:rows] for record in records if table in record.tables]
        numbers = [part.select_dtypes(["floating", "object"], ["str"]) for part in parts]
        values.append(np.hstack([np.hstack(part.to_numpy().ravel()) for part in numbers]))
    return float((np.abs(np.subtract(*values)) / np.maximum(1, np.abs(values[1]))).max())


def speeds(device: str, folder: Path, tiny: bool, batch_size: int) -> Iterator[Comparison]:
    base = Checkpoint.parse(f"{TINY}/untrained-0" if tiny else "ViT-B-16/openai")
    with seeded(0):
        save_file(base.create()[0].state_dict(), weights := folder / "untrained.safetensors")
    yield clip.embedding(base.with_weights(weights), 16 if tiny else 4096, device)

    generated.write_mnist(folder / "digits", 1200 if tiny else 60_000)
    yield from debias.on_gpu(mnist.Mnist(folder / "digits"), device, 20 if tiny else 5000)

    sizes = Sizes(64, 8) if tiny else Sizes(2560, 8)
    generated.write_utkface(folder / "faces", 2 * sizes.train, 32 if tiny else utkface.IMAGE_SIDE)
    task = Task(utkface.images(folder / "faces"), ["gender"], ["ethnicity"])
    recipe = (
        Recipe(architecture="small", image_size=16, batch_size=16)
        if tiny
        else Recipe(batch_size=batch_size)
    )
    yield fscl.epoch(f"One FSCL+ epoch of {sizes.train:,} images", task, sizes, recipe, device)


@click.command(help=__doc__)
@click.option("--device", default="cuda", show_default=True)
@click.option("--batch-size", default=64, show_default=True, help="FSCL's. The paper's is 128.")
@click.option("--tiny", is_flag=True, help="Use tiny sizes, to try the command itself.")
@click.option("--real", is_flag=True, help="Also compare real CLIP weights on FairFace, online.")
def main(device: str, tiny: bool, real: bool, batch_size: int) -> None:
    try:
        device = choose_device(device)
    except InputError as error:
        raise click.ClickException(str(error)) from None
    os.environ["FAIRREPRO_DATA"] = str(dataset_dir(""))
    with tempfile.TemporaryDirectory() as scratch:
        differences = {chapter: parity(chapter, device, Path(scratch)) for chapter in _COMPARED}
        print(f"\n{describe_hardware(device)}\n")
        print("| Chapter | Largest difference from the CPU |\n|---|---|")
        print(*(f"| {chapter} | {value:.1g} |" for chapter, value in differences.items()), sep="\n")
        if not all(value <= _TOLERANCE for value in differences.values()):
            raise click.ClickException(f"A result differs by more than {_TOLERANCE}.")
        print(f"\n{HEADER}")
        for row in speeds(device, Path(scratch), tiny, batch_size):
            print(row, flush=True)
        print(f"\nReal weights: {clip.real_agreement(device) if real else 'unmeasured'}.")


if __name__ == "__main__":
    main()
