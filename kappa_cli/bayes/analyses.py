"""The fits that a study needs: each method and interval, on the whole scale and for each category."""

import re
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from kappa_cli.bayes.engines.base import Progress
from kappa_cli.bayes.engines.code import Extension, read_extension
from kappa_cli.bayes.engines.registry import ENGINES
from kappa_cli.bayes.fit import fit_design
from kappa_cli.bayes.model.design import build_design
from kappa_cli.bayes.model.methods import FEWEST_SUBJECTS, METHODS, Method
from kappa_cli.bayes.model.refusals import pair_refusal
from kappa_cli.bayes.model.structure import Design
from kappa_cli.bayes.summaries.analysis import Analysis, analyse
from kappa_cli.counts.count import of_pairs
from kappa_cli.counts.table import Counts
from kappa_cli.errors import InputError
from kappa_cli.ratings.scale import Scale
from kappa_cli.study.model import ModelSpec, SamplerSpec


@dataclass(frozen=True)
class Planned:
    name: str
    category: str
    design: Design


@dataclass(frozen=True)
class Analyses:
    planned: tuple[Planned, ...]
    skipped: dict[str, str]
    """By category: why it has no fit of its own, for some or all pairs."""
    sampler: SamplerSpec
    extension: Extension | None

    def fit(self, cores: int, progress: Progress | None = None) -> list[tuple[Analysis, float]]:
        """With the seconds that each took. Cores beyond one fit's chains take other fits."""
        engine, done, stopped = ENGINES[self.sampler.engine], np.zeros(len(self.planned)), threading.Event()
        at_once = int(np.clip(cores // (1 if engine.approximate else self.sampler.chains), 1, len(done)))

        def fit_one(position: int) -> tuple[Analysis, float]:
            def advance(share: float) -> None:
                if stopped.is_set():
                    raise KeyboardInterrupt
                done[position] = share
                if progress:
                    progress(float(done.mean()))

            one, started = self.planned[position], time.perf_counter()
            fit = fit_design(one.design, self.sampler, cores // at_once, advance, self.extension)
            advance(1)
            return analyse(fit, one.name, one.category), time.perf_counter() - started

        if at_once == 1:
            return list(map(fit_one, range(len(done))))
        for one in self.planned:  # here, where Ctrl-C can stop a compilation
            engine.get_ready(one.design, self.sampler, self.extension, cores)
        with ThreadPoolExecutor(at_once) as pool:
            try:
                return list(pool.map(fit_one, range(len(done))))
            finally:
                stopped.set()


def plan_analyses(
    scale: Scale, whole: Sequence[Counts], against_rest: Callable[[int], Sequence[Counts]],
    model: ModelSpec, sampler: SamplerSpec,
) -> Analyses:  # fmt: skip
    """Counts are for each interval. Whatever can be wrong with the study is found here."""
    planned: list[Planned] = []
    skipped: dict[str, str] = {}
    by_category = [] if scale.binary else list(map(against_rest, range(len(scale))))
    for method in (METHODS[name] for name in model.method):
        if scale.binary or method.whole_scale:
            planned += [
                Planned(_name(method, counts), "", build_design(counts, model, method)) for counts in whole
            ]
        for number, (category, own) in enumerate(zip(scale.categories, by_category, strict=False), start=1):
            # A category's name may be no name for a folder, and two may differ only in case.
            ending = f"-{number}-{re.sub(r'[^A-Za-z0-9]+', '_', category)[:30]}".rstrip("-_")
            for counts in own:
                design, reason = _against_rest(counts, model, method)
                planned += [Planned(_name(method, counts) + ending, category, design)] if design else []
                skipped |= {category: reason} if reason else {}
    if not planned:
        reasons = " ".join(f"{category}: {reason}" for category, reason in skipped.items())
        raise InputError(
            f"no category can be modelled. {reasons}", key="data.categories", cure="Use `kappa agree`."
        )
    for one in planned:
        ENGINES[sampler.engine].choose_schedule(one.design, sampler)  # for its refusals
    return Analyses(tuple(planned), skipped, sampler, read_extension(model.template))


def _name(method: Method, counts: Counts) -> str:
    return f"{method.name}-{counts.interval_s:.10g}s" if counts.equal_intervals else f"{method.name}-breaks"


def _against_rest(counts: Counts, model: ModelSpec, method: Method) -> tuple[Design | None, str]:
    """For the pairs that have an answer, and why any has none."""
    having = len(np.unique(counts.subject[counts.positive.any(axis=1)]))
    if not having:
        return None, "No observer used it."
    if having < FEWEST_SUBJECTS and 2 * having < len(counts.subjects):
        return None, f"It occurs in only {having} of {len(counts.subjects)} subjects, too few to model."
    refusals = [pair_refusal(counts, pair, model, method) for pair in range(len(counts.pairs))]
    kept = [pair for pair, refusal in enumerate(refusals) if not refusal]
    problems = [refusal.problem for refusal in refusals if refusal]
    more = f" So it is for {len(problems) - 1} more pair(s)." if problems[1:] else ""
    reason = f"Left out where it has no answer: {problems[0]}{more}" if problems else ""
    if problems:
        covariates = {
            name: tuple(values[pair] for pair in kept) for name, values in model.pair_covariates.items()
        }
        model = model.model_copy(update={"pair_covariates": covariates})
    try:
        return (build_design(of_pairs(counts, kept), model, method) if kept else None), reason
    except InputError as error:
        if not problems:
            raise
        return None, f"{reason} Without them, {error.problem}"
