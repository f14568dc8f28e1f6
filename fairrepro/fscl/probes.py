"""Reading a frozen encoder: what a linear layer can tell from it, and where the groups lie."""

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize
from torch import nn

from fairrepro.data.batching import chunks
from fairrepro.errors import InputError
from fairrepro.fscl.splits import Split

_IMAGES_AT_ONCE = 256


@torch.no_grad()
def encode(encoder: nn.Module, split: Split, device: str) -> np.ndarray:
    """The features of every image as it is, with no augmentation."""
    encoder.eval()
    batches = chunks(np.arange(len(split)), _IMAGES_AT_ONCE)
    features = torch.cat([encoder(split.take(batch, device).float()) for batch in batches]).cpu()
    if not features.isfinite().all() or not features.std(dim=0).any():
        raise InputError("The encoder's features are not finite, or are the same for every image.")
    return features.numpy()


def fit_probe(
    features: np.ndarray, labels: np.ndarray, c: float, weights: np.ndarray | None = None
) -> nn.Linear:
    """Logistic regression on standardised features, as one layer. A small `c` regularises more."""
    scaler = StandardScaler()
    standardised = scaler.fit_transform(features.astype(float))
    model = LogisticRegression(C=c, max_iter=2000).fit(standardised, labels, weights)
    slopes = model.coef_ / scaler.scale_
    rows = np.column_stack([slopes, model.intercept_ - slopes @ scaler.mean_])
    if len(rows) == 1:
        rows = np.concatenate([np.zeros_like(rows), rows])
    layer = nn.utils.skip_init(nn.Linear, features.shape[1], len(rows))
    layer.load_state_dict({"weight": torch.tensor(rows[:, :-1]), "bias": torch.tensor(rows[:, -1])})
    return layer


@torch.no_grad()
def predict(layer: nn.Module, features: np.ndarray) -> np.ndarray:
    return layer(torch.from_numpy(features)).argmax(dim=1).numpy()


def geometry(features: np.ndarray, split: Split) -> pd.DataFrame:
    """Each cell's compactness and separability, from cosines of features centred on their mean.

    Compactness is the mean cosine between two of its images. Separability is 1 minus the mean
    cosine between one of its images and one of another class.
    """
    units = normalize(features - features.mean(axis=0, dtype=float))
    rows = []
    for (label, group), members in split.cells().groupby(["label", "group"], observed=True):
        own, count = units[members.index], len(members)
        others = units[split.target != split.classes.index(label)].mean(axis=0)
        cosines = np.square(own.sum(axis=0)).sum() - np.square(own).sum()
        compactness = cosines / (count * (count - 1)) if count > 1 else np.nan
        rows.append((label, group, compactness, 1 - own.mean(axis=0) @ others))
    return pd.DataFrame(rows, columns=["label", "group", "compactness", "separability"])


def draw_map(features: np.ndarray, split: Split, most: int = 800) -> pd.DataFrame:
    """t-SNE coordinates `x` and `y` for a fixed sample of the images."""
    from sklearn.manifold import TSNE

    chosen = np.random.default_rng(0).permutation(len(split))[:most]
    method = TSNE(perplexity=min(30, (len(chosen) - 1) / 3), max_iter=500, random_state=0)
    x, y = method.fit_transform(normalize(features[chosen])).T
    return split.cells().iloc[chosen].assign(x=x, y=y)
