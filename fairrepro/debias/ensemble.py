"""BiasEnsemble's first stage: brief detectors vote on which images follow the shortcut."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
import torch

from fairrepro.debias.batches import Feed
from fairrepro.debias.objectives import detector
from fairrepro.debias.training import Training
from fairrepro.nets.backbones import ImageNetWeights

Vote = Callable[[np.ndarray, float], np.ndarray]


def vote(confidence: np.ndarray, threshold: float) -> np.ndarray:
    """Keep an image if at least half of the detectors are sure of its class.

    `confidence` is (detectors, images): the probability that each gives to the true class.
    """
    votes = (confidence > threshold).sum(axis=0)
    return 2 * votes >= len(confidence)


def train_detectors(
    feed: Feed, count: int, steps: int, seed: int, pretrained: ImageNetWeights | None
) -> Iterator[Training]:
    """Train with GCE, each from its own seed. A smaller ensemble is the start of a larger one."""
    for number in range(count):
        own_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
        training = Training(feed, "single", own_seed, pretrained)
        deque(training.steps(detector, steps), maxlen=0)
        yield training


def confidence(training: Training) -> np.ndarray:
    """The probability that a detector gives to each training image's class."""
    probabilities = training.logits(training.feed).softmax(dim=1)
    return probabilities.gather(1, training.feed.target[:, None])[:, 0].cpu().numpy()


def saliency(training: Training, rows: np.ndarray) -> np.ndarray:
    """How strongly each pixel of these training images moves the logit of their class."""
    feed = training.feed
    pixels = torch.tensor(feed.split.pixels[rows], device=feed.device).float().requires_grad_()
    training.networks.eval()
    scores = training.networks(pixels).gather(1, feed.target[rows, None])
    training.networks.train()
    [gradient] = torch.autograd.grad(scores.sum(), pixels)
    return gradient.abs().sum(dim=1).cpu().numpy()
