"""Counts and a model specification in, design matrices and priors out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.columns import (
    Columns,
    apply_formula,
    observer_label,
    pair_label,
    refuse_collinear,
    time_label,
)
from kappa_cli.bayes.covariates import Covariates, Variables, gather_covariates
from kappa_cli.bayes.priors import check_prior_names, coefficient_priors, slope_priors, spread_priors
from kappa_cli.bayes.refusals import refuse_unanswerable
from kappa_cli.bayes.spline import thin_plate_basis, wiggle_basis
from kappa_cli.bayes.structure import FEWEST_SUBJECTS, Design, Part, Terms
from kappa_cli.counts.table import Counts
from kappa_cli.study.model import Method, ModelSpec, formula_variables

CURVE_POINTS = 41


@dataclass(frozen=True)
class _Setting:
    counts: Counts
    model: ModelSpec
    method: Method
    covariates: Covariates
    time: Floats
    midpoints: Floats
    """TIME of the intervals from the first in use to the last."""
    grid: Floats


@dataclass(frozen=True)
class _Points:
    """Where a part's columns are evaluated: at each pattern of its rows, then on the grid of the curves."""

    cell: Indices
    row_series: Indices
    pattern: Indices
    series: Indices
    variables: dict[str, Any]
    grid_shape: tuple[int, int, int]

    def terms(self, columns: Columns, start: int) -> tuple[tuple[str, ...], Floats, Floats, slice]:
        matrix = np.column_stack([values for _, values in columns] or [np.empty((len(self.series), 0))])
        patterns = self.pattern.max() + 1
        grid = matrix[patterns:].reshape(*self.grid_shape, len(columns))
        return (
            tuple(label for label, _ in columns),
            matrix[:patterns],
            grid,
            slice(start, start + len(columns)),
        )


def build_design(counts: Counts, model: ModelSpec, method: Method) -> Design:
    if method == "robust" and len(counts.subjects) < FEWEST_SUBJECTS:
        # A spline would follow these subjects' own bouts, and count their agreement as chance.
        model = model.model_copy(update={"knots": 0})
    refuse_unanswerable(counts, model, method)
    in_use = slice(counts.interval.min(), counts.interval.max() + 1)
    first, last = counts.midpoints_s[in_use][[0, -1]]
    origin = (first + last) / 2 if model.time_origin == "middle" else 0.0
    grid_s = np.linspace(first, last, min(CURVE_POINTS, int(in_use.stop - in_use.start)))
    time, grid = ((seconds - origin) / model.time_unit for seconds in (counts.midpoints_s, grid_s))
    setting = _Setting(counts, model, method, gather_covariates(counts, model), time, time[in_use], grid)
    marginal = _marginal_part(setting)
    agreement = _agreement_part(setting, marginal.place.stop)
    check_prior_names(model.priors, len(marginal.fixed), len(agreement.fixed))
    row_of = np.zeros(counts.rated.shape, np.intp)
    row_of[marginal.cell, marginal.series] = np.arange(len(marginal.cell))
    members = row_of[agreement.cell, counts.members[agreement.series].T]
    spreads = spread_priors(model, method)
    return Design(
        counts, model, method, setting.covariates, marginal, agreement, members, time, grid_s, spreads
    )


def _marginal_part(setting: _Setting) -> Part:
    counts, model = setting.counts, setting.model
    leader = _sharing_prevalence(counts) if model.kappa == "intraclass" else np.arange(len(counts.observers))
    labels = np.array([observer_label(name, counts.observers) for name in counts.observers], object)[leader]
    own = {name: values[leader] for name, values in setting.covariates.by_observer.items()}
    own["observer"] = pd.Categorical(labels, categories=list(dict.fromkeys(labels)))
    points = _points(setting, counts.rated, own, model.marginal, model.overdispersion.marginal)
    time = points.variables["time"]
    built_in = {
        "1": [("Intercept", np.ones_like(time))],
        "observer": _indicators(points.variables["observer"]),
    }
    basis = np.empty((len(time), 0))
    if model.knots and setting.method == "published":
        basis = thin_plate_basis(time, setting.midpoints, model.knots)
    elif model.knots:
        basis = wiggle_basis(time, setting.midpoints, model.knots, degree=1)
        built_in["time"] = [(time_label(1), time)]
    columns = _checked(points, model.marginal, built_in, "model.marginal")
    if model.knots and setting.method == "published":
        columns[0] = ("Intercept", basis.sum(axis=1))  # alpha_1 is the mean of the spline coefficients
    return _part(setting, points, "M", columns, basis, start=0)


def _agreement_part(setting: _Setting, start: int) -> Part:
    counts, model = setting.counts, setting.model
    labels = [pair_label(pair, counts.pairs, counts.observers) for pair in counts.pairs]
    own = {**setting.covariates.by_pair, "pair": pd.Categorical(labels, categories=labels)}
    points = _points(setting, counts.shared, own, model.agreement, model.overdispersion.agreement)
    time = points.variables["time"]
    built_in = {"1": [("Intercept", np.ones_like(time))], "pair": _indicators(points.variables["pair"])}
    for power in range(1, model.trend + 1):
        built_in["time" if power == 1 else f"time{power}"] = [(time_label(power), time**power)]
    basis = np.empty((len(time), 0))
    if model.agreement_knots:
        basis = wiggle_basis(time, setting.midpoints, model.agreement_knots, model.trend)
    return _part(
        setting, points, "K", _checked(points, model.agreement, built_in, "model.agreement"), basis, start
    )


def _part(
    setting: _Setting, points: _Points, suffix: str, columns: Columns, basis: Floats, start: int
) -> Part:
    counts, model = setting.counts, setting.model
    coefficient, spline_name, hits, trials, key = {
        "M": ("alpha", "c_s", counts.positive, counts.rated, "marginal"),
        "K": ("beta", "c_sK", counts.disagreed, counts.shared, "agreement"),
    }[suffix]
    knots = basis.shape[1]
    spline = Terms(
        *points.terms([("", column) for column in basis.T], start), np.zeros(knots), np.full(knots, np.inf)
    )
    labels, matrix, grid, place = points.terms(columns, spline.place.stop)
    priors = coefficient_priors(coefficient, matrix, points.pattern, model.priors, setting.method)
    fixed = Terms(labels, matrix, grid, place, *priors)
    rho_columns: Columns = []
    if setting.method == "published":
        constant = {"1": [("Intercept", np.ones(len(points.series)))]}
        formula = getattr(model.overdispersion, key)
        rho_columns = _checked(points, formula, constant, f"model.overdispersion.{key}")
    rho = Terms(*points.terms(rho_columns, place.stop), *slope_priors(len(rho_columns)))
    rows = points.cell, points.row_series
    return Part(
        suffix, coefficient, spline_name, *rows, counts.subject[points.cell], points.pattern,
        hits[rows].astype(float), trials[rows].astype(float), spline, fixed, rho,
        getattr(model.priors, f"rho_{suffix}"),
    )  # fmt: skip


def _points(setting: _Setting, trials: Any, by_series: Variables, *formulas: str) -> _Points:
    counts, covariates = setting.counts, setting.covariates
    cell, series = np.nonzero(trials)
    names = [name for name in covariates.by_cell if any(name in formula_variables(f) for f in formulas)]
    key = counts.interval[cell] * trials.shape[1] + series
    for name in names:
        key = pd.factorize(key)[0] * len(counts.subject) + pd.factorize(covariates.by_cell[name])[0][cell]
    _, example, pattern = np.unique(key, return_index=True, return_inverse=True)
    grid_shape = len(covariates.groups), trials.shape[1], len(setting.grid)
    grid_group, grid_series, grid_time = np.indices(grid_shape).reshape(3, -1)
    every_series = np.concatenate([series[example], grid_series])
    time = np.concatenate([setting.time[counts.interval[cell[example]]], setting.grid[grid_time]])
    variables = {"time": time, "time2": time**2, "time3": time**3}
    variables |= {name: values[every_series] for name, values in by_series.items()}
    for name in names:
        observed, usual = covariates.by_cell[name][cell[example]], covariates.by_group[name][grid_group]
        variables[name] = np.concatenate([observed, usual])
    return _Points(cell, series, pattern, every_series, variables, grid_shape)


def _checked(points: _Points, formula: str, built_in: dict[str, Columns], key: str) -> Columns:
    columns = apply_formula(formula, built_in, points.variables, key)
    labels, matrix, _, _ = points.terms(columns, 0)
    refuse_collinear(labels, matrix, key)
    return columns


def _indicators(levels: pd.Categorical) -> Columns:
    return [(label, (levels.codes == code) * 1.0) for code, label in enumerate(levels.categories) if code]


def _sharing_prevalence(counts: Counts) -> Indices:
    """For each observer, the first one that a chain of pairs links it to."""
    leader = np.arange(len(counts.observers))
    for members in counts.members:
        leader[leader == leader[members].max()] = leader[members].min()
    return leader
