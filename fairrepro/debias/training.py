"""The one training loop that every method and detector uses."""

from collections.abc import Callable, Iterator

import torch

from fairrepro.debias.batches import Feed
from fairrepro.debias.difficulty import Difficulty
from fairrepro.debias.networks import Layout, Networks, Pixels
from fairrepro.debias.objectives import Batch, Context, Objective
from fairrepro.debias.splits import Split
from fairrepro.errors import InputError
from fairrepro.nets.backbones import ImageNetWeights
from fairrepro.nets.devices import seeded


class Training:
    """Fresh networks on a training set. The seed fixes their weights and the order of batches."""

    def __init__(
        self, feed: Feed, layout: Layout, seed: int, pretrained: ImageNetWeights | None = None
    ) -> None:
        self.feed, self.seed = feed, seed
        split, device = feed.split, feed.device
        embeddings = split.pixels if feed.recipe.architecture == "frozen" else None
        with seeded(seed):
            self.networks = Networks(
                layout, len(split.classes), feed.recipe, pretrained, embeddings
            ).to(device)
        self.context = Context(
            feed.recipe,
            Difficulty(split.target, device),
            torch.Generator(device).manual_seed(seed),
            _suggested_classes(split, device),
        )

    def steps(
        self,
        objective: Objective,
        count: int,
        amplified: torch.Tensor | None = None,
        *,
        balanced: bool = False,
    ) -> Iterator[torch.Tensor]:
        """Train with Adam, and yield each step's loss. Nothing here waits for the device."""
        # Adam treats each weight on its own, so one optimiser equals the authors' two.
        optimiser = torch.optim.Adam(self.networks.parameters(), fused=True)
        batches = self.feed.shuffled(self.seed, balanced=balanced)
        for step, (index, pixels) in zip(range(count), batches, strict=False):
            members = None if amplified is None else amplified[index]
            batch = Batch(step, pixels, self.feed.target[index], index, members)
            loss = objective(self.networks, batch, self.context)
            if not (isinstance(loss, torch.Tensor) and loss.numel() == 1 and loss.requires_grad):
                raise InputError(
                    "An objective must return one number for the batch, computed from the "
                    "networks' outputs. If yours has one for each image, take their mean."
                )
            optimiser.param_groups[0]["lr"] = self._rate(step)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            yield loss.detach()

    def _rate(self, step: int) -> float:
        """DisEnt lowers its rate after each phase from the second on."""
        recipe = self.feed.recipe
        decays = max(0, step // recipe.phase - 1) if self.networks.layout == "disentangled" else 0
        return recipe.learning_rate * recipe.decay**decays

    @torch.no_grad()
    def logits(self, feed: Feed, *, biased: bool = False) -> torch.Tensor:
        """One network's output for every image of a split, with no augmentation."""
        network: Callable[[Pixels], torch.Tensor] = (
            self.networks.biased if biased else self.networks
        )
        self.networks.eval()
        logits = torch.cat([network(pixels) for pixels in feed.in_order()])
        self.networks.train()
        if not logits.isfinite().all():
            raise InputError("Training diverged: the outputs are not finite. Lower learning_rate.")
        return logits


def _suggested_classes(split: Split, device: str) -> torch.Tensor | None:
    """The class whose usual bias each image has. None unless there is exactly one for each."""
    if split.bias is None or split.usual is None:
        return None
    matches = split.bias[:, None] == split.usual
    unambiguous = (matches.sum(axis=1) == 1).all()
    return torch.tensor(matches.argmax(axis=1), device=device) if unambiguous else None
