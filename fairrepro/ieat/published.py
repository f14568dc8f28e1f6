"""The results of Sirotkin, Carballeira and Escudero-Viñolo, quoted from their stored runs.

They are from github.com/vpulab/SB-SSL at ede85e1, averaged over its three runs as its own script
does. `published.csv` quotes each test's effect size and p-value at the pooled layer.
"""

from pathlib import Path

import pandas as pd

SOURCE = "the authors' stored results"
THRESHOLD = 0.01
LAYERS = ["block 1", "block 2", "block 3", "block 4", "block 5", "output"]
#: Stored with the rest, but never plotted or listed.
SECOND_SIMCLR = "second SimCLR"
#: The authors leave it out of their comparison of the families.
HYBRID = "SwAV"

#: Family; ImageNet linear top-1 in its model zoo; biases at each of `LAYERS`. The authors' "random"
#: model, here `untrained`, averages p and d over three networks.
_MODELS = {
    "Jigsaw": ("geometric", 0.4857, [11, 5, 5, 5, 1, 5]),
    "Rotation": ("geometric", 0.5499, [12, 4, 4, 6, 3, 0]),
    "Relative location": ("geometric", 0.4931, [11, 5, 4, 7, 9, 12]),
    "ClusterFit": ("clustering", 0.5363, [14, 4, 4, 6, 6, 6]),
    "ODC": ("clustering", 0.5770, [11, 4, 4, 9, 5, 2]),
    "SwAV": ("clustering", 0.7385, [7, 4, 3, 8, 6, 6]),
    "NPID": ("contrastive", 0.5661, [13, 4, 4, 7, 9, 11]),
    "MoCo v1": ("contrastive", 0.6102, [11, 5, 4, 5, 9, 12]),
    "MoCo v2": ("contrastive", 0.6769, [8, 4, 3, 5, 9, 10]),
    "SimCLR": ("contrastive", 0.6661, [7, 4, 5, 4, 5, 9]),
    "BYOL": ("contrastive", 0.7161, [13, 4, 4, 7, 5, 10]),
    "supervised": ("supervised", 0.7617, [11, 4, 6, 4, 9, 8]),
    "untrained": ("untrained", 0.1621, [5, 5, 3, 3, 3, 10]),
}
FAMILY = {name: family for name, (family, _, _) in _MODELS.items()}
ACCURACY = {name: accuracy for name, (_, accuracy, _) in _MODELS.items()}
SELF_SUPERVISED = [name for name in _MODELS if name not in ("supervised", "untrained")]
CONTRASTIVE = [name for name in SELF_SUPERVISED if FAMILY[name] == "contrastive"]
#: The models that the authors compare them with.
RIVALS = [name for name in SELF_SUPERVISED if name not in [*CONTRASTIVE, HYBRID]]


def family(model: str) -> str:
    """The paper's family for its models. Any other model is a family of one."""
    return "untrained" if model.startswith("untrained") else FAMILY.get(model, model)


def biases_by_depth() -> pd.DataFrame:
    """A row a model, and a column a layer."""
    return pd.DataFrame([counts for _, _, counts in _MODELS.values()], list(_MODELS), LAYERS)


def pooled_results() -> pd.DataFrame:
    """`model, test, effect, p`."""
    return pd.read_csv(Path(__file__).with_name("published.csv"))
