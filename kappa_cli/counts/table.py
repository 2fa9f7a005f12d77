"""The counts that every model is fitted to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Counts:
    """One row for each cell, a subject's interval, sorted by subject and then by time.

    Only cells in which some pair rated an epoch together are held, and only subjects that have a cell.
    """

    subjects: tuple[str, ...]
    observers: tuple[str, ...]
    pairs: tuple[tuple[str, str], ...]
    epoch_s: float
    edges_s: NDArray[np.float64]
    """Nominal bounds of the intervals, in seconds from each subject's origin, `skip` included."""
    subject: NDArray[np.intp]
    """Each cell's position in `subjects`."""
    interval: NDArray[np.intp]
    """Each cell covers edges_s[interval] up to edges_s[interval + 1]."""
    rated: NDArray[np.int64]
    """n, by cell and observer: epochs that the observer rated together with at least one partner."""
    positive: NDArray[np.int64]
    """c, by cell and observer: how many of `rated` were positive."""
    shared: NDArray[np.int64]
    """m, by cell and pair: epochs that both observers rated."""
    disagreed: NDArray[np.int64]
    """u, by cell and pair: how many of `shared` they rated differently."""
    shared_positive: NDArray[np.int64]
    """By cell, pair and member of the pair: how many of `shared` that member rated positive."""
    covariates: pd.DataFrame
    """By cell: numeric covariates as floats, averaged over the cell's epochs, and the others as text."""

    @property
    def interval_s(self) -> float:
        """The length of an interval; the mean length where break points make them unequal."""
        return round(float(np.diff(self.edges_s).mean()), 6)

    @property
    def equal_intervals(self) -> bool:
        return bool(np.allclose(np.diff(self.edges_s), self.interval_s))

    @property
    def midpoints_s(self) -> NDArray[np.float64]:
        return (self.edges_s[:-1] + self.edges_s[1:]) / 2

    @property
    def totals(self) -> NDArray[np.int64]:
        """By cell and pair: shared epochs, disagreements, and each member's positives."""
        return np.dstack([self.shared, self.disagreed, self.shared_positive])

    @property
    def members(self) -> NDArray[np.intp]:
        """By pair and member: the position in `observers`."""
        return np.array([[self.observers.index(name) for name in pair] for pair in self.pairs])

    @property
    def pair_names(self) -> tuple[str, ...]:
        return tuple(f"{first} vs {second}" for first, second in self.pairs)
