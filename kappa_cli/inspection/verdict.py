"""Which lags, drifts and jumps are more than chance. Times and lags are in epochs."""

from collections.abc import Collection, Iterator, Mapping
from math import log

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.inspection.observed import pooled_kappa
from kappa_cli.inspection.search import (
    best_lag,
    drifting_line,
    far_lag,
    jumping_paths,
    refine,
    sharpen,
)
from kappa_cli.inspection.series import BLOCKS, Series, pooled_evidence
from kappa_cli.inspection.trace import NO_LAG, Line, Times
from kappa_cli.ratings.ratings import Recording

LEAST_GAIN, LEAST_JUMP_GAIN = 0.01, 0.03
LEAST_KAPPA, FAIR_KAPPA, POOR_KAPPA = 0.2, 0.3, 0.4
CONVINCING_Z = 4.0
"""High, because the line was the best of thousands."""
CLEAN_Z, CLEAN_SHARE = 2.4, 0.8
"""Six transitions are enough if the line removes this share of all disagreement."""
DRIFT_Z = 2.0
AMPLE_MATCHES, LEAST_SUPPORT, SUPPORT_A_TERM = 3, 2.4, 2.0
PARTS = 6
NEAR = 10
"""Lags up to this are so few that the best of them needs no more support than any one."""


def convinces(recordings: Collection[Series], line: Line, other: Line = NO_LAG, hour: int = 0) -> bool:
    """Whether `line` beats `other` by more than the best of many lines would by chance."""
    if line == other:
        return False
    evidence = pooled_evidence(recordings, line, other)
    terms = max(len(line.jumps) - len(other.jumps), 0)
    if evidence.gain < (LEAST_JUMP_GAIN if terms else LEAST_GAIN) or evidence.kappa < LEAST_KAPPA:
        return False
    if evidence.z >= CONVINCING_Z or (
        evidence.z >= CLEAN_Z and evidence.saved >= CLEAN_SHARE * evidence.before
    ):
        return True
    new, old = np.sum([series.matches(line, other) for series in recordings], axis=0)
    if new <= old or evidence.kappa < FAIR_KAPPA:
        return False
    moves = [line.lag - other.lag, *(by for _, by in line.jumps if terms)]
    distance = max(min(abs(move), abs(abs(move) - hour)) for move in moves)
    needed = LEAST_SUPPORT + SUPPORT_A_TERM * (terms + bool(line.drift and not other.drift))
    needed += log(max(distance / NEAR, 1)) + (evidence.kappa - evidence.gain < LEAST_KAPPA / 2)
    needed += max(AMPLE_MATCHES - int(new - old), 0)  # so few transitions leave more to prove
    return bool(evidence.z + (new - old) / (new + old) ** 0.5 >= needed)


def ends_in_step(series: Series, probe: Line) -> bool:
    """Whether a lag of 0 beats `probe`, either way, in the first quarter and in the last.

    A jump between them would put one out of step, so this rules it out even where the search would miss it.
    """
    quarters = series.blocks[:: BLOCKS // 4]
    ends = (series.within(bounds) for bounds in (quarters[:2], quarters[-2:]))
    return all(convinces([end], NO_LAG, line) for end in ends for line in (probe, probe.reversed()))


def plainly_aligned(series: Series, shared: Floats, disagreement: Floats) -> bool:
    """Whether every part agrees fairly well, and no nearby lag does better. Both are by block and lag."""
    shared, disagreement = (
        own.reshape(PARTS, -1, own.shape[1]).sum(axis=1) for own in (shared, disagreement)
    )
    expected, middle = series.chance * shared, shared.shape[1] // 2
    scores = expected - disagreement
    gain = (scores.max(axis=1) - scores[:, middle]).sum()
    fair = (scores >= POOR_KAPPA * expected)[:, middle].all()
    return bool(fair and gain < LEAST_GAIN * expected[:, middle].sum())


def best_line(series: Series, lags: Times, scores: Floats, hour: int) -> Line:
    """A constant lag, unless drift or jumps do clearly better. `scores` are the sample's, at `lags`."""
    sample = series.sample
    lag = best_lag([sample], lags, scores.sum(axis=0))
    shared, disagreement = (own[:, 0] for own in sample.by_lag(np.array([lag])))
    poor = disagreement > (1 - POOR_KAPPA) * series.chance * shared
    elsewhere = []
    if poor.mean() >= 1 / PARTS:
        far = far_lag(series, series.blocks[np.diff(poor, prepend=False, append=False)])
        if abs(far) > lags[-1] and convinces([sample], Line(far), Line(lag), hour):
            elsewhere, lags, lag = [lags], lags + far, far
            scores = sample.scores(lags)
        else:
            elsewhere = [np.array([far])]
        elsewhere += [lags - hour, lags + hour] if 2 * hour < np.ptp(series.blocks) else []
    line = _with_drift(sample, Line(lag), lags, scores)
    for jumping in _with_jumps(series, lags, scores, elsewhere, series.chance * shared.sum()):
        line = jumping if convinces([sample], jumping, line, hour) else line
    return line


def _with_drift(sample: Series, constant: Line, lags: Times, scores: Floats) -> Line:
    drifting = drifting_line(sample, lags, scores)
    if not drifting.drift or sample.evidence(drifting, constant).z < DRIFT_Z / 2:
        return constant
    blur = 1.5 * (lags[1] - lags[0]) + abs(drifting.drift) * np.ptp(sample.blocks) / 4
    drifting = refine([sample], drifting, blur)
    return drifting if sample.evidence(drifting, constant).z >= DRIFT_Z else constant


def _with_jumps(
    series: Series, lags: Times, scores: Floats, elsewhere: list[Times], expected: float
) -> Iterator[Line]:
    columns = np.hstack([scores, *map(series.sample.scores, elsewhere)])
    reached = scores.sum(axis=0).max()
    for score, line in jumping_paths(series.blocks, np.concatenate([lags, *elsewhere]), columns):
        if score - reached >= LEAST_JUMP_GAIN * expected:
            line = sharpen([series], line, int(lags[1] - lags[0]))
            if all(_agrees(series.sample, *piece) for piece in line.pieces()):
                yield line
        reached = score


def _agrees(series: Series, start: float, end: float, lag: float) -> bool:
    """Where observers differ for a long stretch, a jump can gain by passing over it and match nothing."""
    return pooled_kappa(series.within(np.array([start, end], np.int64)).totals(Line(lag))) >= FAIR_KAPPA


def convincing_lines(
    everyone: Mapping[Recording, Series], best: Mapping[Recording, Line], peak: int, hour: int
) -> dict[Recording, Line]:
    """Recordings with too few transitions to convince alone may do so together, with one line for all."""
    common = _common_line(list(everyone.values()), best.values(), peak, hour) if len(everyone) > 1 else NO_LAG
    lines = {}
    for recording, series in everyone.items():
        usual = common if common != NO_LAG and series.sample.evidence(common).saved >= 0 else NO_LAG
        own = best.get(recording, usual)
        lines[recording] = own if convinces([series.sample], own, usual, hour) else usual
    return {recording: line for recording, line in lines.items() if line != NO_LAG}


def _common_line(everyone: list[Series], best: Collection[Line], peak: int, hour: int) -> Line:
    samples = [series.sample for series in everyone]
    common = Line(peak) if convinces(samples, Line(peak), NO_LAG, hour) else NO_LAG
    if peak:  # a drift that all share moves the peak too
        drifting = refine(samples, Line(peak), 1.5 + 2 * abs(peak))
        better = common != NO_LAG and pooled_evidence(samples, drifting, common).z >= CLEAN_Z
        common = drifting if better or convinces(samples, drifting, common, hour) else common
    if once := [(line.lag, *line.jumps[0]) for line in best if len(line.jumps) == 1]:
        lag, at, by = np.quantile(once, 0.5, axis=0, method="lower").tolist()
        jumping = sharpen(everyone, Line(lag, 0.0, ((at, by),)), 1)
        common = jumping if convinces(samples, jumping, common, hour) else common
    return common
