"""What an engine is: it owns its schedule, data, starting points and files."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ClassVar

from kappa_cli.arrays import Values
from kappa_cli.bayes.engines.code import Code, Extension
from kappa_cli.bayes.model.structure import Design
from kappa_cli.bayes.pilot.mode import Pilot
from kappa_cli.bayes.summaries.posterior import Diagnostics
from kappa_cli.errors import InputError
from kappa_cli.study.model import SamplerSpec

MAX_STORED_NUMBERS = 120_000_000

Progress = Callable[[float], None]
"""Told the share of the sampling that is done."""


@dataclass(frozen=True)
class Schedule:
    warmup: int
    iterations: int
    adapt_delta: float = 0.8
    metric: str = "unit_e"
    max_depth: int = 10


@dataclass(frozen=True)
class Draws:
    values: Values
    statistics: Values = field(default_factory=dict)
    """The sampler's own, by (chain, draw), under ArviZ's names."""
    version: str = ""
    boundary_hits: int = 0
    """Trajectories that stopped at nu = 1. Stan calls them divergent, but they are the model's own edge."""


class Engine(ABC):
    name: ClassVar[str]
    approximate: ClassVar[bool] = False
    """If so, its draws are independent, and only as good as the pilot fit."""
    advice: ClassVar[str]
    """For a fit that has not converged. {more} stands for a larger number of draws."""

    code = Code("")

    def __init__(self, pilot: Pilot, sampler: SamplerSpec, extension: Extension | None = None) -> None:
        self.pilot, self.sampler = pilot, sampler
        self.schedule = self.choose_schedule(pilot.design, sampler)

    @classmethod
    def choose_schedule(cls, design: Design, sampler: SamplerSpec) -> Schedule:
        """Refuses settings that cannot be run."""
        chosen = sampler.model_dump(include={"warmup", "iterations", "adapt_delta"}, exclude_none=True)
        schedule = replace(cls.default_schedule(design, sampler), **chosen)
        if schedule.iterations > most_iterations(design, sampler):
            raise InputError(
                f"the draws would hold {sampler.chains * schedule.iterations * design.size:,} numbers, and "
                f"the limit is {MAX_STORED_NUMBERS:,}.",
                key="sampler.iterations",
                cure=f"Set it to {most_iterations(design, sampler)} or less.",
            )
        return schedule

    @classmethod
    @abstractmethod
    def default_schedule(cls, design: Design, sampler: SamplerSpec) -> Schedule: ...

    @classmethod
    def get_ready(cls, design: Design, sampler: SamplerSpec, extension: Extension | None, cores: int) -> None:
        """Install or compile whatever `sample` would."""
        return

    @abstractmethod
    def sample(self, cores: int, progress: Progress | None) -> Draws: ...

    def improve(
        self, draws: Draws, found: Diagnostics, cores: int, progress: Progress | None
    ) -> Draws | None:
        """Better draws than these, which have not converged; None if no setting of ours can help."""
        return None

    def files(self) -> dict[str, str]:
        """By name: what runs the same model without kappa."""
        return {}


def most_iterations(design: Design, sampler: SamplerSpec) -> int:
    return MAX_STORED_NUMBERS // (sampler.chains * design.size)


def is_plain(design: Design, sampler: SamplerSpec) -> bool:
    return sampler.plain or design.model.template is not None
