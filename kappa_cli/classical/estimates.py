"""Coefficients with their uncertainty, as rows of the table of estimates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kappa_cli.arrays import Floats
from kappa_cli.classical.formulas.catalogue import Coefficient
from kappa_cli.classical.formulas.coefficients import Formula, Means
from kappa_cli.classical.result import Row, few_informative, missing_interval
from kappa_cli.classical.sample import Plan
from kappa_cli.classical.sums import Sums
from kappa_cli.classical.variance import Design, Spread, all_or_none, interval
from kappa_cli.counts.jackknife import Uncertainty, nonzero


@dataclass(frozen=True)
class Estimate:
    """What it takes to compare or combine coefficients."""

    value: float
    linear: Spread
    jackknifed: Spread | None
    """For clusters, unless normal intervals were asked for."""
    informative: Floats
    """By cluster: see `Coefficient.basis`."""
    df: float
    """Of the design: clusters less strata, or else items less one."""
    effective_df: float
    lowest: float
    """That the coefficient can be."""

    def margins(self, level: float) -> Floats:
        """How far its interval reaches below it and above it."""
        assert self.jackknifed
        errors = uncertainty(self.jackknifed, self.informative, self.effective_df)
        return np.abs(np.array(errors.limits(np.array(self.value), self.lowest, level)) - self.value)


def uncertainty(jackknifed: Spread, informative: Floats, most_df: float) -> Uncertainty:
    found = Uncertainty.of(jackknifed.terms, informative)
    # Strata take their own part out of the variance, and their own degrees of freedom.
    se = np.where(np.isfinite(found.se), jackknifed.se, found.se)
    return found._replace(se=se, df=np.fmin(found.df, most_df), tail_df=np.fmin(found.tail_df, most_df))


def _summed(basis: Formula) -> Formula:
    def summed(means: Means) -> Floats:
        return np.nan_to_num(basis(means) * means.items).round(9)

    return summed


def _field(coefficients: Sequence[Coefficient], name: str) -> np.ndarray:
    return np.array([getattr(each, name) for each in coefficients])


def _naive(coefficients: Sequence[Coefficient], value: Floats, se: Floats, basis: Floats, plan: Plan) -> Row:
    limits = interval(value, se, np.inf, _field(coefficients, "lowest"), plan.level, plan.interval)
    lower, upper = all_or_none(value, basis * _field(coefficients, "proportion"), plan.level, limits)
    return {"se_naive": se, "lower_naive": lower, "upper_naive": upper}


def _over_clusters(values: Floats) -> Row:
    defined = np.isfinite(values).sum(axis=0)
    mean = np.nansum(values, axis=0) / nonzero(defined)
    variance = np.nansum((values - mean) ** 2, axis=0) / nonzero(np.maximum(defined - 1, 0))
    return {"cluster_mean": mean, "cluster_sd": np.sqrt(variance), "clusters_defined": defined}


def _clustered(
    coefficients: Sequence[Coefficient],
    sums: Sums,
    columns: Row,
    informative: Floats,
    errors: Uncertainty | None,
    plan: Plan,
) -> Row:
    value, se, lowest = columns["estimate"], columns["se"], _field(coefficients, "lowest")
    added: Row = {}
    if len(sums.clusters) < sums.cells.count.sum():  # a survey may take each item as a cluster
        added |= _over_clusters(sums.within_clusters([each.formula for each in coefficients]))
    limits: Sequence[Floats] = interval(value, se, np.inf, lowest, plan.level, "normal")
    if errors:
        even = interval(value, errors.se, errors.df, lowest, plan.level, "bounded")
        limits = list(
            np.where(_field(coefficients, "is_agreement"), errors.limits(value, lowest, plan.level), even)
        )
        added |= {"df_effective": errors.df, "se_jackknife": errors.se}
    trials = np.count_nonzero(informative, axis=0) * _field(coefficients, "proportion") * (columns["df"] > 0)
    added["lower"], added["upper"] = all_or_none(value, trials, plan.level, limits)
    return added | {"clusters": len(sums.clusters), "design_effect": (se / nonzero(columns["se_naive"])) ** 2}


def estimate(
    coefficients: Sequence[Coefficient], sums: Sums, design: Design, plan: Plan
) -> tuple[Row, list[Estimate]]:
    """Columns with an entry for each coefficient, and what is needed to compare them."""
    formulas, total = [each.formula for each in coefficients], sums.means(sums.total)
    value, naive, linear = sums.linearised(formulas, design)
    informative = sums.per_cluster([_summed(each.basis) for each in coefficients])
    items = sums.cells.count[sums.cells.rated > 1].sum()
    columns = _names(coefficients) | _naive(coefficients, value, naive, informative.sum(axis=0), plan)
    columns |= {"estimate": value, "items": items}
    df = design.degrees_of_freedom(sums.clusters) if design.clustered else items - 1
    jackknifed = errors = None
    if design.clustered and plan.interval == "bounded" and df > 0:
        jackknifed = sums.jackknifed(formulas, design)
        errors = uncertainty(jackknifed, informative, df)
    if design.clustered:
        columns |= {"se": linear.se if df > 0 else naive * np.nan, "df": df}
        columns |= _clustered(coefficients, sums, columns, informative, errors, plan)
    else:
        columns |= {name: columns[f"{name}_naive"] for name in ("se", "lower", "upper")}
    effective_df = errors.df if errors else np.full(len(value), df)
    columns["se_null"] = [
        each.null_variance(total) ** 0.5 if each.null_variance else np.nan for each in coefficients
    ]
    columns["note"] = [
        missing_interval(value[at], columns["se"][at], columns["lower"][at], each.undefined)
        or few_informative(effective_df[at], df)
        for at, each in enumerate(coefficients)
    ]
    return columns, [
        Estimate(
            value[at],
            linear.column(at),
            jackknifed and jackknifed.column(at),
            informative[:, at],
            df,
            own,
            coefficients[at].lowest,
        )
        for at, own in enumerate(effective_df)
    ]


def _names(coefficients: Sequence[Coefficient]) -> Row:
    return {"statistic": _field(coefficients, "name"), "category": _field(coefficients, "category")}


def within_clusters(
    coefficients: Sequence[Coefficient], sums: Sums, names: Sequence[str], plan: Plan
) -> pd.DataFrame:
    """A row for each cluster and coefficient. One cluster alone has no adjusted standard error."""
    formulas = [each.formula for each in coefficients]
    value, basis = np.hsplit(
        sums.within_clusters([*formulas, *(_summed(each.basis) for each in coefficients)]), 2
    )
    se = np.where(np.isnan(value), np.nan, sums.naive_se_within_clusters(formulas))
    columns = _names(coefficients) | _naive(coefficients, value, se, basis, plan)
    columns |= {
        "cluster": np.array(names, object)[sums.clusters, None],
        "estimate": value,
        "items": np.bincount(sums.cells.clusters[1], sums.cells.count * (sums.cells.rated > 1))[:, None],
        "clusters": 1,
        "note": np.where(np.isnan(value), np.char.add("undefined: ", _field(coefficients, "undefined")), ""),
    }
    return pd.DataFrame(
        {name: np.broadcast_to(column, value.shape).ravel() for name, column in columns.items()}
    )
