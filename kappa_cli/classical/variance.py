"""From influence values to variances, covariances and intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from kappa_cli.arrays import Floats
from kappa_cli.classical.cells import Cells, Codes
from kappa_cli.classical.coefficients import ROUNDING, nonzero

IntervalMethod = Literal["bounded", "normal"]


@dataclass(frozen=True)
class Design:
    """How the items were drawn."""

    clustered: bool
    """Clusters were drawn, with replacement. If not, items were, and `cluster` just numbers the cells."""
    stratum: Codes | None = None
    """By cluster."""

    @cached_property
    def stratum_sizes(self) -> Codes:
        assert self.stratum is not None
        return np.bincount(self.stratum)

    def degrees_of_freedom(self, clusters: Codes) -> int:
        if self.stratum is None:
            return len(clusters) - 1
        return len(clusters) - len(np.unique(self.stratum[clusters]))


class Spread(NamedTuple):
    """An estimate's error as independent terms. Its variance is sum(terms²) - sum(centring²)."""

    clusters: Codes
    terms: Floats
    centring: Floats
    """By stratum."""

    @property
    def variance(self) -> float:
        return float(_without_rounding(self.terms @ self.terms - self.centring @ self.centring))


def _without_rounding(variance: Floats) -> Floats:
    return np.where(variance < ROUNDING**2, 0.0, variance)


def naive_variance(cells: Cells, influence: Floats) -> Floats:
    """By part, for a simple random sample of items. For kappa this is Fleiss, Cohen and Everitt's."""
    return _without_rounding(cells.mean(influence**2) / nonzero(cells.items))


def spread(cells: Cells, influence: Floats, design: Design) -> Spread:
    """Influence values summed by cluster: the variance of Rao and Scott, Obuchowski and the delta method."""
    clusters, position = cells.clusters
    totals = np.bincount(position, cells.share * influence)
    if not design.clustered:
        return Spread(clusters, totals / np.sqrt(np.bincount(position, cells.count)), np.zeros(0))
    if design.stratum is None:
        factor = len(clusters) / (len(clusters) - 1) if len(clusters) > 1 else np.nan
        return Spread(clusters, totals * np.sqrt(factor), np.zeros(0))
    # A stratum's clusters that have no item here still count, with totals of zero.
    stratum, sizes = design.stratum[clusters], design.stratum_sizes
    terms = totals * np.sqrt(sizes / (sizes - 1))[stratum]
    return Spread(clusters, terms, np.bincount(stratum, terms, len(sizes)) / np.sqrt(sizes))


def covariance(spreads: Sequence[Spread]) -> Floats:
    """Estimates covary through the clusters that they share."""
    from scipy import sparse  # slow to import, and most analyses compare nothing

    starts = np.cumsum([0, *(len(each.clusters) for each in spreads)])
    terms = sparse.csr_array(
        (
            np.concatenate([each.terms for each in spreads]),
            np.concatenate([each.clusters for each in spreads]),
            starts,
        )
    )
    centring = np.array([each.centring for each in spreads])
    return (terms @ terms.T).toarray() - centring @ centring.T


def critical_value(level: float, df: float) -> float:
    """Student's t, which is the normal quantile if `df` is infinite."""
    return float(special.stdtrit(df, (1 + level) / 2))


def interval(
    estimate: Floats, se: Floats, df: float, lowest: float, level: float, method: IntervalMethod
) -> tuple[Floats, Floats]:
    """Limits for a coefficient that lies between `lowest` and 1, or NaN where there is no spread to go by.

    A bounded interval is symmetric on the logit scale of that range, which for kappa is Fisher's z.
    """
    se = np.where(se > 0, se, np.nan)
    if method == "normal":
        half = critical_value(level, np.inf) * se
        return estimate - half, estimate + half
    width = 1 - lowest
    place = (estimate - lowest) / width
    half = critical_value(level, df) * se / (width * nonzero(place * (1 - place)))
    centre = special.logit(place)
    return lowest + width * special.expit(centre - half), lowest + width * special.expit(centre + half)
