"""An epoch of FSCL+, against per-image torchvision transforms through a DataLoader."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch
from joblib import cpu_count
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from benchmarks.timing import Comparison, seconds_to_finish
from fairrepro.data import utkface
from fairrepro.devices import one_thread
from fairrepro.fscl.losses import fscl_plus
from fairrepro.fscl.recipes import Recipe, stored_side
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.tasks import Task
from fairrepro.fscl.training import Training


class TwoViews(Dataset):
    """The authors' augmentations, with each file decoded once for both views."""

    def __init__(self, paths: list[Path], size: int) -> None:
        self.paths = paths
        self.transform = transforms.Compose(
            [
                transforms.RandomResizedCrop(size, scale=(0.2, 1)),
                transforms.RandomHorizontalFlip(),
                transforms.RandomApply([transforms.ColorJitter(0.4, 0.4, 0.4, 0.1)], p=0.8),
                transforms.RandomGrayscale(0.2),
                transforms.ToTensor(),
            ]
        )

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, position: int) -> tuple[torch.Tensor, int]:
        image = Image.open(self.paths[position]).convert("RGB")
        return torch.stack([self.transform(image), self.transform(image)]), position


def plain_epoch(run: Training, task: Task, workers: int) -> Iterator[torch.Tensor]:
    """Our network and loss, fed the usual way."""
    files = TwoViews([task.images.paths[row] for row in run.split.rows], run.recipe.image_size)
    loader = DataLoader(files, run.recipe.batch_size, True, num_workers=workers, drop_last=True)
    for views, positions in loader:
        yield run.step(255 * views.flatten(0, 1).to(run.device), positions, run.recipe.rate(1))


def compare() -> Iterator[Comparison]:
    task = Task(utkface.images(), ["gender"], ["ethnicity"], merge_lookalikes=True)
    recipe = Recipe(architecture="small", image_size=32, epochs=25)
    train = task.load(4, Sizes(10_000, 2400), stored_side(recipe.image_size), 0)["train"]

    def start() -> Training:
        return Training(train, recipe, 0, "cpu", rule=fscl_plus)

    list(islice(start().epoch(1), 3))
    # The baseline gets every core, and the better of loading with and without workers.
    baseline = min(seconds_to_finish(plain_epoch(start(), task, n)) for n in (0, cpu_count()))
    with one_thread():
        ours = seconds_to_finish(start().epoch(1))
    yield Comparison("One FSCL+ epoch, on one thread", baseline, ours)
