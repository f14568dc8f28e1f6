import unicodedata

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairrepro.artemis import emotional_scores, labels, published, read_annotations, read_histograms
from fairrepro.artemis.annotations import read_genres
from fairrepro.artemis.emotions import EMOTIONS
from fairrepro.artemis.inputs import choose_files
from fairrepro.artemis.settings import ArtemisSettings
from fairrepro.artemis.words import describe_captions, tokenise
from fairrepro.data import generated_art, wikiart
from fairrepro.errors import InputError

HEADER = "art_style,painting,emotion,utterance,repetition\n"


def painting(positive, negative, other):
    emotions = ["awe"] * positive + ["fear"] * negative + ["something else"] * other
    return pd.DataFrame({"art_style": "Rococo", "painting": "p", "emotion": emotions})


@pytest.mark.parametrize(
    ("votes", "reading", "score", "biased"),
    [
        ((3, 1, 1), "all labels", 0.4, True),
        ((3, 2, 0), "all labels", 0.2, False),
        ((6, 3, 1), "all labels", 0.3, False),
        ((7, 13, 0), "all labels", -0.3, False),
        ((1, 4, 0), "all labels", -0.6, True),
        ((2, 1, 2), "polar labels", 1 / 3, True),
        ((0, 0, 5), "polar labels", 0, False),
        ((1, 4, 0), "positive only", 0, False),
        ((1, 1, 3), "else is negative", -0.6, True),
    ],
)
def test_worked_scores(votes, reading, score, biased):
    [row] = emotional_scores(painting(*votes), reading).to_dict("records")
    assert row == {"art_style": "Rococo", "painting": "p", "score": score, "biased": biased}


def test_the_authors_samples(real_data):
    folder = real_data / "reference/artemis"
    annotations = read_annotations(folder / "v1_sample_annotations.csv")
    expected = pd.read_csv(folder / "v1_sample_annotations.csv")
    assert annotations.astype(str).equals(expected.astype(str))
    counts = read_histograms(folder / "v1_histogram_first5.csv")
    assert counts.loc[0, EMOTIONS].tolist() == [1, 0, 1, 0, 0, 0, 2, 0, 1]


def test_the_quoted_correlations_are_the_authors(real_data):
    for name, quoted in published.correlations().set_index(["first", "second"]).items():
        path = real_data / f"reference/artemis/goemotions_correlation_{name.lower()}.csv"
        np.testing.assert_allclose(
            quoted, pd.read_csv(path, index_col=0).stack()[quoted.index], atol=1e-5
        )


def test_captions_and_histograms_give_the_same_scores():
    folder = generated_art.artemis_folder()
    counted = emotional_scores(read_histograms(folder / "image-emotion-histogram.csv"))
    read = emotional_scores(read_annotations(folder / "artemis_dataset_release_v0.csv"))
    assert len(read) == len(read.merge(counted)) == 160


def test_a_file_reads_the_same_however_it_was_saved(tmp_path):
    rows = (
        'Pop_Art,josé_a.b,awe,"Bright; yes, ""bright""",2\nPop_Art,josé_a.b,something else,NA,2\n'
    )
    (tmp_path / "clean.csv").write_text(HEADER + rows)
    messy = (
        "My export\r\n\r\nEmotion; Utterance; Art Style; Painting\r\n"
        'Awe;"Bright; yes, ""bright""";Pop_Art; josé_a.b\r\n;;;\r\n'
        "Something Else;NA;pop art;josé_a.b\r\n"
    )
    (tmp_path / "messy.csv").write_bytes(unicodedata.normalize("NFD", messy).encode("utf-8-sig"))
    clean = read_annotations(tmp_path / "clean.csv")
    assert clean["utterance"].tolist() == ['Bright; yes, "bright"', "NA"]
    assert read_annotations(tmp_path / "messy.csv").equals(clean)


def test_unknown_emotions_are_named_and_counted(tmp_path):
    (tmp_path / "a.csv").write_text(HEADER + "S,p,awe,x,3\nS,p,joy,x,3\nS,p,joy,x,3\nS,p,,x,3\n")
    with pytest.raises(
        InputError, match=r"3 unknown emotions, the first in row 3: 'joy' \(2\), '' \(1\)"
    ):
        read_annotations(tmp_path / "a.csv")


def test_garbled_names_find_their_images(real_data, tmp_path):
    variants = pd.read_csv(real_data / "reference/artemis/filename_variants.csv")
    for file in variants["path_in_a_public_copy"]:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    for form in ("NFC", "NFD"):
        wanted = variants.assign(
            painting=variants["painting_as_authors_spell_it"].str.normalize(form)
        )
        assert (
            wikiart.find_files(wanted, tmp_path).tolist()
            == variants["path_in_a_public_copy"].tolist()
        )


def test_a_name_never_takes_another_paintings_image(tmp_path):
    (tmp_path / "S").mkdir()
    for name in ("st.-paul(1).JPG", "née.jpg", "aè.jpg", "aé.jpg"):
        (tmp_path / "S" / name).touch()
    wanted = pd.DataFrame({"art_style": "S", "painting": ["st.-paul(1)", "née", "nèe", "aû"]})
    assert wikiart.find_files(wanted, tmp_path).fillna("").tolist() == [
        "S/st.-paul(1).JPG",
        "S/née.jpg",
        "",
        "",
    ]


def test_neighbourhood_entropy_matches_scipy():
    counts = np.random.default_rng(0).integers(4, size=(6, 9))
    near = np.array([[1, 2], [0, 5]])
    pooled = np.array([counts[1] + counts[2], counts[0] + counts[5]])
    groups = np.add.reduceat(pooled, [0, 4, 8], axis=1)
    expected = {
        "two polarities": stats.entropy(groups[:, :2], base=2, axis=1),
        "three groups in nats": stats.entropy(groups, axis=1),
        "three groups": stats.entropy(groups, base=3, axis=1),
        "nine labels": stats.entropy(pooled, base=9, axis=1),
    }
    for name in labels.ENTROPIES:
        np.testing.assert_allclose(labels.neighbourhood_entropy(counts, near, name), expected[name])


def test_half_and_half_takes_all_of_contrastive_and_as_much_of_v1():
    releases = {"v1": painting(30, 0, 10), "Contrastive": painting(0, 8, 0)}
    counts = pd.concat(
        [labels.histograms(t).assign(release=n) for n, t in releases.items()], ignore_index=True
    )
    combined, union = (labels.mix_counts(counts, name).iloc[0] for name in ("Combined", "union"))
    assert (combined["fear"], combined["awe"] + combined["something else"]) == (8, 8)
    assert union[["awe", "fear", "something else"]].tolist() == [30, 8, 10]


def test_tokens_lengths_and_specificity():
    assert tokenise(["It's  DARK,\nI can't see—no!", "", "naïve"]) == [
        "it is dark i can not see no",
        "",
        "naïve",
    ]
    described = describe_captions(["a a b", "...", "c"], np.zeros(3, int))
    np.testing.assert_allclose(described, [[3, 4 / 3], [0, np.nan], [1, 2]])
    assert tokenise(["The portrait's eyes"]) == ["the portrait s eyes"]
    mirrored = describe_captions(["a a b"] * 5 + ["b b a"], np.array([0] * 5 + [1]))
    assert mirrored["specificity"].tolist() == pytest.approx([1] * 6)


def test_files_that_would_add_nothing_are_refused(tmp_path):
    (genres := tmp_path / "g.csv").write_text("art_style,painting,genre\nRococo,other,portrait\n")
    with pytest.raises(InputError, match="none of the labelled paintings, such as Rococo, p"):
        read_genres(genres, painting(1, 0, 0))
    (declined := tmp_path / "c.csv").write_text(HEADER + ",No image available,,,1\n")
    with pytest.raises(InputError, match="has no annotation"):
        choose_files(ArtemisSettings.resolve(contrastive=declined))
