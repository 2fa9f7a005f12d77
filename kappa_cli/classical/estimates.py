"""Coefficients with their uncertainty, as rows of the table of estimates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.classical.bootstrap import resamples
from kappa_cli.classical.catalogue import Coefficient
from kappa_cli.classical.cells import Cells
from kappa_cli.classical.coefficients import ROUNDING
from kappa_cli.classical.correlations import pearson, rating_pairs, tetrachoric
from kappa_cli.classical.sample import Plan
from kappa_cli.classical.variance import Design, Spread, interval, naive_variance, spread

Row = dict[str, Any]


@dataclass(frozen=True)
class Estimate:
    row: Row
    spread: Spread

    @property
    def value(self) -> float:
        return self.row["estimate"]


def _naive(coefficient: Coefficient, cells: Cells, value: Floats, influence: Floats, plan: Plan) -> Row:
    """Columns, with an entry for each part."""
    se = np.sqrt(naive_variance(cells, influence))
    lower, upper = interval(value, se, np.inf, coefficient.lowest, plan.level, plan.interval)
    if coefficient.among:
        trials = cells.total(cells.count * coefficient.among(cells))
        lower, upper = _all_or_none(value, trials, plan.level, lower, upper)
    return {"se_naive": se, "lower_naive": lower, "upper_naive": upper}


def _all_or_none(
    share: Floats, trials: Floats | int, level: float, lower: Floats, upper: Floats
) -> tuple[Floats, Floats]:
    """A share of 0 or 1 has no spread, and takes Clopper and Pearson's limits for its independent trials."""
    bound = ((1 - level) / 2) ** (1 / np.maximum(trials, 1))
    cases = [share < ROUNDING, share > 1 - ROUNDING]
    return np.select(cases, [0.0, bound], lower), np.select(cases, [1 - bound, 1.0], upper)


def _note(coefficient: Coefficient, row: Row) -> str:
    if np.isnan(row["estimate"]):
        return f"undefined: {coefficient.undefined}"
    if np.isnan(row["se"]):
        return "no interval: there are too few clusters"
    if np.isnan(row["lower"]):
        return "no interval: the data show no variation in it"
    return ""


def _adjusted(
    coefficient: Coefficient, cells: Cells, value: Floats, errors: Spread, design: Design, plan: Plan
) -> Row:
    df = design.degrees_of_freedom(errors.clusters)
    se = np.sqrt([errors.variance if df > 0 else np.nan])
    lower, upper = interval(value, se, df, coefficient.lowest, plan.level, plan.interval)
    if coefficient.among and df > 0:
        trials = len(cells.where(coefficient.among(cells)).clusters[0])
        lower, upper = _all_or_none(value, trials, plan.level, lower, upper)
    return {"se": se[0], "lower": lower[0], "upper": upper[0], "df": df}


def estimate(coefficient: Coefficient, cells: Cells, design: Design, plan: Plan) -> Estimate:
    """For cells in one part."""
    value, influence = coefficient.compute(cells)
    errors = spread(cells, influence, design)
    row: Row = {
        name: column[0] for name, column in _naive(coefficient, cells, value, influence, plan).items()
    }
    row |= {"statistic": coefficient.name, "estimate": value[0], "items": cells.items[0]}
    if design.clustered:
        row |= _adjusted(coefficient, cells, value, errors, design, plan)
        row["clusters"] = len(errors.clusters)
        row["design_effect"] = (row["se"] / row["se_naive"]) ** 2 if row["se_naive"] > 0 else np.nan
    else:
        row |= {name: row[f"{name}_naive"] for name in ("se", "lower", "upper")}
    if coefficient.null_variance:
        row["se_null"] = np.sqrt(coefficient.null_variance(cells))
    return Estimate(row | {"note": _note(coefficient, row)}, errors)


def within_clusters(coefficient: Coefficient, by_cluster: Cells, plan: Plan) -> Row:
    """Columns, with an entry for each cluster. One cluster alone has no adjusted standard error."""
    value, influence = coefficient.compute(by_cluster)
    notes = np.array(["", f"undefined: {coefficient.undefined}"], dtype=object)
    return _naive(coefficient, by_cluster, value, influence, plan) | {
        "statistic": coefficient.name,
        "estimate": value,
        "items": by_cluster.items,
        "clusters": 1,
        "note": notes[np.isnan(value).astype(int)],
    }


def correlations(binary: Cells, design: Design, plan: Plan) -> list[Row]:
    """r1 to r4, whose own sampling error comes from the same sums by cluster."""
    constant = "a rater gave only one rating"
    kinds = (("", pearson, constant), ("_latent", tetrachoric, "its table of pairs has an empty cell"))
    all_pairs, rows = rating_pairs(binary), []
    for suffix, formula, reason in kinds:
        for name, pairs in all_pairs.items():
            row: Row = {
                "statistic": name + suffix,
                "items": binary.items[0],
                "clusters": len(binary.clusters[0]),
            }
            if not len(pairs.count):
                rows.append(row | {"note": "undefined: no cluster has two items"})
                continue
            coefficient = Coefficient(name, formula, undefined=reason)
            value, influence = formula(pairs)
            row["estimate"] = value[0]
            row |= _adjusted(coefficient, pairs, value, spread(pairs, influence, design), design, plan)
            rows.append(row | {"note": _note(coefficient, row)})
    return rows


def bootstrapped(coefficients: list[Coefficient], cells: Cells, design: Design, plan: Plan) -> list[Row]:
    """For each coefficient, the SD and percentiles of the replicates in which it is defined."""
    batches = [
        [coefficient.compute(batch).value for coefficient in coefficients]
        for batch in resamples(cells, design, plan.bootstrap, plan.seed)
    ]
    rows = []
    for values in np.concatenate(batches, axis=1):
        defined = values[np.isfinite(values)]
        row: Row = {"replicates": len(defined)}
        if len(defined) > 1 and (se := defined.std(ddof=1)) > ROUNDING:
            lower, upper = np.quantile(defined, [(1 - plan.level) / 2, (1 + plan.level) / 2])
            row |= {"se_bootstrap": se, "lower_bootstrap": lower, "upper_bootstrap": upper}
        rows.append(row)
    return rows
