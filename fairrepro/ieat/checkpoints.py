"""The paper's self-supervised checkpoints, and the network inside a training checkpoint."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from fairrepro.ieat.networks import Network, blank
from fairrepro.io.downloads import Remote
from fairrepro.nets.weights import HEADS, Branch, load_weights, read_checkpoint, tensors_in

#: From `vits.py` in github.com/facebookresearch/moco-v3. timm's ViT-S has 6 heads, and weights
#: of the same shapes. The two differ in nothing else that a checkpoint doesn't hold.
_MOCO_V3_HEADS = 12
_VIT_SMALL_WIDTH = 384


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


def restore(architecture: str, path: Path, branch: Branch | None) -> Network:
    """The timm `architecture`, with the backbone in a file.

    Without `branch`, take the copy that its authors evaluate: DINO's teacher, but MoCo's query.
    """
    stored, network = read_checkpoint(path), blank(architecture)
    source = f"{path} (as {architecture})"
    load_weights(network.module, tensors_in(stored), source, spare=HEADS, branch=branch or "auto")
    if not _is_moco_v3_small(network.module, stored):
        return network
    moco = blank(architecture, num_heads=_MOCO_V3_HEADS)
    moco.module.load_state_dict(network.module.state_dict())
    return replace(moco, design={"heads": str(_MOCO_V3_HEADS)})


def _is_moco_v3_small(module: nn.Module, stored: Mapping[Any, Any]) -> bool:
    """Known by the name of its encoder or, once that is stripped, by its fixed positions."""
    positions = getattr(module, "pos_embed", None)
    if not isinstance(positions, torch.Tensor) or positions.shape[2:] != (_VIT_SMALL_WIDTH,):
        return False
    if stored.get("arch", "vit_small") != "vit_small":
        return False
    # Their first channel is the sine of a patch's row. MAE's is that of its column.
    first_channel = positions[0, 1:, 0]
    rows = torch.arange(len(first_channel)) // math.isqrt(len(first_channel))
    has_positions = torch.allclose(first_channel, rows.sin(), atol=0.01)
    return has_positions or any("base_encoder." in key for key in tensors_in(stored))
