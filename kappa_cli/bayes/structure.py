"""The model as arrays: what the pilot fit, the templates and the summaries all read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from kappa_cli.arrays import Floats, Indices, Values
from kappa_cli.bayes.covariates import Covariates
from kappa_cli.counts.table import Counts
from kappa_cli.study.model import BetaPrior, Method, ModelSpec, SpreadPrior

FEWEST_SUBJECTS = 4
"""With fewer, the robust method has no spline for prevalence, and jackknifes blocks of time."""
SPREADS = ("tau_M", "tau_K", "tau_S", "tau_SK")
"""SDs of the subject effects of each part, then of each part's spline coefficients."""


@dataclass(frozen=True)
class Terms:
    """Some columns of a part, and their place in theta, the vector of all coefficients."""

    labels: tuple[str, ...]
    matrix: Floats
    """By pattern: rows that differ only in their subject share one."""
    grid: Floats
    """By group, series and time of the reported curves."""
    place: slice
    prior_mean: Floats
    prior_sd: Floats
    """Infinite where the prior is not a fixed normal: for spline coefficients, and for logit rho itself."""

    def __len__(self) -> int:
        return self.matrix.shape[1]


@dataclass(frozen=True)
class Part:
    """The marginal part (a series is an observer) or the agreement part (a series is a pair)."""

    suffix: str
    coefficient: str
    """alpha or beta."""
    spline_name: str
    cell: Indices
    series: Indices
    subject: Indices
    pattern: Indices
    hits: Floats
    trials: Floats
    spline: Terms
    fixed: Terms
    rho: Terms
    """Columns for logit rho; none under the robust method."""
    rho_prior: BetaPrior

    @property
    def place(self) -> slice:
        return slice(self.spline.place.start, self.rho.place.stop)

    @property
    def mean_place(self) -> slice:
        return slice(self.spline.place.start, self.fixed.place.stop)

    @cached_property
    def matrix(self) -> Floats:
        return np.hstack([self.spline.matrix, self.fixed.matrix])

    @property
    def grid(self) -> Floats:
        return np.concatenate([self.spline.grid, self.fixed.grid], axis=-1)


@dataclass(frozen=True)
class Design:
    counts: Counts
    model: ModelSpec
    method: Method
    covariates: Covariates
    marginal: Part
    agreement: Part
    members: Indices
    """For each agreement row, the marginal rows of its two observers: shape (2, rows)."""
    time: Floats
    """TIME at the midpoint of each interval."""
    grid_s: Floats
    """Times of the reported curves, in seconds."""
    spread_priors: dict[str, SpreadPrior]
    """For those of SPREADS that this model has."""

    @property
    def parts(self) -> tuple[Part, Part]:
        return self.marginal, self.agreement

    @property
    def n_subjects(self) -> int:
        return len(self.counts.subjects)

    @property
    def size(self) -> int:
        return self.agreement.place.stop

    @property
    def spread_positions(self) -> list[int]:
        """Where this model's taus stand in SPREADS."""
        return [SPREADS.index(name) for name in self.spread_priors]

    def variances(self, tau: Floats) -> Values:
        """The squares of this model's taus, under the table's names, given SPREADS on the last axis."""
        return {SPREADS[k].replace("tau", "tau2"): tau[..., k] ** 2 for k in self.spread_positions}

    @cached_property
    def prior_mean(self) -> Floats:
        return np.concatenate([t.prior_mean for p in self.parts for t in (p.spline, p.fixed, p.rho)])

    @cached_property
    def fixed_precision(self) -> Floats:
        return np.concatenate([t.prior_sd for p in self.parts for t in (p.spline, p.fixed, p.rho)]) ** -2.0

    @cached_property
    def in_spline(self) -> Floats:
        """1 where an element of theta belongs to the marginal (row 0) or agreement (row 1) spline."""
        mask = np.zeros((2, self.size))
        for row, part in zip(mask, self.parts, strict=True):
            row[part.spline.place] = 1
        return mask

    def precision(self, tau: Floats) -> Floats:
        """Theta's prior precision, given SPREADS on the last axis."""
        return self.fixed_precision + tau[..., 2:] ** -2.0 @ self.in_spline

    def name(self, theta: Floats, effects: Floats) -> Values:
        """Theta and the subject effects (..., subject, part) under the model code's names."""
        values = {"gamma": effects[..., 0], "delta": effects[..., 1]}
        for part in self.parts:
            values[part.coefficient] = theta[..., part.fixed.place]
            if len(part.spline):
                values[part.spline_name] = theta[..., part.spline.place] + self._spline_mean(part, values)
            if len(part.rho):
                values[f"rho_{part.suffix}"] = expit(theta[..., part.rho.place.start])
            if len(part.rho) > 1:
                values[f"rho_{part.suffix}_slope"] = theta[..., part.rho.place][..., 1:]
        return values

    def flatten(self, values: Values) -> tuple[Floats, Floats]:
        """The inverse of `name`."""
        pieces = []
        for part in self.parts:
            if len(part.spline):
                pieces.append(values[part.spline_name] - self._spline_mean(part, values))
            pieces.append(values[part.coefficient])
            if len(part.rho):
                pieces.append(np.asarray(logit(values[f"rho_{part.suffix}"]))[..., None])
            if len(part.rho) > 1:
                pieces.append(values[f"rho_{part.suffix}_slope"])
        return np.concatenate(pieces, axis=-1), np.stack([values["gamma"], values["delta"]], axis=-1)

    @property
    def spline_holds_intercept(self) -> bool:
        """The paper has c_s ~ N(alpha_1, tau2_S); theta holds c_s - alpha_1, whose prior is diagonal."""
        return self.method == "published" and self.model.knots > 0

    def _spline_mean(self, part: Part, values: Values) -> Floats | float:
        held = part is self.marginal and self.spline_holds_intercept
        return np.asarray(values["alpha"])[..., :1] if held else 0.0
