from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from fairrepro.artemis import measurements
from fairrepro.artemis.fine_emotions import Classifier, TextModel, Tuning
from fairrepro.data import generated_art, goemotions
from fairrepro.data.goemotions import GoEmotions
from fairrepro.errors import InputError
from fairrepro.io.folders import project_root
from fairrepro.nets.devices import one_thread, seeded
from fairrepro.records import read_record


def test_fine_tuning_learns_and_its_checkpoint_gives_the_same_answers(cache):
    folder = generated_art.goemotions_folder()
    comments, base = GoEmotions(folder), TextModel(folder / "model", "tiny")
    tuning = Tuning(epochs=80, learning_rate=0.02)
    with one_thread():
        answers = measurements.emotion_test.function(comments, base, tuning, "cpu")["answers"]
    assert (answers["truth"] == answers["predicted"]).mean() > 0.8
    [saved] = (cache / "weights").iterdir()
    loaded = measurements.emotion_test.function(comments, TextModel(saved, "saved"), None, "cpu")
    assert loaded["answers"].equals(answers)
    with pytest.raises(InputError, match=r"incomplete\. Missing: classifier"):
        Classifier(base, "cpu", trained=True)


def test_a_damaged_classifier_is_tuned_again(cache, monkeypatch):
    captions = pd.DataFrame({"utterance": ["joy", "grief"]})
    monkeypatch.setattr(measurements, "_stack", lambda *_: captions)
    monkeypatch.setattr(measurements, "mix", lambda rows, *_: rows)
    folder = generated_art.goemotions_folder()
    tuned = GoEmotions(folder), TextModel(folder / "model", "tiny"), Tuning(epochs=1)
    with one_thread():
        first = measurements.caption_emotions.function(None, None, *tuned, None, "cpu")
        [weights] = (cache / "weights").rglob("*.safetensors")
        weights.write_bytes(weights.read_bytes()[:-9])
        again = measurements.caption_emotions.function(None, None, *tuned, None, "cpu")
    assert again["emotions"].equals(first["emotions"])


def test_the_real_comments(real_data):
    texts, labels = GoEmotions(real_data / "goemotions").read("train")
    assert (len(texts), labels.shape) == (43_410, (43_410, 28))
    assert (real_data / "goemotions/emotions.txt").read_text().split() == goemotions.EMOTIONS


def test_the_pages_f1_is_scikit_learns(published_runs):
    [record] = map(read_record, (project_root() / "results/artemis").glob("emotion_test-*.zip"))
    truth, predicted = (
        [[bool(bits & 1 << n) for n in range(28)] for bits in column]
        for _, column in record["answers"].items()
    )
    shown = np.loadtxt(
        published_runs / "artemis/goemotions_f1.csv", delimiter=",", skiprows=1, usecols=2
    )
    np.testing.assert_allclose(shown, f1_score(truth, predicted, average=None))


def test_the_first_losses_have_not_drifted(real_data):
    [record] = map(read_record, (project_root() / "results/artemis").glob("emotion_test-*.zip"))
    comments, name = GoEmotions(real_data / "goemotions"), record.settings["model"]
    with one_thread(), seeded(0):
        classifier = Classifier(TextModel(name, name), "cpu", trained=False)
        steps = classifier.steps(*comments.read("train"), Tuning(**record.settings["tuning"]), 0)
        np.testing.assert_allclose(list(islice(steps, 10)), record["losses"]["loss"], atol=1e-4)
