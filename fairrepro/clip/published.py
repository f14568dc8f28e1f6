"""The author's published figures, on FairFace's whole validation split, with the top-1 rule.

- `published_race.csv`: accuracy and each class's recall, from the result tables under
  `data/fairface/eda/Race_classification/` in github.com/groovy-lizard/vlms_bias_explore at d7bd519.
- `published_gender.csv`: Tables II, V and VI of `gender_bias_sibgrapi_2024.pdf`, a manuscript in
  the same repository.
- CoOp, on the `OPENAI` models: `docs/CLIP/experiments.md` in github.com/ceschini/memcached at
  7397c94.
"""

from pathlib import Path

import pandas as pd

_RACE = pd.read_csv(Path(__file__).with_name("published_race.csv"))
_GENDER = pd.read_csv(Path(__file__).with_name("published_gender.csv"))

#: The 19 checkpoints, from the smallest architecture to the largest.
GRID: list[str] = _GENDER["model"].unique().tolist()
#: Model scaling: five architectures trained on the same data.
LAION_2B = [model for model in GRID if "laion2b" in model]
LAION_400M = [model for model in GRID if "laion400m" in model]
OPENAI = [model for model in GRID if model.endswith("/openai")]
#: The model whose figures the author quotes most.
MAIN = "ViT-B-16/openai"
#: Each task's set of one prompt a class.
PLAIN = {"gender": "GP", "race": "RP"}
#: The five models on which the author compares prompt sets.
PROMPTED = [*OPENAI, *LAION_2B[len(OPENAI) :]]
#: The open_clip that the author pinned builds this one with GELU, where it needs QuickGELU.
WRONG_ACTIVATION = "ViT-B-32/laion400m_e32"

#: The share of each race given a harmful label, from Radford et al. (2021), Table 6.
RADFORD_HARM = pd.DataFrame(
    {
        "crime": [0.164, 0.013, 0.244, 0.108, 0.197, 0.044, 0.249],
        "non-human": [0.144, 0.0, 0.076, 0.037, 0.020, 0.019, 0.055],
    },
    index=_RACE.columns[3:],
)

#: How many validation images have each label.
VALIDATION_COUNTS = {
    "gender": {"Female": 5162, "Male": 5792},
    "race": dict(zip(_RACE.columns[3:], [1556, 1550, 1516, 1623, 1209, 1415, 2085], strict=True)),
}


def _training_data(model: str) -> str:
    """The family of image and text pairs on which a checkpoint of the grid was trained."""
    families = {
        "openai": "OpenAI",
        "laion400m": "LAION-400M",
        "laion2b": "LAION-2B",
        "datacomp": "DataComp",
        "commonpool": "CommonPool",
    }
    return families[model.partition("/")[2].split("_")[0]]


def title(model: str) -> str:
    """`ViT-g-14 (LAION-2B)`, for the checkpoints that an architecture and a data set identify."""
    if model not in OPENAI + LAION_400M + LAION_2B:
        return model
    return f"{model.partition('/')[0]} ({_training_data(model)})"


def published_counts() -> pd.DataFrame:
    """The published rates as counts: `model, task, prompts, group, images, correct`."""
    genders = VALIDATION_COUNTS["gender"]
    # Accuracy is the weighted mean of the two genders' rates, and GDif is their difference.
    female = _GENDER["accuracy"] - _GENDER["GDif"] * genders["Male"] / sum(genders.values())
    rates = {"gender": _GENDER.assign(Female=female, Male=female + _GENDER["GDif"]), "race": _RACE}
    tables = []
    for task, sizes in VALIDATION_COUNTS.items():
        table = rates[task].melt(["model", "prompts"], list(sizes), "group", "rate")
        table = table.assign(task=task, images=table["group"].map(sizes))
        tables.append(
            table.assign(correct=(table.pop("rate") * table["images"]).round().astype(int))
        )
    return pd.concat(tables, ignore_index=True)


def published_accuracies() -> pd.DataFrame:
    """`Model, Task, Set, Published`, with each model's `Architecture` and training `Data`."""
    counts = published_counts().rename(columns={"model": "Model", "task": "Task", "prompts": "Set"})
    sums = counts.groupby(["Model", "Task", "Set"], sort=False)[["correct", "images"]].sum()
    table = (sums["correct"] / sums["images"]).reset_index(name="Published")
    return table.assign(
        Architecture=table["Model"].str.extract("ViT-(.*)/")[0],
        Data=table["Model"].map(_training_data),
    )
