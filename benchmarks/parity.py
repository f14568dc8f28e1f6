"""How far a device's answers are from the CPU's: step by step in float32, and at the end in half.

Half precision can't be followed step by step, as the loss scaler skips steps that overflow.
"""

import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed

from fairrepro.data import generated
from fairrepro.fscl import probes
from fairrepro.fscl.recipes import Recipe, stored_side
from fairrepro.fscl.splits import Sizes
from fairrepro.fscl.tasks import Task
from fairrepro.fscl.training import Training
from fairrepro.records import read_record
from fairrepro.site.execution import run_chapter

TOLERANCE = 0.02
#: For each chapter, a table of raw measurements that no random draw on the device affects, and how
#: many of its rows to compare.
COMPARED = {
    "artemis": ("cosines", None),
    "bias_ensemble": ("losses", 3),
    "clip_fairface": ("fingerprint", None),
    "fscl": ("losses", 2),
    "ssl_ieat": ("associations", None),
}
#: A chapter, and its precision on the device. By default, CLIP embeds in half precision on CUDA.
_CHECKS = [*((chapter, "float32") for chapter in COMPARED), ("clip_fairface", "default")]


def differences(device: str, folder: Path) -> dict[str, float]:
    """The largest difference of each check. The executed notebooks are left in `folder`."""
    run = delayed(_smoke_run)
    references = {
        chapter: run(chapter, "float32", "cpu", folder / "expected") for chapter in COMPARED
    }
    checks = {check: run(*check, device, folder / "device") for check in _CHECKS}
    # With one job, joblib would run them here, and they would change this process's environment.
    results = Parallel(max(2, cpu_count()))([*references.values(), *checks.values()])
    values = dict(zip([*references, *checks], results, strict=True))
    found = {
        f"{chapter}, {precision} precision": distance(values[chapter, precision], values[chapter])
        for chapter, precision in checks
    }
    half, full = fscl_accuracy(device, half=True), fscl_accuracy("cpu", half=False)
    return found | {"fscl, accuracy after training in half precision": abs(half - full)}


def distance(values: np.ndarray, expected: np.ndarray) -> float:
    """The largest difference, which is relative above 1."""
    return float((np.abs(values - expected) / np.maximum(1, np.abs(expected))).max())


def floats(table: pd.DataFrame) -> np.ndarray:
    """A table's floating-point numbers, with those in cells that hold arrays."""
    columns = [np.hstack(table[name].tolist()) for name in table]
    return np.hstack([column for column in columns if column.dtype.kind == "f"])


def fscl_accuracy(device: str, *, half: bool) -> float:
    """On stripes, which the network gets half right at first, and all right once it has learnt.

    The loss is cross-entropy: at this size, rounding alone changes how a contrastive run ends.
    """
    recipe = Recipe(
        architecture="small", image_size=16, batch_size=32, epochs=12, learning_rate=0.01
    )
    task = Task(generated.utkface_images(), ["gender"], ["ethnicity"])
    splits = task.load(2, Sizes(192, 96), stored_side(recipe.image_size), 0)
    run = Training(splits["train"], recipe, 0, device, half_precision=half)
    run.fit()
    features = probes.encode(run.encoder, splits["test"], device)
    return float(np.mean(probes.predict(run.head.cpu(), features) == splits["test"].target))


def _smoke_run(chapter: str, precision: str, device: str, folder: Path) -> np.ndarray:
    """Run a chapter from an empty cache, and return the numbers to compare."""
    folder /= f"{chapter}-{precision}"
    os.environ |= {
        "FAIRREPRO_CACHE": str(folder),
        "FAIRREPRO_FLOAT32": "1" if precision == "float32" else "0",
        # cuDNN would round float32 to ten bits.
        "NVIDIA_TF32_OVERRIDE": "0",
    }
    parameters: dict[str, object] = {"scale": "smoke", "device": device, "jobs": 1}
    if chapter == "artemis" and not find_spec("pycocoevalcap"):
        print("ArtEmis's speakers are left out, as scoring them needs pycocoevalcap.", flush=True)
        parameters["speakers"] = []
    run_chapter(chapter, folder, parameters)
    table, rows = COMPARED[chapter]
    records = map(read_record, sorted((folder / "units" / chapter).iterdir()))
    return np.hstack([floats(record[table][:rows]) for record in records if table in record.tables])
