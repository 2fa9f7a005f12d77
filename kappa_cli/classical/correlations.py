"""Abdel-Rasoul's correlations r1 to r4, of the 0/1 ratings and of normal variables behind them."""

import numpy as np
from scipy import special

from kappa_cli.arrays import Floats
from kappa_cli.classical.cells import Cells, tally
from kappa_cli.classical.coefficients import ROUNDING, Linearised, mean, nonzero

NODES, NODE_WEIGHTS = np.polynomial.legendre.leggauss(64)


def rating_pairs(binary: Cells) -> dict[str, Cells]:
    """For each correlation, the pairs of ratings that it is between, as if they were two raters' ratings."""
    clusters, position = binary.clusters
    first, second = binary.ratings
    tables = np.bincount(position * 4 + first * 2 + second, binary.count, 4 * len(clusters)).reshape(-1, 2, 2)
    rows, columns = tables.sum(axis=2), tables.sum(axis=1)
    pairs = {
        "r1": rows[:, :, None] * (rows[:, None, :] - np.eye(2)),
        "r2": columns[:, :, None] * (columns[:, None, :] - np.eye(2)),
        "r3": tables,
        "r4": rows[:, :, None] * columns[:, None, :] - tables,
    }
    cluster, one, other = np.indices(tables.shape).reshape(3, -1)
    return {
        name: tally([one, other], 2, clusters[cluster], count=table.ravel()) for name, table in pairs.items()
    }


def _moments(pairs: Cells) -> tuple[Linearised, Linearised, Linearised]:
    one, other = pairs.ratings
    return mean(pairs, one), mean(pairs, other), mean(pairs, one * other)


def pearson(pairs: Cells) -> Linearised:
    """For cells in one part."""
    (p, on_p), (q, on_q), (both, on_both) = _moments(pairs)
    var_p, var_q = nonzero(p * (1 - p)), nonzero(q * (1 - q))
    value = (both - p * q) / np.sqrt(var_p * var_q)
    through_covariance = (on_both - q * on_p - p * on_q) / np.sqrt(var_p * var_q)
    through_variances = (1 - 2 * p) * on_p / var_p + (1 - 2 * q) * on_q / var_q
    return Linearised(value, through_covariance - value / 2 * through_variances)


def latent_correlation(p: float, q: float, both: float) -> float:
    """The correlation of two normal variables that are positive with chances p, q, and together `both`."""
    h, k = special.ndtri(p), special.ndtri(q)
    low, high = -np.pi / 2, np.pi / 2
    # Bisection on Sheppard's integral over the arcsine of the correlation. Importing scipy.optimize and
    # scipy.stats for this would take longer than all the rest of an analysis.
    for _ in range(45):
        middle = (low + high) / 2
        angles = middle * (NODES + 1) / 2
        density = np.exp((2 * h * k * np.sin(angles) - h * h - k * k) / (2 * np.cos(angles) ** 2))
        covariance = middle * (NODE_WEIGHTS @ density) / (4 * np.pi)
        low, high = (middle, high) if covariance < both - p * q else (low, middle)
    return float(np.sin((low + high) / 2))


def tetrachoric(pairs: Cells) -> Linearised:
    """For cells in one part. Undefined if the 2 x 2 table has an empty cell, which would force it to ±1."""
    (p, on_p), (q, on_q), (both, on_both) = _moments(pairs)
    if min(both, p - both, q - both, 1 - p - q + both) < ROUNDING:
        return Linearised(np.full(1, np.nan), np.full(len(on_p), np.nan))
    r = latent_correlation(p[0], q[0], both[0])
    h, k, rest = special.ndtri(p), special.ndtri(q), np.sqrt(1 - r * r)
    density: Floats = np.exp((2 * r * h * k - h * h - k * k) / (2 * rest**2)) / (2 * np.pi * rest)
    through_margins = special.ndtr((k - r * h) / rest) * on_p + special.ndtr((h - r * k) / rest) * on_q
    return Linearised(np.full(1, r), (on_both - through_margins) / density)
