"""A normal approximation to the likelihood, and the posterior that it gives for any taus.

Subjects are independent given theta, so each has a block of its own, of any size, and a Schur complement
keeps every step linear in their number.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.model.structure import Design


@dataclass(frozen=True)
class Quadratic:
    """The log density r'x - x'Hx / 2, less the priors' precision."""

    h: sparse.csr_array
    r: Floats


class Normal:
    """The posterior given the taus. Raises LinAlgError unless it is proper."""

    def __init__(self, design: Design, quadratic: Quadratic, tau: Floats) -> None:
        self.design, shared = design, design.n_shared
        self.precision = quadratic.h + sparse.diags_array(design.precision(tau))
        cross = self.precision[shared:, :shared]
        self.nested_root = _inverse_root(self.precision[shared:, shared:])
        """The spread of the nested effects given theta, as a factor of their covariance."""
        self.slope = self._within_subjects(cross.toarray())
        """Given theta, the nested effects have a mean of some offset less slope @ theta."""
        self.theta_precision = self.precision[:shared, :shared].toarray() - cross.T @ self.slope
        self.theta_root = covariance_root(self.theta_precision)
        offset = self._within_subjects(quadratic.r[shared:])
        theta = self.theta_root @ (self.theta_root.T @ (quadratic.r[:shared] - cross.T @ offset))
        self.mean = np.concatenate([theta, offset - self.slope @ theta])

    def _within_subjects(self, right: Floats) -> Floats:
        return self.nested_root @ (self.nested_root.T @ right)

    @cached_property
    def shared_root(self) -> Floats:
        """The spread of x that comes from theta's, as a factor of its covariance."""
        return np.vstack([self.theta_root, self.slope @ -self.theta_root])

    @cached_property
    def variance(self) -> Floats:
        variance = np.einsum("ij,ij->i", self.shared_root, self.shared_root)
        variance[self.design.n_shared :] += self.nested_root.power(2).sum(axis=1)
        return variance

    def covariance(self, among: Indices) -> Floats:
        """Of some elements of one effect."""
        covariance = self.shared_root[among] @ self.shared_root[among].T
        if (nested := among - self.design.n_shared)[0] >= 0:
            covariance += (self.nested_root[nested] @ self.nested_root[nested].T).toarray()
        return covariance


def _inverse_root(precision: sparse.csr_array) -> sparse.csr_array:
    """R, for which R R' is the inverse. It is sparse: an effect moves only with those it is nested in."""
    if not precision.shape[0]:
        return precision
    factors, identity = eliminate(precision), sparse.eye_array(precision.shape[0], format="csr")
    follows, inverse = identity - factors.L.T, identity
    term = follows
    while term.count_nonzero():  # once for each tier
        inverse, term = inverse + term, term @ follows
    return sparse.csr_array(inverse * factors.U.diagonal() ** -0.5)[::-1, ::-1]


def eliminate(precision: sparse.sparray) -> SuperLU:
    """Integrate the elements out from the last to the first. The factors have them in that order."""
    reverse = sparse.csc_array(precision[::-1, ::-1])
    return splu(reverse, permc_spec="NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})


def covariance_root(precision: Floats) -> Floats:
    """A matrix L for which L L' is the inverse. Powers of time are far apart in size, so it is scaled."""
    unit = np.abs(np.diag(precision)) ** -0.5
    return unit[:, None] * np.linalg.inv(np.linalg.cholesky(precision * np.outer(unit, unit))).T
