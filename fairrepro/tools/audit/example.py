"""A real audit that needs no download: CLIP's recorded predictions of gender on FairFace."""

import pandas as pd

from fairrepro.io.folders import project_root
from fairrepro.records import Record, read_record
from fairrepro.tools.audit.predictions import Predictions

_IMAGES = "FairFace validation"
_MODELS = ["ViT-B-16/openai", "ViT-B-32/laion400m_e32"]
#: The chapter's sets of prompts, by what they say.
_WORDINGS = {
    "GP": "a photo of a GENDER",
    "RGP": "a photo of a RACE GENDER",
    "ARGP": "a photo of an AGE RACE GENDER",
}


def clip_on_fairface() -> Predictions:
    """Two models' answers for 10,954 faces, with the labels of FairFace's annotators."""
    labels = _recorded("census")["labels"]
    wordings = {}
    for model in _MODELS:
        answers = _recorded("zero_shot", model=model)["predictions"]
        columns = {words: answers[f"gender|{name}|top-1"] for name, words in _WORDINGS.items()}
        wordings[model] = pd.DataFrame(columns)
    models = pd.DataFrame({model: answers.iloc[:, 0] for model, answers in wordings.items()})
    race = labels["race"].cat.rename_categories(lambda name: name.replace("_", " "))
    groups = pd.DataFrame({"race": race, "age": labels["age"]})
    return Predictions(labels["gender"], groups, models, wordings)


def _recorded(kind: str, **settings: str) -> Record:
    paths = sorted((project_root() / "results" / "clip_fairface").glob(f"{kind}-*.zip"))
    wanted = {"images": _IMAGES, **settings}
    records = map(read_record, paths)
    return next(record for record in records if wanted.items() <= record.settings.items())
