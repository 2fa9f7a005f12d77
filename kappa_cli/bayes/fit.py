"""A design in, a summarised posterior out."""

import importlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kappa_cli.arrays import Floats, Values
from kappa_cli.bayes.approximation import draw_approximation
from kappa_cli.bayes.calibrate import Calibrated, calibrate
from kappa_cli.bayes.engines.chains import Draws, Progress
from kappa_cli.bayes.pilot import Pilot, fit_pilot
from kappa_cli.bayes.program import Program, build_program
from kappa_cli.bayes.render import Extension
from kappa_cli.bayes.schedule import choose_schedule, more_careful
from kappa_cli.bayes.spreads import fit_spread_maps
from kappa_cli.bayes.structure import Design
from kappa_cli.bayes.summary import Diagnostics, diagnose, summarise, table_rows
from kappa_cli.study.model import SamplerSpec

MAX_RETRIES = 2


@dataclass(frozen=True)
class Fit:
    design: Design
    pilot: Pilot
    program: Program | None
    """None for the laplace engine."""
    sampled: Draws
    """As the engine gave them."""
    calibrated: Calibrated | None
    """None for the published method."""

    @property
    def draws(self) -> Values:
        return self.calibrated.draws if self.calibrated else self.sampled.values

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = table_rows(self.design, self.draws, self.program.code.extra_parameters if self.program else ())
        return summarise(self.design, rows, self.draws, independent=self.program is None)

    @property
    def pooled_table(self) -> pd.DataFrame | None:
        """The coefficients of the robust method's fit without subject effects."""
        if not self.calibrated:
            return None
        draws = {p.coefficient: self.calibrated.pooled_theta[..., p.fixed.place] for p in self.design.parts}
        return summarise(self.design, table_rows(self.design, draws), draws, independent=True)

    @property
    def diagnostics(self) -> Diagnostics | None:
        return (
            diagnose(self.table, self.sampled.statistics, self.sampled.boundary_hits)
            if self.program
            else None
        )

    @property
    def problems(self) -> list[str]:
        """Why the fit has not converged; empty if it has."""
        found = list(dict.fromkeys(self.diagnostics.problems)) if self.diagnostics else []
        leans_on_pilot = self.calibrated or not self.program
        if (leans_on_pilot and not self.pilot.settled) or (
            self.calibrated and not self.calibrated.pooled_settled
        ):
            found.append("the pilot fit found no mode")
        return found

    @property
    def converged(self) -> bool:
        return not self.problems


def fit_design(
    design: Design,
    sampler: SamplerSpec,
    cores: int = 1,
    progress: Progress | None = None,
    extension: Extension | None = None,
) -> Fit:
    schedule = choose_schedule(design, sampler)
    pilot = fit_pilot(design)
    maps = fit_spread_maps(design, pilot)
    if sampler.engine == "laplace":
        return _approximate(design, pilot, maps, (sampler.chains, schedule.iterations), sampler.seed)
    program = build_program(design, pilot, maps, sampler, extension)
    fit = _sample(design, pilot, program, cores, progress)
    for _ in range(MAX_RETRIES):
        found = fit.diagnostics
        careful = found and more_careful(design, sampler, program.schedule, found)
        if not careful:
            break
        program = replace(program, schedule=careful)
        fit = _sample(design, pilot, program, cores, progress)
    return fit


def _approximate(design: Design, pilot: Pilot, maps: Floats, shape: tuple[int, int], seed: int) -> Fit:
    values = draw_approximation(design, pilot, maps, shape, np.random.default_rng(seed))
    return _finish(design, pilot, None, Draws(values), seed)


def _sample(design: Design, pilot: Pilot, program: Program, cores: int, progress: Progress | None) -> Fit:
    engine = importlib.import_module(f"kappa_cli.bayes.engines.{program.engine}")
    with ThreadPoolExecutor(1) as meanwhile:  # the diagnostics need ArviZ, which takes a second to import
        meanwhile.submit(importlib.import_module, "arviz_stats")
        sampled = engine.sample(program, cores, progress)
    return _finish(design, pilot, program, sampled, program.seed)


def _finish(design: Design, pilot: Pilot, program: Program | None, sampled: Draws, seed: int) -> Fit:
    rng = np.random.default_rng([seed, 1])
    calibrated = calibrate(design, pilot, sampled.values, rng) if design.method == "robust" else None
    return Fit(design, pilot, program, sampled, calibrated)
