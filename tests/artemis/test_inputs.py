import pytest

from fairrepro.artemis.answers import COLUMNS
from fairrepro.artemis.inputs import choose_files
from fairrepro.artemis.settings import ArtemisSettings
from fairrepro.errors import InputError

ROWS = {
    "first.csv": "awe,Vast.,art,a,,First round,1",
    "one.csv": "fear,Dark.,art,b,art,a,1",
    "two.csv": "anger,Red.,art,b,art,a,1\n,,,No image available,art,a,1",
}


@pytest.fixture
def choose(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in ROWS.items():
        (tmp_path / name).write_text(f"{','.join(COLUMNS)}\n{rows}\n")
    return lambda **parameters: choose_files(ArtemisSettings.resolve(**parameters))


@pytest.mark.parametrize("scale", ["smoke", "quick", "book"])
@pytest.mark.parametrize("named", ["[first.csv, one.csv, two.csv]", "."])
def test_answers_with_a_first_round_need_nothing_else(choose, scale, named):
    files = choose(scale=scale, contrastive=named)
    assert files.histograms is None
    assert files.v1.annotations["emotion"].tolist() == ["awe"]
    assert files.contrastive.annotations["emotion"].tolist() == ["fear", "anger"]
    assert files.contrastive.annotations.attrs["no_image"] == 1


def test_answers_without_one_are_compared_with_the_open_counts(choose):
    files = choose(contrastive="one.csv")
    assert files.v1 is None and files.histograms.download_bytes > 0
    with pytest.raises(InputError, match="no first round"):
        choose(scale="smoke", contrastive="one.csv")


def test_a_first_round_joins_the_v1_that_is_named(choose, tmp_path):
    (tmp_path / "v1.txt").write_text("art_style,painting,emotion,utterance\nArt,A,fear,Odd.\n")
    files = choose(v1="v1.txt", contrastive="first.csv")
    assert files.contrastive is None
    rows = files.v1.annotations[["art_style", "painting", "emotion"]].to_numpy().tolist()
    assert rows == [["Art", "A", "fear"], ["Art", "A", "awe"]]


def test_one_more_declined_query_makes_other_data(choose, tmp_path):
    before = choose(contrastive=".").contrastive.identity
    with (tmp_path / "one.csv").open("a") as file:
        file.write(",,,No image available,art,a,1\n")
    assert choose(contrastive=".").contrastive.identity != before
