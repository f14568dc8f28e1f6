"""The authors' figures.

Counts and correlations are from the saved outputs of their notebooks, at github.com/Vision-CAIR/
artemis-v2 (MIT). The rest are from the abstract, or second-hand from a summary of the paper.
"""

from pathlib import Path

import pandas as pd

from fairrepro.artemis.emotions import EMOTIONS

V1_PAINTINGS, V1_LABELS, BIASED_PAINTINGS = 80_031, 454_684, 52_933
#: Answers collected, and how many of them were "No image available".
ANSWERS, DECLINED = 260_533, 7_752
#: Worked out from printed ratios, and good to about 50 each. The last is exact.
V1_COUNTS = pd.Series([45341, 72893, 126109, 37642, 6667, 22394, 41561, 49043, 52962], EMOTIONS)
#: The positive and negative shares, rounded as the summary gives them.
BALANCE = {"v1": (0.62, 0.26), "Combined": (0.47, 0.45)}
ENTROPY = {"v1": 0.805, "Combined": 0.855}
#: Each fine emotion's mean probability in v1 and Combined, in thousandths, read off a chart.
_FINE_MEANS = """
admiration 204 137  amusement 27 18  anger 8 17  annoyance 16 19
approval 29 21  caring 6 7  confusion 25 18  curiosity 14 9
desire 5 4  disappointment 24 37  disapproval 18 21  disgust 19 37
embarrassment 3 4  excitement 22 16  fear 42 79  gratitude 2 2
grief 2 2  joy 69 58  love 48 28  nervousness 5 7
optimism 7 7  pride 2 2  realization 21 18  relief 7 4
remorse 2 2  sadness 64 123  surprise 13 10  neutral 293 296
"""


CHART_ERROR = 0.002


def is_v1(totals: pd.DataFrame, paintings: int) -> bool:
    """Whether label counts, in a column a mix, are ArtEmis v1's. Its size identifies it."""
    return "v1" in totals and (paintings, int(totals["v1"].sum())) == (V1_PAINTINGS, V1_LABELS)


def is_contrastive(totals: pd.DataFrame) -> bool:
    """The same for Contrastive, whose exact size isn't published."""
    return "Contrastive" in totals and 200_000 < int(totals["Contrastive"].sum()) <= ANSWERS


def fine_means() -> pd.DataFrame:
    """A row an emotion, with columns `v1` and `Combined`."""
    words = _FINE_MEANS.split()
    columns = {"v1": map(int, words[1::3]), "Combined": map(int, words[2::3])}
    return pd.DataFrame({name: list(values) for name, values in columns.items()}, words[::3]) / 1000


def correlations() -> pd.DataFrame:
    """A row for each pair of fine emotions: `first, second, v1, Combined`."""
    return pd.read_csv(Path(__file__).with_name("correlations.csv"))
