"""The image embedding association test, as Sirotkin et al. (CVPR 2022) apply it layer by layer."""

from fairrepro.ieat.association import association_test
from fairrepro.ieat.corrections import adjust

__all__ = ["adjust", "association_test"]
