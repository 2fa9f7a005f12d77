"""One coefficient compared between panels of raters on the same items, or between groups of items."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import special

from kappa_cli.arrays import Floats
from kappa_cli.classical.estimates import Estimate
from kappa_cli.classical.formulas.hypotheses import Outcome, equal_coefficients
from kappa_cli.classical.result import Row, few_informative, missing_interval
from kappa_cli.classical.sample import Panel, Plan
from kappa_cli.classical.variance import Design, Spread, covariance, interval
from kappa_cli.counts.jackknife import critical_value, difference_margins, effective_df, nonzero

MAX_COMPARED = 200
MAX_DIFFERENCED = 15
TEST_LEVEL = 0.95
"""The level at which tests agree exactly with the intervals of differences."""
A_TERM_IS_UNDEFINED = "one of the coefficients is undefined"


def combined(estimates: Sequence[Estimate], weights: Sequence[float], design: Design) -> Estimate:
    """A weighted sum of estimates, which covary through the clusters that they share."""
    clusters, position = np.unique(
        np.concatenate([each.linear.clusters for each in estimates]), return_inverse=True
    )

    def added(spreads: Sequence[Spread]) -> Spread:
        terms = np.concatenate([weight * each.terms for weight, each in zip(weights, spreads, strict=True)])
        return Spread(
            clusters,
            np.bincount(position, terms).astype(float),
            np.dot(weights, [each.centring for each in spreads]),
        )

    spreads = [each.jackknifed for each in estimates if each.jackknifed]
    jackknifed = added(spreads) if len(spreads) == len(estimates) else None
    informative = np.bincount(position, np.concatenate([each.informative for each in estimates])).astype(
        float
    )
    # Each estimate costs a degree of freedom if it has clusters of its own, but shared clusters count once.
    df = effective = min(design.degrees_of_freedom(clusters), sum(each.df for each in estimates))
    if jackknifed:
        # Welch and Satterthwaite's rule is for separate clusters, and the effective number for shared ones.
        variances = (np.array([each.se for each in spreads]) * weights) ** 2
        shares = variances / nonzero(variances.sum())
        welch = 1 / (shares**2 / [each.effective_df for each in estimates]).sum()
        effective = float(np.fmin(welch, min(df, effective_df(informative))))
    value = float(np.dot(weights, [each.value for each in estimates]))
    linear = added([each.linear for each in estimates])
    return Estimate(value, linear, jackknifed, informative, df, effective, estimates[0].lowest)


def _mean(estimates: Sequence[Estimate], design: Design) -> Estimate:
    return combined(estimates, [1 / len(estimates)] * len(estimates), design)


def _correlation(one: Spread, other: Spread, gap: Spread) -> Floats:
    return (one.se**2 + other.se**2 - gap.se**2) / nonzero(2 * one.se * other.se)


def _difference(one: Estimate, other: Estimate, design: Design, plan: Plan) -> Row:
    gap = combined([one, other], [1, -1], design)
    se, df = (gap.jackknifed.se, gap.effective_df) if gap.jackknifed else (gap.linear.se, np.inf)
    row: Row = {"estimate": gap.value, "se": float(gap.linear.se)}
    if gap.jackknifed:
        row |= {"df": gap.df, "df_effective": df, "se_jackknife": float(se)}
        se = np.nan_to_num(se, nan=np.inf)

    def margins(level: float) -> Floats:
        even = np.full(2, critical_value(level, df) * nonzero(se))
        if not (one.jackknifed and other.jackknifed and gap.jackknifed and se > 0):
            return even
        correlation = _correlation(one.jackknifed, other.jackknifed, gap.jackknifed)
        return np.fmax(even, difference_margins(one.margins(level), other.margins(level), correlation))

    by_level = {level: margins(level) for level in {plan.level, TEST_LEVEL}}
    lower, upper = np.clip(gap.value + by_level[plan.level] * [-1, 1], -2, 2)
    t = critical_value(TEST_LEVEL, df) * abs(gap.value) / by_level[TEST_LEVEL][int(gap.value < 0)]
    note = missing_interval(gap.value, row["se"], lower, A_TERM_IS_UNDEFINED) or few_informative(df, gap.df)
    row["correlation"] = _correlation(one.linear, other.linear, gap.linear)
    return row | {"lower": lower, "upper": upper, "p_value": 2 * special.stdtr(df, -t), "note": note}


def differences(named: dict[str, Estimate], between: str, design: Design, plan: Plan) -> Iterator[Row]:
    """`between` is the column that tells the estimates apart."""
    for (name, one), (versus, other) in combinations(named.items(), 2):
        row = {between: name, "versus": versus, "estimate": one.value - other.value}
        if np.isfinite(one.value - other.value) and 0 in (one.linear.se, other.linear.se):
            yield row | {"note": "no interval: the data show no variation in one of its terms"}
        else:
            yield row | _difference(one, other, design, plan)


def equality_tests(estimates: Sequence[Estimate], same_items: bool, design: Design) -> Iterator[Row]:
    values, total = (
        np.array([each.value for each in estimates]),
        combined(estimates, [1] * len(estimates), design),
    )
    df = total.effective_df
    if not design.clustered:
        df = (max if same_items else sum)([each.df for each in estimates])
    wald, hotelling = equal_coefficients(values, covariance([each.linear for each in estimates]), df)
    if total.jackknifed:
        joint = covariance([each.jackknifed for each in estimates if each.jackknifed])
        _, hotelling = equal_coefficients(values, joint, df)
        if not hotelling.note:
            # Each error is stretched to its own interval's reach towards the others, as in a difference.
            reach = [each.margins(TEST_LEVEL)[int(each.value < values.mean())] for each in estimates]
            stretch = np.array(reach) / (critical_value(TEST_LEVEL, df) * np.sqrt(joint.diagonal()))
            _, stretched = equal_coefficients(values, joint * np.outer(stretch, stretch), df)
            hotelling = stretched if stretched.p_value > hotelling.p_value else hotelling
        if reason := hotelling.note or few_informative(df, total.df):
            wald = Outcome(note=hotelling.note or f"undefined: {reason}")
    yield {"test": "wald"} | wald._asdict()
    yield {"test": "hotelling"} | hotelling._asdict()


def coder_means(kappas: dict[Panel, Estimate], design: Design, plan: Plan) -> Iterator[Row]:
    """Each coder's mean kappa with the others, and that less the mean kappa among the others."""
    defined = {pair: each for pair, each in kappas.items() if np.isfinite(each.value)}
    for coder in dict.fromkeys(name for pair in kappas for name in pair):
        theirs = [each for pair, each in defined.items() if coder in pair]
        place = {"raters": coder, "statistic": "mean_kappa"}
        if not theirs:
            yield place | {"note": "undefined: so is each of this coder's kappas"}
            continue
        mean = _mean(theirs, design)
        yield place | _mean_kappa(mean, plan)
        if others := [each for pair, each in defined.items() if coder not in pair]:
            gap = _difference(mean, _mean(others, design), design, plan)
            yield place | {"statistic": "mean_kappa_difference"} | gap


def _mean_kappa(mean: Estimate, plan: Plan) -> Row:
    value: Floats = np.array(mean.value)
    if mean.jackknifed:
        lower, upper = value + mean.margins(plan.level) * [-1, 1]
    else:
        lower, upper = interval(value, mean.linear.se, np.inf, -1.0, plan.level, plan.interval)
    note = missing_interval(value, mean.linear.se, lower, A_TERM_IS_UNDEFINED)
    return {"estimate": value, "se": mean.linear.se, "lower": lower, "upper": upper, "note": note}
