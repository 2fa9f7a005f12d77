"""A map from a standard normal z to each tau, fitted to the pilot's marginal posterior of that tau.

    logit(tau / upper) = a + b z + sum over k of c_k softplus(3 (z - k)) / 3,   k = -2, ..., 2

is a broken line with rounded corners. It needs them all: log tau has a long right tail where the data are
strong, a long left one where they are weak, and often a peak with a shelf of small values beside it.
"""

import numpy as np
from scipy.special import expit, log_expit, logit, ndtr

from kappa_cli.arrays import Floats
from kappa_cli.bayes.pilot import Pilot, spread_limits, spread_precisions
from kappa_cli.bayes.quadratic import posterior_given
from kappa_cli.bayes.structure import SPREADS, Design

ANCHORS = np.arange(-3.0, 4)
"""The values of z at which the map is matched to the pilot's quantiles. All but the outermost are corners."""
OFFSETS = 0.05 * np.sinh(np.linspace(-6, 5.5, 70))
"""Dense near the mode for a thousand subjects, and far-reaching for three."""


def fit_spread_maps(design: Design, pilot: Pilot) -> Floats:
    """a, b and the c_k, for each of SPREADS."""
    limits, precisions = spread_limits(design), spread_precisions(design)
    maps = np.tile(_through(ANCHORS), (len(SPREADS), 1))
    for position in design.spread_positions:
        grid = logit(pilot.mode.tau[position] / limits[position]) + OFFSETS
        tau = np.tile(pilot.mode.tau, (len(grid), 1))
        tau[:, position] = limits[position] * expit(grid)
        log_density = posterior_given(design, pilot.quadratic, tau).log_evidence
        log_density += log_expit(grid) + log_expit(-grid) - precisions[position] * tau[:, position] ** 2 / 2
        fine = np.interp(np.linspace(0, len(grid) - 1, 2000), np.arange(len(grid)), grid)
        mass = np.cumsum(np.exp(np.interp(fine, grid, log_density - log_density.max())) * np.gradient(fine))
        maps[position] = _through(np.interp(ndtr(ANCHORS), mass / mass[-1], fine))
    return maps


def spreads_at(design: Design, maps: Floats, z: Floats) -> Floats:
    return spread_limits(design) * expit((maps * _terms(z)).sum(axis=-1))


def _through(quantiles: Floats) -> Floats:
    """Slopes are corrected by factors, so they stay positive even where the map cannot quite get there."""
    terms, rises = _terms(ANCHORS)[:, 1:], np.diff(quantiles)
    slopes = rises
    for _ in range(3):
        slopes = slopes * rises / np.diff(terms @ np.diff(slopes, prepend=0))
    changes = np.diff(slopes, prepend=0)
    return np.r_[(quantiles - terms @ changes)[ANCHORS == 0], changes]


def _terms(z: Floats) -> Floats:
    z = z[..., None]
    return np.concatenate([np.ones_like(z), z, np.logaddexp(0, 3 * (z - ANCHORS[1:-1])) / 3], axis=-1)
