"""Five contrastive losses as one. A method only says which pairs attract, and which repel."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairrepro.errors import InputError, unknown
from fairrepro.io.columns import Column, check_same_rows, read_classes, read_labels


@dataclass(frozen=True)
class Pairs:
    """Square masks over a batch's views. A row is an anchor, and no view pairs with itself."""

    other: Tensor
    same_image: Tensor
    same_target: Tensor
    same_group: Tensor
    #: FSCL+'s count of terms, classes × groups², which the authors fix at 8.
    terms: int = 8


class Masks(NamedTuple):
    """Each anchor's positives and its denominator, and what each pair's loss is divided by.

    Without a `divisor`, the loss is the mean over positives, and then over anchors that have any.
    """

    attract: Tensor
    repel: Tensor
    divisor: Tensor | None = None

    def weights(self, dtype: torch.dtype = torch.float32) -> Tensor:
        """Each pair's share in the batch's loss."""
        divisor = self.divisor
        if divisor is None:
            positives = self.attract.sum(dim=1, keepdim=True)
            divisor = positives * positives.count_nonzero()
        return self.attract.to(dtype) / divisor.clamp(min=1)


Rule = Callable[[Pairs], Masks]
Loss = Callable[[Tensor, Masks, float], Tensor]


def pair_up(target: Tensor, group: Tensor, views: int, terms: int = 8) -> Pairs:
    """The masks for views that are ordered image by image."""
    image = torch.arange(len(target), device=target.device).repeat_interleave(views)
    other = ~torch.eye(len(image), dtype=torch.bool, device=target.device)
    labels = (image, target[image], group[image])
    same_image, same_target, same_group = (other & (label[:, None] == label) for label in labels)
    return Pairs(other, same_image, same_target, same_group, terms)


def masked_loss(z: Tensor, masks: Masks, temperature: float) -> Tensor:
    """The loss of a batch. `z` has one unit-length row a view."""
    repel = masks.repel
    similarity = z @ z.T / temperature
    # With nothing to repel, an anchor is compared with itself, as in the authors' code.
    lonely = ~repel.any(dim=1, keepdim=True)
    repelled = similarity.masked_fill(~(repel | lonely), -torch.inf).logsumexp(1, keepdim=True)
    losses = repelled.masked_fill(lonely, 1 / temperature) - similarity
    return (losses * masks.weights(z.dtype)).sum()


def supcon(pairs: Pairs) -> Masks:
    return Masks(attract=pairs.same_target, repel=pairs.other)


def fscl(pairs: Pairs) -> Masks:
    return Masks(attract=pairs.same_target, repel=pairs.same_group & ~pairs.same_target)


def fscl_plus(pairs: Pairs) -> Masks:
    """FSCL, divided by the size of the anchor's cell (rows) and of the positive's (columns)."""
    size = 1 + (pairs.same_target & pairs.same_group).sum(dim=1)
    return fscl(pairs)._replace(divisor=pairs.terms * size[:, None] * (size - 1).clamp(min=1))


def fscl_plus_as_described(pairs: Pairs) -> Masks:
    """FSCL+ with exact counts: the authors' code subtracts the anchor from other cells too."""
    same_cell = pairs.same_target & pairs.same_group
    size = 1 + same_cell.sum(dim=1)
    pairs_in_term = (size[:, None] * (size - same_cell.long())).clamp(min=1)
    terms = (pairs.same_target / pairs_in_term).sum().round().long()
    return fscl(pairs)._replace(divisor=terms * pairs_in_term)


def simclr(pairs: Pairs) -> Masks:
    return Masks(attract=pairs.same_image, repel=pairs.other)


def fscl_star(pairs: Pairs) -> Masks:
    return Masks(attract=pairs.same_image, repel=pairs.same_group)


Form = Literal["code", "paper"]
FSCL_PLUS: dict[str, Rule] = {"code": fscl_plus, "paper": fscl_plus_as_described}
RULES: dict[str, Rule] = {
    "supcon": supcon,
    "fscl": fscl,
    "fscl+": fscl_plus,
    "fscl*": fscl_star,
    "simclr": simclr,
}


def contrastive_loss(
    z: Tensor | np.ndarray,
    target: Column,
    sensitive: Column,
    method: str,
    temperature: float = 0.1,
    *,
    form: Form = "code",
) -> Tensor:
    """A batch's loss: the authors' code without its factor of temperature / 0.07.

    `z` is (images, views, width), with unit-length rows. `target` and `sensitive` hold one label an
    image, and may be None where `method` doesn't use them. `form` chooses FSCL+'s normalisation.
    """
    name = method.lower()
    if name not in RULES:
        raise unknown("method", method, RULES)
    if form not in FSCL_PLUS:
        raise unknown("form", form, FSCL_PLUS)
    if not temperature > 0:
        raise InputError(f"temperature must be above 0, not {temperature}.")
    z = torch.as_tensor(z)
    if z.ndim != 3 or not z.numel():
        raise InputError(f"z must have shape (images, views, width), not {tuple(z.shape)}.")
    rows = z.flatten(0, 1).to(torch.promote_types(z.dtype, torch.float32))
    if not ((rows.detach().norm(dim=1) - 1).abs() < 0.02).all():
        raise InputError("Every view in z must be finite and of length 1. Normalise them first.")
    check_same_rows({"target": target, "sensitive": sensitive})
    target = _codes(target, "target", z, needed=name not in ("simclr", "fscl*"))
    group = _codes(sensitive, "sensitive", z, needed=name.startswith("fscl"))
    rule = FSCL_PLUS[form] if name == "fscl+" else RULES[name]
    with torch.autocast(z.device.type, enabled=False):
        return masked_loss(rows, rule(pair_up(target, group, z.shape[1])), temperature)


def _codes(labels: Column, name: str, z: Tensor, *, needed: bool) -> Tensor:
    if not needed:
        return torch.zeros(len(z), device=z.device)
    read = read_classes if name == "target" else read_labels
    codes = None if labels is None else read(labels, name).codes
    if codes is None or len(codes) != len(z):
        raise InputError(f"{name} must hold one label for each of the {len(z)} images.")
    return torch.tensor(codes, dtype=torch.long, device=z.device)
