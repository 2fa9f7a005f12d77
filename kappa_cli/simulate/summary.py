"""Bias, coverage and power over many data sets, each with its Monte Carlo error.

A failed fit counts against the method: its interval misses the truth, and it detects nothing.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from kappa_cli.arrays import Floats
from kappa_cli.simulate.outcome import RANKED_DRAWS, Estimate, Outcome

QUANTITY = ["method", "estimand", "parameter", "term"]
COLUMNS = [
    *QUANTITY, "data_sets", "failed", "unconverged", "truth", "mean", "median", "bias", "bias_mcse",
    "bias_sds", "bias_sds_mcse", "sd", "sd_mcse", "mean_se", "mean_se_mcse", "coverage", "coverage_mcse",
    "width", "width_mcse", "width_ratio", "width_ratio_mcse", "type_i_error", "type_i_error_mcse",
    "power", "power_mcse", "variance_ratio", "variance_ratio_mcse", "variance_ratio_lower",
    "variance_ratio_upper", "rank_p", "ess", "rhat",
]  # fmt: skip
RESAMPLES = 1000
ONE_SD = (0.1587, 0.8413)
"""Half the range between these quantiles is an SD that the wild ratios of a few resamples cannot inflate."""
RANK_BINS = 10
REQUIRED_WIDTH_SDS = 2 * ndtri(0.975)


def estimates_frame(outcomes: list[Outcome]) -> pd.DataFrame:
    """One row for each data set and quantity, and one for each fit that failed."""
    nothing = [(None,) * len(Estimate._fields)]
    rows = [
        (outcome.data_set, outcome.converged, outcome.divergences, outcome.failure, *estimate)
        for outcome in outcomes
        for estimate in outcome.estimates or nothing
    ]
    frame = pd.DataFrame(rows, columns=["data_set", "converged", "divergences", "failure", *Estimate._fields])
    return frame.astype({name: float for name in Estimate._fields if name not in QUANTITY})


def summarise(estimates: pd.DataFrame) -> pd.DataFrame:
    """One row for each quantity. If every fit failed, a single row says so."""
    data_sets = estimates["data_set"].nunique()
    rows = [
        dict(zip(QUANTITY, quantity, strict=True), **_measures(fits, data_sets))
        for quantity, fits in estimates.groupby(QUANTITY, sort=False)
    ]
    all_failed = {"data_sets": data_sets, "failed": data_sets, "unconverged": 0}
    return pd.DataFrame(rows or [all_failed], columns=COLUMNS)


def _measures(fits: pd.DataFrame, data_sets: int) -> dict[str, float]:
    truth, mean, se, lower, upper = (
        fits[name].to_numpy() for name in ("truth", "mean", "se", "lower", "upper")
    )
    covered = np.count_nonzero((lower <= truth) & (truth <= upper)) / data_sets
    measures = {
        "data_sets": data_sets,
        "failed": data_sets - len(fits),
        "unconverged": np.count_nonzero(~fits["converged"].to_numpy(bool)),
        "truth": truth[0] if np.ptp(truth) == 0 else np.nan,
        "ess": fits["ess"].mean(),
        "rhat": fits["rhat"].max(),
        "mean": mean.mean(),
        "median": fits["median"].mean(),
        **average("bias", mean - truth),
        **average("mean_se", se),
        **average("width", upper - lower),
        **share("coverage", covered, data_sets),
    }
    if measures["truth"] == 0 and lower.min() < 0:
        measures |= share("type_i_error", 1 - covered, data_sets)
    elif np.isfinite(measures["truth"]) and not fits["parameter"].iloc[0].startswith(("tau", "rho")):
        detected = lower > 0 if truth[0] > 0 else upper < 0
        measures |= share("power", np.count_nonzero(detected) / data_sets, data_sets)
    if np.ptp(mean - truth) > 0:
        measures |= _against_sampling_sd(mean - truth, se, upper - lower)
    if fits["rank"].notna().all():
        measures["rank_p"] = rank_uniformity(fits["rank"].to_numpy(int))
    return measures


def average(name: str, values: Floats) -> dict[str, float]:
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
    return {name: values.mean(), f"{name}_mcse": error}


def share(name: str, value: float, data_sets: int) -> dict[str, float]:
    return {name: value, f"{name}_mcse": np.sqrt(value * (1 - value) / data_sets)}


def _against_sampling_sd(error: Floats, se: Floats, width: Floats) -> dict[str, float]:
    """The sampling SD and the ratios to it. Resampling the data sets gives their Monte Carlo errors."""
    count, bias = len(error), error.mean()
    terms = np.column_stack([error - bias, (error - bias) ** 2, se**2, width])
    rng = np.random.default_rng(0)
    weights = (np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    shift, square, variance, widths = np.array([terms.sum(axis=0), *(w @ terms for w in weights)]).T / count
    # A resample that repeats one data set has no SD.
    varies = square - shift**2 > 1e-9 * square[0]
    sd = np.sqrt(np.where(varies, square - shift**2, np.nan) * count / (count - 1))
    ratios = {
        "sd": sd,
        "bias_sds": (bias + shift) / sd,
        "width_ratio": widths / (REQUIRED_WIDTH_SDS * sd),
        "variance_ratio": variance / sd**2,
    }
    lower, upper = np.nanquantile(ratios["variance_ratio"][1:], [0.025, 0.975])
    return {
        **{name: values[0] for name, values in ratios.items()},
        **{f"{name}_mcse": np.ptp(np.nanquantile(values[1:], ONE_SD)) / 2 for name, values in ratios.items()},
        "variance_ratio_lower": lower,
        "variance_ratio_upper": upper,
    }


def rank_counts(ranks: np.ndarray) -> np.ndarray:
    return np.bincount(ranks * RANK_BINS // (RANKED_DRAWS + 1), minlength=RANK_BINS)


def rank_uniformity(ranks: np.ndarray) -> float:
    """The p-value of a chi-square test that every rank from 0 to RANKED_DRAWS is equally likely."""
    expected = len(ranks) / RANK_BINS
    return float(chdtrc(RANK_BINS - 1, np.sum((rank_counts(ranks) - expected) ** 2) / expected))
