"""Devices, weights, encoders and their embeddings."""
