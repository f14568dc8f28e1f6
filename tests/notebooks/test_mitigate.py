import json

import pandas as pd

from fairrepro.data.generated import stripes_table
from fairrepro.io.folders import REPLAY_ONLY, project_root
from fairrepro.site.execution import execute
from fairrepro.tools.mitigate.command import mitigate
from fairrepro.tools.mitigate.settings import MitigateSettings


def test_the_record_replays_with_no_data_and_its_headline_follows_from_its_answers(
    tmp_path, cache, monkeypatch
):
    monkeypatch.setenv(REPLAY_ONLY, "1")
    mitigate(MitigateSettings.resolve(output_dir=tmp_path / "out"))
    answers = pd.read_csv(tmp_path / "out/predictions.csv")
    accuracy = (answers["truth"] == answers["prediction"]).mean()
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert len(answers) == 654 and accuracy >= 0.88
    assert f"right on {accuracy:.1%}" in summary["headline"]
    assert not cache.exists()
    assert sum(path.stat().st_size for path in project_root().glob("results/mitigate/*")) < 300_000


def test_the_notebook_writes_what_the_command_does(tmp_path):
    given = {"data_dir": str(stripes_table(90)), "truth": "direction", "groups": ["colour"]}
    given |= {"scale": "smoke", "title": "Stripes"}
    parameters = given | {"output_dir": str(tmp_path / "notebook")}
    execute("mitigate", tmp_path / "mitigate.ipynb", parameters)
    mitigate(MitigateSettings.resolve(**given, recompute=True, output_dir=tmp_path / "command"))

    by_notebook, by_command = (
        {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}
        for folder in ("notebook", "command")
    )
    assert {"report.html", "model.safetensors", "suspects.html"} <= by_notebook.keys()
    assert by_notebook == by_command
