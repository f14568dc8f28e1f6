"""LfF written the usual way: PNG files, a DataLoader, dense layers and a loop over the classes."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import ToTensor

from fairrepro.debias.networks import Networks
from fairrepro.debias.splits import Split


class PngFiles(Dataset):
    def __init__(self, split: Split, folder: Path, needed: Iterable[int]) -> None:
        self.folder, self.target = folder, torch.as_tensor(split.target)
        for row in set(needed):
            Image.fromarray(split.pixels[row].transpose(1, 2, 0)).save(folder / f"{row}.png")

    def __getitem__(self, row: int) -> tuple[int, torch.Tensor, torch.Tensor]:
        image = Image.open(self.folder / f"{row}.png").convert("RGB")
        return row, ToTensor()(image), self.target[row]


def dense_copies(networks: Networks) -> list[nn.Module]:
    """Ordinary perceptrons with the biased and the debiased network's weights."""
    copies: list[nn.Module] = []
    for prefix in ("biased_", ""):
        widths = [2352, 100, 100, 16, 10]
        layers = [nn.Linear(*pair) for pair in pairwise(widths)]
        names = ["encoder.0", "encoder.2", "encoder.4", "head"]
        for layer, name in zip(layers, names, strict=True):
            weights = networks.get_submodule(prefix + name).state_dict()
            if layer is layers[0]:
                weights["weight"] = weights["weight"].T
            layer.load_state_dict(weights)
        copies.append(
            nn.Sequential(*[part for layer in layers for part in (layer, nn.ReLU())][:-1])
        )
    return copies


def plain_steps(
    files: PngFiles,
    batches: list[list[int]],
    models: list[nn.Module],
    amplified: torch.Tensor | None = None,
    workers: int = 0,
    device: str = "cpu",
) -> Iterator[float]:
    """Yield each step's loss. GCE has its defined value, and the authors' gradient."""
    optimisers = [torch.optim.Adam(model.to(device).parameters(), 1e-2) for model in models]
    averages, seen = (
        torch.zeros(2, len(files.target)),
        torch.zeros(len(files.target), dtype=torch.bool),
    )
    for index, images, target in DataLoader(files, batch_sampler=batches, num_workers=workers):
        logits = [model(images.to(device).flatten(1) / 255).cpu() for model in models]
        biased, debiased = (functional.cross_entropy(z, target, reduction="none") for z in logits)
        scaled = []
        for average, latest in zip(averages, (biased.detach(), debiased.detach()), strict=True):
            average[index] = torch.where(seen[index], 0.7 * average[index] + 0.3 * latest, latest)
            values = average[index]
            for digit in range(10):
                values[target == digit] /= average[torch.where(files.target == digit)[0]].max()
            scaled.append(values)
        seen[index] = True
        weighted = (scaled[0] / (scaled[0] + scaled[1] + 1e-8) * debiased).mean()
        if amplified is None:
            softened = logits[0].detach().softmax(dim=1).gather(1, target[:, None])[:, 0] ** 0.7
            trained, shown = (0.7 * softened * biased).mean(), (1 - softened).mean()
        else:
            trained = shown = biased[amplified[index] > 0].mean()
        for optimiser in optimisers:
            optimiser.zero_grad()
        (trained + weighted).backward()
        for optimiser in optimisers:
            optimiser.step()
        yield (shown + weighted).item()
