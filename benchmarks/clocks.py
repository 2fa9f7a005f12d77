"""The check of clocks: what it finds in real nights that are shifted on purpose, and how long it takes."""

import time
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd

from benchmarks.process import ROOT
from kappa_cli.inspection.result import Inspection
from kappa_cli.inspection.survey import inspect_ratings
from kappa_cli.ratings.ratings import MISSING, Ratings
from kappa_cli.ratings.scale import Scale
from kappa_cli.study.study import Study

DATA = ROOT.parent / "shared" / "data"
EPOCH_S = 30
NIGHTS = {
    "sleep_scorers": (["subject"], "scorer_1"),
    "sleep_nights": (["person", "night"], "psg"),
    "sleep_tracker": (["subject"], "reference"),
}
"""The columns that name a night, and the reference, with which every other observer is paired."""
FAULTS = {
    "as they are": [(0, 0.0)],
    "lag of 60 to 300 s": [(sign * epochs, 0.0) for epochs in (2, 4, 10) for sign in (1, -1)],
    "jump of 120 s": [(4, 0.5)],
    "jump of an hour": [(120, 0.5)],
    "late jump of 60 s or an hour": [(2, 0.7), (-120, 0.7)],
}
"""Shifts in epochs, and the share of the night after which they set in."""


def _inspect(values: dict[str, np.ndarray], categories: int, epoch_s: float) -> Inspection:
    ratings = Ratings.from_arrays(values, epoch_s, scale=Scale(tuple(map(str, range(categories)))))
    data = {"positive": [1], "negative": [0]}
    study = Study.model_validate({"data": data, "pairs": list(combinations(values, 2)), "interval": 600})
    return inspect_ratings(study, ratings, None)


def _trials(name: str) -> Iterator[tuple[str, str, bool, bool]]:
    keys, reference = NIGHTS[name]
    table = pd.read_csv(DATA / f"{name}.csv.gz").drop(columns="cohort", errors="ignore")
    for _, night in table.groupby(keys):
        stages = night.drop(columns=[*keys, "time"])
        for scale, codes in (("wake", stages.clip(upper=1)), ("stages", stages)):
            for other, fault in product(codes.columns.drop(reference), FAULTS):
                for epochs, after in FAULTS[fault]:
                    later = np.arange(len(codes)) >= after * len(codes)
                    moved = np.where(later, codes[other].shift(epochs, fill_value=MISSING), codes[other])
                    found = _inspect(
                        {"A": [codes[reference]], "B": [moved]}, 2 if scale == "wake" else 5, EPOCH_S
                    )
                    cleared = any(lag.jump_testable and not lag.convincing for lag in found.lags)
                    yield scale, fault, bool(found.corrections), cleared


def power() -> dict:
    """The share of nights that are flagged, and that get an all-clear; each pair and night on its own."""
    results = {}
    for name in NIGHTS:
        if not (DATA / f"{name}.csv.gz").exists():
            results[name] = {"skipped": f"{name}.csv.gz is not in ../shared/data"}
            continue
        trials = pd.DataFrame(_trials(name), columns=["scale", "fault", "flagged", "cleared"])
        shares = trials.groupby(["scale", "fault"]).mean()
        results[name] = {f"{scale}, {fault}": dict(own) for (scale, fault), own in shares.iterrows()}
    return results


def speed() -> dict:
    """CPU seconds, from memory, on five categories in bouts of 100 epochs, with 2% of ratings at random."""
    rng, results = np.random.default_rng(2027), {}
    for observers, recordings, epochs in ((12, 20, 50_000), (12, 1, 10**6), (2, 1, 10**7), (2, 1000, 1000)):
        shape = (recordings, epochs)
        truth = np.take_along_axis(rng.integers(0, 5, shape), (rng.random(shape) < 0.01).cumsum(axis=1), 1)
        values = {
            str(n): np.where(rng.random(shape) < 0.02, rng.integers(0, 5, shape), truth)
            for n in range(observers)
        }
        began = time.process_time()
        _inspect(values, 5, 1)
        results[f"{observers} observers, {recordings} x {epochs:,} epochs"] = time.process_time() - began
    return results
