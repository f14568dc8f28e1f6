"""Which edits change a unit's code, and which leave it as it is."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from fairrepro.artemis import measurements as artemis
from fairrepro.clip import measurements as clip
from fairrepro.clip.coop import coop_loss
from fairrepro.clip.zero_shot import class_score
from fairrepro.data import fairface, stacks
from fairrepro.data.mnist import Mnist
from fairrepro.debias import measurements as debias
from fairrepro.debias import objectives
from fairrepro.debias.colored_mnist import ColoredMnist
from fairrepro.errors import InputError
from fairrepro.fscl import losses
from fairrepro.fscl import measurements as fscl
from fairrepro.ieat import measurements as ieat
from fairrepro.ieat import models
from fairrepro.nets.open_clip.model import count_unembedded, embed_images
from fairrepro.run import code
from fairrepro.run.code import Package, check_running, code_digest, code_of, differences
from fairrepro.run.measuring import compute_units
from fairrepro.run.settings import Settings
from fairrepro.run.sources import AT_IMPORT
from fairrepro.run.units import Method

SOURCES = {
    "fairrepro": "",
    "fairrepro.main": '''
import numpy as np
from fairrepro import helpers
from fairrepro.helpers import Shift

LOW, HIGH = 0, 1

@method(revision=1, seconds=lambda: 1, trains=True)
def measure(values: list, other=helpers.double) -> float:
    """Old words."""
    from fairrepro.lazy import late
    if not values:
        raise ValueError(f"No {values!r}")
    total: float = np.sum(values)  # A remark.
    return late(Shift().apply(total)), f"{total:>{HIGH}} é"

def values():
    return 7
''',
    "fairrepro.helpers": """
np.seterr(all="ignore")
STEP = 1
def double(x):
    return 2 * x
def unused():
    return 3
class Shift:
    def apply(self, x):
        return x + STEP
""",
    "fairrepro.lazy": "def late(x):\n    return -x",
}


def edited(sources, old, new):
    assert any(old in text for text in sources.values())
    return {name: text.replace(old, new) for name, text in sources.items()}


def reach(sources):
    return Package(sources).reach(["fairrepro.main:measure"])


def edit_running_code(monkeypatch, old, new):
    monkeypatch.setattr(code, "RUNNING", Package(edited(AT_IMPORT, old, new)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Old words.", "New words."),
        ("A remark.", "Another."),
        ("values: list", "values: tuple"),
        ("-> float", ""),
        ("total: float", "total"),
        ("No {values!r}", "Empty"),
        ("np.sum(values)", "np.sum(\n        values,\n    )"),
        ("lambda: 1", "lambda: 2"),
        ("return 3", "return 4"),
        ("return 7", "return 8"),
        ("import numpy as np", "import os\nimport numpy as np"),
    ],
)
def test_an_edit_that_can_change_no_result_leaves_the_code(old, new):
    assert reach(edited(SOURCES, old, new)) == reach(SOURCES)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("np.sum", "np.mean", "main.measure"),
        ("import numpy as np", "import torch as np", "main.measure"),
        ("if not values", "if values", "main.measure"),
        ("raise ValueError", "raise StopIteration", "main.measure"),
        ("trains=True", "trains=False", "main.measure"),
        ("= 0, 1", "= 0, 2", "main.HIGH main.LOW"),
        ("2 * x", "2.0 * x", "helpers.double"),
        ("x + STEP", "x - STEP", "helpers.Shift"),
        ("STEP = 1", "STEP = 2", "helpers.STEP"),
        ('"ignore"', '"raise"', "helpers.<on import>"),
        ("return -x", "return x", "lazy.late"),
    ],
)
def test_an_edit_to_anything_under_a_method_is_named(old, new, named):
    assert " ".join(differences(reach(SOURCES), reach(edited(SOURCES, old, new)))) == named


def test_the_digest_is_the_one_that_records_hold_on_every_python():
    assert code_digest(reach(SOURCES)) == "14224a43d4c19b09"


@pytest.mark.parametrize(
    ("unit", "reached"),
    [
        (debias.training(objective=objectives.lff), "debias.objectives:soften"),
        (debias.training(), "debias.ensemble:vote"),
        (debias.census(data=ColoredMnist(Mnist(None))), "data.mnist:Mnist"),
        (clip.zero_shot(scorer=class_score), "clip.zero_shot:class_score"),
        (clip.context_optimization(loss=coop_loss), "clip.coop:coop_loss"),
        (fscl.training(rule=losses.fscl_star), "fscl.losses:fscl_star"),
        (fscl.training(), "fscl.losses:masked_loss"),
        (ieat.associations(model=models.named("timm:x")), "ieat.networks:from_timm"),
    ],
)
def test_a_unit_reaches_its_arguments_code(unit, reached):
    assert f"fairrepro.{reached}" in unit.code


def test_a_unit_leaves_out_other_methods_and_all_that_reports():
    assert "fairrepro.debias.objectives:lff" not in debias.training(objective=objectives.plain).code
    modules = (artemis, clip, debias, fscl, ieat)
    methods = [each for one in modules for each in vars(one).values() if isinstance(each, Method)]
    reached = code_of([each.function for each in methods], partial(print, Settings.resolve()))
    parts = {part for name in reached for part in name.partition(":")[0].split(".")}
    assert {"artemis", "clip", "debias", "fscl", "ieat"} <= parts
    assert parts.isdisjoint({"claims", "settings", "published", "report", "site"})


def test_the_code_is_the_same_before_and_after_the_data_are_read(faces, tmp_path):
    images = fairface.images("val", folder=faces)
    assert images.identity
    assert code_of(images) == code_of(fairface.images("val", folder=tmp_path / "absent"))


def test_an_edit_under_a_live_kernel_is_refused(monkeypatch):
    running = code_of(objectives.lff)
    monkeypatch.setattr(code, "read_sources", lambda: edited(AT_IMPORT, b'"""\n', b' Hm."""\n'))
    check_running(running)
    changed = edited(AT_IMPORT, b"def soften(", b"def soften(more, ")
    monkeypatch.setattr(code, "read_sources", lambda: changed)
    with pytest.raises(InputError, match=r"objectives\.soften changed .* restart the kernel"):
        check_running(running)


def test_code_that_changes_during_a_sweep_is_refused(faces, tmp_path, monkeypatch):
    unit = clip.census(images=fairface.images("val", folder=faces))
    sweep = compute_units([unit, replace(unit)], tmp_path, device="cpu", jobs=1)
    next(sweep)
    edit_running_code(monkeypatch, b"def read_image(", b"def read_image(more, ")
    with pytest.raises(InputError, match=r"other code for io\.images\.read_image"):
        next(sweep)


@pytest.mark.parametrize("function", [b"read_image", b"encode_images"])
def test_embeddings_are_not_reused_for_other_code(faces, tiny, monkeypatch, function):
    images = fairface.images("val", 4, faces)
    embed_images(tiny, images)
    assert count_unembedded(tiny, images, "cpu") == 0
    edit_running_code(monkeypatch, b"def %b(" % function, b"def %b(more, " % function)
    assert count_unembedded(tiny, images, "cpu") == 4


def test_pixels_are_not_reused_for_other_code(faces, monkeypatch):
    images = fairface.images("val", 4, faces)
    assert stacks.image_stack([images], 8).any()
    monkeypatch.setattr(stacks, "square_pixels", lambda *_: np.zeros((3, 8, 8), np.uint8))
    assert stacks.image_stack([images], 8).any()
    edit_running_code(monkeypatch, b"Resampling.BILINEAR", b"Resampling.NEAREST")
    assert not stacks.image_stack([images], 8).any()


def test_a_model_reaches_no_other_librarys_loader():
    unit = ieat.associations(model=models.named("open_clip:tiny-clip/untrained-0"))
    assert "fairrepro.ieat.networks:from_open_clip" in unit.code
    assert "fairrepro.ieat.networks:from_transformers" not in unit.code
