"""Chance disagreement for binary ratings, and the kappa that suggests reversed labels."""

from kappa_cli.arrays import Floats

REVERSED_BELOW = -0.2
"""So low a kappa is more often a mix-up of labels than a finding."""


def binary_chance(first: Floats, second: Floats, whole: Floats | float = 1.0) -> Floats:
    """Qe: how often two independent observers with these prevalences would disagree."""
    return first * (whole - second) + second * (whole - first)
