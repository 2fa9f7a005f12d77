"""The delete-one-subject jackknife, by one Newton step for each subject."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.dispersion import BLOCKS, time_blocks
from kappa_cli.bayes.information import information
from kappa_cli.bayes.pilot import Pilot
from kappa_cli.bayes.quadratic import solve_scaled
from kappa_cli.bayes.structure import FEWEST_SUBJECTS, Design

NORMAL_QUANTILE = float(ndtri(0.975))


@dataclass(frozen=True)
class Clusters:
    of_cell: Indices

    @property
    def size(self) -> int:
        return int(self.of_cell[-1]) + 1

    def covariance(self, deleted: Floats) -> Floats:
        """From the delete-one estimates, widened so that normal 95% intervals are those of Student's t."""
        centred = deleted - deleted.mean(axis=0)
        widening = stdtrit(self.size - 1, 0.975) / NORMAL_QUANTILE
        return widening**2 * (self.size - 1) / self.size * centred.T @ centred


def choose_clusters(design: Design) -> Clusters:
    if design.n_subjects >= FEWEST_SUBJECTS:
        return Clusters(design.counts.subject)
    return Clusters(time_blocks(design, -(-BLOCKS // design.n_subjects)))


def jackknife_covariance(design: Design, pilot: Pilot, clusters: Clusters) -> Floats:
    """Of theta. Expected information is used, since observed Hessians are wild with few subjects."""
    mode, size = pilot.mode, design.size
    found = information(design, mode.theta, pilot.means, mode.dispersion, clusters.of_cell)
    owner = design.counts.subject[np.searchsorted(clusters.of_cell, np.arange(clusters.size))]
    whole = np.add.reduceat(found.matrix, np.searchsorted(owner, np.arange(design.n_subjects)))

    def without_effects(matrix: Floats) -> tuple[Floats, Floats]:
        slope = np.linalg.solve(
            matrix[:, size:, size:] + np.diag(mode.tau[:2] ** -2.0), matrix[:, size:, :size]
        )
        return matrix[:, :size, :size] - matrix[:, :size, size:] @ slope, slope

    before, _ = without_effects(whole)
    after, slope = without_effects(whole[owner] - found.matrix)
    remaining = before.sum(axis=0) + np.diag(design.precision(mode.tau)) - before[owner] + after
    score = found.score[:, :size] - np.einsum("ka,kag->kg", found.score[:, size:], slope)
    return clusters.covariance(-solve_scaled(remaining, score))
