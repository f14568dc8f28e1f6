"""The paper's test accuracies with BiasEnsemble, as fractions.

They are second-hand: quoted from a third party's notes, "Shortcut-learning baselines: setup and
results", and not checked against the paper. Its other figures could not be confirmed.
"""

import pandas as pd

TITLES = {"mnist": "Colored MNIST", "bffhq": "BFFHQ", "dogs_and_cats": "Dogs & Cats", "bar": "BAR"}

#: By method, data set and percentage of conflicting images.
ACCURACY: dict[str, dict[str, dict[float, float]]] = {
    "LfF+BE": {
        "mnist": {0.5: 0.6970, 1: 0.8117, 2: 0.8520, 5: 0.9004},
        "bffhq": {0.5: 0.6736, 1: 0.7508, 2: 0.8032, 5: 0.8548},
        "dogs_and_cats": {1: 0.8152, 5: 0.8860},
        "bar": {1: 0.7336, 5: 0.8387},
    },
    "DisEnt+BE": {
        "mnist": {0.5: 0.7134, 1: 0.8211, 2: 0.8466, 5: 0.9015},
        "bffhq": {0.5: 0.6756, 1: 0.7348, 2: 0.7948, 5: 0.8484},
        "dogs_and_cats": {1: 0.8074, 5: 0.8684},
        "bar": {1: 0.7329, 5: 0.8496},
    },
}


def accuracies(dataset: str) -> pd.DataFrame:
    """The figures for one data set, as a table of `name`, `percent` and `accuracy`."""
    rows = [
        (name, float(percent), accuracy)
        for name, figures in ACCURACY.items()
        for percent, accuracy in figures.get(dataset, {}).items()
    ]
    return pd.DataFrame(rows, columns=["name", "percent", "accuracy"])
