"""Bias, limits of agreement, proportional bias and the ICC, as functions of sums over subjects."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from kappa_cli.arrays import Floats, Indices
from kappa_cli.classical.by_subject import Reporter
from kappa_cli.classical.result import Row
from kappa_cli.counts.jackknife import ROUNDING, Uncertainty, critical_value, jackknife, nonzero

SDS = 1.96
"""Bland and Altman's 95% limits lie this many SDs from the bias."""
UNSEEN = 2
"""A kind of subject that is so many in every study of this size is still absent from one study in seven."""
EDGE = 1e-4
"""Keeps an ICC of 1 finite on Fisher's scale."""
ONE_RECORDING = "there is only one recording"
NO_VARIATION = "the recordings do not differ"


def _by_subject(subject: Indices, *columns: Floats) -> Floats:
    """A column of the numbers of recordings, and then the sums of these."""
    return np.column_stack([np.bincount(subject), *(np.bincount(subject, column) for column in columns)])


def _mean(sums: Floats) -> Floats:
    return sums[:, 1] / nonzero(sums[:, 0])


def _variance(sums: Floats) -> Floats:
    """Of one recording's difference: within subjects plus between them (Bland and Altman 2007)."""
    recordings, total, squares, subjects, sizes_squared, means_squared = sums.T
    between = (means_squared - total**2 / nonzero(recordings)) / nonzero(subjects - 1)
    within = (squares - means_squared) / np.maximum(recordings - subjects, 1)
    typical_size = (recordings - sizes_squared / nonzero(recordings)) / nonzero(subjects - 1)
    variance = within + np.fmax((between - within) / typical_size, 0)
    return np.where(recordings > 1, np.where(variance > ROUNDING, variance, 0), np.nan)


def _slope(sums: Floats) -> Floats:
    _, size, difference, squares, products = sums.T / nonzero(sums[:, 0])
    return (products - size * difference) / nonzero(squares - size**2)


def _icc(sums: Floats) -> Floats:
    """McGraw and Wong's ICC(A,1), from a two-way analysis of variance of recordings by observers."""
    recordings, squares, means_squared, totals = sums[:, 0], sums[:, 1], sums[:, 2], sums[:, 3:]
    observers, n, df = totals.shape[1], nonzero(recordings), nonzero(np.maximum(recordings - 1, 0))
    correction = totals.sum(axis=1) ** 2 / (n * observers)
    rows, columns = observers * means_squared - correction, (totals**2).sum(axis=1) / n - correction
    error = (squares - correction - rows - columns) / (df * (observers - 1))
    whole = rows / df + (observers - 1) * error + observers * (columns / (observers - 1) - error) / n
    return (rows / df - error) / nonzero(whole)


def _unit(values: Floats) -> float:
    """Sums of squares are taken in this unit, so that what is only rounding can be told from a spread."""
    return float(np.ptp(values)) or 1.0


def _informative(values: Floats, subject: Indices) -> Floats:
    return np.bincount(subject, np.abs(values).mean(axis=1))


def _unseen(subject: Indices) -> float:
    """The share of subjects whose totals might be unrelated, although the study has none.

    Real observers are mostly close and now and then far apart, so every interval leaves room for these.
    """
    return UNSEEN / (UNSEEN + int(subject.max()) + 1)


def _at_least(limits: Sequence[Floats], estimate: Floats, margin: float) -> tuple[Floats, Floats]:
    return np.minimum(limits[0], estimate - margin), np.maximum(limits[1], estimate + margin)


def icc(values: Floats, subject: Indices, report: Reporter) -> list[Row]:
    """`values` are by recording and observer, and `subject` numbers the recordings' subjects from 0."""
    scaled, lowest = (values - values.mean()) / _unit(values), -1 / (values.shape[1] - 1)
    sums = _by_subject(subject, (scaled**2).sum(axis=1), scaled.mean(axis=1) ** 2, *scaled.T)

    def fisher(sums: Floats) -> Floats:
        return special.logit(np.clip((_icc(sums) - lowest) / (1 - lowest), EDGE, 1 - EDGE)) / 2

    (estimate, terms), (z, z_terms) = jackknife(_icc, sums), jackknife(fisher, sums)
    errors, on_z = (Uncertainty.of(each, _informative(values, subject)) for each in (terms, z_terms))
    # The jackknife alone is too sure of a few subjects, so Fisher's own standard error is the least.
    se = np.where(errors.se > 0, np.maximum(on_z.se, errors.df**-0.5), np.nan)
    half = critical_value(report.level, errors.df) * se
    limits = [lowest + (1 - lowest) * special.expit(2 * (z + sign * half)) for sign in (-1, 1)]
    # The estimate is among these, since a few recordings can give an ICC below `lowest`.
    limits[0] = np.minimum(limits[0], np.minimum(estimate, estimate * (1 - _unseen(subject))))
    return report.rows(
        "icc", estimate, errors, limits, len(sums), NO_VARIATION if len(values) > 1 else ONE_RECORDING
    )


def bland_altman(values: Floats, size: Floats, subject: Indices, report: Reporter) -> Iterator[list[Row]]:
    """Differences are the second observer's values less the first's."""
    unit, informative, difference = _unit(values), _informative(values, subject), values[:, 1] - values[:, 0]
    centred, sized = (difference - difference.mean()) / unit, (size - size.mean()) / unit
    bias, terms = jackknife(_mean, _by_subject(subject, difference))
    on_bias, subjects = Uncertainty.of(terms, informative), len(terms)
    unseen, unrelated = _unseen(subject), np.sqrt(2) * values.std()
    bias_limits = _at_least(on_bias.even_limits(bias, report.level), bias, unseen * unrelated)
    yield report.rows("bias", bias, on_bias, bias_limits, subjects, "")

    sums = _by_subject(subject, centred, centred**2)
    sums = np.column_stack([sums, np.ones(subjects), sums[:, 0] ** 2, sums[:, 1] ** 2 / sums[:, 0]])
    variance, variance_terms = jackknife(_variance, sums)
    sd, sd_terms = unit * np.sqrt(variance), unit * variance_terms / nonzero(2 * np.sqrt(variance))
    yield report.values("sd_difference", sd, ONE_RECORDING)
    least, most = sd * _sd_ratios(sd, sd_terms, on_bias.tail_df, report.level)
    sd_margins = SDS * (np.array([least, np.maximum(most, np.sqrt(sd**2 + unseen * unrelated**2))]) - sd)
    for name, sign in (("limit_lower", -1), ("limit_upper", 1)):
        # Zou's recovery of variance estimates: on each side, the two parts' own margins add in squares.
        limit, (below, above) = bias + sign * SDS * sd, np.hypot(bias - bias_limits[0], sd_margins[::sign])
        errors = Uncertainty.of(terms + sign * SDS * sd_terms, informative) if sd else on_bias
        yield report.rows(name, limit, errors, (limit - below, limit + above), subjects, ONE_RECORDING)

    slope, terms = jackknife(_slope, _by_subject(subject, sized, centred, sized**2, sized * centred))
    residuals = ((centred - slope * sized) ** 2).sum()
    least_squares_se = np.sqrt(residuals / nonzero(max(len(size) - 2, 0) * (sized @ sized)))
    errors = Uncertainty.of(terms, informative)
    errors = errors._replace(se=np.maximum(errors.se, least_squares_se.round(12)), tail_df=on_bias.tail_df)
    # A total that one observer alone finds has a difference of twice the pair's mean.
    limits = _at_least(errors.even_limits(slope, report.level), slope, 2 * unseen)
    yield report.rows("slope", slope, errors, limits, subjects, NO_VARIATION)


def _sd_ratios(sd: Floats, terms: Floats, most_df: Floats, level: float) -> Floats:
    """The limits of an SD over its estimate, from a chi-square with fewer df where the tails are heavy."""
    df = np.fmax(np.fmin(sd**2 / nonzero(2 * terms @ terms), most_df), 1)
    return np.sqrt(df / special.chdtri(df, [(1 - level) / 2, (1 + level) / 2]))
