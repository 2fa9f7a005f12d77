"""The model as arrays: what the pilot fit, the templates and the summaries all read.

Every unknown but the taus has its place in one vector x: splines, fixed coefficients, nested effects.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

from kappa_cli.arrays import Floats, Indices, Values
from kappa_cli.bayes.model.covariates import Covariates
from kappa_cli.bayes.model.methods import Method
from kappa_cli.bayes.model.timeline import Timeline
from kappa_cli.counts.table import Counts
from kappa_cli.study.model import BetaPrior, ModelSpec, SpreadPrior

RHO_SLOPE_SD = 10.0


class Axis(NamedTuple):
    name: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Terms:
    """Some columns of a part."""

    labels: tuple[str, ...]
    matrix: Floats
    """By pattern: rows that differ only in their recording or step share one."""
    grid: Floats
    """By group, series and time of the reported curves."""

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Part:
    """The marginal part (a series is an observer) or the agreement part (a series is a pair).

    A row is a count of hits among trials. The marginal part takes K categories in K - 1 steps: each counts
    one category among the epochs that the earlier ones left, and has coefficients and effects of its own.
    """

    title: str
    suffix: str
    coefficient: str
    steps: tuple[str, ...]
    """The category that each counts, or one unnamed step."""
    cell: Indices
    series: Indices
    step: Indices
    pattern: Indices
    hits: Floats
    trials: Floats
    stream: Indices
    """Rows of one stream share a dispersion."""
    fixed: Terms
    spline: Terms
    rho: Terms
    """Columns for logit rho, which a tempered likelihood lacks."""
    prior_mean: Floats
    prior_sd: Floats
    rho_prior: BetaPrior

    @property
    def rho_name(self) -> str:
        return f"rho_{self.suffix}"

    @property
    def spline_name(self) -> str:
        return {"M": "c_s", "K": "c_sK"}[self.suffix]

    @cached_property
    def stepped_pattern(self) -> Indices:
        return self.step * len(self.fixed.matrix) + self.pattern

    def in_each_step(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(f"{step}: {label}" if step else label for step in self.steps for label in labels)


@dataclass(frozen=True)
class Effect:
    """Normal about zero, with an SD tau: a spline's coefficients, or intercepts nested in subjects."""

    name: str
    tau: str
    side: int
    """Its part's position in `Design.parts`."""
    unit: str
    """What each element belongs to."""
    labels: tuple[str, ...]
    tau_labels: tuple[str, ...]
    """One empty label where all elements share a tau."""
    tau_of: Indices
    tier: Indices
    """Elements of one tier are independent, given everything before them in x."""
    prior: SpreadPrior
    of_row: Indices | None = None
    """The element that each of the part's rows takes. None for a spline."""

    @property
    def variance(self) -> str:
        return self.tau.replace("tau", "tau2")

    @property
    def several_taus(self) -> bool:
        return len(self.tau_labels) > 1


@dataclass(frozen=True)
class Design:
    counts: Counts
    model: ModelSpec
    method: Method
    covariates: Covariates
    timeline: Timeline
    marginal: Part
    agreement: Part
    effects: tuple[Effect, ...]
    """Splines, then the others from the outermost to the innermost."""
    members: Indices
    """The marginal rows of an agreement row's observers, by member, step and agreement row."""
    categories: Indices
    """The scale's codes, in the order of the steps, and then the one that is left."""

    @property
    def parts(self) -> tuple[Part, Part]:
        return self.marginal, self.agreement

    @property
    def n_subjects(self) -> int:
        return len(self.counts.subjects)

    @cached_property
    def weights(self) -> Floats:
        """How far two ratings disagree, by `categories`."""
        return self.counts.scale.disagreement(self.model.weights)[np.ix_(self.categories, self.categories)]

    @property
    def splines(self) -> tuple[Effect, ...]:
        return tuple(effect for effect in self.effects if effect.of_row is None)

    @property
    def nested(self) -> tuple[Effect, ...]:
        return tuple(effect for effect in self.effects if effect.of_row is not None)

    def pooled(self) -> Self:
        """Without the nested effects, which leaves x and the taus a beginning of what they were."""
        return replace(self, effects=self.splines)

    @cached_property
    def places(self) -> dict[str, slice]:
        sizes = {effect.name: len(effect.labels) for effect in self.splines}
        for part in self.parts:
            sizes |= {part.coefficient: len(part.prior_sd), part.rho_name: len(part.rho)}
        return _slices(sizes | {effect.name: len(effect.labels) for effect in self.nested})

    @cached_property
    def tau_places(self) -> dict[str, slice]:
        return _slices({effect.name: len(effect.tau_labels) for effect in self.effects})

    @cached_property
    def axes(self) -> dict[str, Axis]:
        """For each parameter that is a vector."""
        axes = {}
        for part in self.parts:
            axes[part.coefficient] = Axis(f"{part.title}_term", part.in_each_step(part.fixed.labels))
            if len(part.rho) > 1:
                axes[f"{part.rho_name}_slope"] = Axis(f"{part.rho_name}_term", part.rho.labels[1:])
        for effect in self.effects:
            own = effect.of_row is None or len(self.parts[effect.side].steps) > 1
            axes[effect.name] = Axis(f"{effect.name}_{effect.unit}" if own else effect.unit, effect.labels)
            if effect.several_taus:
                axes[effect.variance] = Axis("pair" if effect.side else "step", effect.tau_labels)
        return axes

    @cached_property
    def n_shared(self) -> int:
        """So many elements of x, theta for short, belong to no one subject."""
        return self.size - sum(len(effect.labels) for effect in self.nested)

    @cached_property
    def size(self) -> int:
        return max(place.stop for place in self.places.values())

    def _laid_out(self, values: Mapping[str, Floats | Indices | float], others: float = 0) -> NDArray:
        """Along x, from values by name."""
        pieces = [
            np.broadcast_to(values.get(name, others), at.stop - at.start) for name, at in self.places.items()
        ]
        return np.concatenate(pieces)

    @cached_property
    def side(self) -> Indices:
        """The part of each element of x."""
        return self._laid_out({"beta": 1, "rho_K": 1} | {effect.name: effect.side for effect in self.effects})

    @cached_property
    def tau_of(self) -> Indices:
        """For each element of x. A fixed coefficient has the position after the last tau."""
        own = {effect.name: self.tau_places[effect.name].start + effect.tau_of for effect in self.effects}
        return self._laid_out(own, len(self.tau_limit))

    @cached_property
    def tiers(self) -> list[slice]:
        """Each effect's, and each part's fixed coefficients, in the order of x."""
        own = {effect.name: (k + 1) * self.size + effect.tier for k, effect in enumerate(self.effects)}
        changes = np.flatnonzero(np.diff(self._laid_out({"beta": 1, "rho_K": 1} | own))) + 1
        return [slice(*ends) for ends in pairwise([0, *changes.tolist(), self.size])]

    @cached_property
    def tau_limit(self) -> Floats:
        return np.array([effect.prior.upper for effect in self.effects for _ in effect.tau_labels])

    @cached_property
    def tau_precision(self) -> Floats:
        """Of the half-normal priors; 0 for a uniform one."""
        return np.array([e.prior.sd or np.inf for e in self.effects for _ in e.tau_labels]) ** -2.0

    @cached_property
    def prior_mean(self) -> Floats:
        return self._laid_out({part.coefficient: part.prior_mean for part in self.parts})

    @cached_property
    def _fixed_precision(self) -> Floats:
        """Logit rho itself has none, since rho has a beta prior."""
        slopes = {p.rho_name: (np.arange(len(p.rho)) > 0) / RHO_SLOPE_SD**2 for p in self.parts}
        return self._laid_out(slopes | {part.coefficient: part.prior_sd**-2.0 for part in self.parts})

    def precision(self, tau: Floats) -> Floats:
        """Of x's normal priors."""
        return self._fixed_precision + np.append(tau**-2.0, 0)[self.tau_of]

    def on_grid(self, part: Part, group: int, series: int, x: Floats) -> Floats:
        """The linear predictor with no nested effect, by step, time and draw, from x by draw."""
        total = np.zeros(())
        for name, terms in ((part.coefficient, part.fixed), (part.spline_name, part.spline)):
            if len(terms):
                used = terms.grid[group, series].any(axis=0)  # among many pairs, few terms are this one's
                by_step = x[:, self.places[name]].T.reshape(len(part.steps), len(terms), -1)
                total = total + terms.grid[group, series][:, used] @ by_step[:, used]
        return total

    @cached_property
    def loadings(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Two factors of the matrix that takes x to eta, zeta and any logit rho of every row.

        The first picks each row's pattern and nested effects, and the second gives their values.
        """
        pieces = [(part.stepped_pattern, self._by_pattern(part)) for part in self.parts]
        pieces += [(p.pattern, self._placed(p.rho.matrix, p.rho_name)) for p in self.parts if len(p.rho)]
        values = [matrix for _, matrix in pieces]
        patterns = sparse.block_diag([indicator(at, matrix.shape[0]) for at, matrix in pieces], "coo")
        picks = [patterns]
        for effect in self.nested:
            assert effect.of_row is not None
            rows = np.arange(len(effect.of_row)) + effect.side * len(self.marginal.hits)
            shape = patterns.shape[0], len(effect.labels)
            picks.append(sparse.coo_array((np.ones(len(rows)), (rows, effect.of_row)), shape))
        values.append(sparse.eye_array(self.size - self.n_shared, self.size, k=self.n_shared))
        return sparse.hstack(picks, "csr"), sparse.vstack(values, "csr")

    def _by_pattern(self, part: Part) -> sparse.csr_array:
        named = ((part.coefficient, part.fixed), (part.spline_name, part.spline))
        return sum(
            self._placed(sparse.block_diag([sparse.coo_array(terms.matrix)] * len(part.steps)), name)
            for name, terms in named
            if len(terms)
        )

    def _placed(self, matrix: Floats | sparse.coo_array, name: str) -> sparse.csr_array:
        return sparse.csr_array(matrix) @ sparse.eye_array(
            matrix.shape[1], self.size, k=self.places[name].start
        )

    @property
    def floored(self) -> bool:
        """Whether the prior fades below a kappa of about -0.75.

        tanh is flat there, so a vague trend could otherwise wander far along it where the data are weak.
        """
        return self.method.tempered and self.model.agreement_link == "atanh"

    @property
    def spline_holds_intercept(self) -> bool:
        """If so, x holds c_s - alpha_1, whose prior is diagonal."""
        return self.method.spline_holds_intercept and len(self.marginal.spline) > 0

    def name(self, x: Floats) -> Values:
        """x, on the last axis, under the model code's names."""
        values = {name: x[..., place] for name, place in self.places.items() if place.stop > place.start}
        if self.spline_holds_intercept:
            values["c_s"] = values["c_s"] + values["alpha"][..., :1]
        for part in self.parts:
            if len(part.rho) > 1:
                values[f"{part.rho_name}_slope"] = values[part.rho_name][..., 1:]
            if len(part.rho):
                values[part.rho_name] = expit(values[part.rho_name][..., 0])
        return values

    def flatten(self, values: Values) -> Floats:
        """The inverse of `name`."""
        pieces = dict(values)
        if self.spline_holds_intercept:
            pieces["c_s"] = values["c_s"] - np.asarray(values["alpha"])[..., :1]
        for part in self.parts:
            if len(part.rho):
                slopes = [values[f"{part.rho_name}_slope"]] if len(part.rho) > 1 else []
                pieces[part.rho_name] = np.concatenate([logit(values[part.rho_name])[..., None], *slopes], -1)
        return np.concatenate([pieces[name] for name, at in self.places.items() if at.stop > at.start], -1)

    def taus(self, tau: Floats) -> Values:
        """The taus, on the last axis, under their names."""
        return {
            effect.tau: tau[..., self.tau_places[effect.name]][..., slice(None) if effect.several_taus else 0]
            for effect in self.effects
        }

    def variances(self, tau: Floats) -> Values:
        named = self.taus(tau)
        return {effect.variance: named[effect.tau] ** 2 for effect in self.effects}


def indicator(positions: Indices, width: int) -> sparse.csr_array:
    """A row for each position, with a 1 there."""
    size = len(positions)
    return sparse.csr_array((np.ones(size), positions, np.arange(size + 1)), (size, width))


def _slices(sizes: dict[str, int]) -> dict[str, slice]:
    ends = pairwise(accumulate(sizes.values(), initial=0))
    return {name: slice(*bounds) for name, bounds in zip(sizes, ends, strict=True)}
