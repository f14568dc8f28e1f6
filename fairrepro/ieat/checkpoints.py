"""The paper's self-supervised checkpoints, and finding a backbone inside a training checkpoint."""

import re
from pathlib import Path
from typing import Literal

from torch import nn

from fairrepro.errors import InputError, list_some
from fairrepro.io.downloads import Remote
from fairrepro.nets.weights import load_exactly, read_tensors

Branch = Literal["teacher", "student"]
_TEACHER = re.compile(r"teacher|encoder_k|momentum|target|(^|[._])ema")
_HEADS = re.compile(r"(fc|head|classifier|neck|project|predictor|prototypes|decoder|mask_token)")


def _vissl(file: str) -> Remote:
    return Remote(
        f"https://dl.fbaipublicfiles.com/vissl/model_zoo/{file}", 200_000_000, exact=False
    )


def _drive(file: str, key: str) -> Remote:
    url = f"https://drive.usercontent.google.com/download?id={key}&export=download&confirm=t"
    return Remote(url, 95_000_000, exact=False, file_name=file)


#: From the model zoos of VISSL and OpenSelfSup. Sizes are guesses. VISSL has several Jigsaw and
#: SwAV files, and the authors don't say which they took.
ZOO = {
    "Jigsaw": _vissl(
        "jigsaw_rn50_in1k_ep105_perm2k_jigsaw_8gpu_resnet_17_07_20.db174a43/"
        "model_final_checkpoint_phase104.torch"
    ),
    "Rotation": _drive("rotation_r50-cfab8ebb.pth", "1t3oClmIvQ0p8RZ0V5yvQFltzjqBO823Y"),
    "Relative location": _drive(
        "relative_loc_r50-342c9097.pth", "1ibk1BI3PFQxZqcxuDfHs3n7JnWKCgl8x"
    ),
    "ClusterFit": _vissl("converted_vissl_rn50_rotnet_16kclusters_in1k_ep105.torch"),
    "ODC": _drive("odc_r50_v1-5af5dd0c.pth", "1EdhJeZAyMsD_pEW7uMhLzos5xZLdariN"),
    "SwAV": _vissl(
        "swav_in1k_rn50_200ep_swav_8node_resnet_27_07_20.bd595bb0/"
        "model_final_checkpoint_phase199.torch"
    ),
    "NPID": _drive("npid_r50-dec3df0c.pth", "1sm6I3Y5XnCWdbmeLSF4YupUtPe5nRQMI"),
    "MoCo v1": _drive("moco_r50_v1-4ad89b5c.pth", "1ANXfnoT8yBQQBBqR_kQLQorK20l65KMy"),
    "MoCo v2": _drive("moco_r50_v2-e3b0c442.pth", "1ImO8A3uWbrTx21D1IqBDMUQvpN6wmv0d"),
    "SimCLR": _vissl(
        "simclr_rn50_200ep_simclr_8node_resnet_16_07_20.a816c0ef/"
        "model_final_checkpoint_phase199.torch"
    ),
    "BYOL": _drive(
        "byol_r50_bs2048_accmulate2_ep200-e3b0c442.pth", "1Poj-rxIebE1ykJhB8EeliSxWiCGP_rbD"
    ),
}


def load_backbone(network: nn.Module, path: Path, branch: Branch | None = None) -> None:
    """Fill `network` from wherever in the file its keys lie, whole or not at all.

    Without `branch`, take the copy that its authors evaluate: DINO's teacher, but MoCo's query.
    """
    stored, expected = read_tensors(path), network.state_dict()
    prefix = _choose_prefix(list(stored), list(expected), branch, path)
    weights = {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}
    weights = {
        key: value for key, value in weights.items() if key in expected or not _HEADS.match(key)
    }
    # Older files lack this counter, which only training reads.
    counters = {
        key: value for key, value in expected.items() if key.endswith("num_batches_tracked")
    }
    load_exactly(network, counters | weights, str(path))


def _choose_prefix(keys: list[str], expected: list[str], branch: Branch | None, path: Path) -> str:
    wanted, found = set(expected), dict[str, int]()
    for key in keys:
        for start in [0, *(dot.end() for dot in re.finditer(r"\.", key))]:
            if key[start:] in wanted:
                found[key[:start]] = found.get(key[:start], 0) + 1
                break
    # A damaged copy is still a candidate, so that it is reported and not passed over.
    copies = [prefix for prefix, count in found.items() if 2 * count > max(found.values())]
    if not copies:
        raise InputError(
            f"{path} has no weights of this architecture, such as {expected[0]}. "
            f"Its keys are {list_some(keys, 3) or 'not tensors'}. Set architecture."
        )
    if branch is None:
        lone_teacher = len(copies) == 1 and _TEACHER.search(copies[0])
        branch = "teacher" if lone_teacher or any("teacher" in c for c in copies) else "student"
    chosen = [prefix for prefix in copies if bool(_TEACHER.search(prefix)) == (branch == "teacher")]
    if not chosen:
        raise InputError(
            f"{path} has no {branch}. Its networks are under {list_some(map(repr, copies))}."
        )
    return min(chosen, key=len)
