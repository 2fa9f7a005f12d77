"""Two observers' traces of one recording, and how well they agree under any lag."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.inspection.observed import by_chance
from kappa_cli.inspection.trace import CATEGORY_STRIDE, NO_LAG, Line, Times, Trace, shared_runs

BLOCKS = 24
MOST_RUNS = 400
"""Of the first observer, in a search. More would cost time and convince no further."""


class Evidence(NamedTuple):
    """How a line does against another, on the epochs that both can compare."""

    saved: float = 0.0
    """Disagreement that it removes, less what it adds."""
    squares: float = 0.0
    """The variance of `saved` if each run of changed epochs were as likely to help as to harm."""
    before: float = 0.0
    """Disagreement under the other line."""
    expected: float = 0.0
    """Disagreement by chance."""

    @property
    def z(self) -> float:
        return self.saved / self.squares**0.5 if self.squares else 0.0

    @property
    def gain(self) -> float:
        """In kappa."""
        return self.saved / self.expected if self.expected else 0.0

    @property
    def kappa(self) -> float:
        return 1 - (self.before - self.saved) / self.expected if self.expected else 0.0


@dataclass(frozen=True)
class Series:
    """Disagreement is the number of categories that one observer gives an epoch and the other does not."""

    first: Trace
    second: Trace
    chance: float
    """An epoch's disagreement if the observers were independent."""

    @classmethod
    def of(cls, first: Trace, second: Trace, totals: Floats) -> "Series":
        return cls(first, second, float(by_chance(totals).sum() / totals[0, 0]))

    @cached_property
    def blocks(self) -> Times:
        """The bounds of equal stretches of the first observer's time."""
        edges = self.first.edges[np.diff(self.first.rated)]
        return np.linspace(edges[0], edges[-1], BLOCKS + 1).astype(np.int64)

    def within(self, bounds: Times) -> "Series":
        return replace(self, first=self.first.within(bounds))

    @property
    def sample(self) -> "Series":
        """All of it, or of a busy recording some evenly spread stretches."""
        return self if len(self.first.edges) <= MOST_RUNS else self._stretches

    @cached_property
    def _stretches(self) -> "Series":
        edges, runs = self.first.edges, MOST_RUNS // (2 * BLOCKS)
        starts = np.linspace(0, len(edges) - 1 - runs, 2 * BLOCKS).astype(int)
        return self.within(edges[np.column_stack([starts, starts + runs]).ravel()])

    def by_lag(self, lags: Times) -> tuple[Floats, Floats]:
        """Shared epochs and disagreement, by block and by each of these evenly rising lags.

        As the lag grows, the overlap of two runs rises, levels off and falls: a sum of four ramps.
        """
        first, second = self.first.cut(self.blocks), self.second
        own = np.flatnonzero(first.rated)
        low, high = second.run_at(first.edges[own - 1] + lags[0]), second.run_at(first.edges[own] + lags[-1])
        met = high - low + 1
        own, other = np.repeat(own, met), np.arange(met.sum()) + np.repeat(high + 1 - met.cumsum(), met)
        own, other = own[second.rated[other]], other[second.rated[other]]
        start, end = first.edges[own - 1], first.edges[own]
        before, after = second.edges[other - 1], second.edges[other]
        knots = np.array([before - end, after - start, before - start, after - end]) - lags[0]
        step = lags[1] - lags[0] if len(lags) > 1 else 1
        block = self.blocks[1:-1].searchsorted(start, "right")
        cells = (block * (len(lags) + 1) + (-(-knots // step)).clip(0, len(lags))).ravel()

        def total(weights: Floats) -> Floats:
            return np.bincount(cells, weights.ravel(), BLOCKS * (len(lags) + 1)).reshape(BLOCKS, -1)[:, :-1]

        def ramps(slopes: Floats) -> Floats:
            return total(slopes).cumsum(axis=1) * (lags - lags[0]) - total(slopes * knots).cumsum(axis=1)

        signs = np.repeat([[1.0], [1.0], [-1.0], [-1.0]], len(own), axis=1)
        differences = _differences(first.present.take(own, axis=0), second.present.take(other, axis=0))
        return ramps(signs), ramps(signs * differences)

    def scores(self, lags: Times) -> Floats:
        """Agreement beyond chance, by block and lag."""
        shared, disagreement = self.by_lag(lags)
        return self.chance * shared - disagreement

    def totals(self, line: Line) -> Floats:
        return totals(self.first, self.second.moved(line))

    def running_score(self, line: Line) -> tuple[Times, Floats]:
        """Times, and the agreement beyond chance up to each."""
        starts, lengths, present = shared_runs(self.first, self.second.moved(line))
        steps = np.column_stack([0 * lengths, lengths * (self.chance - _differences(*present))])
        return np.append(self.first.edges[0], np.column_stack([starts, starts + lengths])), np.append(
            0, steps
        ).cumsum()

    def evidence(self, line: Line, other: Line = NO_LAG) -> Evidence:
        _, lengths, (own, new, old) = shared_runs(self.first, *map(self.second.moved, (line, other)))
        if not len(lengths):
            return Evidence()
        before = _differences(own, old)
        saved = before - _differences(own, new)
        turns = np.flatnonzero(np.append(True, np.diff(np.sign(saved))))
        runs = np.add.reduceat(saved * lengths, turns)
        return Evidence(runs.sum(), runs @ runs, before @ lengths, self.chance * lengths.sum())

    def misses(self, line: Line) -> tuple[Times, Floats]:
        """The first observer's transitions, and how long after each the second's nearest like one comes."""
        own, others = self.first.onsets, self.second.onsets
        if not len(others):
            return own[:0], np.zeros(0)
        time = (own + CATEGORY_STRIDE // 2) % CATEGORY_STRIDE - CATEGORY_STRIDE // 2
        expected = own + (line.at(time) - time)
        return time, others[((others[1:] + others[:-1]) / 2).searchsorted(expected)] - expected

    def matches(self, line: Line, other: Line) -> tuple[int, int]:
        """The transitions that `line` alone brings into the very same epoch, and `other` alone."""
        new, old = (np.abs(self.misses(one)[1]) <= 0.5 for one in (line, other))
        return int((new & ~old).sum()), int((old & ~new).sum())


def _differences(first: np.ndarray, second: np.ndarray) -> Floats:
    return (first != second) @ np.ones(first.shape[1])


def totals(first: Trace, second: Trace) -> Floats:
    """By category: shared epochs, disagreements, and the epochs that each observer gave it."""
    _, lengths, (own, other) = shared_runs(first, second)
    weights = lengths.astype(float)
    return np.column_stack([weights @ part for part in (np.ones_like(own), own != other, own, other)])


def pooled_evidence(recordings: Iterable[Series], line: Line, other: Line = NO_LAG) -> Evidence:
    return Evidence(*np.sum([series.evidence(line, other) for series in recordings], axis=0))
