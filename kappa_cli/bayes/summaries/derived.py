"""What a fit says on kappa's own scale, as tidy tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from kappa_cli.arrays import Floats, Values
from kappa_cli.bayes.fit import Fit
from kappa_cli.bayes.model.structure import Design
from kappa_cli.bayes.robust.pooled import pooled_difference
from kappa_cli.bayes.summaries.fit_check import check_fit
from kappa_cli.bayes.summaries.implied import Implied, recording_kappas
from kappa_cli.bayes.summaries.levels import KINDS, Key, levels_and_curves
from kappa_cli.bayes.summaries.posterior import describe, thinned

MAX_DRAWS = 2000
"""Quadrature is costly, and this many fix a 95% limit to about 0.06 SD."""
ALL_DIFFERENCES_UP_TO = 15
"""With more pairs, each is set against the first alone."""
QUANTITIES = ("kappa", "change", "difference", "group_difference")


@dataclass(frozen=True)
class Derived:
    """docs/outputs.md describes the columns."""

    kappa: pd.DataFrame
    curves: pd.DataFrame
    subjects: pd.DataFrame
    fit_check: pd.DataFrame

    def overall_check(self, quantity: str = "kappa") -> pd.DataFrame:
        """The rows of the fit check that cover the whole study."""
        check = self.fit_check
        return check[(check["scope"] == "overall") & (check["quantity"] == quantity)]


def derive(fit: Fit) -> Derived:
    design, implied = fit.design, Implied.of(fit)
    # A recording's own table has the prevalence that it happened to have, so its draws need no calibration.
    recordings = recording_kappas(implied, design.flatten(_few(fit.sampled.values)))
    nested = {effect.name for effect in design.nested}
    draws = _few({name: values for name, values in fit.draws.items() if name not in nested})
    pooled_theta = thinned(fit.calibrated.pooled_theta, MAX_DRAWS) if fit.calibrated else None
    levels, curves = levels_and_curves(fit, draws, pooled_theta)
    levels |= dict(_differences(design, levels))
    for part in design.parts:
        if part.rho_name in draws:
            levels[Key("", f"within_interval_{part.title}", "", "")] = draws[part.rho_name]
    kappa = _kappa_table(design, levels)
    return Derived(kappa, curves, recordings, check_fit(fit, implied, kappa, recordings))


def _few(draws: Values) -> Values:
    return {name: thinned(values, MAX_DRAWS) for name, values in draws.items()}


def _differences(design: Design, levels: dict[Key, Floats]) -> Iterator[tuple[Key, Floats]]:
    """Each later pair less each earlier one, and likewise the groups."""
    pairs, groups = design.counts.pair_names, design.covariates.groups.names
    compared = (
        combinations(pairs, 2) if len(pairs) <= ALL_DIFFERENCES_UP_TO else product(pairs[:1], pairs[1:])
    )
    wanted = [
        Key(group, "difference", kind, later, minus_pair=earlier)
        for (earlier, later), group, kind in product(compared, dict.fromkeys((*groups, "")), KINDS)
    ] + [
        Key(later, "group_difference", kind, pair, minus_group=earlier)
        for (earlier, later), pair, kind in product(combinations(groups, 2), pairs, KINDS)
    ]
    for key in wanted:
        one = Key(key.group, "kappa", key.kind, key.pair)
        other = Key(key.minus_group or key.group, "kappa", key.kind, key.minus_pair or key.pair)
        if one in levels and other in levels:
            of_tables = key.kind == "pooled" and design.method.tempered
            yield key, (pooled_difference if of_tables else np.subtract)(levels[one], levels[other])


def _kappa_table(design: Design, levels: dict[Key, Floats]) -> pd.DataFrame:
    order = [*design.covariates.groups.names, *QUANTITIES, *KINDS]
    keys = sorted(levels, key=lambda key: [order.index(at) if at in order else len(order) for at in key[:3]])
    values, table = np.array([levels[key] for key in keys]), pd.DataFrame(keys)
    threshold = np.select(
        [table["quantity"] == "kappa", table["pair"] != ""], [design.model.threshold, 0], np.nan
    )
    above = np.where(np.isnan(threshold), np.nan, (values > threshold[:, None]).mean(axis=1))
    minus_group = table.pop("minus_group")
    described = describe(values)
    if design.method.tempered:
        # The estimate is the table's own kappa. The draws only spell out its interval, long tail and all.
        of_tables = (table["kind"] == "pooled") & (table["quantity"] != "change")
        described["mean"] = np.where(of_tables, described["q50"], described["mean"])
    return table.assign(**described, threshold=threshold, probability_above=above, minus_group=minus_group)
