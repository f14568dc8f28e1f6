"""An epoch of FSCL+, against per-image torchvision transforms through a DataLoader."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch
from joblib import cpu_count
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from benchmarks.timing import Comparison, measure_rest
from fairrepro.data import utkface
from fairrepro.fscl import measurements
from fairrepro.fscl.losses import fscl_plus
from fairrepro.fscl.recipes import Recipe, stored_side
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.tasks import Task
from fairrepro.fscl.training import Training
from fairrepro.io.folders import cache_dir
from fairrepro.nets.devices import one_thread, prefers_float16
from fairrepro.run.measuring import compute_units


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


def epoch(job: str, task: Task, sizes: Sizes, recipe: Recipe, device: str) -> Comparison:
    """Both ways on the same cores. The baseline uses loading workers if they help."""
    train = task.load(4, sizes, stored_side(recipe.image_size), 0)["train"]

    def start(half: bool = False) -> Training:
        run = Training(train, recipe, 0, device, rule=fscl_plus, half_precision=half)
        list(islice(run.epoch(1), 2))
        return run

    workers = (0, min(8, cpu_count())) if torch.get_num_threads() > 1 else (0,)
    ours = measure_rest(start(prefers_float16(device)).epoch(1))
    return Comparison(job, min(measure_rest(plain_epoch(start(), task, n)) for n in workers), ours)


def compare() -> Iterator[Comparison]:
    task = Task(utkface.images(), ["gender"], ["ethnicity"], merge_lookalikes=True)
    sizes, recipe = Sizes(10_000, 2400), Recipe(architecture="small", image_size=32, epochs=25)
    with one_thread():
        yield epoch("One FSCL+ epoch, on one core each", task, sizes, recipe, "cpu")
    baseline = epoch("", task, sizes, recipe, "cpu").baseline
    shared = {"name": "FSCL+", "task": task, "alpha": 4, "sizes": sizes, "recipe": recipe}
    shared |= {"rule": fscl_plus, "reweight": False, "reversal": 0, "pretrained": None}
    units = [
        measurements.training(**shared, seed=seed, mapped=False, saved_probe=None)
        for seed in range(cpu_count())
    ]
    sweep = measure_rest(compute_units(units, cache_dir(), device="cpu", jobs=cpu_count()))
    yield Comparison(
        "One FSCL+ epoch in a sweep, with start-up and probes",
        baseline,
        sweep / (recipe.epochs * len(units)),
    )
