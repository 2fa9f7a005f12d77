"""A normal approximation to the likelihood, and the posterior that it gives for any taus.

Subjects are independent given theta, so a Schur complement keeps every step linear in their number.
"""

from dataclasses import dataclass

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.bayes.structure import Design


@dataclass(frozen=True)
class Quadratic:
    """The log density r'x - x'Hx / 2, for x = (theta, subject effects), less the priors' precision."""

    h_theta: Floats
    h_cross: Floats
    """By subject, part and element of theta."""
    h_subject: Floats
    """By subject, part and part."""
    r_theta: Floats
    r_subject: Floats


@dataclass(frozen=True)
class Normal:
    """The posterior given the taus, whose leading axes it shares."""

    theta: Floats
    precision: Floats
    """Of theta, with the subject effects integrated out."""
    subject_covariance: Floats
    """Of a subject's effects given theta."""
    subject_offset: Floats
    subject_slope: Floats
    """A subject's effects have mean subject_offset - subject_slope @ theta."""
    log_evidence: Floats

    def effects(self, theta: Floats) -> Floats:
        return self.subject_offset - np.einsum("...sag,...g->...sa", self.subject_slope, theta)


def posterior_given(design: Design, quadratic: Quadratic, tau: Floats) -> Normal:
    """Raises LinAlgError unless the approximation is positive definite."""
    block = quadratic.h_subject + (tau[..., :2] ** -2.0)[..., None, :, None] * np.eye(2)
    determinant = block[..., 0, 0] * block[..., 1, 1] - block[..., 0, 1] ** 2
    covariance = block[..., ::-1, ::-1] * np.array([[1, -1], [-1, 1]]) / determinant[..., None, None]
    slope = covariance @ quadratic.h_cross
    offset = (covariance * quadratic.r_subject[:, None, :]).sum(axis=-1)
    cross = quadratic.h_cross.reshape(-1, design.size)
    precision = quadratic.h_theta - cross.T @ slope.reshape(*tau.shape[:-1], -1, design.size)
    precision += design.precision(tau)[..., None] * np.eye(design.size)
    pull = quadratic.r_theta - offset.reshape(*tau.shape[:-1], -1) @ cross
    root_diagonal = np.diagonal(np.linalg.cholesky(precision), axis1=-2, axis2=-1)
    theta = solve_scaled(precision, pull)
    members = np.array([design.n_subjects, design.n_subjects, *design.in_spline.sum(axis=1)])
    fit = (theta * pull).sum(axis=-1) + (offset * quadratic.r_subject).sum(axis=(-1, -2))
    log_volume = np.log(root_diagonal).sum(axis=-1) + np.log(determinant).sum(axis=-1) / 2
    return Normal(theta, precision, covariance, offset, slope, fit / 2 - log_volume - np.log(tau) @ members)


def solve_scaled(matrix: Floats, vector: Floats) -> Floats:
    """Scaled to a unit diagonal first: powers of time put the columns many orders of magnitude apart."""
    unit, scaled = _unit_diagonal(matrix)
    return unit * np.linalg.solve(scaled, (unit * vector)[..., None])[..., 0]


def covariance_root(precision: Floats) -> Floats:
    """A matrix L for which L L' is the inverse of `precision`."""
    unit, scaled = _unit_diagonal(precision)
    return unit[..., None] * np.linalg.inv(np.linalg.cholesky(scaled)).mT


def _unit_diagonal(matrix: Floats) -> tuple[Floats, Floats]:
    unit = np.abs(np.diagonal(matrix, axis1=-2, axis2=-1)) ** -0.5
    return unit, matrix * unit[..., None] * unit[..., None, :]
