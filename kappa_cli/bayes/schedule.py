"""How long and how carefully the chains run, at first and after a failure."""

from dataclasses import dataclass, replace

from kappa_cli.bayes.structure import Design
from kappa_cli.bayes.summary import Diagnostics
from kappa_cli.errors import InputError
from kappa_cli.study.model import SamplerSpec

MAX_STORED_NUMBERS = 50_000_000


@dataclass(frozen=True)
class Schedule:
    warmup: int
    iterations: int
    adapt_delta: float = 0.8
    metric: str = "unit_e"
    max_depth: int = 10


DEFAULT_SCHEDULES = {
    ("stan", False): Schedule(warmup=70, iterations=1000, adapt_delta=0.75),
    ("stan", True): Schedule(warmup=1000, iterations=1000, adapt_delta=0.9, metric="dense_e"),
    ("jags", False): Schedule(warmup=30, iterations=1000),
    ("jags", True): Schedule(warmup=2000, iterations=10_000),
    ("laplace", False): Schedule(warmup=0, iterations=1000),
}
"""By engine, and by whether the form is plain."""


def is_plain(design: Design, sampler: SamplerSpec) -> bool:
    return sampler.plain or design.model.template is not None


def choose_schedule(design: Design, sampler: SamplerSpec) -> Schedule:
    """Refuses settings that cannot be run."""
    plain = is_plain(design, sampler)
    if plain and sampler.engine == "laplace":
        raise InputError(
            "sampler.engine: laplace runs no model code, so it cannot use model.template or sampler.plain. "
            "Use stan or jags."
        )
    chosen = sampler.model_dump(include={"warmup", "iterations", "adapt_delta"}, exclude_none=True)
    if sampler.engine == "stan" and not plain and sampler.adapt_delta is None:
        # Seven steps cross a standard normal; NUTS would often go on to fifteen and come back round.
        # Steps shorten with the fourth root of the dimension, so the very largest studies need the fifteen.
        chosen["max_depth"] = 3 if design.n_subjects <= 1500 else 4
    schedule = replace(DEFAULT_SCHEDULES[sampler.engine, plain], **chosen)
    if (numbers := _stored_numbers(design, sampler, schedule)) > MAX_STORED_NUMBERS:
        raise InputError(
            f"sampler.iterations: the draws would hold {numbers:,} numbers, and the limit is "
            f"{MAX_STORED_NUMBERS:,}. Lower sampler.iterations or sampler.chains."
        )
    return schedule


def more_careful(
    design: Design, sampler: SamplerSpec, tried: Schedule, found: Diagnostics
) -> Schedule | None:
    """The schedule to try next, if one could help. Only settings that the study leaves to us are changed."""
    if not found.problems or found.boundary_hits > sampler.chains * tried.iterations / 2:
        return None
    schedule, longer = tried, replace(tried, iterations=2 * tried.iterations)
    may_lengthen = (
        sampler.iterations is None and _stored_numbers(design, sampler, longer) <= MAX_STORED_NUMBERS
    )
    if may_lengthen and replace(found, divergences=0).problems:
        schedule = longer
    elif not found.divergences:
        return None
    if sampler.engine == "stan" and sampler.adapt_delta is None:
        schedule = replace(schedule, adapt_delta=1 - (1 - schedule.adapt_delta) / 6)
        schedule = replace(schedule, max_depth=min(schedule.max_depth + 2, Schedule.max_depth))
        if sampler.warmup is None and schedule.metric == "unit_e":
            schedule = replace(schedule, warmup=400, metric="diag_e")
    return None if schedule == tried else schedule


def _stored_numbers(design: Design, sampler: SamplerSpec, schedule: Schedule) -> int:
    return sampler.chains * schedule.iterations * (design.size + 2 * design.n_subjects)
