"""One method at one interval length, reduced to the plain data that a run folder stores."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from kappa_cli.arrays import Values
from kappa_cli.bayes.derived import Derived, derive
from kappa_cli.bayes.fit import Fit
from kappa_cli.bayes.standalone import program_files
from kappa_cli.bayes.structure import FEWEST_SUBJECTS
from kappa_cli.counts.table import Counts

POOR_FIT = 0.03
"""A gap between observed and implied kappa that a reader should hear of."""


@dataclass(frozen=True)
class Analysis:
    method: str
    engine: str
    counts: Counts
    posterior: pd.DataFrame
    derived: Derived
    draws: Values
    statistics: Values
    files: dict[str, str]
    """The model code, its data and its initial values, by file name."""
    problems: list[str]
    """Why it has not converged; empty if it has."""
    cautions: list[str]
    details: dict[str, Any]
    """Diagnostics, schedule, dispersions and timing, as run.json holds them."""

    @property
    def name(self) -> str:
        return analysis_name(self.method, self.counts)


def analysis_name(method: str, counts: Counts) -> str:
    return f"{method}-{counts.interval_s:.10g}s" if counts.equal_intervals else f"{method}-breaks"


def analyse(fit: Fit) -> Analysis:
    design, program = fit.design, fit.program
    details: dict[str, Any] = {"covariate_centres": design.covariates.centres}
    draws = dict(fit.draws)
    if program and fit.diagnostics:
        diagnostics = {
            name: None if np.isnan(value) else value for name, value in asdict(fit.diagnostics).items()
        }
        details |= {"engine_version": fit.sampled.version, "diagnostics": diagnostics}
        details["schedule"] = {"chains": len(program.starts)} | asdict(program.schedule)
    if fit.calibrated:
        details["dispersion"] = dict(zip(("D_M", "D_K"), fit.pilot.mode.dispersion.tolist(), strict=True))
        details |= {"jackknife_clusters": fit.calibrated.clusters, "level_bias": fit.calibrated.level_bias}
        draws |= {
            f"pooled_{p.coefficient}": fit.calibrated.pooled_theta[..., p.fixed.place] for p in design.parts
        }
    derived = derive(fit)
    return Analysis(
        design.method, program.engine if program else "laplace", design.counts, fit.table, derived, draws,
        fit.sampled.statistics, program_files(program, design) if program else {}, fit.problems,
        _cautions(fit, derived), details,
    )  # fmt: skip


def _cautions(fit: Fit, derived: Derived) -> list[str]:
    design, counts, cautions = fit.design, fit.design.counts, []
    if fit.calibrated and design.n_subjects < FEWEST_SUBJECTS:
        cautions.append(
            f"With {design.n_subjects} subject(s), blocks of time stand in for subjects in the calibration, "
            "and prevalence has no spline. Trends and pooled kappas describe these recordings only, and "
            "the spread between subjects is mostly the prior's."
        )
    for name, disagreed in zip(counts.pair_names, counts.disagreed.sum(axis=0), strict=True):
        if disagreed == 0:
            cautions.append(f"{name} never disagree, so how near kappa comes to 1 rests on the prior.")
    gaps = [
        f"{row.implied:.2f} for {row.series} against {row.observed:.2f} observed"
        for row in derived.overall_check().itertuples()
        if abs(row.observed - row.implied) > POOR_FIT
    ]
    if gaps:
        cautions.append(
            f"At {counts.interval_s:g} s the {design.method} method implies a pooled kappa of "
            f"{'; '.join(gaps)}."
        )
    if fit.program and design.model.template:
        cautions.append(
            "Kappas, curves and the fit check take the terms that the study's template adds as zero."
        )
    return cautions
