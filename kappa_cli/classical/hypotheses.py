"""Tests that two raters have one prevalence, and that several kappas are equal."""

from typing import NamedTuple

import numpy as np
from scipy import special

from kappa_cli.arrays import Floats
from kappa_cli.classical.cells import Cells
from kappa_cli.classical.coefficients import ROUNDING, fleiss_kappa

ALWAYS_AGREE = "the raters never disagree"
ONE_CLUSTER = "there is only one cluster"


class Outcome(NamedTuple):
    value: float = np.nan
    df: float = np.nan
    df2: float = np.nan
    p_value: float = np.nan
    note: str = ""


def undefined(reason: str) -> Outcome:
    return Outcome(note=f"undefined: {reason}")


def _chi_square(value: float, df: int = 1) -> Outcome:
    return Outcome(float(value), df, p_value=float(special.chdtrc(df, value)))


def _tables(binary: Cells) -> Floats:
    """By part: the counts of (0, 0), (0, 1), (1, 0) and (1, 1)."""
    first, second = binary.ratings
    return np.bincount(binary.part * 4 + first * 2 + second, binary.count, 4 * binary.parts).reshape(-1, 4)


def mcnemar(binary: Cells) -> dict[str, Outcome]:
    """For independent items, in one part."""
    _, c, b, _ = _tables(binary)[0]
    if b + c == 0:
        return dict.fromkeys(("mcnemar", "mcnemar_corrected", "mcnemar_exact"), undefined(ALWAYS_AGREE))
    fewer = min(b, c)
    return {
        "mcnemar": _chi_square((b - c) ** 2 / (b + c)),
        "mcnemar_corrected": _chi_square(max(abs(b - c) - 1, 0) ** 2 / (b + c)),
        "mcnemar_exact": Outcome(fewer, p_value=min(1.0, 2 * special.betainc(b + c - fewer, fewer + 1, 0.5))),
    }


def clustered_mcnemar(binary: Cells) -> dict[str, Outcome]:
    tables = _tables(binary.by_cluster())
    clusters, size, excess = len(tables), tables.sum(axis=1), tables[:, 2] - tables[:, 1]
    names = ("durkalski", "obuchowski", "yang", "eliasziw")
    if clusters < 2 or not tables[:, 1:3].any():
        return dict.fromkeys(names, undefined(ONE_CLUSTER if clusters < 2 else ALWAYS_AGREE))
    if not excess.any():
        balanced = undefined("the raters have the same prevalence in every cluster")
        return dict.fromkeys(names[:3], balanced) | {"eliasziw": _eliasziw(tables)}
    squared_total = (clusters - 1) / clusters * excess.sum() ** 2
    centred = excess - size * excess.sum() / size.sum()
    return {
        "durkalski": _chi_square((excess / size).sum() ** 2 / ((excess / size) ** 2).sum()),
        "obuchowski": _chi_square(squared_total / (excess @ excess)),
        "yang": _chi_square(2 * squared_total / (excess @ excess + centred @ centred)),
        "eliasziw": _eliasziw(tables),
    }


def _eliasziw(tables: Floats) -> Outcome:
    """McNemar's statistic over a design effect, with the correlation estimated from all four cells."""
    clusters, items, size = len(tables), tables.sum(), tables.sum(axis=1, keepdims=True)
    discordant = tables[:, 1] + tables[:, 2]
    effective_size = discordant @ discordant / discordant.sum()
    inflation = 1.0
    if effective_size > 1:
        between = ((tables - size * tables.sum(axis=0) / items) ** 2 / size).sum() / clusters
        within = (tables * (size - tables) / size).sum() / (items - clusters)
        typical_size = (items - (size**2).sum() / items) / (clusters - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            overall = (between - within) / (between + (typical_size - 1) * within)
            correlation = overall / (overall + (1 - overall) * discordant.sum() / items)
        inflation += (effective_size - 1) * correlation
        if not (inflation > ROUNDING and correlation <= 1 + ROUNDING):
            return undefined("the estimated correlation within clusters is out of range")
    return _chi_square((tables[:, 2] - tables[:, 1]).sum() ** 2 / discordant.sum() / inflation)


def equal_coefficients(values: Floats, covariance: Floats, df: float) -> dict[str, Outcome]:
    """Wald's chi-square, and the same statistic as Hotelling's T² for a covariance estimated on `df`."""
    contrasts = len(values) - 1
    difference = np.diff(np.eye(len(values)), axis=0)
    if not np.isfinite(values).all():
        reason = "one of the coefficients is undefined"
    elif df < contrasts or not np.isfinite(covariance).all():
        reason = "there are too few clusters for so many coefficients"
    elif covariance.diagonal().min() < ROUNDING**2:
        reason = "one of the coefficients has a standard error of zero"
    elif np.linalg.eigvalsh(joint := difference @ covariance @ difference.T)[0] < ROUNDING * covariance.max():
        reason = "some of the coefficients move together exactly"
    else:
        gaps = difference @ values
        value, df2 = float(gaps @ np.linalg.solve(joint, gaps)), df - contrasts + 1
        p_value = float(special.fdtrc(contrasts, df2, value * df2 / (df * contrasts)))
        return {"wald": _chi_square(value, contrasts), "hotelling": Outcome(value, contrasts, df2, p_value)}
    return dict.fromkeys(("wald", "hotelling"), undefined(reason))


def goodness_of_fit(binary: Cells) -> tuple[float, Outcome]:
    """The common intraclass kappa of the parts, and Donner, Eliasziw and Klar's test of it."""
    tables = _tables(binary)
    observed = np.array([tables[:, 3], tables[:, 1] + tables[:, 2], tables[:, 0]])
    kappas = fleiss_kappa(binary).value
    if not np.isfinite(kappas).all():
        return np.nan, undefined("the intraclass kappa of one of the groups is undefined")
    prevalence = (observed[0] + observed[1] / 2) / binary.items
    variance = prevalence * (1 - prevalence)
    common = float(np.average(kappas, weights=binary.items * variance))
    shares = np.array([prevalence**2, 2 * variance, (1 - prevalence) ** 2])
    expected = binary.items * (shares + np.outer([1, -2, 1], variance * common))
    if expected.min() < ROUNDING:
        return common, undefined("the common kappa leaves an expected count that is not positive")
    return common, _chi_square(((observed - expected) ** 2 / expected).sum(), binary.parts - 1)
