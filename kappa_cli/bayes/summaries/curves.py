"""Draws of kappa and prevalence over time, for one group."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit

from kappa_cli.arrays import Floats, Values
from kappa_cli.bayes.model.links import AGREEMENT_LINKS, MARGINAL_LINKS
from kappa_cli.bayes.model.structure import Design, Part
from kappa_cli.counts.kappa import binary_chance


@dataclass(frozen=True)
class Curves:
    """Of one observer or pair. Every array is by time and draw."""

    by_kind: dict[str, Floats]
    """For the typical subject, averaged over subjects, and pooled."""
    correlation: Floats | None
    """Between intervals, on a binary scale."""


class GroupCurves:
    """`draws` have one leading axis. Pooled curves come from `pooled_theta`, or the subjects' mean."""

    def __init__(self, design: Design, group: int, draws: Values, pooled_theta: Floats | None) -> None:
        self.design, self.group, self.draws, self.pooled_theta = design, group, draws, pooled_theta
        self.x = design.pooled().flatten(draws)
        self.probability = MARGINAL_LINKS[design.model.marginal_link].probability
        self.shortfall = AGREEMENT_LINKS[design.model.agreement_link].shortfall
        self._recent: dict[int, tuple[Floats, Floats]] = {}

    def predictor(self, part: Part, series: int, x: Floats | None = None) -> Floats:
        return self.design.on_grid(part, self.group, series, self.x if x is None else x)[0]

    def variance(self, side: int, series: int) -> Floats:
        """Of all the effects that a new subject's recording would have, by draw."""
        own = (effect for effect in self.design.nested if effect.side == side)
        return np.sum(
            [self.draws[e.variance][:, series] if e.several_taus else self.draws[e.variance] for e in own], 0
        )

    def _at_nodes(self, observer: int) -> tuple[Floats, Floats]:
        """Prevalence at the nodes, and their weights. The last three observers' are kept."""
        if not (found := self._recent.pop(observer, None)):
            shifts, weights = _quadrature(self.variance(0, observer))
            found = self.probability(self.predictor(self.design.marginal, observer) + shifts), weights
        self._recent = dict(list(self._recent.items())[-2:]) | {observer: found}
        return found

    def of_observer(self, observer: int) -> Curves:
        """Of a binary scale."""
        part, (pi, pi2) = self.design.marginal, _moments(*self._at_nodes(observer))
        pooled = (
            pi
            if self.pooled_theta is None
            else self.probability(self.predictor(part, observer, self.pooled_theta))
        )
        by_kind = {
            "typical": self.probability(self.predictor(part, observer)),
            "average": pi,
            "pooled": pooled,
        }
        return Curves(by_kind, self._between_intervals(part, observer, pi, pi2))

    def of_pair(self, pair: int, exposure: Floats) -> tuple[Curves, Floats | None]:
        """And, from the subjects' mean, the pooled kappa of all times with these weights."""
        part, (shifts, weights) = self.design.agreement, _quadrature(self.variance(1, pair))
        zeta = self.predictor(part, pair)
        short, short2 = _moments(self.shortfall(zeta + shifts), weights)
        by_kind, correlation, level = {"typical": 1 - self.shortfall(zeta), "average": 1 - short}, None, None
        if self.pooled_theta is not None:
            by_kind["pooled"] = 1 - self.shortfall(self.predictor(part, pair, self.pooled_theta))
        if self.design.counts.scale.binary:
            # The two parts' effects are independent, so that E[nu] factorises.
            (first, weights), (second, _) = map(self._at_nodes, self.design.counts.members[pair])
            chance, chance2 = _moments(binary_chance(first, second), weights)
            correlation = self._between_intervals(part, pair, short * chance, short2 * chance2)
            means = np.array(
                [short * chance, np.tensordot(weights, first, 1), np.tensordot(weights, second, 1)]
            )
            by_kind.setdefault("pooled", _kappa(*means))
            level = _kappa(*exposure @ means)
        return Curves(by_kind, correlation), level

    def _between_intervals(self, part: Part, series: int, mean: Floats, mean_square: Floats) -> Floats:
        """Where the robust method has no rho, intervals are all or nothing, which is what rho = 1 says."""
        design, rho = self.design, np.maximum(self.draws.get(part.rho_name, 1.0), 0)
        if len(part.rho):
            rho = expit(part.rho.grid[self.group, series] @ self.x[:, design.places[part.rho_name]].T)
        epochs = design.counts.interval_s / design.counts.epoch_s
        between = epochs * np.maximum(mean_square - mean**2, 0)
        within = np.maximum(mean - mean_square, np.finfo(float).tiny) * (1 + (epochs - 1) * rho)
        return between / (between + within)


def _kappa(nu: Floats, first: Floats, second: Floats) -> Floats:
    return 1 - nu / np.maximum(binary_chance(first, second), np.finfo(float).tiny)


def _quadrature(variance: Floats) -> tuple[Floats, Floats]:
    """Gauss-Hermite shifts and weights. A link looks like a step to a wide normal, which needs more nodes."""
    nodes, weights = hermegauss(int(np.clip(5 + 8 * np.quantile(variance, 0.9), 7, 80)))
    kept = weights > 1e-7 * weights.sum()
    return nodes[kept, None, None] * np.sqrt(variance), weights[kept] / weights.sum()


def _moments(at_nodes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    return np.tensordot(weights, at_nodes, 1), np.tensordot(weights, at_nodes**2, 1)
