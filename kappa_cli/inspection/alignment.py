"""The clocks of one pair: their faults, and what correcting them would do to kappa."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.inspection.observed import by_chance, defined, pooled_kappa
from kappa_cli.inspection.result import Jump, LagProfile, RecordingLag
from kappa_cli.inspection.search import best_lag, lags_around
from kappa_cli.inspection.series import Series, totals
from kappa_cli.inspection.trace import NO_LAG, Line, Times, Trace
from kappa_cli.inspection.verdict import best_line, convinces, convincing_lines, ends_in_step, plainly_aligned
from kappa_cli.ratings.ratings import Recording

REACH_S, LEAST_REACH, REACH_BOUTS = 360, 20, 30
PROBE_S = 60
"""A recording can be tested if a lag of this size would show in it."""
PROFILE_BOUTS, LEAST_SPAN = 2, 5
MATERIAL_POOLED_GAIN, MATERIAL_RECORDING_GAIN = 0.02, 0.05


@dataclass(frozen=True)
class Alignment:
    lags: list[RecordingLag]
    profile: LagProfile
    lines: dict[Recording, Line]
    """The convincing ones."""
    kappa: float
    largest_gain: float
    """In any one recording's kappa."""

    @property
    def tested(self) -> list[Recording]:
        return [Recording(lag.subject, lag.recording) for lag in self.lags if lag.testable]

    @property
    def gain(self) -> float:
        return (self.profile.kappa_aligned or 0) - self.kappa

    @property
    def material(self) -> bool:
        return bool(self.lines) and (
            self.gain >= MATERIAL_POOLED_GAIN or self.largest_gain >= MATERIAL_RECORDING_GAIN
        )


@dataclass(frozen=True)
class Pair:
    """Two observers, in the recordings that they share."""

    name: str
    epoch_s: float
    series: dict[Recording, Series]
    totals: dict[Recording, Floats]

    @classmethod
    def of(cls, name: str, epoch_s: float, both: Mapping[Recording, tuple[Trace, Trace]]) -> "Pair":
        now = {recording: own for recording, two in both.items() if (own := totals(*two))[0, 0]}
        return cls(name, epoch_s, {one: Series.of(*both[one], own) for one, own in now.items()}, now)

    @cached_property
    def pooled(self) -> Floats:
        return np.sum(list(self.totals.values()), axis=0)

    @cached_property
    def reach(self) -> int:
        """Of the search near no lag, in epochs."""
        runs = np.sum([(len(one.first.edges), len(one.second.edges)) for one in self.series.values()], axis=0)
        reach = max(min(REACH_S / self.epoch_s, REACH_BOUTS * self.pooled[0, 0] / runs.max()), LEAST_REACH)
        return int(np.clip(max(np.ptp(one.blocks) for one in self.series.values()) // 4, 1, reach))


def align(pair: Pair, bout_s: float) -> Alignment:
    """`bout_s` is the usual length of a bout, to which the span of the profile is suited."""
    span = round(min(max(PROFILE_BOUTS * bout_s / pair.epoch_s, LEAST_SPAN), pair.reach))
    profile, plain = _profile(pair, lags_around(0, span))
    best, lines = _search(pair, plain)
    if lines and span < (usual := np.median([abs(line.lag) for line in lines.values()])) * 1.5 <= pair.reach:
        span = round(1.5 * usual)
        profile, _ = _profile(pair, lags_around(0, span))
    shown = best | lines
    after = {
        one: pair.series[one].totals(line) if any(line) else pair.totals[one] for one, line in shown.items()
    }
    aligned = pooled_kappa(sum((after[one] - pair.totals[one] for one in lines), pair.pooled))
    gains = [pooled_kappa(after[one]) - pooled_kappa(pair.totals[one]) for one in lines]
    lags_s = (lags_around(0, span) * pair.epoch_s).round(6).tolist()
    return Alignment(
        lags=[
            _described(pair, one, line, pooled_kappa(after[one]), one in lines) for one, line in shown.items()
        ],
        profile=LagProfile(pair.name, lags_s, list(map(defined, profile)), defined(aligned)),
        lines=lines,
        kappa=pooled_kappa(pair.pooled),
        largest_gain=float(np.fmax.reduce(gains, initial=0)),
    )


def _described(pair: Pair, recording: Recording, line: Line, kappa: float, convincing: bool) -> RecordingLag:
    probe = Line(max(round(min(PROBE_S / pair.epoch_s, pair.reach)), 2))
    sample = pair.series[recording].sample
    testable = convincing or convinces([sample], NO_LAG, probe)
    return RecordingLag(
        pair=pair.name,
        subject=recording.subject,
        recording=recording.name,
        lag_s=line.lag * pair.epoch_s,
        drift_s_per_h=line.drift * 3600,
        jumps=tuple(Jump(at * pair.epoch_s, by * pair.epoch_s) for at, by in line.jumps),
        kappa_aligned=defined(kappa),
        convincing=convincing,
        testable=testable,
        jump_testable=convincing or (testable and ends_in_step(sample, probe)),
    )


def _both_vary(own: Floats) -> bool:
    given = own[:, 2:]
    return bool(((given > 0) & (given < own[0, 0])).any(axis=0).all())


def _search(pair: Pair, plain: set[Recording]) -> tuple[dict[Recording, Line], dict[Recording, Line]]:
    """The best lines, and the convincing ones."""
    lags, hour = lags_around(0, pair.reach), round(3600 / pair.epoch_s)
    best = {recording: NO_LAG for recording, own in pair.totals.items() if _both_vary(own)}
    doubtful = {recording: pair.series[recording] for recording in best if recording not in plain}
    if not doubtful:
        return best, {}
    pooled = np.zeros(len(lags))
    for recording, series in doubtful.items():
        scores = series.sample.scores(lags)
        pooled += scores.sum(axis=0)
        best[recording] = best_line(series, lags, scores, hour)
    peak = best_lag([series.sample for series in doubtful.values()], lags, pooled)
    return best, convincing_lines(pair.series, best, peak, hour)


def _profile(pair: Pair, lags: Times) -> tuple[Floats, set[Recording]]:
    """Pooled kappa by lag, with chance agreement as at no lag; and the recordings that need no search."""
    middle, sums, plain = len(lags) // 2, np.zeros((2, len(lags))), set()
    for recording, series in pair.series.items():
        by_block, own = series.sample.by_lag(lags), pair.totals[recording]
        if plainly_aligned(series, *by_block):
            plain.add(recording)
        sampled, whole = np.sum(by_block, axis=1), np.array([[own[0, 0]], [own[:, 1].sum()]])
        sums += whole + (sampled - sampled[:, [middle]]) * whole[0] / max(sampled[0, middle], 1)
    shared, disagreement = sums
    expected = shared * by_chance(pair.pooled).sum() / shared[middle]
    return 1 - disagreement / np.where(
        (2 * shared >= shared[middle]) & (expected > 0), expected, np.nan
    ), plain
