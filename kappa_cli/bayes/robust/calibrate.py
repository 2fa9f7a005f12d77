"""The robust method's last step: widen the draws wherever subjects vary more than the posterior allows."""

from dataclasses import dataclass

import numpy as np

from kappa_cli.arrays import Floats, Values
from kappa_cli.bayes.model.methods import FEWEST_SUBJECTS
from kappa_cli.bayes.model.structure import Design
from kappa_cli.bayes.pilot.mode import Pilot, fit_pooled
from kappa_cli.bayes.robust.half_panel import as_coefficients, level_bias
from kappa_cli.bayes.robust.jackknife import (
    NORMAL_QUANTILE,
    Clusters,
    choose_clusters,
    jackknife_covariance,
)


@dataclass(frozen=True)
class Calibrated:
    draws: Values
    pooled_theta: Floats
    """Draws from the fit without subject effects."""
    pooled: Pilot
    clusters: int
    level_bias: float
    """What was taken off the pairs' levels, on average."""


def calibrate(pilot: Pilot, draws: Values, rng: np.random.Generator) -> Calibrated:
    design, clusters = pilot.design, choose_clusters(pilot.design)
    bias = level_bias(pilot) if design.n_subjects >= FEWEST_SUBJECTS else np.zeros(len(design.counts.pairs))
    x = design.flatten(draws)
    theta = x[..., : design.n_shared]
    widened = _widen(design, theta, jackknife_covariance(pilot, clusters))
    widened[..., design.places["beta"]] -= as_coefficients(design, bias)
    # Subjects' own levels are known from their own data, so their effects take up what theta has moved.
    for chain, moved in zip(x, widened - theta, strict=True):
        chain[:, design.n_shared :] -= moved @ pilot.normal.slope.T
    theta[:] = widened
    correlations = (
        _within_interval_correlations(pilot, clusters, theta.shape[:2], rng)
        if design.counts.scale.binary
        else {}
    )

    pooled = fit_pooled(pilot)
    noise = rng.standard_normal(theta.shape) @ pooled.normal.theta_root.T
    centred = pooled.mode.x + noise - noise.mean(axis=(0, 1))
    pooled_theta = _widen(
        pooled.design, centred, jackknife_covariance(pooled, clusters.by_information(design))
    )
    return Calibrated(
        draws | design.name(x) | correlations, pooled_theta, pooled, clusters.size, float(bias.mean())
    )


def _widen(design: Design, theta: Floats, jackknife: Floats) -> Floats:
    """A linear map about the mean, after which each coefficient's half-width is the larger of the two.

    Within each part, directions in which the jackknife's variance is the larger are stretched to it. That
    carries the calibration to curves and contrasts. Stretching every such direction overshoots for single
    coefficients, which are then scaled to their own half-width.
    """
    flat = theta.reshape(-1, design.n_shared)
    centre, own = flat.mean(axis=0), _half_width(flat)
    wanted = np.maximum(own, NORMAL_QUANTILE * np.sqrt(np.diag(jackknife)))
    standard = (flat - centre) / own
    target = jackknife * NORMAL_QUANTILE**2 / np.outer(own, own)
    for side, part in enumerate(design.parts):
        place = np.flatnonzero(design.side[: design.n_shared] == side)
        values, vectors = np.linalg.eigh(np.atleast_2d(np.corrcoef(standard[:, place], rowvar=False)))
        root = vectors * np.sqrt(np.maximum(values, 1e-10))
        inverse_root = np.linalg.inv(root)
        ratios, directions = np.linalg.eigh(inverse_root @ target[np.ix_(place, place)] @ inverse_root.T)
        stretch = root @ (directions * np.sqrt(np.maximum(ratios, 1))) @ directions.T @ inverse_root
        standard[:, place] = standard[:, place] @ stretch.T
        fixed = design.places[part.coefficient]
        standard[:, fixed] *= wanted[fixed] / own[fixed] / _half_width(standard[:, fixed])
    return (centre + standard * own).reshape(theta.shape)


def _half_width(draws: Floats) -> Floats:
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return (high - low) / 2


def _within_interval_correlations(
    pilot: Pilot, clusters: Clusters, shape: tuple[int, ...], rng: np.random.Generator
) -> Values:
    """By moments, from E[k (n - k)] = n (n - 1) p (1 - p) (1 - rho), jackknifed on Fisher's scale.

    A rho is left out unless two clusters hold an interval of mixed ratings.
    """
    correlations = {}
    for part, p, q in zip(pilot.design.parts, pilot.means.p, pilot.means.q, strict=True):
        cluster = clusters.of_cell[part.cell]
        mixed = np.bincount(cluster, part.hits * (part.trials - part.hits), clusters.size)
        if np.count_nonzero(mixed) >= 2:
            if_independent = np.bincount(cluster, part.trials * (part.trials - 1) * p * q, clusters.size)
            epochs = part.trials.max()
            whole = _fisher_z(np.array(mixed.sum() / if_independent.sum()), epochs)
            deleted = _fisher_z((mixed.sum() - mixed) / (if_independent.sum() - if_independent), epochs)
            z = whole + np.sqrt(clusters.covariance(deleted[:, None]).item()) * _mirrored_normal(shape, rng)
            correlations[part.rho_name] = 1 - epochs / (np.exp(z) + epochs - 1)
    return correlations


def _fisher_z(one_less_rho: Floats, epochs: float) -> Floats:
    """log((1 + (L - 1) rho) / (1 - rho)), which keeps a correlation among L epochs within its range."""
    return np.log(np.maximum(epochs / one_less_rho - (epochs - 1), 0.01))


def _mirrored_normal(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Antithetic pairs: the distribution is known, so its mean need carry no Monte Carlo error."""
    half = rng.standard_normal((shape[0], -(-shape[1] // 2), 1))
    return (half * [1, -1]).reshape(shape[0], -1)[:, : shape[1]]
