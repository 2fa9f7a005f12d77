"""Scores and Gauss-Newton information, summed within clusters of rows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.likelihood import Means, row_slopes
from kappa_cli.bayes.links import AGREEMENT_LINKS, MARGINAL_LINKS
from kappa_cli.bayes.structure import Design


@dataclass(frozen=True)
class Information:
    """By cluster, over theta followed by the gamma and delta of the cluster's subject."""

    score: Floats
    matrix: Floats


def information(
    design: Design, theta: Floats, means: Means, dispersion: Floats, cell_cluster: Indices
) -> Information:
    """Clusters are numbered in the order of the cells, and none spans two subjects."""
    clusters, size = cell_cluster[-1] + 1, design.size + 2
    score, matrix = np.zeros((clusters, size)), np.zeros((clusters, size, size))
    loadings = _loadings(design, means)
    for side, part in enumerate(design.parts):
        slopes = row_slopes(part, theta, means.p[side], means.q[side], dispersion[side])
        bounds = np.searchsorted(cell_cluster[part.cell], np.arange(clusters + 1))
        rho = part.rho.place
        for cluster, rows in enumerate(slice(*ends) for ends in pairwise(bounds)):
            jacobian = _jacobian(design, loadings[side], rows)
            score[cluster] += slopes.x[rows] @ jacobian
            matrix[cluster] += (jacobian.T * slopes.xx[rows]) @ jacobian
            if slopes.r is not None and slopes.xr is not None and slopes.rr is not None:
                columns = part.rho.matrix[part.pattern[rows]]
                cross = (columns.T * slopes.xr[rows]) @ jacobian
                score[cluster, rho] += slopes.r[rows] @ columns
                matrix[cluster, rho] += cross
                matrix[cluster, :, rho] += cross.T
                matrix[cluster, rho, rho] += (columns.T * slopes.rr[rows]) @ columns
    return Information(score, matrix)


Loading = tuple[int, Indices, Floats]
"""A part, the pattern of that part which each row reads, and the slope of the row's logit p in it."""


def _loadings(design: Design, means: Means) -> tuple[list[Loading], list[Loading]]:
    (eta, zeta), (pi, _), (not_pi, not_nu) = means.predictor, means.p, means.q
    density = MARGINAL_LINKS[design.model.marginal_link].density(eta)
    own = AGREEMENT_LINKS[design.model.agreement_link].log_shortfall_slope(zeta) / not_nu
    through_chance = [
        (
            0,
            design.marginal.pattern[one],
            density[one] * (not_pi[other] - pi[other]) / (means.chance * not_nu),
        )
        for one, other in (design.members, design.members[::-1])
    ]
    marginal = [(0, design.marginal.pattern, density / (pi * not_pi))]
    return marginal, [(1, design.agreement.pattern, own), *through_chance]


def _jacobian(design: Design, loadings: list[Loading], rows: slice) -> Floats:
    jacobian = np.zeros((rows.stop - rows.start, design.size + 2))
    for side, pattern, slope in loadings:
        part = design.parts[side]
        jacobian[:, part.mean_place] += part.matrix[pattern[rows]] * slope[rows, None]
        jacobian[:, design.size + side] += slope[rows]
    return jacobian
