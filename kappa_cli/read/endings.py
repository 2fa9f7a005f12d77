"""A column of ends that was declared as durations, and the reverse."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.read.annotations import Annotations
from kappa_cli.read.spans import PREVIOUS, Timing, other_ending, time_columns
from kappa_cli.read.tables.table import positions
from kappa_cli.read.times.parse import DAY, SECOND
from kappa_cli.study.source import BoutSource

LEAST_SIGNS, LEAST_STEPS = 2, 8
ROUNDING = SECOND // 100


def refuse_swapped_ending(found: Sequence[Annotations], timing: Timing, source: BoutSource) -> None:
    found = [one for one in found if len(one.start) > 1]
    if source.ending_checked or timing.is_export or len(time_columns(source)[1]) != 1 or not found:
        return
    if sign := (_sign_in_order if source.start == PREVIOUS else _sign_in_fit)(found, timing, source):
        raise InputError(
            f"the column '{source.duration or source.end[0]}' may hold "
            f"{'ends' if source.duration else 'durations'}: {sign}.",
            place=found[0].table.name,
            key="data.duration" if source.duration else "data.end",
            cure=f"If it does, write {other_ending(source)}. If not, write 'ending_checked: true'.",
        )


def _sign_in_order(found: Sequence[Annotations], timing: Timing, source: BoutSource) -> str:
    """With no starts to go by: ends rise down the file, and durations go up and down."""
    written = timing.length if source.duration else timing.time.us
    steps = np.concatenate([np.diff(written[np.sort(positions(one.rows))]) for one in found])
    if len(steps) < LEAST_STEPS:
        return ""
    rising, falling = (steps > 0).mean(), (steps < 0).mean()
    if source.duration:
        return "its values only rise" * bool(rising > 0.9 and not falling)
    return "its values go up and down" * bool(min(rising, falling) > 1 / 3)


def _sign_in_fit(found: Sequence[Annotations], timing: Timing, source: BoutSource) -> str:
    start, kind = timing.time
    if source.duration:
        other = timing.length - (start % DAY if kind == "local" else start)
    else:
        other = timing.length + start
    if kind == "clock":
        other = np.where(other < -DAY // 2, other + DAY, np.fmod(other, DAY))
    if np.mean(np.concatenate([other[one.rows] for one in found]) < 0) > 0.1:
        return ""
    declared, swapped = _overruns(found, timing.length), _overruns(found, other)
    meets = np.abs(swapped) <= ROUNDING
    if meets.mean() > 0.8 and (meets & (np.abs(declared) > ROUNDING)).sum() >= LEAST_SIGNS:
        return "read so, each bout ends where the next starts"
    parted = (declared > ROUNDING) & (swapped <= ROUNDING)
    if parted.sum() >= LEAST_SIGNS and 2 * swapped.clip(0).sum() < declared.clip(0).sum(dtype=float):
        return "read so, far fewer bouts overlap"
    return ""


def _overruns(found: Sequence[Annotations], length: NDArray[np.int64]) -> NDArray[np.int64]:
    """How long after the next bout's start each one ends."""
    return np.concatenate([length[one.rows][:-1] - np.diff(one.start) for one in found])
