"""Check a GPU against the CPU, and time it. Offline: the weights are untrained, the data generated.

python -m benchmarks.gpu [--device cuda] [--batch-size N] [--tiny] [--real]
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
from safetensors.torch import save_file

from benchmarks import clip, debias, fscl, parity
from benchmarks.timing import HEADER, Comparison
from fairrepro.data import generated, mnist, utkface
from fairrepro.errors import InputError
from fairrepro.fscl.recipes import Recipe
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.tasks import Task
from fairrepro.io.folders import dataset_dir, project_root
from fairrepro.nets.devices import choose_device, describe_hardware, seeded
from fairrepro.nets.open_clip.checkpoints import TINY, Checkpoint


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
    # Kept afterwards, as a notebook that fails holds its traceback.
    notebooks = project_root() / "_build" / "gpu"
    shutil.rmtree(notebooks, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"FAIRREPRO_DATA": str(dataset_dir("")), "FAIRREPRO_CACHE": scratch}
        try:
            device = choose_device(device)
            differences = parity.differences(device, notebooks)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        print(f"\n{describe_hardware(device)}\n")
        print("| Check | Largest difference from the CPU |\n|---|---|")
        print(*(f"| {check} | {value:.1g} |" for check, value in differences.items()), sep="\n")
        print(f"\n{HEADER}", flush=True)
        for row in speeds(device, Path(scratch), tiny, batch_size):
            print(row, flush=True)
        print(f"\nReal weights: {clip.real_agreement(device) if real else 'unmeasured'}.")
    if not all(value <= parity.TOLERANCE for value in differences.values()):
        raise click.ClickException(f"A result differs by more than {parity.TOLERANCE}.")


if __name__ == "__main__":
    main()
