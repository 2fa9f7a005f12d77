"""Intervals that stay honest when a few subjects hold the events, or lie far from the rest.

Arrays lead with subjects. Any further axes are separate statistics.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from kappa_cli.arrays import Floats

ROUNDING = 1e-12
FEWEST_TAIL_DF = 2
"""A subject far from the rest has widened the interval already, through the standard error."""


def nonzero(denominator: NDArray | float) -> NDArray:
    """NaN in place of zero, so that an undefined ratio is never a number."""
    return np.where(np.abs(denominator) > ROUNDING, denominator, np.nan)


def effective_number(amounts: NDArray) -> Floats:
    """How many subjects with equal amounts would be as evenly spread as these. NaN if all are zero."""
    shares = amounts / np.where(amounts.any(axis=0), amounts.sum(axis=0), np.nan)
    return 1 / (shares**2).sum(axis=0)


def effective_df(informative: NDArray) -> Floats:
    """From how much each subject holds of what a statistic rests on, such as `rarer_ratings`."""
    return np.fmax(effective_number(informative) - 1, 1)


def rarer_ratings(tallies: NDArray) -> Floats:
    """From ratings by subject and category: each subject's number outside the commonest category."""
    return tallies.sum(axis=1) - tallies[:, tallies.sum(axis=0).argmax()]


def error_terms(deleted: Floats) -> Floats:
    """From the estimates without each subject: terms whose squares add up to the jackknife's variance."""
    subjects = len(deleted)
    return (deleted.mean(axis=0) - deleted) * np.sqrt((subjects - 1) / subjects)


def critical_value(level: Floats | float, df: Floats | float) -> Floats:
    """Student's t, which is the normal quantile if `df` is infinite."""
    return special.stdtrit(df, (1 + level) / 2)


class Uncertainty(NamedTuple):
    se: Floats
    """Infinite where the statistic is undefined without one of the subjects, and NaN for a single one."""
    df: Floats
    tail_df: Floats
    """At most `df`, and fewer where a few subjects make most of the variance."""
    informative: Floats
    """How many ratings or events the statistic rests on."""

    @classmethod
    def of(cls, terms: Floats, informative: NDArray) -> "Uncertainty":
        se = np.sqrt((terms**2).sum(axis=0))
        se = np.select([len(terms) < 2, np.isnan(se), se > ROUNDING], [np.nan, np.inf, se], 0.0)
        df = effective_df(informative)
        return cls(
            se,
            df,
            np.fmin(df, np.maximum(effective_number(terms**2), FEWEST_TAIL_DF)),
            informative.sum(axis=0),
        )

    def limits(
        self, estimate: Floats, lowest: Floats | float, level: Floats | float
    ) -> tuple[Floats, Floats]:
        """For agreement between `lowest` and 1, on the logit scale of that range: Fisher's z, for kappa.

        Subjects who agree far less than the rest are often missing from a small sample, so the lower
        limit takes `tail_df`. There are no limits at the ends of the range, nor for a constant 0.
        """
        width = 1 - lowest
        place = np.clip((estimate - lowest) / width, 0, 1)
        varies = (self.se > 0) | (np.abs(estimate) > ROUNDING)
        se = np.where(varies, self.se, np.nan) / (width * nonzero(place * (1 - place)))
        # Two or three subjects may resemble each other by luck, more than so few ratings can bear out.
        se = np.maximum(se, 2 / np.sqrt(nonzero(self.informative * self.df)))
        centre = special.logit(place)
        lower = special.expit(centre - critical_value(level, self.tail_df) * se)
        upper = special.expit(centre + critical_value(level, self.df) * se)
        return lowest + width * lower, lowest + width * upper

    def even_limits(self, estimate: Floats, level: float) -> tuple[Floats, Floats]:
        """For a quantity without bounds, which may have a long tail on either side."""
        half = critical_value(level, self.tail_df) * np.where(self.se > 0, self.se, np.nan)
        return estimate - half, estimate + half

    def rate_limits(self, estimate: Floats, level: float) -> tuple[Floats, Floats]:
        """For a rate of `informative` events, on the log scale. Its long tail is the upper one."""
        se = np.maximum(self.se / nonzero(estimate), 1 / np.sqrt(nonzero(self.informative)))
        lower, upper = -critical_value(level, self.df) * se, critical_value(level, self.tail_df) * se
        return estimate * np.exp(lower), estimate * np.exp(upper)


def difference_margins(first: Floats, second: Floats, correlation: Floats | float) -> Floats:
    """How far the interval of `first` less `second` reaches below and above, from how far theirs do.

    This is Zou's recovery of variance estimates. It keeps each term's long tail, which a t interval loses.
    """
    second = second[::-1]
    return np.sqrt(np.maximum(first**2 + second**2 - 2 * correlation * first * second, 0))


def jackknife(statistic: Callable[[Floats], Floats], sums: NDArray) -> tuple[Floats, Floats]:
    """The estimate and `error_terms` of a statistic of sums over subjects, which keeps its first axis."""
    total = sums.sum(axis=0, keepdims=True)
    return statistic(total)[0], error_terms(statistic(total - sums))


def kappa_of_tables(tables: NDArray, disagreement: Floats | None = None) -> Floats:
    """Cohen's kappa of the last two axes, weighted by `Scale.disagreement`. NaN where it is undefined."""
    tables = np.asarray(tables, float)
    weights = 1 - np.eye(tables.shape[-1]) if disagreement is None else disagreement
    rows, columns = tables.sum(axis=-1), tables.sum(axis=-2)
    chance = (rows @ weights * columns).sum(axis=-1)
    return 1 - rows.sum(axis=-1) * (tables * weights).sum(axis=(-2, -1)) / nonzero(chance)


class PooledKappa(NamedTuple):
    estimate: float
    lower: float
    upper: float
    uncertainty: Uncertainty


def pooled_kappa(tables: NDArray, disagreement: Floats | None = None, level: float = 0.95) -> PooledKappa:
    """From one pair's tables by subject. Subjects with an empty table do not count."""
    tables = tables[tables.any(axis=(1, 2))]
    estimate, terms = jackknife(lambda sums: kappa_of_tables(sums, disagreement), tables)
    uncertainty = Uncertainty.of(terms, rarer_ratings(tables.sum(axis=1) + tables.sum(axis=2)))
    lower, upper = uncertainty.limits(estimate, -1.0, level)
    return PooledKappa(float(estimate), float(lower), float(upper), uncertainty)
