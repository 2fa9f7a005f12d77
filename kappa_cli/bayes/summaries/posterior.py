"""Table 1's rows from the draws, with the diagnostics that say whether to trust them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from kappa_cli.arrays import Floats, Values
from kappa_cli.bayes.model.structure import Design

QUANTILES = {"q2.5": 0.025, "q50": 0.5, "q97.5": 0.975}
MAX_RHAT = 1.01
MIN_ESS = 400

MaybeNumber = Annotated[float, BeforeValidator(lambda value: np.nan if value is None else value)]
"""JSON has null for NaN."""


@dataclass(frozen=True)
class Row:
    parameter: str
    term: str
    section: str
    """marginal, agreement, or template for what a study's own template adds."""


@dataclass(frozen=True)
class Diagnostics:
    max_rhat: MaybeNumber
    min_ess_bulk: MaybeNumber
    min_ess_tail: MaybeNumber
    divergences: int
    boundary_hits: int

    @property
    def problems(self) -> list[str]:
        """Written so that NaN fails every test."""
        checks = (
            (self.max_rhat <= MAX_RHAT, f"R-hat reaches {self.max_rhat:.3f} (at most {MAX_RHAT} is needed)"),
            (
                self.min_ess_bulk >= MIN_ESS,
                f"bulk ESS falls to {self.min_ess_bulk:.0f} ({MIN_ESS} is needed)",
            ),
            (
                self.min_ess_tail >= MIN_ESS,
                f"tail ESS falls to {self.min_ess_tail:.0f} ({MIN_ESS} is needed)",
            ),
            (self.divergences == 0, f"{self.divergences} transition(s) diverged"),
        )
        found = [text for passed, text in checks if not passed]
        return found if np.isfinite(self.shortfall) else ["R-hat or ESS cannot be computed"]

    @property
    def shortfall(self) -> float:
        """How many times the draws would pass, with a margin. R-hat less 1 falls as their inverse."""
        ratios = [
            (self.max_rhat - 1) / (MAX_RHAT - 1),
            MIN_ESS / self.min_ess_bulk,
            MIN_ESS / self.min_ess_tail,
        ]
        return 1.4 * float(np.max(ratios))


def table_rows(design: Design, draws: Values, extra: Sequence[str] = ()) -> list[Row]:
    """In the paper's order."""
    rows = []
    for side, part in enumerate(design.parts):
        effects = sorted((e for e in design.effects if e.side == side), key=lambda e: e.of_row is None)
        rhos, variances = [part.rho_name, f"{part.rho_name}_slope"], [effect.variance for effect in effects]
        for name in (part.coefficient, *(variances + rhos if side else rhos + variances)):
            if name in draws and name in design.axes:
                rows += [
                    Row(f"{name}_{k}", at, part.title) for k, at in enumerate(design.axes[name].labels, 1)
                ]
            elif name in draws:
                rows.append(Row(name, "", part.title))
    return rows + [Row(name, "", "template") for name in extra]


def draws_of(draws: Values, parameter: str) -> Floats:
    """By (chain, draw), for a name of the table such as beta_2."""
    if parameter in draws:
        return draws[parameter]
    name, _, position = parameter.rpartition("_")
    return draws[name][..., int(position) - 1]


def thinned(values: Floats, size: int) -> Floats:
    """On one axis, by an odd stride, since Stan's draws may alternate about the mean."""
    total = values.shape[0] * values.shape[1]
    kept = np.argsort(np.arange(total) % ((total // size) | 1), kind="stable")[:size]
    return values[np.divmod(kept, values.shape[1])]


def describe(draws: Floats) -> dict[str, Floats]:
    """Mean, SD and quantiles over the last axis."""
    # Sorting is vectorised, and leaves the slower selection of np.quantile little to do.
    quantiles = np.quantile(np.sort(draws), list(QUANTILES.values()), axis=-1, overwrite_input=True)
    return {
        "mean": draws.mean(axis=-1),
        "sd": draws.std(axis=-1, ddof=1),
        **dict(zip(QUANTILES, quantiles, strict=True)),
    }


def summarise(rows: Sequence[Row], draws: Values, independent: bool) -> pd.DataFrame:
    """The rows of posterior.csv. Independent draws have no chains to diagnose."""
    stacked = np.stack([draws_of(draws, row.parameter) for row in rows])
    described = describe(stacked.reshape(len(rows), -1))
    size = float(stacked[0].size)
    errors: dict[str, Any]
    if independent:
        errors = {
            "mcse_mean": described["sd"] / np.sqrt(size),
            "ess_bulk": size,
            "ess_tail": size,
            "rhat": np.nan,
        }
    else:
        errors = _diagnose((stacked - described["mean"][:, None, None]) / described["sd"][:, None, None])
        errors["mcse_mean"] *= described["sd"]
    labels = {
        "parameter": [row.parameter for row in rows],
        "term": [row.term or row.parameter for row in rows],
    }
    return pd.DataFrame(labels | described | errors | {"section": [row.section for row in rows]})


def _diagnose(standard: Floats) -> dict[str, Floats]:
    """Takes standardised draws, since ArviZ treats a very small range as a constant."""
    from arviz_stats.base import array_stats  # takes a second to import, which the laplace engine is spared

    # ArviZ gives no R-hat for a single chain; its two halves can still be compared.
    half = standard.shape[2] // 2
    chains = standard if standard.shape[1] > 1 else standard[..., : 2 * half].reshape(len(standard), 2, half)
    return {
        "mcse_mean": array_stats.mcse(standard, method="mean"),
        "ess_bulk": array_stats.ess(standard, method="bulk"),
        "ess_tail": array_stats.ess(standard, method="tail", prob=(0.05, 0.95)),
        "rhat": array_stats.rhat(chains),
    }


def diagnose(table: pd.DataFrame, statistics: Values, boundary_hits: int) -> Diagnostics:
    rhat, bulk, tail = (table[column].to_numpy() for column in ("rhat", "ess_bulk", "ess_tail"))
    divergences = max(int(np.sum(statistics.get("diverging", 0))) - boundary_hits, 0)
    return Diagnostics(float(rhat.max()), float(bulk.min()), float(tail.min()), divergences, boundary_hits)
