"""Decoder × perturbation: scores, curves, detectors, transfer and their statistics."""
