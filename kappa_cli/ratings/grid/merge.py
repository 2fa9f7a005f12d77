"""One recording's tracks side by side, with an account of the rows that no pair could use."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil

import numpy as np
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.ratings.coding import Coded
from kappa_cli.ratings.covariates import NO_VALUE, Covariates
from kappa_cli.ratings.grid.align import make_tracks
from kappa_cli.ratings.grid.calendar import check_skipped_hour, check_units, share_a_scale
from kappa_cli.ratings.grid.origin import make_grid, origin_rule, reference_start
from kappa_cli.ratings.grid.steps import JITTER
from kappa_cli.ratings.grid.tracks import Grid, Integers, Placed, Track, place
from kappa_cli.ratings.ratings import Recording
from kappa_cli.ratings.scale import MISSING, Scale
from kappa_cli.ratings.watching import set_windows
from kappa_cli.read.account import Account
from kappa_cli.read.limits import MAX_INTERVALS
from kappa_cli.read.times.parse import SECOND
from kappa_cli.read.times.spell import Origin
from kappa_cli.study.study import Breaks, Study
from kappa_cli.study.units import format_duration


@dataclass(frozen=True)
class Merged:
    recording: Recording
    time: Integers
    values: NDArray
    """By observer and epoch."""
    covariates: dict[str, NDArray[np.int32]]
    """By epoch; a coder's by observer."""
    clock_starts_s: dict[str, float]
    clock_jumps_s: dict[str, NDArray[np.float64]]
    resampled: set[str]
    origin: Origin
    early: int
    """Epochs that a pair rated together before the reference began."""


@dataclass(frozen=True)
class Merger:
    study: Study
    scale: Scale
    epoch: float
    covariates: Covariates
    account: Account

    def merge(self, recording: Recording, parts: list[Coded]) -> Merged | None:
        """None for a recording that no pair rated together."""
        study, raters = self.study, self.study.raters
        if timed := [part for part in parts if part.is_placed]:
            check_units(timed)
            share_a_scale(timed, self.account.notes)
            check_skipped_hour(timed, self.account.warnings)
        if not parts or not (watched := set_windows(recording, parts, self.covariates.register)).parts:
            return None
        tracks = make_tracks(recording, watched.parts, study)
        grid = make_grid(tracks, self.epoch, recording, study, watched.start)
        _check_span(tracks, grid, study)
        placed = [place(track, grid, study.data.resample, self.scale) for track in tracks]
        time, values = _side_by_side(placed, raters)
        paired = _paired(values != MISSING, study)
        origin, early = _origin(
            origin_rule(recording, study, watched.start), placed, grid, time, paired, study
        )
        low, high = (origin + bound for bound in _kept_epochs(study, self.epoch))
        if watched.end is not None:
            high = min(high, ceil((watched.end - grid.zero) / self.epoch - JITTER))
        kept = slice(*np.searchsorted(time, [low, high]))
        time, values, paired = time[kept], values[:, kept], paired[:, kept]
        self._account(placed, time, values, paired, range(low, high))
        if not paired.any():
            return None
        zero = int(grid.time(np.array(origin)))
        starts = {
            name: one.span[0]
            for one in sorted(tracks, key=lambda one: -one.span[0])
            for name in one.observers
        }
        lead = min(tracks, key=lambda one: raters.index(one.observers[0])).part
        return Merged(
            recording=recording,
            time=time - origin if origin else time,
            values=values,
            covariates=self._covariates(recording, placed, time),
            clock_starts_s={name: float(us - zero) / SECOND for name, us in starts.items()},
            clock_jumps_s={
                name: (one.track.jumps - [one.track.clock_zero, 0]) / SECOND
                for one in placed
                for name in one.values
                if len(one.track.jumps)
            },
            resampled={name for one in placed if one.resampled for name in one.values},
            origin=Origin(zero, lead.kind, lead.source.zone, lead.source.tick_s),
            early=early,
        )

    def _account(
        self, placed: Sequence[Placed], time: Integers, values: NDArray, paired: NDArray, kept: range
    ) -> None:
        used = dict(zip(self.study.raters, paired, strict=True))
        for name, own in zip(used, values, strict=True):
            self.account.unpaired[name] += int(
                np.count_nonzero(own != MISSING) - np.count_nonzero(used[name])
            )
        for _, of_part in groupby(placed, lambda one: one.track.part):
            _account_for(list(of_part), time, used, kept.start, kept.stop)

    def _covariates(
        self, recording: Recording, placed: Sequence[Placed], time: Integers
    ) -> dict[str, NDArray]:
        found = {
            name: _covariate(name, recording, placed, time, self.covariates) for name in self.study.covariates
        }
        for name in self.study.data.coder_covariates:
            found[name] = np.array(
                [_of_coder(name, recording, one, placed, self.covariates) for one in self.study.raters]
            )
        return found


def _paired(rated: NDArray[np.bool_], study: Study) -> NDArray[np.bool_]:
    """By observer and epoch: whether a pair uses the rating, if only through a consensus."""
    paired, raters, panels = np.zeros_like(rated), study.raters, study.panels
    for pair in study.pairs:
        sides = [
            [raters.index(one) for one in panels.get(name, (name,)) if one != other]
            for name, other in (pair, pair[::-1])
        ]
        both = np.logical_and(
            *(rated[side[0]] if len(side) == 1 else rated[side].any(axis=0) for side in sides)
        )
        for position in (*sides[0], *sides[1]):
            paired[position] |= both
    return paired & rated


def _origin(
    rule: str, placed: Sequence[Placed], grid: Grid, time: Integers, paired: NDArray[np.bool_], study: Study
) -> tuple[int, int]:
    """Its epoch, and how many compared epochs the reference's start leaves out."""
    compared = paired.any(axis=0)
    if rule != "reference":
        return int(time[compared.argmax()]) if rule == "firstshared" else 0, 0
    origin = reference_start(placed, grid, study)
    return origin, int(np.count_nonzero(compared[: np.searchsorted(time, origin)]))


def _kept_epochs(study: Study, epoch: float) -> tuple[int, int]:
    first, *_, last = study.breaks or (0, 0)
    first = max(first, study.data.skip)
    return ceil(first * SECOND / epoch - 1e-4), ceil(last * SECOND / epoch - 1e-4) if last else 2**62


def _check_span(tracks: Sequence[Track], grid: Grid, study: Study) -> None:
    """A mistyped time shows as an absurdly long recording; the row farthest from the rest is the suspect."""
    lengths = [length for length in study.interval if not isinstance(length, Breaks)] or [3600]
    span = (max(int(track.span[1]) for track in tracks) - grid.zero) / SECOND - study.data.skip
    if study.breaks or span <= MAX_INTERVALS * min(lengths):
        return
    suspect = "data.window"
    if filled := [one for one in tracks if len(one.start)]:
        middle = np.median(np.concatenate([one.start for one in filled]))
        far = {one.part: np.maximum(middle - one.start, one.end - middle) for one in filled}
        part = max(far, key=lambda one: far[one].max())
        suspect = part.place(int(far[part].argmax()))
    raise InputError(
        f"{suspect}: with this time, {tracks[0].part.whose} lasts {span / 86400:,.1f} days, which is "
        f"{span / min(lengths):,.0f} intervals of {format_duration(min(lengths))}; the limit is "
        f"{MAX_INTERVALS:,}. Correct the time, check data.time_unit and data.origin, or use a longer "
        "interval."
    )


def _side_by_side(placed: Sequence[Placed], observers: Sequence[str]) -> tuple[Integers, NDArray]:
    time = placed[0].epochs
    if not all(np.array_equal(one.epochs, time) for one in placed[1:]):
        time = np.sort(np.concatenate([one.epochs for one in placed]), kind="stable")
        time = time[np.diff(time, prepend=time[0] - 1) > 0]
    values = np.full((len(observers), len(time)), MISSING, next(iter(placed[0].values.values())).dtype)
    for one in placed:
        at = slice(None) if len(one.epochs) == len(time) else np.searchsorted(time, one.epochs)
        for name, column in one.values.items():
            row = values[observers.index(name)]
            row[at] = np.where(
                column == MISSING, row[at], column
            )  # one observer's files may meet within an epoch
    return time, values


def _account_for(
    placed: Sequence[Placed], time: Integers, paired: dict[str, NDArray], low: int, high: int
) -> None:
    """A row is used if a rating in it touches an epoch that a partner rated too."""
    part = placed[0].track.part
    used = np.zeros(len(part.start), bool)
    for one in placed:
        if not one.resampled and np.array_equal(one.epochs, time):
            used |= np.logical_or.reduce([paired[name] for name in one.values])
            continue
        first, end = np.searchsorted(time, one.row_first), np.searchsorted(time, one.row_last, side="right")
        for name in one.values:
            so_far = np.concatenate([[0], np.cumsum(paired[name])])
            used |= (so_far[end] > so_far[first]) & (part.values[name] != MISSING)
    if used.all():
        return
    left = ~used
    reasons = {
        "before the origin, or within skip": placed[0].row_last < low,
        "after the end, or the last break": placed[0].row_first >= high,
        "no rating": np.logical_and.reduce([column == MISSING for column in part.values.values()]),
        "no partner rated that time": ~used,
    }
    for reason, rows in reasons.items():
        part.drop(reason, np.flatnonzero(left & rows))
        left &= ~rows


def _covariate(
    name: str, recording: Recording, placed: Sequence[Placed], time: Integers, covariates: Covariates
) -> NDArray:
    """Each epoch takes the value of the latest row that has begun, from the first file that gives one."""
    if (code := covariates.registered(name, recording)) is not None:
        return np.full(len(time), code, np.int32)
    result = np.full(len(time), NO_VALUE, np.int32)
    giver = None
    for one in sorted(placed, key=lambda one: one.track.clock is not None):
        part = one.track.part
        if (codes := part.covariates.get(name)) is None:
            continue
        rows = np.maximum(np.searchsorted(one.row_first, time, side="right") - 1, 0)
        own = codes[rows]
        if len(placed) > 1:
            own[~np.isin(time, one.epochs, assume_unique=True)] = NO_VALUE
        both = (own != NO_VALUE) & (result != NO_VALUE)
        if giver not in (None, part) and covariates.never_agree(name, own[both], result[both]):
            raise InputError(
                f"{part.table.name}: the covariate '{name}' differs between the observers of subject "
                f"{recording}. Correct it, or declare it under model.observer_covariates or "
                "data.coder_covariates."
            )
        result, giver = np.where(result == NO_VALUE, own, result), giver or part
    return result


def _of_coder(
    name: str, recording: Recording, observer: str, placed: Sequence[Placed], covariates: Covariates
) -> int:
    """The first value in the observer's rows."""
    if (code := covariates.registered(name, recording, observer)) is not None:
        return code
    columns = (one.track.part.covariates.get(name) for one in placed if observer in one.values)
    known = (codes[codes != NO_VALUE] for codes in columns if codes is not None)
    return next((int(codes[0]) for codes in known if len(codes)), NO_VALUE)
