"""Observed prevalence and kappa, by subject and pooled."""

import numpy as np
from numpy.typing import NDArray

from kappa_cli.counts.kappa import kappa_of_totals
from kappa_cli.counts.table import Counts
from kappa_cli.inspection.result import Observed


def defined(value: NDArray | float) -> float | None:
    return None if np.isnan(value) else float(value)


def observed_agreement(counts: Counts) -> tuple[list[Observed], list[Observed]]:
    """For each pair, and for each pair and subject."""
    by_subject = np.add.reduceat(counts.totals, np.searchsorted(counts.subject, range(len(counts.subjects))))

    def row(pair: str, subject: str | None, totals: NDArray[np.int64]) -> Observed:
        shared, disagreed, first, second = totals.tolist()
        prevalence = (first / shared, second / shared)
        kappa = defined(kappa_of_totals(totals))
        return Observed(
            pair, subject, shared, shared * counts.epoch_s, prevalence, 1 - disagreed / shared, kappa
        )

    pooled = [
        row(pair, None, totals) for pair, totals in zip(counts.pair_names, by_subject.sum(0), strict=True)
    ]
    subjects = [
        row(pair, subject, totals)
        for position, pair in enumerate(counts.pair_names)
        for subject, totals in zip(counts.subjects, by_subject[:, position], strict=True)
        if totals[0]
    ]
    return pooled, subjects
