"""Draws from the pilot's approximation: the laplace engine, and the samplers' starting points."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from kappa_cli.arrays import Floats, Values
from kappa_cli.bayes.likelihood import TINY, log_likelihood, row_means
from kappa_cli.bayes.pilot import Pilot
from kappa_cli.bayes.quadratic import covariance_root, posterior_given
from kappa_cli.bayes.spreads import spreads_at
from kappa_cli.bayes.structure import SPREADS, Design

MAX_PROBIT = 8
"""Beyond this the engines round pi to 1."""
STRATA = 100
"""Sets of taus. Each costs a factorisation, so draws share them."""


@dataclass(frozen=True)
class Start:
    """One point, both as the model's parameters and as the z of the whitened Stan program."""

    theta: Floats
    effects: Floats
    tau: Floats
    z_theta: Floats
    z_effects: Floats
    z_tau: Floats


def unwhiten(
    design: Design, pilot: Pilot, tau: Floats, z_theta: Floats, z_effects: Floats
) -> tuple[Floats, Floats]:
    """Theta and the subject effects by (set of taus, draw), from z of those shapes."""
    normal = posterior_given(design, pilot.quadratic, tau)
    theta = normal.theta[:, None] + z_theta @ covariance_root(normal.precision).mT
    slope = normal.subject_slope.reshape(len(tau), -1, design.size)
    effects = normal.subject_offset[:, None] - (theta @ slope.mT).reshape(z_effects.shape)
    covariance = normal.subject_covariance[:, None]
    delta_sd = np.sqrt(covariance[..., 1, 1])
    shared = covariance[..., 0, 1] / delta_sd
    effects[..., 0] += (
        np.sqrt(covariance[..., 0, 0] - shared**2) * z_effects[..., 0] + shared * z_effects[..., 1]
    )
    effects[..., 1] += delta_sd * z_effects[..., 1]
    return theta, effects


def draw_approximation(
    design: Design, pilot: Pilot, maps: Floats, shape: tuple[int, int], rng: np.random.Generator
) -> Values:
    """Normal given the taus, which follow their own approximate marginals in a Latin hypercube."""
    total = shape[0] * shape[1]
    strata = min(STRATA, total)
    each = -(-total // strata)
    quantiles = rng.permuted(np.tile((np.arange(strata) + 0.5) / strata, (len(SPREADS), 1)), axis=1).T
    tau = spreads_at(design, maps, ndtri(quantiles))
    z_theta = rng.standard_normal((strata, each, design.size))
    z_effects = rng.standard_normal((strata, each, design.n_subjects, 2))
    drawn = (*unwhiten(design, pilot, tau, z_theta, z_effects), np.repeat(tau[:, None], each, axis=1))
    theta, effects, tau = (
        values.swapaxes(0, 1).reshape(-1, *values.shape[2:])[:total].reshape(*shape, *values.shape[2:])
        for values in drawn
    )
    return design.name(theta, effects) | design.variances(tau)


def dispersed_start(design: Design, pilot: Pilot, maps: Floats, rng: np.random.Generator) -> Start:
    """Within two SDs of the pilot's mode in every direction, and nearer where the likelihood falls away."""
    mode = pilot.mode
    dimension = design.size + 2 * design.n_subjects
    lowest = log_likelihood(design, mode.theta, pilot.means, mode.dispersion) - 10 * dimension
    z_theta, z_effects, z_tau = (
        rng.uniform(-2, 2, n) for n in (design.size, (design.n_subjects, 2), len(SPREADS))
    )
    for shrink in 0.5 ** np.arange(8):
        tau = spreads_at(design, maps, shrink * z_tau)
        drawn = unwhiten(
            design, pilot, tau[None], shrink * z_theta[None, None], shrink * z_effects[None, None]
        )
        theta, effects = (values[0, 0] for values in drawn)
        means = row_means(design, theta, effects)
        representable = means.predictor[0].max() < MAX_PROBIT and min(p.min() for p in means.p) > TINY
        if representable and log_likelihood(design, theta, means, mode.dispersion) > lowest:
            break
    return Start(theta, effects, tau, shrink * z_theta, shrink * z_effects, shrink * z_tau)
