"""One recording's parts on one scale of time: dates, units, and the hour that spring skips."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from kappa_cli.errors import InputError
from kappa_cli.ratings.coding import Coded
from kappa_cli.ratings.grid.steps import ENOUGH_ROWS
from kappa_cli.read.times.calendar import clocks_changed, days_towards, offset_at, to_local, to_utc
from kappa_cli.read.times.parse import DAY, HOUR, KIND_NAMES, SECOND, Kind
from kappa_cli.study.units import format_duration

SCALES = ("utc", "local", "clock", "elapsed")
UNIX_IN_2001 = 10**9 * SECOND
LEAST_UNIT_RATIO = 15


def share_a_scale(parts: Sequence[Coded], notes: list[str]) -> None:
    """Times of day take the date of the best-dated part. Other kinds of time cannot be mixed."""
    lead = min(parts, key=lambda one: SCALES.index(one.kind))
    alike = [one for one in parts if one.kind == lead.kind and one.values.keys() == lead.values.keys()]
    extent = (
        lead.extent
        if lead.kind == "clock"
        else (min(one.extent[0] for one in alike), max(one.extent[1] for one in alike))
    )
    for one in parts:
        zone = (one.source.zone or lead.source.zone) if lead.kind == "utc" else None
        if one.kind == "clock" and one is not lead and (zone or lead.kind != "utc"):
            days = _days_apart(one, lead, *(to_local(us, zone) if zone else us for us in extent))
            _move(one, partial(np.add, days), lead.kind)
            if zone and one.zero is not None:  # counted on from its start, whatever the clocks did
                zone = offset_at(np.datetime64(one.extent[0], "us").item(), zone)
            if zone:
                _move(one, partial(to_utc, zone=zone, place=lambda _: one.table.name), lead.kind)  # noqa: B023
        elif one.kind == "elapsed" != lead.kind and lead.zero is not None:
            _move(one, partial(np.add, lead.zero), lead.kind)
            notes.append(
                f"Elapsed times in {one.account.name} count from the start that {lead.account.name} gives."
            )
        elif one.kind != lead.kind and lead.kind != "clock":
            raise _unlike_kinds(one, lead)


def _unlike_kinds(one: Coded, lead: Coded) -> InputError:
    if one.kind != "elapsed":
        key, cure = "timezone", "Declare this file's zone, such as 'timezone: Europe/Amsterdam'."
    elif one.extent[0] > UNIX_IN_2001:
        key, cure = "time_format", "If they count from 1970, write 'time_format: unix' in its source."
    else:
        key, cure = "start_time", "In its source, say when time 0 falls: 'start_time: 2024-03-31 22:30:00'."
    problem = (
        f"{one.whose} has {KIND_NAMES[one.kind]} here, and {KIND_NAMES[lead.kind]} in {lead.table.name}."
    )
    return InputError(problem, place=one.table.name, key=f"data.{key}", cure=cure)


def check_units(parts: Sequence[Coded]) -> None:
    """As many rows over a far longer time: one file counts epochs or milliseconds, the other seconds."""
    timed = [one for one in parts if one.kind in ("clock", "elapsed") and len(one.start) >= ENOUGH_ROWS]
    spans = {one: one.start[-1] - one.start[0] for one in timed}
    if not spans:
        return
    short, long = min(spans, key=spans.__getitem__), max(spans, key=spans.__getitem__)
    rows = sorted([len(short.start), len(long.start)])
    if spans[long] < LEAST_UNIT_RATIO * spans[short] or rows[1] > rows[0] * (1.25 if long.end is None else 3):
        return
    if (_usual_lengths(long) < LEAST_UNIT_RATIO / 3 * _usual_lengths(short)).any():
        return  # a burst of bouts, or a stray row: another unit would stretch everything
    for one in (short, long):
        if not (one.source.time_unit or one.source.time_format or one.source.shape == "sequence"):
            lengths = (
                f"{len(own.start):,} rows in {format_duration(spans[own] / SECOND)}" for own in (short, long)
            )
            raise InputError(
                f"{one.whose} has {' and '.join(lengths)}, so the times may be in different units.",
                place=f"{short.table.name} and {long.table.name}",
                key="data.time_unit",
                cure="In each source, say what 1 means: 'time_unit: s', ms, or 30s for epoch numbers. For "
                "minutes and seconds that became hours and minutes, write time_format: '%M:%S:%f'.",
            )


def _usual_lengths(part: Coded) -> np.ndarray:
    """Of the step from one row to the next, and of a row."""
    step = np.median(np.diff(part.start))
    return np.array([step, step if part.end is None else np.median(part.end - part.start)])


def _move(part: Coded, convert: Callable[[np.ndarray], np.ndarray], kind: Kind) -> None:
    for name in ("start", "end", "window"):
        if (us := getattr(part, name)) is not None:
            setattr(part, name, convert(us))
    part.kind = kind


def _days_apart(undated: Coded, lead: Coded, first: int, last: int) -> int:
    """The whole days that lay it over the lead, if only one choice does."""
    start, end = undated.extent
    shifts = DAY * np.arange((first - end) // DAY, (last - start) // DAY + 2)
    shared = np.maximum(np.minimum(end + shifts, last) - np.maximum(start + shifts, first), 0)
    second, best = np.sort(shared)[-2:]
    if second > best / 4 and best < 0.9 * max(last - first, end - start):
        raise InputError(
            f"the times of {undated.whose} have no dates, and fit {lead.table.name} on more than one day.",
            place=undated.table.name,
            key="data.date",
            cure="In each source with no dates, give that of the first row, such as 'date: 2024-03-31', or "
            f"date: {{{undated.subject}: 2024-03-31}} for each subject.",
        )
    return int(shifts[shared.argmax()]) if best else days_towards(start, first)


def check_skipped_hour(parts: Sequence[Coded], warnings: list[str]) -> None:
    """A clock that follows daylight saving leaves a gap of an hour in spring. Another may not."""
    skips = {
        one: _skipped_hour(one) for one in parts if one.kind in ("local", "clock") and not one.source.zone
    }
    for one, row in skips.items():
        if row is None:
            continue
        problem = f"the times of {', '.join(one.values)} skip an hour here, as when daylight saving starts"
        moment = one.start[row] - HOUR // 2
        steady = [
            other
            for other in parts
            if skips.get(other) is None and other.extent[0] < moment < other.extent[1]
        ]
        if steady:
            first, second = next(iter(one.values)), next(iter(steady[0].values))
            raise InputError(
                f"{problem}, and those of {second} do not.",
                place=one.place(row),
                key="data.timezone",
                cure="Declare each one's zone, such as timezone: "
                f"{{{first}: Europe/Amsterdam, {second}: '+01:00'}} for a clock that stays on winter "
                f"time{', and the date' * (one.kind == 'clock')}. If the gap is real, write 'timezone: UTC'.",
            )
        warnings.append(
            f"{one.place(row)}: {problem}. It is read as a gap: declare data.timezone if it is none."
        )
        return


def _skipped_hour(part: Coded) -> int | None:
    """The first row after it."""
    ends = part.start[:-1] + round(part.step) if part.end is None else np.maximum.accumulate(part.end)[:-1]
    slack = part.step / 4 if part.end is None else SECOND
    for row in np.flatnonzero(np.abs(part.start[1:] - ends - HOUR) <= slack) + 1:
        earlier, later = part.start[row - 1 : row + 1]
        if part.kind == "local" and clocks_changed(earlier, later):
            return int(row)
        if (
            part.kind == "clock"
            and part.end is None
            and 2 <= later % DAY // HOUR <= 4
            and later % HOUR < part.step
        ):
            return int(row)
    return None
