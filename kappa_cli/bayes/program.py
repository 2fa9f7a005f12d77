"""A program: code, data, starting points and a schedule, which together need nothing else to run."""

import json
import re
from dataclasses import dataclass

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.bayes.approximation import dispersed_start
from kappa_cli.bayes.model_data import Data, model_data, plain_data, plain_start
from kappa_cli.bayes.pilot import Pilot
from kappa_cli.bayes.render import Code, Extension, render_code
from kappa_cli.bayes.schedule import Schedule, choose_schedule, is_plain
from kappa_cli.bayes.structure import SPREADS, Design
from kappa_cli.bayes.whitened_jags import whitened_jags_data, whitened_jags_start
from kappa_cli.bayes.whitened_stan import whitened_stan_data, whitened_stan_start
from kappa_cli.study.model import SamplerSpec


@dataclass(frozen=True)
class Program:
    engine: str
    code: Code
    data: Data
    starts: tuple[Data, ...]
    """One for each chain."""
    parameters: tuple[str, ...]
    """The names whose draws are kept."""
    schedule: Schedule
    seed: int


def build_program(
    design: Design, pilot: Pilot, maps: Floats, sampler: SamplerSpec, extension: Extension | None = None
) -> Program:
    plain = is_plain(design, sampler)
    code = render_code(design, sampler.engine, plain, extension)
    rng = np.random.default_rng(sampler.seed)
    points = [dispersed_start(design, pilot, maps, rng) for _ in range(sampler.chains)]
    if plain:
        form, starts = plain_data(design, pilot), [plain_start(design, point) for point in points]
    elif sampler.engine == "stan":
        form = whitened_stan_data(design, pilot, maps)
        starts = [whitened_stan_start(design, point) for point in points]
    else:
        form = whitened_jags_data(design, pilot, maps)
        starts = [whitened_jags_start(design, form, point) for point in points]
    if sampler.engine == "jags":
        seeds = rng.choice(2**31 - 1, sampler.chains, replace=False)
        for start, seed in zip(starts, seeds, strict=True):
            start |= {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": int(seed)}
    elif plain:
        for start in starts:  # Stan holds a spline's tau in an array, which is empty when there are no knots
            start |= {name: np.ravel(start.get(name, [])) for name in SPREADS[2:]}
    words = set(re.findall(r"\w+", re.sub(r"(//|#).*", "", code.text)))
    data = {
        name: value
        for name, value in (model_data(design, pilot, sampler.engine) | form).items()
        if name in words
    }
    named = design.name(pilot.mode.theta, pilot.mode.effects) | design.variances(pilot.mode.tau)
    parameters = (*named, *code.extra_parameters)
    return Program(
        sampler.engine,
        code,
        data,
        tuple(starts),
        parameters,
        choose_schedule(design, sampler),
        sampler.seed,
    )


def as_json(data: Data) -> str:
    """The format that CmdStan reads."""
    return json.dumps(
        {name: np.asarray(value).tolist() for name, value in data.items()}, separators=(",", ":")
    )
