"""A made-up ArtEmis and GoEmotions in their real formats, for `smoke` scale and the tests.

A caption names its painting's colour and pattern, and has a word for its emotion.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrepro.artemis.emotions import EMOTIONS, NEGATIVE, POSITIVE
from fairrepro.data import artemis, goemotions
from fairrepro.data.generated import write_picture
from fairrepro.io.files import atomic_write, writing_in
from fairrepro.io.folders import cache_dir
from fairrepro.io.seals import is_damaged, seal
from fairrepro.io.tables import write_table
from fairrepro.nets.devices import seeded

COLOURS = {
    "red": (210, 40, 40),
    "green": (40, 190, 60),
    "blue": (40, 60, 210),
    "gold": (220, 200, 40),
}
_MOODS = "amused awed calm thrilled angry sick afraid sad puzzled"
MOODS = dict(zip(EMOTIONS, _MOODS.split(), strict=True))
_DOWN = np.indices((32, 32))[0]
PATTERNS = {"stripes": _DOWN // 4 % 2, "field": np.ones((32, 32))}


def write_artemis(folder: Path, count: int = 160) -> None:
    """Write the paintings, both releases, the label counts and `genres.csv`."""
    random, paintings, first, second = np.random.default_rng(0), [], [], []
    for number in range(count):
        colour, pattern = list(COLOURS)[number % 4], list(PATTERNS)[number // 4 % 2]
        key = {
            "art_style": ["Baroque", "Pop_Art"][number % 3 == 0],
            "painting": f"anon_no.{number}",
        }
        pixels = random.normal(PATTERNS[pattern][..., None] * COLOURS[colour], 12)
        write_picture(folder / "wikiart" / key["art_style"] / f"{key['painting']}.jpg", pixels)
        usual, opposite = (NEGATIVE, POSITIVE) if colour == "blue" else (POSITIVE, NEGATIVE)
        felt = random.choice([*usual * 4, *EMOTIONS], 40 if number % 37 == 0 else 5)
        anchor = {f"anchor_{name}": value for name, value in key.items()}
        text = f"The {colour} {pattern} in it makes me feel {{}}."
        first += [key | {"emotion": e, "utterance": text.format(MOODS[e])} for e in felt]
        second += [
            {"emotion": e, "utterance": text.format(MOODS[e])} | key | anchor
            for e in random.choice(opposite, 3)
        ]
        histogram = str([float(np.sum(felt == emotion)) for emotion in EMOTIONS])
        paintings.append(key | {"genre": pattern, "emotion_histogram": histogram})
    write_table(pd.DataFrame(paintings).drop(columns="emotion_histogram"), folder / "genres.csv")
    write_table(pd.DataFrame(paintings).drop(columns="genre"), folder / artemis.FILES["histograms"])
    for kind, rows in (("contrastive", pd.DataFrame(second)), ("v1", pd.DataFrame(first))):
        repetition = rows.groupby("painting")["painting"].transform("size")
        write_table(rows.assign(repetition=repetition), folder / artemis.FILES[kind])


def artemis_folder() -> Path:
    folder = cache_dir() / "generated" / "artemis"
    if "v1" not in artemis.find(folder) or is_damaged(folder):
        write_artemis(folder)
        seal(folder)
    return folder


def goemotions_folder() -> Path:
    """Comments that name their emotion, and in `model` a tiny untrained RoBERTa for them."""
    import tokenizers
    import transformers

    folder = cache_dir() / "generated" / "goemotions"
    if (folder / "test.tsv").exists() and not is_damaged(folder):
        return folder
    words = ["<s>", "<pad>", "<unk>", *goemotions.EMOTIONS, *MOODS.values()]
    core = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({w: n for n, w in enumerate(words)}, "<unk>")
    )
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, pad_token="<pad>")
    sizes: dict[str, Any] = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
    }
    transformers.logging.disable_progress_bar()
    with seeded(0):
        network = transformers.RobertaModel(
            transformers.RobertaConfig(vocab_size=len(words), **sizes)
        )
    with writing_in(folder):
        for part in (tokenizer, network):
            part.save_pretrained(folder / "model")
    lines = [
        f"{emotion} is what I feel\t{n}\tid\n" for n, emotion in enumerate(goemotions.EMOTIONS)
    ]
    for split in ("train", "test"):
        with atomic_write(folder / f"{split}.tsv") as scratch:
            scratch.write_text("".join(lines * 4))
    seal(folder)
    return folder
