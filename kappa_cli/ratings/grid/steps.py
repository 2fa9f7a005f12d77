"""The length of each recording's epochs."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kappa_cli.errors import Faults, InputError
from kappa_cli.ratings.coding import Coded
from kappa_cli.read.account import Account
from kappa_cli.read.tables.table import positions
from kappa_cli.read.times.parse import SECOND
from kappa_cli.study.study import Study
from kappa_cli.study.units import exact_duration, format_duration

ENOUGH_ROWS = 20
"""Fewer rows may be a sparse recording rather than one of long epochs."""
JITTER = 0.25
"""Of an epoch: how far a row's time may be from its place."""
BOUT_GRIDS_S = (1, 0.1, 0.01)


def find_steps(parts: Sequence[Coded], faults: Faults) -> None:
    """Fill in `step` for timed epochs and sequences, and check that their rows keep to it."""
    alike = defaultdict(list)
    for part in parts:
        if part.end is None:
            alike[id(part.account), part.source.epoch, *part.values].append(part)
    for group in alike.values():
        declared = (group[0].source.epoch or 0) * SECOND
        own = {one: declared or _usual_step(np.diff(one.start)) for one in group if len(one.start) > 1}
        with faults.collect():
            if not own and not declared:
                raise InputError(
                    f"{group[0].table.name}: no subject has two rows, so the length of an epoch is unknown. "
                    "Check data.subject, or declare data.epoch."
                )
            shortest = declared or min(own.values())
            for one in group:
                one.step = own[one] if len(one.start) >= ENOUGH_ROWS else shortest
            if short := [one for one in own if len(one.start) < ENOUGH_ROWS]:
                _check_spacing(short)
        for one in (one for one in own if len(one.start) >= ENOUGH_ROWS):
            with faults.collect():
                _check_spacing([one])


def _usual_step(gaps: NDArray[np.int64]) -> float:
    if (least := gaps.min()) == gaps.max() and least % 1000 == 0:
        return float(least)
    base = np.partition(gaps, len(gaps) // 10)[len(gaps) // 10]
    return _rounded(gaps, np.abs(gaps / base - 1.1) < 0.4)


def _check_spacing(parts: Sequence[Coded]) -> None:
    """They share a step."""
    each, step = [np.diff(one.start) for one in parts], parts[0].step
    gaps = np.concatenate(each)
    if len(gaps) > 2 and gaps.min() != gaps.max():
        _refuse_irregular(parts, gaps / step)
    part, gaps = min(zip(parts, each, strict=True), key=lambda entry: entry[1].min())
    if (least := gaps.min()) < step * (1 - 2 * JITTER) + 1:
        row = int(gaps.argmin())
        raise InputError(
            f"{part.place(row)} and {part.table.line(positions(part.rows)[row + 1])}: these "
            f"rows are {format_duration(least / SECOND)} apart, but an epoch lasts "
            f"{format_duration(step / SECOND)}. Correct the time or data.epoch. To compare observers on "
            "longer epochs, set data.grid."
        )


def _refuse_irregular(parts: Sequence[Coded], steps: NDArray[np.float64]) -> None:
    """Epochs follow one another, or skip whole steps, and their labels repeat. Marks of change do neither."""
    if (single := np.mean(np.abs(steps - 1) < 0.4)) >= 0.9:
        return
    astray = np.mean(np.abs(steps - np.rint(steps)) > JITTER / 2)
    changes = np.concatenate(
        [np.any([np.diff(codes) != 0 for codes in one.values.values()], axis=0) for one in parts]
    )
    are_marks = (astray > 0.3 and (single < 0.8 or len(steps) < ENOUGH_ROWS)) or (
        changes.all() and (len(steps) > 7 or single < 0.65)
    )
    if are_marks or (single < 0.3 and not parts[0].source.epoch):
        columns = ", ".join(f"'{name}'" for name in getattr(parts[0].source, "time", ()))
        sparse = (
            "" if are_marks else " If they are epochs with many gaps, declare their length in data.epoch."
        )
        wide = " Give each observer a source, with 'rating' and 'observer_name'." * parts[0].source.wide
        raise InputError(
            f"the rows of {parts[0].whose} are not evenly spaced, so they are no epochs.",
            place=parts[0].place(0),
            key="data.shape",
            cure=f"Write 'shape: bouts' and start: [{columns}] in place of 'time', with 'end: next' if each "
            f"row marks a change, or 'start_stop: COLUMN' if a column says START or STOP.{wide}{sparse}",
        )


def _rounded(gaps: NDArray[np.int64], single: NDArray[np.bool_]) -> float:
    """The plainest length, such as 30 s or 1/30 s, that the mean step allows."""
    steps = gaps[single]
    mean = float(steps.mean())
    median = float(np.median(steps))
    if median % 1000 == 0 and np.mean(steps == median) > 0.9:
        return median
    runs = 1 + np.count_nonzero(~single)
    tolerance = max(5e-4 * mean, 3 * float(steps.std()) * runs**0.5 / len(steps))
    per_second = SECOND / max(round(SECOND / mean), 1)
    plain = (float(f"{mean:.1g}"), per_second, float(f"{mean:.2g}"), float(f"{mean:.3g}"))
    return next((length for length in plain if abs(length - mean) <= tolerance), mean)


def common_epoch(parts: Sequence[Coded], study: Study, account: Account) -> float:
    """The longest, so that one rating is never counted as several."""
    timed = max((one.step for one in parts if one.end is None), default=0.0)
    if study.data.grid is None:
        return max(one.step for one in parts) or _step_for_bouts(parts, account)
    if study.data.grid * SECOND < timed * (1 - 1e-6):
        longest = exact_duration(timed / SECOND)
        raise InputError(
            f"{format_duration(study.data.grid)} is shorter than the data's epochs of {longest}, and would "
            "count one rating several times.",
            key="data.grid",
            cure=f"Use {longest} or more.",
        )
    return study.data.grid * SECOND


def _step_for_bouts(parts: Sequence[Coded], account: Account) -> float:
    """For formats that have no epoch: a tenth of the usual bout, or less."""
    lengths = np.concatenate([one.end - one.start for one in parts if one.end is not None]) / SECOND
    usual = np.median(lengths[lengths > 0]) if lengths.any() else np.inf
    step = next((step for step in BOUT_GRIDS_S if 10 * step <= usual), BOUT_GRIDS_S[-1])
    account.notes.append(
        f"Bouts are compared on epochs of {format_duration(step)}, as the study sets no 'epoch'."
    )
    return step * SECOND
