"""Every coefficient as a value and the influence of an item on it, from which all variances follow."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kappa_cli.arrays import Floats
from kappa_cli.classical.cells import Cells

Weighting = Literal["nominal", "linear", "quadratic"]

ROUNDING = 1e-12


class Linearised(NamedTuple):
    value: Floats
    """By part; NaN where the coefficient is undefined."""
    influence: Floats
    """By cell: the estimate errs by about the mean of these over the items."""


def nonzero(denominator: Floats) -> Floats:
    """NaN in place of zero, so that an undefined ratio is never a number."""
    return np.where(np.abs(denominator) > ROUNDING, denominator, np.nan)


def mean(cells: Cells, values: NDArray) -> Linearised:
    value = cells.mean(values)
    return Linearised(value, values - value[cells.part])


def ratio(cells: Cells, numerator: NDArray, denominator: NDArray) -> Linearised:
    below = nonzero(cells.mean(denominator))
    value = cells.mean(numerator) / below
    return Linearised(value, (numerator - value[cells.part] * denominator) / below[cells.part])


def _beyond_chance(cells: Cells, observed: Linearised, chance: Linearised) -> Linearised:
    room = nonzero(1 - chance.value)
    value = (observed.value - chance.value) / room
    return Linearised(
        value, (observed.influence - (1 - value)[cells.part] * chance.influence) / room[cells.part]
    )


def agreement_weights(categories: int, weighting: Weighting) -> Floats:
    if weighting == "nominal":
        return np.eye(categories)
    steps = np.linspace(0, 1, categories)
    return 1 - np.abs(steps[:, None] - steps) ** (1 if weighting == "linear" else 2)


def observed_agreement(cells: Cells, weighting: Weighting = "nominal") -> Linearised:
    if weighting == "nominal":
        return mean(cells, cells.matching)
    first, second = cells.ratings
    return mean(cells, agreement_weights(cells.categories, weighting)[first, second])


def _margins(cells: Cells) -> tuple[Floats, Floats]:
    return cells.margin(0, cells.share)[:, :-1], cells.margin(1, cells.share)[:, :-1]


def chance_agreement(cells: Cells, weighting: Weighting = "nominal") -> Linearised:
    """Cohen's: two raters who keep their own margins and rate independently."""
    weights = agreement_weights(cells.categories, weighting)
    rows, columns = _margins(cells)
    by_row, by_column = columns @ weights, rows @ weights
    value = (rows * by_row).sum(axis=1)
    first, second = cells.ratings
    gradient = by_row[cells.part, first] + by_column[cells.part, second]
    return Linearised(value, gradient - 2 * value[cells.part])


def cohen_kappa(cells: Cells, weighting: Weighting = "nominal") -> Linearised:
    return _beyond_chance(cells, observed_agreement(cells, weighting), chance_agreement(cells, weighting))


def cohen_null_variance(cells: Cells, weighting: Weighting = "nominal") -> float:
    """Fleiss, Cohen and Everitt's variance for testing that kappa is zero, for cells in one part."""
    weights = agreement_weights(cells.categories, weighting)
    (rows,), (columns,) = _margins(cells)
    chance = rows @ weights @ columns
    centred = weights - (weights @ columns)[:, None] - rows @ weights + chance
    return float(rows @ centred**2 @ columns / (cells.items[0] * nonzero(1 - chance) ** 2))


def _pooled_chance(cells: Cells, worth: NDArray) -> Linearised:
    """The chance that two ratings drawn from all raters match, where each rating of a cell has this worth."""
    raters = range(len(cells.ratings))
    item_worth = worth * cells.rated
    scale = cells.mean(item_worth)
    shares = sum(cells.margin(rater, cells.share * worth) for rater in raters) / nonzero(scale)[:, None]
    value = (shares**2).sum(axis=1)
    own = worth * sum(shares[cells.part, given] for given in cells.ratings)
    return Linearised(value, 2 * (own - value[cells.part] * item_worth) / scale[cells.part])


def fleiss_kappa(cells: Cells) -> Linearised:
    """With two raters this is Scott's pi, and with two categories as well, the intraclass kappa."""
    return _beyond_chance(cells, observed_agreement(cells), _pooled_chance(cells, 1 / cells.rated))


def gwet_ac1(cells: Cells, used: int) -> Linearised:
    matched = _pooled_chance(cells, 1 / cells.rated)
    chance = Linearised((1 - matched.value) / (used - 1), -matched.influence / (used - 1))
    return _beyond_chance(cells, observed_agreement(cells), chance)


def pabak(cells: Cells, used: int) -> Linearised:
    return mean(cells, (used * cells.matching - 1) / (used - 1))


def krippendorff_alpha(cells: Cells) -> Linearised:
    """Nominal. Unlike Fleiss' kappa it weighs ratings, not items, and draws them without replacement."""
    observed = ratio(cells, cells.rated * cells.matching, cells.rated)
    large_sample = _beyond_chance(cells, observed, _pooled_chance(cells, np.ones(len(cells.count))))
    factor = 1 - 1 / nonzero(cells.total(cells.count * cells.rated))
    return Linearised(1 - factor * (1 - large_sample.value), factor[cells.part] * large_sample.influence)


def dice(binary: Cells) -> Linearised:
    first, second = binary.ratings
    return ratio(binary, 2 * first * second, first + second)


def goodman_kruskal_lambda(binary: Cells) -> Linearised:
    value, influence = dice(binary)
    return Linearised(2 * value - 1, 2 * influence)


def prevalence_difference(binary: Cells) -> Linearised:
    first, second = binary.ratings
    return mean(binary, first - second)


def confirmed(binary: Cells, rater: int, rating: int) -> Linearised:
    """Of the items to which this rater gave this rating, the share on which the other rater agrees."""
    given = binary.ratings[rater] == rating
    return ratio(binary, given * binary.matching, given)
