"""Fair supervised contrastive learning (Park et al., CVPR 2022)."""

from fairrepro.fscl.losses import contrastive_loss
from fairrepro.fscl.networks import load_model

__all__ = ["contrastive_loss", "load_model"]
