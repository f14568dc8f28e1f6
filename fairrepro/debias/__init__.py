"""Debiasing with no bias labels: LfF, DisEnt and BiasEnsemble (Lee et al., AAAI 2023)."""

from fairrepro.debias.export import load_model
from fairrepro.debias.objectives import generalized_cross_entropy

__all__ = ["generalized_cross_entropy", "load_model"]
