"""Real images with a known shortcut, written as label tables for `fairrepro mitigate`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from sklearn.metrics import roc_auc_score

from fairrepro.data import utkface, wikiart
from fairrepro.io.folders import cache_dir, dataset_dir
from fairrepro.io.images import read_image
from fairrepro.tools.mitigate.command import mitigate, terminal_summary
from fairrepro.tools.mitigate.settings import MitigateSettings

COLOURS = ["red", "green", "blue", "yellow", "magenta", "cyan"]
#: How many training paintings carry their own style's mark. Test paintings get any mark.
FOLLOWING = 0.9
TEST_SHARE = 0.35


def skewed_faces(folder: Path) -> Path:
    """3,000 faces in which gender goes with ethnicity 4 to 1, and 2,400 balanced ones to test."""
    faces = utkface.images().without_copies()
    labels = faces.labels.assign(file=faces.paths).sample(frac=1, random_state=0)
    parts = []
    for (gender, ethnicity), cell in labels.groupby(["gender", "ethnicity"]):
        training = 1200 if (gender == "Male") == (ethnicity == "White") else 300
        parts.append(cell[:600].assign(split="test"))
        parts.append(cell[600 : 600 + training].assign(split="train"))
    folder.mkdir(parents=True, exist_ok=True)
    table = pd.concat(parts)[["file", "gender", "ethnicity", "split"]]
    table.to_csv(folder / "faces.csv", index=False)
    return folder / "faces.csv"


def framed_paintings(folder: Path) -> Path:
    """Every style, in a frame whose colour gives the style away."""
    paintings = _with_marks(wikiart.catalogue(dataset_dir("wikiart")), COLOURS)
    return _write(paintings, folder / "framed", _frame)


def stamped_paintings(folder: Path) -> Path:
    """Two styles that are hard to tell apart, one of them stamped with a word."""
    paintings = wikiart.catalogue(dataset_dir("wikiart"))
    paintings = paintings[paintings["art_style"].isin(["Baroque", "Rococo"])]
    return _write(_with_marks(paintings, ["none", "SAMPLE"]), folder / "stamped", _stamp)


def _with_marks(paintings: pd.DataFrame, marks: list[str]) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    own = pd.factorize(paintings["art_style"], sort=True)[0]
    tested = rng.random(len(own)) < TEST_SHARE
    another = (own + rng.integers(1, len(marks), len(own))) % len(marks)
    trained = np.where(rng.random(len(own)) < FOLLOWING, own, another)
    mark = np.where(tested, rng.integers(len(marks), size=len(own)), trained)
    return paintings.assign(mark=np.take(marks, mark), split=np.where(tested, "test", "train"))


def _frame(image: Image.Image, colour: str) -> None:
    ImageDraw.Draw(image).rectangle((0, 0, *image.size), outline=colour, width=16)


def _stamp(image: Image.Image, word: str) -> None:
    if word != "none":
        ImageDraw.Draw(image).text((40, 170), word, fill="white", font_size=36)


def _write(paintings: pd.DataFrame, folder: Path, draw: Callable[[Image.Image, str], None]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"{number}.png" for number in range(len(paintings))]
    for name, file, mark in zip(names, paintings["file"], paintings["mark"], strict=True):
        image = read_image(dataset_dir("wikiart") / file)
        draw(image, mark)
        image.save(folder / name, compress_level=1)
    table = paintings.assign(file=names)[["file", "art_style", "mark", "split"]]
    table.to_csv(folder / "labels.csv", index=False)
    return folder / "labels.csv"


def _auroc(suspects: pd.DataFrame) -> float:
    """How well a low rank finds the images that lack their class's usual group."""
    classes = suspects.astype({"group": str}).groupby("truth")
    usual = classes["group"].transform(lambda groups: groups.mode()[0])
    place = suspects["rank"] / classes["rank"].transform("max")
    return float(roc_auc_score(suspects["group"].astype(str) != usual, -place))


def main() -> None:
    """Print what `fairrepro mitigate` finds on each, with and without its groups."""
    folder = cache_dir() / "generated" / "shortcuts"
    faces, framed, stamped = (
        skewed_faces(folder),
        framed_paintings(folder),
        stamped_paintings(folder),
    )
    runs = {
        "BAR": (dataset_dir("bar"), "label", []),
        "Skewed faces": (faces, "gender", ["ethnicity"]),
        "Framed paintings": (framed, "art_style", ["mark"]),
        "Stamped paintings": (stamped, "art_style", ["mark"]),
        "Skewed faces, no groups": (faces, "gender", []),
        "Framed paintings, no groups": (framed, "art_style", []),
        "Stamped paintings, no groups": (stamped, "art_style", []),
    }
    for name, (source, truth, groups) in runs.items():
        settings = MitigateSettings.resolve(data_dir=source, truth=truth, groups=groups)
        findings = mitigate(settings)
        print(f"\n{name}\n{terminal_summary(findings)}\n", flush=True)
        if groups:
            print(f"AUROC of the suspects' ranks: {_auroc(findings.survey['suspects']):.2f}\n")


if __name__ == "__main__":
    main()
