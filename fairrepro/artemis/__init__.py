"""Emotional bias in ArtEmis, and collecting data against it (Mohamed et al., CVPR 2022)."""

from fairrepro.artemis.annotations import read_annotations, read_histograms, read_rounds
from fairrepro.artemis.labels import emotional_scores

__all__ = ["emotional_scores", "read_annotations", "read_histograms", "read_rounds"]
