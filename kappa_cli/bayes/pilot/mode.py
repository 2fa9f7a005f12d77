"""The posterior's mode and curvature, by damped Newton steps between updates of the taus."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit

from kappa_cli.arrays import Floats
from kappa_cli.bayes.model.likelihood import Dispersion, Means, chance_disagreement, log_likelihood, row_means
from kappa_cli.bayes.model.links import AGREEMENT_LINKS, MARGINAL_LINKS
from kappa_cli.bayes.model.structure import Design
from kappa_cli.bayes.pilot.dispersion import long_run_dispersion, time_blocks
from kappa_cli.bayes.pilot.information import linearise
from kappa_cli.bayes.pilot.quadratic import Normal, Quadratic
from kappa_cli.errors import EngineError

MAX_STEPS = 200
MAX_MOVE = 2.0
"""The most that one step may change any linear predictor."""


@dataclass(frozen=True)
class Point:
    x: Floats
    tau: Floats
    dispersion: Dispersion


@dataclass(frozen=True)
class Pilot:
    design: Design
    mode: Point
    means: Means
    quadratic: Quadratic
    normal: Normal
    settled: bool
    """False if the steps ran out. Samplers are then slower but still right; the approximation is not."""


def fit_pilot(design: Design, like: Pilot | None = None) -> Pilot:
    """`like` is a fit of the same rows with other effects, which lends its dispersions and a start."""
    start = _start(design)
    if like:
        x = np.pad(like.mode.x[: design.n_shared], (0, design.size - design.n_shared))
        start = Point(x if row_means(design, x).possible else start.x, like.mode.tau, like.mode.dispersion)
    return _towards_the_mean(climb(design, start, True, design.method.tempered and not like))


def fit_pooled(pilot: Pilot) -> Pilot:
    """The same model without nested effects, which describes all subjects' epochs together."""
    design = pilot.design.pooled()
    return climb(
        design, Point(_start(design).x, pilot.mode.tau[: len(design.tau_limit)], pilot.mode.dispersion)
    )


def climb(design: Design, point: Point, tune_spreads: bool = False, tune_dispersion: bool = False) -> Pilot:
    blocks = time_blocks(design)
    means = row_means(design, point.x)
    for step in range(MAX_STEPS):
        previous = np.concatenate([point.tau, *point.dispersion])
        # Tuning waits until the fit is near the data, and stops in time for the last steps to settle.
        tuning = 2 <= step < MAX_STEPS // 2
        if tuning and tune_dispersion:
            point = replace(point, dispersion=long_run_dispersion(design, means, blocks))
        quadratic = _approximate(design, point, means)
        normal = Normal(design, quadratic, point.tau)
        for _ in range(2 if tuning and tune_spreads else 0):
            point = replace(point, tau=_updated_spreads(normal, point.tau))
            normal = Normal(design, quadratic, point.tau)
        point, means, gain = _line_search(design, point, means, normal.mean - point.x)
        moved = np.abs(np.log(np.concatenate([point.tau, *point.dispersion]) / previous)).max()
        if settled := bool(step >= 3 and gain < 1e-3 * max(1, design.size / 100) and moved < 0.01):
            break
    return Pilot(design, point, means, quadratic, normal, settled)


def _towards_the_mean(pilot: Pilot) -> Pilot:
    """Centre the approximation nearer the posterior's mean than its mode.

    A subject with few events has a skewed posterior, and that bias does not shrink with more subjects. One
    Newton step on the score averaged over each subject's own uncertainty removes most of it.
    """
    design, mode = pilot.design, pilot.mode
    sizes = [tier.stop - tier.start for tier in design.tiers if tier.start >= design.n_shared]
    by_tier = pilot.normal.nested_root @ np.repeat(np.eye(len(sizes)), sizes, axis=0)
    spread = np.pad(np.sqrt(2) * by_tier.T, ((0, 0), (design.n_shared, 0)))
    centre, shift = linearise(design, pilot.means, mode.dispersion).score, np.zeros(design.size)
    for move in (*spread, *-spread):
        means = row_means(design, mode.x + move)
        if np.abs(move).max() > 3 or not means.possible:
            return pilot  # too far from normal for one step to help
        shift += (linearise(design, means, mode.dispersion).score - centre) / 4
    quadratic = replace(pilot.quadratic, r=pilot.quadratic.r + shift)
    return replace(pilot, quadratic=quadratic, normal=Normal(design, quadratic, mode.tau))


def _start(design: Design) -> Point:
    """Every row at the overall prevalence and a moderate kappa, where the likelihood is always finite."""
    marginal, agreement = design.parts
    totals = design.counts.tallies.sum(axis=(0, 1))[design.categories]
    shares = totals / totals.sum()
    kappa = 1 - agreement.hits.sum() / agreement.trials.sum() / chance_disagreement(
        design.weights, shares, shares
    )
    x = np.zeros(design.size)
    x[design.places["beta"].start] = AGREEMENT_LINKS[design.model.agreement_link].predictor(
        kappa.clip(0.1, 0.95)
    )
    if not design.spline_holds_intercept:
        h = np.bincount(marginal.step, marginal.hits) / np.bincount(marginal.step, marginal.trials)
        x[design.places["alpha"]][:: len(marginal.fixed)] = MARGINAL_LINKS[
            design.model.marginal_link
        ].predictor(h)
    tau = np.empty(len(design.tau_limit))
    for effect in design.effects:
        size = (
            1 + effect.side
            if effect.of_row is not None
            else 2 * _size(design.parts[effect.side].spline.matrix)
        )
        tau[design.tau_places[effect.name]] = min(1 / size, effect.prior.upper / 2)
    first, second = (np.full(part.stream.max() + 1, part.trials.mean()) for part in design.parts)
    return Point(x, tau, (first, second))


def _size(basis: Floats) -> float:
    return float(np.sqrt((basis**2).sum(axis=1).mean()))


def _log_posterior(design: Design, point: Point, means: Means) -> float:
    """Given the taus, and with each rho on the logit scale."""
    total = log_likelihood(design, means, point.dispersion)
    total -= design.precision(point.tau) @ (point.x - design.prior_mean) ** 2 / 2
    for part in design.parts:
        for logit_rho in point.x[design.places[part.rho_name]][:1]:
            total += part.rho_prior.a * log_expit(logit_rho) + part.rho_prior.b * log_expit(-logit_rho)
    return total


def _approximate(design: Design, point: Point, means: Means) -> Quadratic:
    found = linearise(design, means, point.dispersion)
    h, pull = found.information, found.score + design.precision(point.tau) * design.prior_mean
    if design.method.tempered:
        return Quadratic(h, pull + h @ point.x)
    prior, scale = np.zeros((2, design.size))
    for part in design.parts:
        place, a, b = design.places[part.rho_name], part.rho_prior.a, part.rho_prior.b
        rho = expit(point.x[place.start])
        pull[place.start] += a * (1 - rho) - b * rho
        prior[place.start] = (a + b) * rho * (1 - rho)
        scale[place] = np.abs(h.diagonal()[place]) + 1
    # Only rho's curvature can be negative. Damp it until the widest priors give a proper normal: all then do.
    for damping in (0, *4.0 ** np.arange(-2, 20)):
        damped = h + sparse.diags_array(prior + damping * scale)
        quadratic = Quadratic(damped, pull + damped @ point.x)
        with suppress(np.linalg.LinAlgError):
            Normal(design, quadratic, np.minimum(design.tau_limit, 1e3 * point.tau))
            return quadratic
    raise EngineError(
        "The pilot fit broke down: the data cannot tell the model's terms apart.", cure="Use fewer terms."
    )


def _updated_spreads(normal: Normal, tau: Floats) -> Floats:
    """A step towards MacKay's fixed point for the mode of each log tau, with all else integrated out."""
    design = normal.design
    members, variance, squares = (
        np.bincount(design.tau_of, values)[:-1] for values in (None, normal.variance, normal.mean**2)
    )
    freedom = np.maximum(members - variance / tau**2, 1e-9)
    proposed = np.sqrt((squares + tau**2) / (freedom + design.tau_precision * tau**2))
    return np.minimum(np.clip(proposed, tau / 2, tau * 2), 0.9 * design.tau_limit)


def _line_search(design: Design, point: Point, means: Means, step: Floats) -> tuple[Point, Means, float]:
    before = _log_posterior(design, point, means)
    for share in MAX_MOVE / max(MAX_MOVE, np.abs(design.loadings[1] @ step).max()) * 0.5 ** np.arange(25):
        trial = replace(point, x=point.x + share * step)
        trial_means = row_means(design, trial.x)
        if (gain := _log_posterior(design, trial, trial_means) - before) >= 0:
            return trial, trial_means, gain
    return point, means, 0.0
