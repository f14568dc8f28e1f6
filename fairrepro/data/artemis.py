"""ArtEmis (Achlioptas et al., 2021) and its contrastive extension (Mohamed et al., 2022).

The captions are behind terms-of-use forms and may not be passed on. The label counts are open.
"""

from pathlib import Path

from fairrepro.io.downloads import Remote

FILES = {
    "v1": "artemis_dataset_release_v0.csv",
    "contrastive": "Contrastive.csv",
    "histograms": "image-emotion-histogram.csv",
    "wikiart": "wikiart",
}
WHERE = "https://www.artemisdataset-v2.org/"
REMOTE = Remote(
    "https://raw.githubusercontent.com/optas/artemis/d84b719573f70d5f20eae724d5d7c8855f6ee3af/"
    f"artemis/data/{FILES['histograms']}",
    9_000_000,
    exact=False,
    git_blob="944372e5046af8b8a7abc3ceee5f77a61d7f4d48",
)


def find(folder: Path) -> dict[str, Path]:
    """Which of `FILES` the folder has, in any letter case."""
    present = {path.name.lower(): path for path in folder.glob("*")}
    return {kind: present[name.lower()] for kind, name in FILES.items() if name.lower() in present}


def prepare(folder: Path) -> str:
    """Download the open label counts if they are absent, and say what else is there."""
    REMOTE.fetch(folder)
    absent = [name for kind, name in FILES.items() if kind not in find(folder)]
    rest = f"; {', '.join(absent)} must come from {WHERE}" if absent else ""
    return f"{FILES['histograms']} is whole{rest}"
