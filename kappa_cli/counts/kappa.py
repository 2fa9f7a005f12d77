"""Cohen's kappa for binary ratings, from shares or from counts."""

import numpy as np
from numpy.typing import ArrayLike

from kappa_cli.arrays import Floats

REVERSED_BELOW = -0.2
"""So low a kappa is more often a mix-up of labels than a finding."""


def chance_disagreement(first: Floats, second: Floats, whole: Floats | float = 1.0) -> Floats:
    """Qe: how often two independent observers with these prevalences would disagree."""
    return first * (whole - second) + second * (whole - first)


def kappa_of(
    disagreement: ArrayLike, first: ArrayLike, second: ArrayLike, whole: Floats | float = 1.0
) -> Floats:
    """From three shares, or counts out of `whole`. NaN where chance leaves no room to disagree."""
    chance = chance_disagreement(np.asarray(first), np.asarray(second), whole)
    with np.errstate(invalid="ignore", divide="ignore"):
        return 1 - whole * np.asarray(disagreement) / chance


def kappa_of_totals(totals: ArrayLike) -> Floats:
    """From the last axis: shared epochs, disagreements, and each observer's positives."""
    shared, disagreed, first, second = np.moveaxis(np.asarray(totals, float), -1, 0)
    return kappa_of(disagreed, first, second, shared)
