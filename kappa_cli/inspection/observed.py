"""Observed prevalence and kappa, from totals by category.

Totals end with the axes (category, 4): shared epochs, disagreements about the category, and the epochs that
each observer gave it.
"""

import numpy as np
from numpy.typing import NDArray

from kappa_cli.arrays import Floats
from kappa_cli.counts.kappa import binary_chance
from kappa_cli.counts.table import Counts
from kappa_cli.inspection.result import Observed
from kappa_cli.ratings.ratings import Recording
from kappa_cli.ratings.scale import Scale


def defined(value: NDArray | float) -> float | None:
    return None if np.isnan(value) else float(value)


def by_chance(totals: Floats) -> Floats:
    """The disagreements that independent observers would have, by category."""
    shared = totals[..., 0]
    return binary_chance(totals[..., 2], totals[..., 3], shared) / np.maximum(shared, 1)


def pooled_kappa(totals: Floats) -> float:
    """Over the categories. Where they are exclusive, this is Cohen's kappa."""
    chance = by_chance(totals).sum()
    return float(1 - totals[:, 1].sum() / chance) if chance else np.nan


def totals_of_counts(counts: Counts) -> Floats:
    """By pair and recording."""
    tables = counts.recording_tables.swapaxes(0, 1).astype(float)
    first, second = tables.sum(axis=-1), tables.sum(axis=-2)
    shared = np.broadcast_to(first.sum(axis=-1, keepdims=True), first.shape)
    return np.stack([shared, first + second - 2 * np.einsum("...kk->...k", tables), first, second], axis=-1)


def observed(
    pair: str, totals: Floats, scale: Scale, epoch_s: float, recording: Recording | None = None
) -> Observed:
    shared = int(totals[0, 0])
    return Observed(
        pair=pair,
        subject=recording.subject if recording else None,
        epochs=shared,
        duration_s=shared * epoch_s,
        prevalence=tuple((totals[scale.positive, 2:] / shared).tolist()) if scale.binary else None,
        agreement=float(1 - totals[:, 1].sum() / shared / (2 if scale.exclusive else len(scale))),
        kappa=defined(pooled_kappa(totals)),
        recording=recording.name if recording else "",
    )


def by_category(pair: str, totals: Floats, scale: Scale, epoch_s: float) -> list[Observed]:
    """Each category against the rest."""
    return [
        Observed(
            pair, None, int(shared), shared * epoch_s, (first / shared, second / shared),
            1 - disagreed / shared, defined(pooled_kappa(totals[[code]])), category=scale.categories[code],
        )
        for code, (shared, disagreed, first, second) in enumerate(totals.tolist())
    ]  # fmt: skip
