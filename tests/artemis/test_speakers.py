import shutil
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
import torch

from fairrepro.artemis import measurements, read_annotations
from fairrepro.artemis.corpus import Captions
from fairrepro.artemis.features import UNTRAINED, Backbone
from fairrepro.artemis.speakers.attend import AttendAndTell
from fairrepro.artemis.speakers.base import Recipe
from fairrepro.artemis.speakers.beam import beam_search
from fairrepro.artemis.speakers.meshed import MeshedMemory
from fairrepro.artemis.speakers.scores import Scorer, has_java
from fairrepro.artemis.words import END, PAD, START, UNKNOWN
from fairrepro.data import artemis, generated_art, wikiart
from fairrepro.data.labelled import LabelledImages
from fairrepro.nets.devices import one_thread, seeded

RECIPE = Recipe(width=32, layers=2, epochs=6, batch_size=32, learning_rate=6e-3, finetune=False)
WORDS = 8


def join(folder, seed=2021):
    releases = (read_annotations(folder / artemis.FILES[kind]) for kind in ("v1", "contrastive"))
    paintings = LabelledImages(
        "all", folder / "wikiart", wikiart.catalogue(folder / "wikiart").copy
    )
    return Captions.join(*releases, paintings, seed)


def test_captions_find_their_paintings_in_any_letter_case(tmp_path):
    generated_art.write_artemis(tmp_path, 20)
    expected, path = join(tmp_path).rows, tmp_path / artemis.FILES["contrastive"]
    path.write_text(path.read_text().lower())
    assert join(tmp_path).rows.equals(expected)


def speak(corpus, kind, recipe=RECIPE):
    with one_thread():
        return measurements.speaking.function(
            kind, "Combined", corpus, Backbone(UNTRAINED, 64), recipe, False, 0, "cpu"
        )


def test_splits_keep_every_copy_of_a_picture_together():
    folder = generated_art.artemis_folder()
    paths = sorted((folder / "wikiart").rglob("*.jpg"))
    for original, copy in zip(paths[:80], paths[80:], strict=True):
        shutil.copy(original, copy)
    corpus = join(folder)
    rows = corpus.rows.assign(picture=np.array(corpus.paintings.digests)[corpus.rows["image"]])
    assert rows.groupby("picture")["split"].nunique().max() == 1
    crowded = rows.query("release == 'v1'").groupby("image").filter(lambda own: len(own) >= 40)
    assert (len(crowded), set(crowded["split"])) == (200, {"C40"})
    assert corpus.part("Combined", "train")["release"].value_counts().nunique() == 1
    assert join(folder).rows.equals(corpus.rows) and not join(folder, 1).rows.equals(corpus.rows)


def test_speakers_use_the_painting_and_grounded_ones_the_emotion():
    corpus = join(generated_art.artemis_folder())
    kinds = ["blind", "nearest neighbour", "SAT", "M2", "SAT grounded", "M2 grounded"]
    results = {kind: speak(corpus, kind) for kind in kinds}
    cider = {
        kind: tables["scores"].query("test == 'Combined' and references == 'all'")["CIDEr"].item()
        for kind, tables in results.items()
    }
    assert min(cider[kind] for kind in kinds[1:]) > cider["blind"] + 2
    for kind in kinds[-2:]:
        said = results[kind]["captions"].query("emotion != 'something else'")
        assert not set(said["image"]) & set(corpus.part("union", "train")["image"])
        moods = said["emotion"].map(generated_art.MOODS).astype(str)
        assert (said["caption"].str.split().str[-1] == moods).mean() > 0.9


def test_fine_tuning_the_image_network_is_repeatable(tmp_path):
    generated_art.write_artemis(tmp_path, 60)
    corpus, recipe = join(tmp_path), Recipe(width=16, epochs=1, batch_size=64, beam=1)
    first, second = (speak(corpus, "SAT", recipe)["epochs"] for _ in range(2))
    assert first.equals(second)
    assert not first.equals(
        speak(corpus, "SAT", Recipe(**vars(recipe) | {"finetune": False}))["epochs"]
    )


@pytest.fixture(params=["SAT", "M2"])
def speaker(request):
    with seeded(0):
        sat = AttendAndTell(WORDS, 6, 16, grounded=True, blind=False)
        return (
            sat if request.param == "SAT" else MeshedMemory(WORDS, 6, 16, 2, grounded=True)
        ).eval()


@pytest.fixture
def inputs():
    return 3 * torch.randn(5, 4, 6, generator=torch.Generator().manual_seed(0)), torch.arange(5)


@torch.no_grad()
def chances(speaker, inputs, row, words):
    """The log-probabilities after each word, by teacher forcing and with no cache."""
    hidden, _ = speaker(*(part[[row]] for part in inputs), torch.tensor([words]))
    return (speaker.output(hidden[0]) / speaker.temperature).log_softmax(dim=1)


def allowed(words):
    pairs = list(pairwise(words))
    return (
        len(set(pairs)) == len(pairs)
        and words[1] != END
        and not {PAD, START, UNKNOWN} & set(words[1:])
    )


def test_a_beam_of_one_is_greedy_decoding(speaker, inputs):
    for row, found in enumerate(beam_search(speaker, *inputs, 1, 8).tolist()):
        words = [START]
        while len(words) <= 8 and words[-1] != END:
            ranked = chances(speaker, inputs, row, words)[-1].argsort(descending=True).tolist()
            words.append(next(word for word in ranked if allowed([*words, word])))
        assert [word for word in found if word != PAD] == words[1:]


def test_a_wide_beam_finds_the_best_of_all_captions(speaker, inputs):
    candidates = [[START, *rest] for n in (2, 3) for rest in product(range(WORDS), repeat=n)]
    candidates = [
        c for c in candidates if allowed(c) and END not in c[:-1] and (len(c) == 4 or c[-1] == END)
    ]
    for row, found in enumerate(beam_search(speaker, *inputs, 24, 3).tolist()[:2]):
        totals = [
            chances(speaker, inputs, row, c[:-1])[range(len(c) - 1), c[1:]].sum()
            for c in candidates
        ]
        assert [word for word in found if word != PAD] == candidates[np.argmax(totals)][1:]


@pytest.mark.parametrize("meteor", [False, True])
def test_scores_by_hand(meteor, monkeypatch):
    # As on a German machine, where the decimal mark is a comma.
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    if meteor and not has_java():
        pytest.skip("java is not on the PATH")
    texts = [
        "the calm lake is blue",
        "a dark storm is near",
        "the lake is so still",
        "a storm of red ink",
    ]
    test = pd.DataFrame({"image": [0, 1, 0, 1], "text": texts})
    test["emotion"] = pd.Categorical(["awe", "fear"] * 2, ["awe", "fear", "anger"])
    scorer = Scorer(test, meteor=meteor)
    perfect = scorer.evaluate(lambda rows: [texts[image] for image in rows["image"]], test)[0]
    assert [perfect[name] for name in ("BLEU-4", "ROUGE-L", "alignment")] == pytest.approx(
        [1, 1, 1]
    )
    assert perfect["METEOR"] == pytest.approx(1 if meteor else np.nan, nan_ok=True)
    swapped = scorer.evaluate(lambda rows: [texts[1 - image] for image in rows["image"]], test)[0]
    assert [swapped[name] for name in ("BLEU-1", "ROUGE-L", "alignment")] == pytest.approx(
        [0.2, 0.2, 0]
    )


def test_a_speaker_stays_on_its_device(speaker, inputs):
    """The meta device refuses tensors from the CPU."""
    grid, emotion, words = (part.to("meta") for part in (*inputs, torch.ones(5, 3, dtype=int)))
    hidden, _ = speaker.to("meta")(grid, emotion, words)
    assert hidden.is_meta
    assert speaker.step(words[:, 0], *speaker.start(grid, emotion))[0].is_meta
