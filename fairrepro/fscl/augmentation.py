"""SimCLR's augmentations on whole batches, with separate draws for every view.

torchvision shares one draw across a batch, so these restate its transforms. The draws are made on
the CPU, so that a seed gives the same views on any device and nothing waits for a GPU.
"""

import numpy as np
import torch
from torch import Tensor

from fairrepro.nets.devices import send

_AREA = (0.2, 1.0)
_ASPECT = 4 / 3
_CROP_ATTEMPTS = 10
_JITTER_CHANCE = 0.8
_GREY_CHANCE = 0.2
_HIDDEN_SHARE = 0.2


def augment(pixels: Tensor, size: int, random: np.random.Generator) -> Tensor:
    """From square images of 0 to 255 to cropped, mirrored and recoloured ones of side `size`."""
    count, side = len(pixels), pixels.shape[-1]
    views = resized_crop(pixels, draw_boxes(count, side, random), random.random(count) < 0.5, size)

    def where(chosen: np.ndarray) -> Tensor:
        return _to_device(np.flatnonzero(chosen), views)

    jittered = random.random(count) < _JITTER_CHANCE
    orders = random.permuted(np.tile(np.arange(len(_JITTERS)), (count, 1)), axis=1)
    for turn in orders.T:
        for number, (jitter, (low, high)) in enumerate(_JITTERS):
            rows = where(jittered & (turn == number))
            amounts = _to_device(random.uniform(low, high, (len(rows), 1, 1, 1)), views)
            views.index_copy_(0, rows, jitter(views.index_select(0, rows), amounts))
    rows = where(random.random(count) < _GREY_CHANCE)
    return views.index_copy_(0, rows, grey(views.index_select(0, rows)).expand(-1, 3, -1, -1))


def hide_features(embeddings: Tensor, random: np.random.Generator) -> Tensor:
    """The views of embeddings, which can't be cropped: some features become the batch's mean."""
    hidden = send(
        torch.from_numpy(random.random(embeddings.shape) < _HIDDEN_SHARE), embeddings.device
    )
    return torch.where(hidden, embeddings.mean(dim=0), embeddings)


def draw_boxes(count: int, side: int, random: np.random.Generator) -> np.ndarray:
    """Top, left, height and width: the first of ten attempts that fits, or else the whole image."""
    area = side**2 * random.uniform(*_AREA, (count, _CROP_ATTEMPTS))
    aspect = _ASPECT ** random.uniform(-1, 1, (count, _CROP_ATTEMPTS))
    extents = np.sqrt([area / aspect, area * aspect]).round().astype(int)
    fits = extents.max(axis=0) <= side
    extent = np.where(fits.any(axis=1), extents[:, np.arange(count), fits.argmax(axis=1)], side)
    return np.concatenate([random.integers(side - extent + 1), extent]).T


def resized_crop(pixels: Tensor, boxes: np.ndarray, mirrored: np.ndarray, size: int) -> Tensor:
    """Antialiased bilinear resampling of each image's box, as two matrix products."""
    side = pixels.shape[-1]
    starts, extents = (_to_device(part.T * 1.0, pixels) for part in np.split(boxes, 2, axis=1))
    starts, extents = starts[..., None, None], extents[..., None, None]
    steps = np.tile(np.arange(size) + 0.5, (2, len(pixels), 1))
    steps[1, mirrored] = size - steps[1, mirrored]
    stride = extents / size
    source = torch.arange(side, device=pixels.device) + 0.5 - starts
    reach = stride.clamp(min=1)
    # Pixels outside the box are moved out of every filter's reach.
    source = source.masked_fill((source < 0) | (source > extents), -1e6) / reach
    centres = _to_device(steps[..., None], pixels) * (stride / reach)
    filters = (source - centres).abs_().neg_().add_(1).clamp_(min=0)
    down, across = filters.div_(filters.sum(dim=-1, keepdim=True))
    narrowed = torch.bmm(pixels.float().flatten(1, 2), across.mT)
    return down[:, None] @ narrowed.unflatten(1, (3, side))


def grey(pixels: Tensor) -> Tensor:
    red, green, blue = pixels.split(1, dim=1)
    return (0.2989 * red).add_(green, alpha=0.587).add_(blue, alpha=0.114)


def brightness(pixels: Tensor, factor: Tensor) -> Tensor:
    return (pixels * factor).clamp_(0, 255)


def contrast(pixels: Tensor, factor: Tensor) -> Tensor:
    return _blend(pixels, grey(pixels).mean(dim=(2, 3), keepdim=True), factor)


def saturation(pixels: Tensor, factor: Tensor) -> Tensor:
    return _blend(pixels, grey(pixels), factor)


def hue(pixels: Tensor, turn: Tensor) -> Tensor:
    """Rotate the hue by a fraction of the circle, keeping each pixel's extreme channels."""
    red, green, blue = pixels.split(1, dim=1)
    top, bottom = red.maximum(green).maximum(blue), red.minimum(green).minimum(blue)
    chroma = top - bottom
    # In sixths of the circle, the hue lies this far from red, towards green or towards blue.
    away = (top - red).add_(green - bottom).add_(blue - bottom).div_(chroma.clamp(min=1e-6))
    sixths = away.copysign_(green - blue).add_(6 * turn)
    offsets = sixths - 2 * torch.arange(3, device=pixels.device)[:, None, None]
    distance = offsets.sub_((offsets / 6).round_(), alpha=6).abs_()
    return torch.addcmul(top, distance.sub_(1).clamp_(0, 1), chroma, value=-1)


_JITTERS = [
    (brightness, (0.6, 1.4)),
    (contrast, (0.6, 1.4)),
    (saturation, (0.6, 1.4)),
    (hue, (-0.1, 0.1)),
]


def _blend(pixels: Tensor, base: Tensor, factor: Tensor) -> Tensor:
    return torch.addcmul(base * (1 - factor), pixels, factor).clamp_(0, 255)


def _to_device(draws: np.ndarray, beside: Tensor) -> Tensor:
    tensor = torch.from_numpy(draws.astype(np.float32) if draws.dtype.kind == "f" else draws)
    return send(tensor, beside.device)
