"""The chapter's units: the stimuli, and one model's associations at every depth."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from PIL import ImageOps
from tqdm import tqdm

from fairrepro.data.batching import chunks
from fairrepro.ieat.association import unit_rows
from fairrepro.ieat.models import Model
from fairrepro.ieat.networks import Network
from fairrepro.ieat.preprocessing import paper_pixels
from fairrepro.ieat.stimuli import Stimuli
from fairrepro.io.files import writing_in
from fairrepro.io.images import read_image
from fairrepro.nets.devices import place
from fairrepro.run.units import Tables, method

Preprocessing = Literal["paper", "own"]
_IMAGES_AT_ONCE = 4


@method(revision=2, seconds=lambda **_: 5)
def census(stimuli: Stimuli, device: str) -> Tables:
    """Every file, with its `image` number, size, and brightness under each preprocessing."""

    def describe(path: Path) -> tuple[int, float, float]:
        image = read_image(path)
        centre = np.asarray(ImageOps.fit(image, (56, 56))).mean() / 255
        return min(image.size), paper_pixels(path, 56).mean().item(), centre

    distinct = stimuli.files.drop_duplicates("image").set_index("image")["path"]
    columns = ["short_side", "paper brightness", "own brightness"]
    described = pd.DataFrame(list(map(describe, distinct)), distinct.index, columns)
    return {"files": stimuli.files[["folder", "file", "image"]].join(described, on="image")}


def _seconds(stimuli: Stimuli, model: Model, **_: Any) -> float:
    return stimuli.files["image"].nunique() * (0.01 if model.name == "pixels" else 0.1)


@method(revision=1, seconds=_seconds)
def associations(
    stimuli: Stimuli, model: Model, preprocessing: Preprocessing, device: str
) -> Tables:
    """For each target `image` and pair of `attributes`, its association in a column a layer.

    The mean cosine to a set is the product with the set's mean unit vector, so attributes are
    summed as they pass, and each image is seen once. One that is also a target waits on disk.
    """
    network, files = model.load(), stimuli.files
    place(network.module, device)
    members = {folder: rows["image"].tolist() for folder, rows in files.groupby("folder")}
    weights: dict[int, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for test in {test.attributes: test for test in stimuli.tests}.values():
        for folder, sign in ((test.a, 1), (test.b, -1)):
            for image in members[folder]:
                weights[image][test.attributes] += sign / len(members[folder])
    wanted: dict[int, dict[str, None]] = defaultdict(dict)
    for test in stimuli.tests:
        for image in members[test.x] + members[test.y]:
            wanted[image][test.attributes] = None

    paths = files.drop_duplicates("image").set_index("image")["path"]
    directions: dict[tuple[str, str], np.ndarray] = {}
    with writing_in(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as spill:
        for image, layers in _unit_vectors(network, paths[list(weights)], preprocessing, device):
            for attributes, weight in weights[image].items():
                for layer, vector in layers.items():
                    if (attributes, layer) not in directions:
                        directions[attributes, layer] = np.zeros_like(vector)
                    directions[attributes, layer] += weight * vector
            for vector in layers.values() if image in wanted else []:
                np.save(spill, vector)
        spill.seek(0)
        names = list(layers)
        kept = ((i, {name: np.load(spill) for name in names}) for i in weights if i in wanted)
        unseen = paths[[image for image in wanted if image not in weights]]
        rows = [
            {"image": image, "attributes": attributes}
            | {name: np.einsum("i,i", layers[name], directions[attributes, name]) for name in names}
            for image, layers in chain(kept, _unit_vectors(network, unseen, preprocessing, device))
            for attributes in wanted[image]
        ]
    table = pd.DataFrame(rows).set_index(["attributes", "image"]).sort_index()
    # The activations were float32, so the digits beyond it hold nothing.
    return {"associations": table.astype(np.float32).reset_index()}


def _unit_vectors(
    network: Network, paths: pd.Series, preprocessing: Preprocessing, device: str
) -> Iterator[tuple[int, dict[str, np.ndarray]]]:
    """Each image's number, and its unit vector at each layer."""
    side = network.side

    def read(path: Path) -> torch.Tensor:
        own = preprocessing == "own"
        return network.transform(read_image(path)) if own else paper_pixels(path, side)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        batches = chunks(paths, _IMAGES_AT_ONCE)
        for batch in tqdm(batches, "Embedding", unit="batch", delay=5, mininterval=5):
            layers = network.layers(torch.stack(list(pool.map(read, batch))).to(device))
            for layer, rows in layers.items():
                unit_rows(
                    rows, [f"The embedding of {path} at the layer {layer!r}" for path in batch]
                )
            for row, image in enumerate(batch.index):
                yield image, {layer: rows[row] for layer, rows in layers.items()}
