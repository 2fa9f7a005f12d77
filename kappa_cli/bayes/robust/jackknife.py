"""The delete-one-subject jackknife, by one Newton step for each subject."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtri, stdtrit

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.model.methods import FEWEST_SUBJECTS
from kappa_cli.bayes.model.structure import Design, indicator
from kappa_cli.bayes.pilot.dispersion import BLOCKS, time_blocks
from kappa_cli.bayes.pilot.information import linearise
from kappa_cli.bayes.pilot.mode import Pilot
from kappa_cli.counts.jackknife import effective_df, rarer_ratings

NORMAL_QUANTILE = float(ndtri(0.975))


@dataclass(frozen=True)
class Clusters:
    of_cell: Indices
    df: float

    @property
    def size(self) -> int:
        return int(self.of_cell[-1]) + 1

    def by_information(self, design: Design) -> "Clusters":
        """For what pools all epochs, and so rests on the few subjects that hold most of the events."""
        usual = design.timeline.is_usual(design.counts.interval)[:, None]
        tallies = indicator(self.of_cell, self.size).T @ (design.counts.tallies.sum(axis=1) * usual)
        return Clusters(self.of_cell, float(effective_df(rarer_ratings(tallies))))

    def covariance(self, deleted: Floats) -> Floats:
        """From the delete-one estimates, widened so that normal 95% intervals are those of Student's t."""
        centred = deleted - deleted.mean(axis=0)
        widening = stdtrit(self.df, 0.975) / NORMAL_QUANTILE
        return widening**2 * (self.size - 1) / self.size * centred.T @ centred


def choose_clusters(design: Design) -> Clusters:
    of_cell = design.counts.subject
    if design.n_subjects < FEWEST_SUBJECTS:
        of_cell = time_blocks(design, -(-BLOCKS // len(design.counts.recordings)))
    return Clusters(of_cell, int(of_cell[-1]))


def jackknife_covariance(pilot: Pilot, clusters: Clusters) -> Floats:
    """Of theta. Expected information is used, since observed Hessians are wild with few subjects."""
    design, normal, shared = pilot.design, pilot.normal, pilot.design.n_shared
    found = linearise(design, pilot.means, pilot.mode.dispersion)
    cluster = np.concatenate([clusters.of_cell[part.cell] for part in design.parts])
    order = np.argsort(cluster, kind="stable")
    picks, values = design.loadings
    picked, score, weight = (
        (found.slopes @ picks)[order],
        found.score_by_row[order],
        found.curvature.diagonal()[order],
    )
    # The nested effects of one subject hang together in the precision, and apart from all others.
    block = connected_components(normal.precision[shared:, shared:] != 0)[1] if design.nested else np.empty(0)
    unit = np.diag(normal.theta_precision) ** -0.5
    steps = []
    for rows in (
        slice(*ends) for ends in pairwise(np.searchsorted(cluster[order], range(clusters.size + 1)))
    ):
        slopes = picked[rows] @ values
        touched = np.unique(block[slopes.indices[slopes.indices >= shared] - shared])
        own = shared + np.flatnonzero(np.isin(block, touched))
        columns = np.concatenate([np.arange(shared), own])
        jacobian = slopes[:, columns]
        # The subject's effects and theta, with every other subject's effects integrated out
        precision = np.zeros((len(columns),) * 2)
        precision[shared:] = normal.precision[own][:, columns].toarray()
        precision[:shared, shared:] = precision[shared:, :shared].T
        precision[:shared, :shared] = (
            normal.theta_precision + precision[:shared, shared:] @ normal.slope[own - shared]
        )
        scale = np.concatenate([unit, np.ones(len(own))])
        remaining = (precision - ((jacobian.T * weight[rows]) @ jacobian).toarray()) * np.outer(scale, scale)
        steps.append(-unit * np.linalg.solve(remaining, scale * (score[rows] @ jacobian))[:shared])
    return clusters.covariance(np.array(steps))
