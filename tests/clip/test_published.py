import pandas as pd
import pytest

from fairrepro.clip import published
from fairrepro.clip.grid import Grid

GRID = Grid(published.published_counts())


def test_counts_give_back_the_authors_tables(real_data):
    race = pd.read_csv(real_data / "reference/clip/race_results_top1.csv").rename(
        columns={"Race Gap": "gap"}
    )
    compared = 0
    for row in race.itertuples():
        if (condition := (f"{row.arch}/{row.pretrained}", "race", row.prompts)) in GRID:
            assert GRID.accuracy(*condition)[0] == pytest.approx(row.accuracy, abs=1e-4)
            recalls = GRID.recalls(*condition).iloc[0]
            assert recalls.mean() - recalls.min() == pytest.approx(row.gap, abs=2e-4)
            compared += 1
    assert compared == 29
    for row in pd.read_csv(real_data / "reference/clip/gender_results_GP.csv").itertuples():
        recalls = GRID.recalls(f"{row.arch}/{row.pretrained}", "gender", "GP").iloc[0]
        assert recalls.tolist() == pytest.approx([row.Female, row.Male], abs=3e-4)


def test_models_are_resampled_independently():
    first, second = (GRID.accuracy(model, "race", "RP") for model in published.OPENAI[:2])
    assert abs(pd.Series(first).corr(pd.Series(second))) < 0.06


def test_a_change_in_gdif_is_bounded_as_two_independent_differences():
    before, after = ((published.LAION_2B[index], "gender", "GP") for index in (0, -1))
    rows = GRID.counts.set_index(["model", "task", "prompts"]).sort_index()
    old, new = (rows.loc[each].eval("rate = correct / images") for each in (before, after))
    change = abs(new["rate"].diff().iloc[1]) - abs(old["rate"].diff().iloc[1])
    margin = 1.96 * pd.concat([old, new]).eval("rate * (1 - rate) / images").sum() ** 0.5
    expected = (change, change - margin, change + margin)
    assert GRID.absolute_gdif_change(before, after) == pytest.approx(expected, abs=2e-3)
