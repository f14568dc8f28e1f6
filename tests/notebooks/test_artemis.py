import hashlib
import json

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
from scipy import stats

from fairrepro.artemis.claims import findings
from fairrepro.data import generated_art
from fairrepro.io.folders import notebook_path, project_root
from fairrepro.records import read_record

#: Lets a smoke run contribute, as if its generated files were ArtEmis.
AS_A_CONTRIBUTOR = """
from pathlib import Path

Chapter.withheld = ""
published.is_v1 = published.is_contrastive = lambda *_: True
chapter.run.contributes, chapter.run.results = True, Path("results")
"""
#: Downloads the open counts from loopback, and reads comments with smoke scale's tiny models.
FROM_LOOPBACK = """
from dataclasses import replace

from fairrepro.artemis import inputs
from fairrepro.artemis.settings import ArtemisSettings
from fairrepro.data import artemis

artemis.REMOTE = replace(artemis.REMOTE, url={url!r}, git_blob={blob!r})
tiny_models = inputs.choose_models(ArtemisSettings.resolve(scale="smoke"))
inputs.choose_models = lambda _: tiny_models
"""


def run(command, folder, *options):
    finished = command(folder, "run", "artemis", "--scale", "smoke", *options)
    assert finished.returncode == 0, finished.stderr
    return folder / "runs/artemis"


def test_the_reanalysis_matches_arithmetic_by_hand(published_runs):
    claims = pd.read_csv(published_runs / "artemis/claims.csv", index_col="claim")
    expected = {
        "v1-positive": 0.620284,
        "combined-polar": 1 - 0.116481 / 2,
        "less-correlated": -0.0003,
    }
    assert claims.loc[list(expected), "ours"].tolist() == pytest.approx(
        list(expected.values()), abs=1e-4
    )
    assert set(claims["evidence"].dropna()) == {"reanalysis"}
    assert claims.loc["combined-polar", "verdict"] == "open question"
    assert claims.loc["biased-paintings", ["paper", "unit"]].tolist() == [52_933, "paintings"]
    assert claims.loc["cider-gain", "verdict"] == "not run"
    assert "fairrepro run artemis" in claims.loc["cider-gain", "note"]


def test_from_files_to_scores_with_missing_and_corrupt_paintings(tmp_path, command):
    generated_art.write_artemis(tmp_path / "mine", 80)
    (tmp_path / "mine/wikiart/Baroque/anon_no.1.jpg").unlink()
    (tmp_path / "mine/wikiart/Baroque/anon_no.2.jpg").write_text("<html>")
    options = ["-p", "genres", "mine/genres.csv", "-p", "speakers", "[nearest neighbour, SAT]"]
    out = run(command, tmp_path, "--data", "mine", *options, "-p", "examples", "anon_no.4")
    assert pd.read_csv(out / "unusable.csv")[["painting", "fault"]].values.tolist() == [
        ["anon_no.1", "missing"],
        ["anon_no.2", "corrupt"],
    ]
    assert len(pd.read_csv(out / "scores.csv")) == 80
    assert {"stripes", "Baroque"} <= set(pd.read_csv(out / "polarity_by_group.csv")["group"])
    scores = pd.read_csv(out / "speakers.csv").query("test == 'Combined' and references == 'all'")
    assert len(scores) == 4 and scores["CIDEr"].notna().all()


def test_files_join_whatever_the_letter_case_of_their_names(tmp_path, command):
    generated_art.write_artemis(tmp_path / "mine", 40)
    options = ["--data", "mine", "-p", "genres", "mine/genres.csv", "-p", "speakers", "[]"]

    def tables():
        return {
            path.name: path.read_text() for path in run(command, tmp_path, *options).glob("*.csv")
        }

    expected = tables()
    for name in ("Contrastive.csv", "genres.csv"):
        path = tmp_path / "mine" / name
        path.write_text(path.read_text().replace("Pop_Art", "pop art").replace("anon", "ANON"))
    assert tables() == expected


def test_the_open_histograms_are_enough_for_the_label_analyses(tmp_path, command):
    generated_art.write_artemis(tmp_path / "mine", 40)
    out = run(command, tmp_path, "-p", "histograms", "mine/image-emotion-histogram.csv")
    assert len(pd.read_csv(out / "readings.csv")) == 4
    assert pd.read_csv(out / "labels.csv")["v1"].sum() == 38 * 5 + 2 * 40
    assert not (out / "speakers.csv").exists()


def test_an_input_in_the_output_folder_is_not_overwritten(tmp_path, command):
    generated_art.write_artemis(tmp_path / "artemis", 40)
    mine = (tmp_path / "artemis/artemis_dataset_release_v0.csv").rename(
        tmp_path / "artemis/labels.csv"
    )
    before = mine.read_bytes()
    options = ["--scale", "smoke", "-p", "v1", "artemis/labels.csv", "--out", "."]
    finished = command(tmp_path, "run", "artemis", *options)
    assert finished.returncode == 1
    assert "would overwrite labels.csv" in finished.stderr
    assert mine.read_bytes() == before


def test_a_contribution_holds_the_evidence_and_no_caption_name_or_path(tmp_path, monkeypatch):
    notebook = nbformat.read(notebook_path("artemis"), as_version=4)
    [turn] = [cell for cell in notebook.cells if "your-turn" in cell.metadata.get("tags", [])]
    turn.source = AS_A_CONTRIBUTOR
    generated_art.write_artemis(tmp_path / "secret", 80)
    parameters = {"scale": "smoke", "data_dir": "secret", "speakers": ["nearest neighbour", "SAT"]}
    papermill.execute_notebook(notebook, None, parameters, progress_bar=False, cwd=tmp_path)

    [record] = map(read_record, (tmp_path / "results").iterdir())
    assert all(len(table) for table in record.tables.values())
    stored = json.dumps(record.header) + "".join(map(pd.DataFrame.to_csv, record.tables.values()))
    # Every caption has the first two, and every painting's name the third.
    assert not [text for text in ("makes me", "feel", "anon", "secret") if text in stored]

    for name in ("is_v1", "is_contrastive"):
        monkeypatch.setattr(f"fairrepro.artemis.published.{name}", lambda *_: True)
    monkeypatch.setattr("fairrepro.artemis.claims.FEWEST_TEST_PAINTINGS", 1)
    found = findings(**record.tables, **record.settings["facts"])
    measured = {each.claim for each in found if each.estimate and each.evidence != "reanalysis"}
    assert measured >= {"more-specific", "entropy-rises", "less-correlated", "wider-lead"}


def test_ones_own_pictures_lead_to_a_form_and_its_answers_are_analysed(tmp_path, command):
    generated_art.write_artemis(tmp_path / "mine", 8)
    header = "emotion,utterance,art_style,painting,anchor_art_style,anchor_painting,repetition\n"
    for name, felt in [("one", "awe"), ("two", "amusement")]:
        rows = f"{felt},Vast.,elsewhere,a,,First round,1\nfear,Dark.,elsewhere,b,elsewhere,a,1"
        (tmp_path / f"{name}.csv").write_text(header + rows)
    options = ["-p", "wikiart", "mine/wikiart", "-p", "contrastive", "[one.csv, two.csv]"]
    out = run(command, tmp_path, *options)
    counts = pd.read_csv(out / "labels.csv", index_col="emotion")[["v1", "Contrastive"]]
    assert counts[counts.any(axis=1)].T.to_dict("list") == {
        "amusement": [1, 0],
        "awe": [1, 0],
        "fear": [0, 2],
    }
    saved = (out / "artemis.ipynb").read_text(encoding="utf-8")
    assert "for the first round: 8." in saved
    assert "First round: how does this painting make you feel?" in saved


def test_the_effect_of_similarity_follows_from_the_raw_counts(published_runs):
    accuracy = {}
    for record in map(read_record, (project_root() / "results/artemis").glob("spending-*")):
        for seed, rows in record["emotions"].groupby("seed"):
            sides = [rows[rows["side"] == side].sum() for side in (1, -1)]
            rates = [side["right_side"] / side["tests"] for side in sides]
            accuracy[record.settings["name"], seed] = np.mean(rates)
    accuracy = pd.Series(accuracy).unstack()
    assert accuracy.shape == (4, 20)
    paired = stats.ttest_rel(accuracy.loc["opposite, nearby"], accuracy.loc["opposite, anywhere"])
    shown = pd.read_csv(published_runs / "artemis/way_differences.csv", index_col="Measure")
    found = shown.loc["Classifier: polarity"].iloc[1:3]
    assert found.tolist() == pytest.approx(list(paired.confidence_interval()))


def test_quick_scale_downloads_and_counts_a_file_like_the_open_one(tmp_path, server):
    """Made-up counts, with the real file's format, 80,031 paintings and 454,684 labels."""
    random = np.random.default_rng(0)
    votes = 5 + random.multinomial(454_684 - 5 * 80_031, np.full(80_031, 1 / 80_031))
    counts = random.multinomial(votes, random.dirichlet([3] * 4 + [1] * 5, 80_031))
    lines = ["art_style,painting,emotion_histogram"] + [
        f'Style_{number % 27},joaqu\xe3\xadn-sorolla_no.{number}-(study),"{row}"'
        for number, row in enumerate(counts.astype(float).tolist())
    ]
    content = server.files["/image-emotion-histogram.csv"] = "\n".join([*lines, ""]).encode()
    blob = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()

    notebook = nbformat.read(notebook_path("artemis"), as_version=4)
    source = FROM_LOOPBACK.format(url=f"{server.url}/image-emotion-histogram.csv", blob=blob)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(source))
    parameters = {"scale": "quick", "start_size": 60, "budget": 8, "output_dir": "out"}
    copy = tmp_path / "executed.ipynb"
    papermill.execute_notebook(notebook, copy, parameters, progress_bar=False, cwd=tmp_path)

    positive, negative = counts[:, :4].sum(axis=1), counts[:, 4:8].sum(axis=1)
    claims = pd.read_csv(tmp_path / "out/claims.csv", index_col="claim")
    assert claims.loc["biased-paintings", "ours"] == sum(10 * abs(positive - negative) > 3 * votes)
    assert claims.loc["v1-positive", "ours"] == pytest.approx(positive.sum() / 454_684)
    assert claims.loc["v1-positive", "verdict"] == "not reproduced"
    assert len(pd.read_csv(tmp_path / "out/polarity_by_group.csv")) == 27
