"""One observer's ratings of one recording on a corrected clock, and their values on a grid of epochs."""

from dataclasses import dataclass
from functools import cached_property
from math import isclose

import numpy as np
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.ratings.coding import Coded
from kappa_cli.ratings.grid.overlaps import Spells, flatten
from kappa_cli.ratings.grid.resample import resample
from kappa_cli.ratings.grid.steps import JITTER
from kappa_cli.ratings.scale import Scale
from kappa_cli.read.limits import MAX_EPOCHS
from kappa_cli.read.times.calendar import moment_on
from kappa_cli.read.times.parse import SECOND, parse_moment
from kappa_cli.study.data import Clock

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Grid:
    """Epoch k starts at zero + k * epoch, in microseconds."""

    zero: int
    epoch: float

    def position(self, us: Integers) -> NDArray[np.float64]:
        return (us - self.zero) / self.epoch

    def time(self, position: NDArray) -> Integers:
        return self.zero + np.rint(position * self.epoch).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Track:
    """The observers of a part who share a clock: those of a wide file go apart if one is corrected."""

    part: Coded
    observers: tuple[str, ...]
    clock: Clock | None
    clock_zero: int
    """The uncorrected time from which drift is counted."""

    @cached_property
    def jumps(self) -> Integers:
        """In order, for each: its uncorrected time, and how much it adds."""
        found = []
        for jump in self.clock.jumps if self.clock else ():
            source, kind = self.part.source, self.part.kind
            moment = parse_moment(jump.at, source, "data.clocks")
            if moment.kind == "elapsed" and (jump.at[-1].isalpha() or kind != "elapsed"):
                at = self.clock_zero + int(moment.us[0])
            else:
                at = moment_on(jump.at, kind, sum(self.part.extent) // 2, source, "data.clocks")
            found.append((at, round(jump.by * SECOND)))
        return np.array(sorted(found), np.int64).reshape(-1, 2)

    def correct(self, us: Integers, are_ends: bool = False) -> Integers:
        """Rows that a jump back lays later ones over shrink to nothing."""
        if self.clock is None:
            return us
        at, by = self.jumps.T
        passed = np.searchsorted(at, us, side="left" if are_ends else "right")
        ceilings = np.minimum.accumulate(np.append(at + np.cumsum(by), 2**62)[::-1])[::-1]
        jumped = np.minimum(us + np.append(0, np.cumsum(by))[passed], ceilings[passed])
        shift = self.clock.offset * SECOND + self.clock.drift * (jumped - self.clock_zero)
        return jumped + np.rint(shift).astype(np.int64)

    @cached_property
    def start(self) -> Integers:
        return self.correct(self.part.start)

    @cached_property
    def own_end(self) -> Integers:
        start, step = self.part.start, self.part.step
        if self.part.end is not None:
            return self.part.end
        end = start + round(step)
        # A row lasts until the next one unless there is a gap, so that jitter leaves no slivers.
        end[:-1] = np.where(start[1:] - end[:-1] < JITTER * step, start[1:], end[:-1])
        return end

    @cached_property
    def end(self) -> Integers:
        return self.correct(self.own_end, are_ends=True)

    @cached_property
    def span(self) -> Integers:
        """The first and the last moment covered."""
        return self.correct(np.array(self.part.extent))

    def has_epochs_of(self, length: float) -> bool:
        return self.part.end is None and isclose(self.part.step, length, rel_tol=1e-6)

    def spells(self, observer: str, scale: Scale) -> Spells:
        part = self.part
        start, end, codes = (
            (part.start, self.own_end, part.values[observer]) if part.end is None else flatten(part, scale)
        )
        for at, _ in self.jumps:  # cut there, so that a jump forward leaves a gap
            if len(inside := np.flatnonzero((start < at) & (at < end))):
                start, end, codes = (
                    np.insert(start, inside + 1, at),
                    np.insert(end, inside, at),
                    np.insert(codes, inside, codes[inside]),
                )
        return self.correct(start), self.correct(end, are_ends=True), codes


@dataclass(frozen=True)
class Placed:
    """A track on the grid."""

    track: Track
    epochs: Integers
    values: dict[str, NDArray]
    """For each observer, by entry of `epochs`."""
    row_first: Integers
    row_last: Integers
    """By row of the part: the first and the last epoch that it touches."""

    @property
    def resampled(self) -> bool:
        return self.row_first is not self.epochs


def place(track: Track, grid: Grid, rule: str, scale: Scale) -> Placed:
    part = track.part
    if track.has_epochs_of(grid.epoch):
        if not len(track.jumps) and (epochs := _nearest_epochs(track.start, grid)) is not None:
            return Placed(
                track, epochs, {name: part.values[name] for name in track.observers}, epochs, epochs
            )
        rule = "majority"  # epochs of the grid's length are only out of step with it: `any` would smear them
    first, last = _touched(grid, track.start, track.end)
    epochs = _ranges(
        *((first, last) if part.end is None else _touched(grid, track.span[:1], track.span[1:])), part
    )
    bounds = grid.time(epochs), grid.time(epochs + 1)
    values = {name: resample(track.spells(name, scale), *bounds, rule, scale) for name in track.observers}
    if part.end is not None and (points := part.start == part.end).any():
        (column,), (codes,) = values.values(), part.values.values()
        at: Integers = np.minimum(first[points] - epochs[0], len(epochs) - 1)
        marked: NDArray = codes[points]
        under: NDArray = column[at]
        if scale.exclusive:
            shown: NDArray = np.where(marked == part.uncoded, under, marked)
            column[at] = shown
        else:
            column[at] = under.clip(0)
            np.bitwise_or.at(column, at, marked)
    return Placed(track, epochs, values, first, last)


def _nearest_epochs(start: Integers, grid: Grid) -> Integers | None:
    """None unless every row starts with an epoch of the grid, give or take jitter."""
    position = grid.position(start)
    nearest = np.rint(position)
    position -= nearest
    return nearest.astype(np.int64) if max(position.max(), -position.min()) < JITTER else None


def _touched(grid: Grid, start: Integers, end: Integers) -> tuple[Integers, Integers]:
    first = np.floor(grid.position(start + 1)).astype(np.int64)
    return first, np.maximum(first, np.floor(grid.position(end - 1)).astype(np.int64))


def _ranges(first: Integers, last: Integers, part: Coded) -> Integers:
    """Every epoch from each first to its last, once. Both are in order."""
    first = np.maximum(first, np.concatenate([first[:1], last[:-1] + 1]))
    sizes = np.maximum(last - first + 1, 0)
    if sizes.sum() > MAX_EPOCHS:
        raise too_many_epochs(f"{part.table.name}: subject {part.subject} alone has")
    return np.repeat(first - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def too_many_epochs(who: str) -> InputError:
    return InputError(
        f"{who} more than {MAX_EPOCHS:,} epochs, which is the limit. Check the times and their unit, "
        "or compare on longer epochs with data.grid."
    )
