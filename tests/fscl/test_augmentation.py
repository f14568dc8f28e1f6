import numpy as np
import pytest
import torch
from scipy import stats
from torchvision.transforms import RandomResizedCrop
from torchvision.transforms import functional as peer

from fairrepro.fscl import augmentation


@pytest.fixture
def pixels():
    return torch.tensor(np.random.default_rng(0).integers(256, size=(6, 3, 48, 48))).float()


def test_crops_match_torchvision(pixels):
    boxes = augmentation.draw_boxes(6, 48, np.random.default_rng(1))
    mirrored = np.arange(6) % 2 == 1
    ours = augmentation.resized_crop(pixels, boxes, mirrored, 32)
    for image, box, flip, view in zip(pixels, boxes.tolist(), mirrored, ours, strict=True):
        expected = peer.resized_crop(image, *box, [32, 32], antialias=True)
        torch.testing.assert_close(view, expected.flip(2) if flip else expected, atol=0.01, rtol=0)


@pytest.mark.parametrize("name", ["brightness", "contrast", "saturation", "hue"])
def test_colour_changes_match_torchvision(pixels, name):
    amounts = torch.linspace(*((-0.1, 0.1) if name == "hue" else (0.6, 1.4)), 6)
    ours = getattr(augmentation, name)(pixels, amounts.view(-1, 1, 1, 1))
    for image, amount, view in zip(pixels, amounts.tolist(), ours, strict=True):
        expected = 255 * getattr(peer, f"adjust_{name}")(image / 255, amount)
        torch.testing.assert_close(view, expected, atol=0.01, rtol=0)


def test_boxes_are_distributed_like_torchvisions():
    torch.manual_seed(0)
    image = torch.empty(3, 48, 48)
    theirs = [RandomResizedCrop.get_params(image, (0.2, 1), (3 / 4, 4 / 3)) for _ in range(2000)]
    ours = augmentation.draw_boxes(2000, 48, np.random.default_rng(0))
    assert stats.ks_2samp(ours, theirs).pvalue.min() > 0.001


def test_every_view_has_its_own_draws(pixels):
    views = augmentation.augment(pixels[:1].expand(500, -1, -1, -1), 8, np.random.default_rng(0))
    assert len(views.unique(dim=0)) > 495
    assert (views[:, 0] == views[:, 1]).all(dim=(1, 2)).float().mean() == pytest.approx(
        0.2, abs=0.05
    )
