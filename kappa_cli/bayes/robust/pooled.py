"""The robust method's pooled kappa: that of the pair's own table, with its error by the jackknife.

It needs no model, so no other pair, covariate or long recording can pull it away from the table.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.model.structure import Design, indicator
from kappa_cli.bayes.robust.jackknife import choose_clusters
from kappa_cli.counts.jackknife import (
    Uncertainty,
    difference_margins,
    jackknife,
    kappa_of_tables,
    rarer_ratings,
)


def pooled_draws(design: Design, cells: NDArray[np.bool_], pair: int, otherwise: Floats) -> Floats:
    """Draws whose quantiles are the limits that `kappa agree` gives.

    Each cluster's share of the error is multiplied by one normal draw, the same for every pair and group,
    so differences keep what those have in common. Where clusters cannot say how far kappa might vary, as with
    one subject or no disagreement, `otherwise` gives the spread.
    """
    counts, clusters, size = design.counts, choose_clusters(design), len(otherwise)
    own = counts.tables[cells, pair]
    tables = (indicator(clusters.of_cell[cells], clusters.size).T @ own.reshape(len(own), -1)).reshape(
        -1, *own.shape[1:]
    )
    if design.model.kappa == "intraclass":
        tables = (tables + tables.mT) / 2
    used, weights = tables.any(axis=(1, 2)), counts.scale.disagreement(design.model.weights)
    estimate, terms = jackknife(lambda sums: kappa_of_tables(sums, weights), tables[used])
    uncertainty = Uncertainty.of(terms, rarer_ratings((tables.sum(axis=1) + tables.sum(axis=2))[used]))
    lower, upper = uncertainty.limits(estimate, -1.0, (np.arange(size % 2 == 0, size, 2)) / size)
    quantiles = np.concatenate([lower[::-1], upper[size % 2 :]])
    if np.isnan(quantiles).any():
        z = np.arctanh(otherwise.clip(-1 + 1e-12, 1 - 1e-12))
        return np.tanh(z - np.median(z) + np.arctanh(estimate)) if abs(estimate) < 1 else otherwise
    shocks = np.random.default_rng(0).standard_normal((size, clusters.size))[:, used]
    return quantiles[_ranks(shocks @ np.nan_to_num(terms, nan=1))]


def pooled_difference(first: Floats, second: Floats) -> Floats:
    """Of two `pooled_draws`. Plain differences would cancel long tails that have separate causes."""
    size, both = len(first), np.sort([first, second])
    scores = ndtri((np.array([_ranks(first), _ranks(second)]) + 0.5) / size)
    centres = np.median(both, axis=1)
    one, other = np.abs(both - centres[:, None])
    # Sorted draws hold the lower margins and then the upper ones, which is the order that this takes.
    margins = difference_margins(one, other, np.corrcoef(scores)[0, 1])
    quantiles = centres[0] - centres[1] + np.sign(np.arange(size) - (size - 1) / 2) * margins
    return np.sort(quantiles)[_ranks(first - second)]


def _ranks(draws: Floats) -> Indices:
    return np.argsort(np.argsort(draws))
