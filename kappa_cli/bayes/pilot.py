"""The pilot fit: the posterior's mode and curvature, by damped Newton steps between updates of the taus."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, log_expit

from kappa_cli.arrays import Floats
from kappa_cli.bayes.dispersion import long_run_dispersion, time_blocks
from kappa_cli.bayes.information import information
from kappa_cli.bayes.likelihood import Means, log_likelihood, row_means
from kappa_cli.bayes.links import AGREEMENT_LINKS, MARGINAL_LINKS
from kappa_cli.bayes.quadratic import Normal, Quadratic, covariance_root, posterior_given
from kappa_cli.bayes.structure import SPREADS, Design
from kappa_cli.counts.kappa import kappa_of
from kappa_cli.errors import EngineError

MAX_STEPS = 200
MAX_MOVE = 2.0
"""The most that one step may change any linear predictor."""
NO_SPREAD = 1e-8


@dataclass(frozen=True)
class Point:
    theta: Floats
    effects: Floats
    """gamma and delta, by subject."""
    tau: Floats
    """In the order of SPREADS; 1 for a spline that the model lacks."""
    dispersion: Floats
    """D_M and D_K; the published method ignores them."""


@dataclass(frozen=True)
class Pilot:
    mode: Point
    means: Means
    quadratic: Quadratic
    normal: Normal
    settled: bool
    """False if the steps ran out. Samplers are then slower but still right; the approximation is not."""


def fit_pilot(design: Design, dispersion: Floats | None = None) -> Pilot:
    """The robust method's dispersions are estimated unless they are given."""
    start = _start(design) if dispersion is None else replace(_start(design), dispersion=dispersion)
    tune_dispersion = design.method == "robust" and dispersion is None
    return _towards_the_mean(
        design, _climb(design, start, tune_spreads=True, tune_dispersion=tune_dispersion)
    )


def fit_pooled(design: Design, pilot: Pilot) -> Pilot:
    """The same model without subject effects, which describes all subjects' epochs together."""
    tau = np.concatenate([[NO_SPREAD, NO_SPREAD], pilot.mode.tau[2:]])
    return _climb(design, replace(_start(design), tau=tau, dispersion=pilot.mode.dispersion))


def _climb(design: Design, point: Point, tune_spreads: bool = False, tune_dispersion: bool = False) -> Pilot:
    blocks = time_blocks(design)
    means = row_means(design, point.theta, point.effects)
    settled = False
    for step in range(MAX_STEPS):
        previous = point
        # Tuning waits until the fit is near the data, and stops in time for the last steps to settle.
        tuning = 2 <= step < MAX_STEPS // 2
        if tuning and tune_dispersion:
            point = replace(point, dispersion=long_run_dispersion(design, means, blocks))
        quadratic = _approximate(design, point, means)
        if tuning and tune_spreads:
            point = replace(point, tau=_update_spreads(design, quadratic, point.tau))
        normal = posterior_given(design, quadratic, point.tau)
        point, means, gain = _line_search(design, point, means, normal)
        moved = np.abs(np.log(np.r_[point.tau / previous.tau, point.dispersion / previous.dispersion])).max()
        if settled := step >= 3 and gain < 1e-3 and moved < 0.01:
            break
    return Pilot(point, means, quadratic, normal, bool(settled))


def _towards_the_mean(design: Design, pilot: Pilot) -> Pilot:
    """Centre the approximation nearer the posterior's mean than its mode.

    A subject with few events has a skewed posterior, and that bias does not shrink with more subjects. One
    Newton step on the score averaged over each subject's own uncertainty removes most of it.
    """
    mode, size, quadratic = pilot.mode, design.size, pilot.quadratic

    def score(means: Means) -> Floats:
        return information(design, mode.theta, means, mode.dispersion, design.counts.subject).score

    spread = np.sqrt(2) * np.linalg.cholesky(pilot.normal.subject_covariance)
    around = [
        row_means(design, mode.theta, mode.effects + sign * spread[..., k])
        for sign in (1, -1)
        for k in (0, 1)
    ]
    if np.abs(spread).max() > 3 or not all(means.q[1].min() > 0 for means in around):
        return pilot  # too far from normal for one step to help
    shift = np.mean(list(map(score, around)), axis=0) - score(pilot.means)
    quadratic = replace(
        quadratic,
        r_theta=quadratic.r_theta + shift[:, :size].sum(axis=0),
        r_subject=quadratic.r_subject + shift[:, size:],
    )
    return replace(pilot, quadratic=quadratic, normal=posterior_given(design, quadratic, mode.tau))


def _start(design: Design) -> Point:
    """Every row at the overall prevalence and a moderate kappa, where the likelihood is always finite."""
    marginal, agreement = design.parts
    prevalence = np.asarray(marginal.hits.sum() / marginal.trials.sum())
    kappa = np.clip(
        kappa_of(agreement.hits.sum() / agreement.trials.sum(), prevalence, prevalence), 0.1, 0.95
    )
    theta = np.zeros(design.size)
    theta[agreement.fixed.place.start] = AGREEMENT_LINKS[design.model.agreement_link].predictor(kappa)
    if not design.spline_holds_intercept:
        theta[marginal.fixed.place.start] = MARGINAL_LINKS[design.model.marginal_link].predictor(prevalence)
    tau = np.array([1.0, 0.5, 1.0, 1.0])
    for position, part in enumerate(design.parts, start=2):
        if len(part.spline):
            tau[position] = 0.5 / np.sqrt((part.spline.matrix**2).sum(axis=1).mean())
    dispersion = np.array([part.trials.mean() for part in design.parts])
    return Point(
        theta, np.zeros((design.n_subjects, 2)), np.minimum(tau, spread_limits(design) / 2), dispersion
    )


def spread_limits(design: Design) -> Floats:
    return np.array(
        [design.spread_priors[name].upper if name in design.spread_priors else 2.0 for name in SPREADS]
    )


def spread_precisions(design: Design) -> Floats:
    """Of the half-normal priors on the taus; 0 for a uniform one."""
    priors = (design.spread_priors.get(name) for name in SPREADS)
    return np.array([prior.sd**-2 if prior and prior.sd else 0.0 for prior in priors])


def _log_posterior(design: Design, point: Point, means: Means) -> float:
    """Given the taus, and with each rho on the logit scale."""
    total = log_likelihood(design, point.theta, means, point.dispersion)
    total -= design.precision(point.tau) @ (point.theta - design.prior_mean) ** 2 / 2
    total -= ((point.effects / point.tau[:2]) ** 2).sum() / 2
    for part in design.parts:
        for logit_rho in point.theta[part.rho.place][:1]:
            total += part.rho_prior.a * log_expit(logit_rho) + part.rho_prior.b * log_expit(-logit_rho)
    return total


def _approximate(design: Design, point: Point, means: Means) -> Quadratic:
    found = information(design, point.theta, means, point.dispersion, design.counts.subject)
    size = design.size
    h_theta, score = found.matrix[:, :size, :size].sum(axis=0), found.score[:, :size].sum(axis=0)
    h_theta = (h_theta + h_theta.T) / 2
    h_cross, h_subject = found.matrix[:, size:, :size], found.matrix[:, size:, size:]
    is_rho = np.zeros(size, bool)
    for part in design.parts:
        is_rho[part.rho.place] = True
        if len(part.rho):
            first, prior = part.rho.place.start, part.rho_prior
            rho = expit(point.theta[first])
            score[first] += prior.a * (1 - rho) - prior.b * rho
            h_theta[first, first] += (prior.a + prior.b) * rho * (1 - rho)
    r_subject = (
        found.score[:, size:] + h_cross @ point.theta + np.einsum("sab,sb->sa", h_subject, point.effects)
    )
    pull = score + np.einsum("sag,sa->g", h_cross, point.effects) + design.fixed_precision * design.prior_mean
    # Only rho's curvature can be negative. Damp it until the widest priors give a proper normal: all then do.
    scale = np.where(is_rho, np.abs(np.diag(h_theta)) + 1, 0)
    widest = np.minimum(spread_limits(design), 1e3 * point.tau)
    for damping in (0, *4.0 ** np.arange(-2, 20)):
        damped = h_theta + np.diag(damping * scale)
        quadratic = Quadratic(damped, h_cross, h_subject, pull + damped @ point.theta, r_subject)
        try:
            posterior_given(design, quadratic, widest)
        except np.linalg.LinAlgError:
            continue
        return quadratic
    raise EngineError(
        "The pilot fit broke down: the data cannot tell the model's terms apart. Use fewer terms."
    )


def _update_spreads(design: Design, quadratic: Quadratic, tau: Floats) -> Floats:
    """MacKay's fixed point for the mode of each log tau, with everything else integrated out."""
    present = np.array([name in design.spread_priors for name in SPREADS])
    limits, precisions = spread_limits(design), spread_precisions(design)
    members = np.array([design.n_subjects, design.n_subjects, *design.in_spline.sum(axis=1)])
    for _ in range(3):
        normal = posterior_given(design, quadratic, tau)
        root = covariance_root(normal.precision)
        subject_variance = np.einsum("saa->a", normal.subject_covariance)
        subject_variance = subject_variance + ((normal.subject_slope @ root) ** 2).sum(axis=(0, 2))
        variance = np.r_[subject_variance, design.in_spline @ (root**2).sum(axis=1)]
        squares = np.r_[(normal.effects(normal.theta) ** 2).sum(axis=0), design.in_spline @ normal.theta**2]
        freedom = np.maximum(members - variance / tau**2, 1e-9)
        proposed = np.sqrt((squares + tau**2) / (freedom + precisions * tau**2))
        tau = np.where(present, np.minimum(np.clip(proposed, tau / 2, tau * 2), 0.9 * limits), tau)
    return tau


def _line_search(design: Design, point: Point, means: Means, normal: Normal) -> tuple[Point, Means, float]:
    theta_step, effects_step = normal.theta - point.theta, normal.effects(normal.theta) - point.effects
    moves = [np.abs(effects_step).max()]
    for part in design.parts:
        moves.append(np.abs(part.matrix @ theta_step[part.mean_place]).max())
        moves.append(np.abs(part.rho.matrix @ theta_step[part.rho.place]).max())
    before = _log_posterior(design, point, means)
    for share in MAX_MOVE / max(MAX_MOVE, *moves) * 0.5 ** np.arange(25):
        trial = replace(
            point, theta=point.theta + share * theta_step, effects=point.effects + share * effects_step
        )
        trial_means = row_means(design, trial.theta, trial.effects)
        if (gain := _log_posterior(design, trial, trial_means) - before) >= 0:
            return trial, trial_means, gain
    return point, means, 0.0
