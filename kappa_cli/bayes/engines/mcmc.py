"""What Stan and JAGS share: rendered code, chains as processes, and trying again."""

import json
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.bayes.engines.base import Draws, Engine, Progress, Schedule, is_plain, most_iterations
from kappa_cli.bayes.engines.code import Extension, render_code, render_text
from kappa_cli.bayes.engines.data import Data, plain_start
from kappa_cli.bayes.pilot.mode import Pilot
from kappa_cli.bayes.pilot.whitening import Whitening, whiten
from kappa_cli.bayes.summaries.posterior import MIN_ESS, Diagnostics
from kappa_cli.messages import say
from kappa_cli.study.model import SamplerSpec

MOST_LENGTHENING = 4


class Mcmc(Engine):
    script: ClassVar[str]
    data_ending: ClassVar[str]
    one_way: ClassVar[bool] = False
    """See `whiten`."""

    def __init__(self, pilot: Pilot, sampler: SamplerSpec, extension: Extension | None = None) -> None:
        super().__init__(pilot, sampler)
        design, plain = pilot.design, is_plain(pilot.design, sampler)
        whitening, rng = whiten(pilot, self.one_way), np.random.default_rng(sampler.seed)
        self.code = render_code(design, self.name, plain, extension)
        self.data = self.model_data(whitening)
        points = [whitening.dispersed_start(rng) for _ in range(sampler.chains)]
        self.starts = [plain_start(whitening, *z) if plain else self.fast_start(*z) for z in points]
        self.ends: list[Data] = []
        """Where each chain stopped, and how it was tuned."""
        named = design.name(pilot.mode.x) | design.variances(pilot.mode.tau)
        self.shapes = {name: np.shape(value) for name, value in named.items()}
        """Of the parameters whose draws are kept."""
        self.shapes |= dict.fromkeys(self.code.extra_parameters, ())

    @abstractmethod
    def model_data(self, whitening: Whitening) -> Data: ...

    @abstractmethod
    def fast_start(self, z: Floats, z_tau: Floats) -> Data: ...

    @abstractmethod
    def run(self, schedule: Schedule, ends: Sequence[Data], cores: int, progress: Progress | None) -> Draws:
        """From `starts`, or on from `ends` if there are any. Sets `self.ends`."""

    @staticmethod
    @abstractmethod
    def as_text(data: Data) -> str: ...

    def more_careful(self) -> Schedule:
        """For starting again after divergences, or after chains that barely moved."""
        return self.schedule

    def script_context(self) -> dict[str, Any]:
        chains, seed = self.sampler.chains, self.sampler.seed
        return {"chains": chains, "seed": seed, "schedule": self.schedule, "plain": self.code.plain}

    def sample(self, cores: int, progress: Progress | None) -> Draws:
        return self.run(self.schedule, (), cores, progress)

    def improve(
        self, draws: Draws, found: Diagnostics, cores: int, progress: Progress | None
    ) -> Draws | None:
        had, careful = self.schedule.iterations, self.more_careful()
        if draws.boundary_hits > self.sampler.chains * had / 2:
            return None
        if self.sampler.iterations and self.sampler.chains * had < MIN_ESS and not found.divergences:
            return None  # no steps could make so few draws enough
        why = f"Not converged yet: {'; '.join(found.problems)}."
        if careful != self.schedule and (found.divergences or not found.shortfall <= MOST_LENGTHENING):
            say(f"{why} Starting again with smaller steps.")
            self.schedule = careful
            return self.sample(cores, progress)
        wanted = math.ceil(had * np.fmin(found.shortfall, MOST_LENGTHENING) / 10) * 10
        total = self.sampler.iterations or min(wanted, most_iterations(self.pilot.design, self.sampler))
        if found.divergences or total <= had:
            return None
        say(f"{why} Adding {total - had:,} draws to each chain.")
        more = self.run(replace(self.schedule, iterations=total - had), self.ends, cores, progress)
        self.schedule = replace(self.schedule, iterations=total)
        values, statistics = (
            {name: np.concatenate([old[name], new[name]], axis=1) for name in old}
            for old, new in ((draws.values, more.values), (draws.statistics, more.statistics))
        )
        return Draws(values, statistics, draws.version, draws.boundary_hits + more.boundary_hits)

    def files(self) -> dict[str, str]:
        files = {f"model.{self.name}": self.code.text, f"data.{self.data_ending}": self.as_text(self.data)}
        for chain, start in enumerate(self.starts, start=1):
            files[f"init_{chain}.{self.data_ending}"] = self.as_text(start)
        context = self.script_context() | {"parameters": list(self.shapes)}
        files[self.script] = render_text(f"{self.name}/{self.script}.jinja", context)
        # The users' labels stay here, out of the code.
        files["names.txt"] = "".join(
            f"{name}[{k}]: {label}\n"
            for name, axis in self.pilot.design.axes.items()
            for k, label in enumerate(axis.labels, start=1)
        )
        return files


def as_json(data: Data) -> str:
    return json.dumps(
        {name: np.asarray(value).tolist() for name, value in data.items()}, separators=(",", ":")
    )
