"""Counts and a model specification in, design matrices and priors out."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.model.columns import (
    Columns,
    apply_formula,
    observer_label,
    pair_label,
    refuse_collinear,
    time_label,
    unspanned,
)
from kappa_cli.bayes.model.covariates import Covariates, Variables, gather_covariates, recording_weights
from kappa_cli.bayes.model.effects import list_effects
from kappa_cli.bayes.model.methods import FEWEST_SUBJECTS, Method
from kappa_cli.bayes.model.points import Points, find_points
from kappa_cli.bayes.model.priors import check_prior_names, coefficient_priors
from kappa_cli.bayes.model.refusals import refuse_too_few_intervals, refuse_unanswerable
from kappa_cli.bayes.model.spline import thin_plate_basis, wiggle_basis
from kappa_cli.bayes.model.structure import Design, Part
from kappa_cli.bayes.model.timeline import Timeline, lay_timeline
from kappa_cli.counts.table import Counts
from kappa_cli.errors import InputError
from kappa_cli.study.model import ModelSpec

MAX_SHARED = 3000
"""Coefficients and knots in all, whose covariance is a dense matrix."""


@dataclass(frozen=True)
class _Setting:
    counts: Counts
    model: ModelSpec
    method: Method
    covariates: Covariates
    timeline: Timeline
    weights: Floats

    def points(self, title: str, trials: NDArray, members: Indices, by_series: Variables) -> Points:
        formulas = f"{getattr(self.model, title)} {getattr(self.model.overdispersion, title)}"
        return find_points(self.counts, self.covariates, self.timeline, trials, members, by_series, formulas)

    def spline(self, points: Points, knots: int, degree: int | None) -> Columns:
        """Less a polynomial of this degree, if there is one."""
        basis = thin_plate_basis if degree is None else partial(wiggle_basis, degree=degree)
        midpoints, weights = self.timeline.time[self.timeline.usual], self.timeline.weights
        return points.knots(lambda time: basis(time, midpoints, weights, knots)) if knots else []


def build_design(counts: Counts, model: ModelSpec, method: Method) -> Design:
    if method.tempered and len(counts.subjects) < FEWEST_SUBJECTS:
        # A spline would follow these subjects' own bouts, and count their agreement as chance.
        model = model.model_copy(update={"knots": 0})
    refuse_unanswerable(counts, model, method)
    weights = recording_weights(counts) if method.usual_time else np.ones(len(counts.recording))
    covariates = gather_covariates(counts, model, weights)
    timeline = lay_timeline(counts, covariates.groups, model, method)
    refuse_too_few_intervals(counts, model, int(timeline.is_usual(np.unique(counts.interval)).sum()))
    setting, categories = (
        _Setting(counts, model, method, covariates, timeline, weights),
        _order_of_steps(counts),
    )
    steps, by_pair = len(categories) - 1, len(counts.pairs) * (1 + model.trend + model.agreement_knots)
    if (
        shared := steps * (len(counts.observers) + model.knots) + by_pair * method.terms_by_pair
    ) > MAX_SHARED:
        raise InputError(
            f"the categories, observers and pairs need {shared:,} coefficients; the limit is {MAX_SHARED:,}.",
            key="model",
            cure="Lower model.knots, model.agreement_knots or model.trend.",
        )
    marginal, agreement = parts = _marginal_part(setting, categories), _agreement_part(setting)
    check_prior_names(model.priors, len(marginal.prior_sd), len(agreement.prior_sd))
    row_of = np.zeros((steps, *counts.rated.shape), np.intp)
    row_of[marginal.step, marginal.cell, marginal.series] = np.arange(len(marginal.cell))
    members = np.array([row_of[:, agreement.cell, own] for own in counts.members[agreement.series].T])
    effects = tuple(
        list_effects(parts, counts.pair_names, counts.recordings, counts.recording, model, method)
    )
    return Design(counts, model, method, covariates, timeline, *parts, effects, members, categories)


def _order_of_steps(counts: Counts) -> Indices:
    """Nominal categories go from the rarest, so that the order in which they were listed changes nothing."""
    scale, totals = counts.scale, counts.tallies.sum(axis=(0, 1))
    if scale.binary:
        return np.array([scale.positive, 1 - scale.positive])
    order = np.arange(len(scale)) if scale.ordered else np.lexsort((np.array(scale.categories), totals))
    return order[totals[order] > 0]


def _marginal_part(setting: _Setting, categories: Indices) -> Part:
    counts, model, holds_intercept = setting.counts, setting.model, setting.method.spline_holds_intercept
    everyone = np.arange(len(counts.observers))
    leader = _sharing_prevalence(counts) if model.kappa == "intraclass" else everyone
    labels = np.array([observer_label(name, counts.observers) for name in counts.observers], object)[leader]
    own = {name: values[leader] for name, values in setting.covariates.by_observer.items()}
    own["observer"] = pd.Categorical(labels, categories=list(dict.fromkeys(labels)))
    points = setting.points("marginal", counts.rated, everyone[:, None], own)
    time, observers = points.variables["time"], _indicators(points.variables["observer"])
    built_in = {"1": [("Intercept", np.ones_like(time))], "observer": observers[1:]}
    spline = setting.spline(points, model.knots, None if holds_intercept else 1)
    if spline and not holds_intercept:
        built_in["time"] = [(time_label(1), time)]
    columns = _checked(points, model.marginal, built_in, "model.marginal")
    columns += unspanned(columns, _unusual_times(points, observers), points.patterns)
    if spline and holds_intercept:
        # alpha_1 is the mean of the spline coefficients
        columns[0] = ("Intercept", np.sum([values for _, values in spline], axis=0))
    tallies = counts.tallies[..., categories]
    left = np.cumsum(tallies[..., ::-1], axis=-1)[..., ::-1]
    steps = tuple(counts.scale.categories[code] for code in categories[:-1])
    return _part(setting, points, "marginal", columns, spline, steps, tallies, left)


def _agreement_part(setting: _Setting) -> Part:
    counts, model = setting.counts, setting.model
    labels = [pair_label(pair, counts.pairs, counts.observers) for pair in counts.pairs]
    own = {**setting.covariates.by_pair, "pair": pd.Categorical(labels, categories=labels)}
    points = setting.points("agreement", counts.shared, counts.members, own)
    time, pairs = points.variables["time"], _indicators(points.variables["pair"])
    built_in = {"1": [("Intercept", np.ones_like(time))], "pair": pairs[1:]}
    for power in range(1, model.trend + 1):
        built_in["time" if power == 1 else f"time{power}"] = [(time_label(power), time**power)]
    columns = _checked(points, model.agreement, built_in, "model.agreement")
    spline, last = setting.spline(points, model.agreement_knots, model.trend), _unusual_times(points, pairs)
    if setting.method.terms_by_pair and len(pairs) > 1 and not model.common_trend:
        trends = [column for column in columns if column[0] in map(time_label, range(1, model.trend + 1))]
        last, spline = _products(pairs[1:], trends) + last, _products(pairs, spline)
    columns += unspanned(columns, last, points.patterns)
    disagreed = np.tensordot(counts.tables, counts.scale.disagreement(model.weights))
    return _part(
        setting, points, "agreement", columns, spline, ("",), disagreed[..., None], counts.shared[..., None]
    )


def _part(
    setting: _Setting, points: Points, title: str, columns: Columns, spline: Columns,
    steps: tuple[str, ...], hits: Floats, trials: Floats,
) -> Part:  # fmt: skip
    """`hits` and `trials` are by cell, series and step."""
    model, method = setting.model, setting.method
    suffix, coefficient = {"marginal": ("M", "alpha"), "agreement": ("K", "beta")}[title]
    fixed, share = points.terms(columns), np.bincount(points.pattern, setting.weights[points.cell])
    priors = coefficient_priors(
        coefficient, fixed.matrix, share / share.sum(), len(steps), model.priors, method
    )
    rho: Columns = []
    if not method.tempered:
        constant = {"1": [("Intercept", np.ones(len(points.series)))]}
        rho = _checked(
            points, getattr(model.overdispersion, title), constant, f"model.overdispersion.{title}"
        )
    cell, series, pattern = (
        np.repeat(at, len(steps)) for at in (points.cell, points.row_series, points.pattern)
    )
    step = np.tile(np.arange(len(steps)), len(points.cell))
    return Part(
        title, suffix, coefficient, steps if len(steps) > 1 else ("",), cell, series, step, pattern,
        hits[cell, series, step].astype(float), trials[cell, series, step].astype(float),
        series if title == "agreement" and method.terms_by_pair else step,
        fixed, points.terms(spline), points.terms(rho), *priors, getattr(model.priors, f"rho_{suffix}"),
    )  # fmt: skip


def _checked(points: Points, formula: str, built_in: dict[str, Columns], key: str) -> Columns:
    columns = apply_formula(formula, built_in, points.variables, key)
    refuse_collinear(columns, points.patterns, key)
    return columns


def _indicators(levels: pd.Categorical) -> Columns:
    return [(label, (levels.codes == code) * 1.0) for code, label in enumerate(levels.categories)]


def _products(first: Columns, second: Columns) -> Columns:
    return [(f"{one} × {other}", a * b) for one, a in first for other, b in second]


def _unusual_times(points: Points, series: Columns) -> Columns:
    """A level for each series at the times that few recordings reach, which then move no other term."""
    return [] if points.usual.all() else _products(series, [("UNUSUAL TIMES", 1.0 * ~points.usual)])


def _sharing_prevalence(counts: Counts) -> Indices:
    """For each observer, the first one that a chain of pairs links it to."""
    leader = np.arange(len(counts.observers))
    for members in counts.members:
        leader[leader == leader[members].max()] = leader[members].min()
    return leader
