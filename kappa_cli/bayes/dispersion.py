"""How much more the counts vary than independent epochs would."""

import numpy as np

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.likelihood import Means
from kappa_cli.bayes.structure import Design

BLOCKS = 10
"""A typical recording is cut into this many, so that a block's duration does not depend on the interval."""


def time_blocks(design: Design, blocks: int = BLOCKS) -> Indices:
    """For each cell, its block of neighbouring intervals within a subject."""
    subject = design.counts.subject
    cells = np.bincount(subject)
    position = np.arange(len(subject)) - (np.cumsum(cells) - cells)[subject]
    each = np.clip(np.round(blocks * cells / np.median(cells)), 1, cells).astype(np.intp)
    return (np.cumsum(each) - each)[subject] + position * each[subject] // cells[subject]


def long_run_dispersion(design: Design, means: Means, cell_block: Indices) -> Floats:
    """D_M and D_K: squared block residuals over binomial variances, and at least 1."""
    blocks = cell_block[-1] + 1
    # Each subject's own effect takes up one of its blocks.
    correction = blocks / max(blocks - design.n_subjects, blocks / 2)
    dispersion = np.ones(2)
    for side, (part, p, q) in enumerate(zip(design.parts, means.p, means.q, strict=True)):
        residuals = np.bincount(part.series * blocks + cell_block[part.cell], part.hits - part.trials * p)
        dispersion[side] = max(1.0, correction * (residuals @ residuals) / (part.trials @ (p * q)))
    if not design.agreement.hits.any():
        # With no disagreement to measure, assume that it would come in bouts too.
        dispersion[1] = dispersion[0]
    return dispersion
