"""The likelihood in NumPy, with derivatives for the pilot fit. Tests hold the engines' equal to it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, gammaln

from kappa_cli.arrays import Floats
from kappa_cli.bayes.links import AGREEMENT_LINKS, MARGINAL_LINKS
from kappa_cli.bayes.structure import Design, Part

TINY = 1e-100
"""Probabilities stop here, so that their ratios and squares stay finite."""


@dataclass(frozen=True)
class Means:
    """For each part's rows: the linear predictor, the probability (pi or nu) and its complement."""

    predictor: tuple[Floats, Floats]
    p: tuple[Floats, Floats]
    q: tuple[Floats, Floats]
    chance: Floats


@dataclass(frozen=True)
class RowSlopes:
    """Each row's score and curvature in x = logit p and r = logit rho."""

    x: Floats
    xx: Floats
    r: Floats | None = None
    xr: Floats | None = None
    rr: Floats | None = None


def row_means(design: Design, theta: Floats, effects: Floats) -> Means:
    eta, zeta = (
        (part.matrix @ theta[part.mean_place])[part.pattern] + effects[part.subject, side]
        for side, part in enumerate(design.parts)
    )
    smaller = np.maximum(MARGINAL_LINKS[design.model.marginal_link].probability(-np.abs(eta)), TINY)
    pi, not_pi = np.where(eta < 0, smaller, 1 - smaller), np.where(eta < 0, 1 - smaller, smaller)
    first, second = design.members
    chance = pi[first] * not_pi[second] + pi[second] * not_pi[first]
    nu = np.maximum(AGREEMENT_LINKS[design.model.agreement_link].shortfall(zeta) * chance, TINY)
    return Means((eta, zeta), (pi, nu), (not_pi, 1 - nu), chance)


def concentration(part: Part, theta: Floats) -> Floats:
    """f = (1 - rho) / rho for each row. Past exp(20), differences of lgamma would be rounding error."""
    return np.exp(-np.clip(part.rho.matrix @ theta[part.rho.place], -20, 40))[part.pattern]


def log_likelihood(design: Design, theta: Floats, means: Means, dispersion: Floats) -> float:
    """Without binomial coefficients. Beta-binomial if published; binomial over `dispersion` if robust."""
    if not means.q[1].min() > 0:
        return -np.inf
    total = 0.0
    for part, p, q, divisor in zip(design.parts, means.p, means.q, dispersion, strict=True):
        misses = part.trials - part.hits
        if design.method == "robust":
            total += (part.hits @ np.log(p) + misses @ np.log(q)) / divisor
        else:
            f = concentration(part, theta)
            for size, count, sign in ((p * f, part.hits, 1), (q * f, misses, 1), (f, part.trials, -1)):
                some = count > 0
                total += sign * (gammaln(size[some] + count[some]) - gammaln(size[some])).sum()
    return float(total)


def row_slopes(part: Part, theta: Floats, p: Floats, q: Floats, dispersion: float) -> RowSlopes:
    if not len(part.rho):
        return RowSlopes((part.hits - part.trials * p) / dispersion, part.trials * p * q / dispersion)
    f = concentration(part, theta)
    hit, hit2 = _rising_slopes(p * f, part.hits)
    miss, miss2 = _rising_slopes(q * f, part.trials - part.hits)
    whole, whole2 = _rising_slopes(f, part.trials)
    return RowSlopes(
        x=q * hit - p * miss,
        # Single rows can be convex; leaving those flat keeps the total positive definite.
        xx=np.maximum(p * q * (hit + miss) - q**2 * hit2 - p**2 * miss2, 0),
        r=whole - hit - miss,
        xr=q * hit2 - p * miss2,
        rr=whole2 - hit2 - miss2,
    )


def _rising_slopes(size: Floats, count: Floats) -> tuple[Floats, Floats]:
    """First and second derivatives of lgamma(size + count) - lgamma(size) in log size."""
    first, second = np.zeros_like(size), np.zeros_like(size)
    some = count > 0
    size, count = size[some], count[some]

    def slope(at: Floats) -> Floats:
        return at * (digamma(at + count) - digamma(at))

    # A difference is several times faster than trigamma, and curvature only steers: it never enters a result.
    step = 1e-3
    first[some] = slope(size)
    second[some] = (slope(size * np.exp(step)) - first[some]) / step
    return first, second
