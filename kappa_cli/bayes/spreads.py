"""A map from a standard normal z to each tau, fitted to the pilot's marginal posterior of that tau.

    tau = upper * logistic(centre + scale * z + skew * (sqrt(z^2 + 4) - 2))

The skew matters: log tau has a long right tail where the data are strong, and a long left one where they
are weak.
"""

import numpy as np
from scipy.special import expit, log_expit, logit, ndtr

from kappa_cli.bayes.arrays import Floats
from kappa_cli.bayes.pilot import Pilot, spread_limits, spread_precisions
from kappa_cli.bayes.quadratic import posterior_given
from kappa_cli.bayes.structure import SPREADS, Design

ANCHOR = 2.0
"""The map is exact at z = 0 and at plus and minus this."""
OFFSETS = 0.05 * np.sinh(np.linspace(-6, 5.5, 70))
"""Dense near the mode for a thousand subjects, and far-reaching for three."""


def fit_spread_maps(design: Design, pilot: Pilot) -> Floats:
    """Centre, scale and skew for each of SPREADS."""
    limits, precisions = spread_limits(design), spread_precisions(design)
    maps = np.tile([0.0, 1.0, 0.0], (len(SPREADS), 1))
    for position in design.spread_positions:
        grid = logit(pilot.mode.tau[position] / limits[position]) + OFFSETS
        tau = np.tile(pilot.mode.tau, (len(grid), 1))
        tau[:, position] = limits[position] * expit(grid)
        log_density = posterior_given(design, pilot.quadratic, tau).log_evidence
        log_density += log_expit(grid) + log_expit(-grid) - precisions[position] * tau[:, position] ** 2 / 2
        fine = np.interp(np.linspace(0, len(grid) - 1, 2000), np.arange(len(grid)), grid)
        mass = np.cumsum(np.exp(np.interp(fine, grid, log_density - log_density.max())) * np.gradient(fine))
        low, centre, high = np.interp(ndtr([-ANCHOR, 0, ANCHOR]), mass / mass[-1], fine)
        scale = (high - low) / (2 * ANCHOR)
        skew = ((high + low) / 2 - centre) / _bend(np.array(ANCHOR))
        maps[position] = centre, scale, np.clip(skew, -0.8 * scale, 0.8 * scale)
    return maps


def spreads_at(design: Design, maps: Floats, z: Floats) -> Floats:
    centre, scale, skew = maps.T
    return spread_limits(design) * expit(centre + scale * z + skew * _bend(z))


def _bend(z: Floats) -> Floats:
    return np.sqrt(z**2 + 4) - 2
