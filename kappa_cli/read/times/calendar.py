"""Midnight, time zones and daylight saving."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cache
from typing import SupportsInt
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.read.tables.table import Place
from kappa_cli.read.times.parse import DAY, HOUR, KIND_NAMES, Kind, Times, parse_moment
from kappa_cli.study.labels import fold
from kappa_cli.study.layout import TimeKeys
from kappa_cli.study.source import Source


def settle(times: Times, zone: str | None, place: Place, one_day: bool = False) -> Times:
    """One recording's times, in the file's order, on a scale that never jumps."""
    if times.kind == "clock" and not one_day:
        return Times(_across_midnight(times.us, place), "clock")
    if times.kind == "local" and zone:
        return Times(to_utc(times.us, zone, place), "utc")
    return times


def _across_midnight(us: NDArray[np.int64], place: Place) -> NDArray[np.int64]:
    """Rows in order start a new day when the clock wraps. Others start after their one long pause."""
    steps = np.diff(us)
    wraps = steps < -DAY // 2
    if (steps >= 0).all():
        _refuse_sorted_night(us, steps, place)
    if (wraps | (steps >= 0)).all() and not (wraps.any() and (steps > DAY - 4 * HOUR).any()):
        return us + DAY * np.concatenate([[0], np.cumsum(wraps)])
    ordered = np.sort(us)
    pauses = np.diff(ordered)
    if ordered[0] + DAY - ordered[-1] >= pauses.max():
        return us
    if pauses.max() < DAY // 2:
        raise InputError(
            "the times of day are out of order, and do not show at which hour the recording starts.",
            place=place(int((steps < 0).argmax()) + 1),
            cure="Put the rows in order of time, or add their dates. If all lie in one day, write "
            "'one_day: true'.",
        )
    return us + DAY * (us <= ordered[pauses.argmax()])


def _refuse_sorted_night(us: NDArray[np.int64], steps: NDArray[np.int64], place: Place) -> None:
    """As a spreadsheet sorts it: from midnight to morning, and then from evening to midnight."""
    if steps.max(initial=0) > DAY // 2 and us[0] + DAY - us[-1] <= min(1.5 * np.median(steps), HOUR / 12):
        raise InputError(
            "the rows from here may be the start of a night that was sorted by the time of day.",
            place=place(int(steps.argmax()) + 1),
            cure="If so, move them above the others. If all rows lie in one day, write 'one_day: true'.",
        )


@cache
def _zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in sorted(available_timezones())]


def clocks_changed(earlier: SupportsInt, later: SupportsInt) -> bool:
    """Whether daylight saving began or ended anywhere between these two local times."""
    first, last = (datetime(1970, 1, 1) + timedelta(microseconds=int(us)) for us in (earlier, later))
    return any(zone.utcoffset(first) != zone.utcoffset(last) for zone in _zones())


def ask_for_zone(problem: str, place: str) -> InputError:
    cure = (
        "Declare the zone, such as 'timezone: Europe/Amsterdam', or 'timezone: UTC' if they did not change."
    )
    return InputError(problem, place=place, key="data.timezone", cure=cure)


def refuse_autumn(again: int, place: Place, row: int) -> None:
    """`again` is a local time to which a file's times go back."""
    if clocks_changed(again - HOUR, again + HOUR):
        raise ask_for_zone("the times go back here, as the clocks do when daylight saving ends.", place(row))


def to_utc(us: NDArray[np.int64], zone: str, place: Place) -> NDArray[np.int64]:
    """Within the hour that autumn repeats, the order of the rows says which is which."""
    local = pd.DatetimeIndex(us.astype("datetime64[us]"))
    try:
        return local.tz_localize(zone, ambiguous="infer").asi8
    except ValueError:
        skipped = local.tz_localize(zone, ambiguous=np.ones(len(us), bool), nonexistent="NaT").isna()
        unsure = skipped if skipped.any() else local.tz_localize(zone, ambiguous="NaT").isna()
    position = int(unsure.argmax())
    problem = (
        "does not exist" if skipped.any() else "comes twice, and the order of the rows does not say which"
    )
    raise InputError(
        f"{place(position)}: in {zone}, {local[position]} {problem}. Write the times with their offsets, or, "
        "if the device ignores daylight saving, declare a fixed one such as timezone: '+01:00'; "
        "each observer may have its own, as in timezone: {psg: Europe/Amsterdam, watch: '+01:00'}."
    )


def offset_at(local: datetime, zone: str) -> str:
    """As a zone that never changes, such as +01:00."""
    return pd.Timestamp(local).tz_localize(zone, ambiguous=True, nonexistent="shift_backward").strftime("%:z")


def to_local(us: int, zone: str) -> int:
    stamp = pd.Timestamp(us, unit="us", tz="UTC").tz_convert(zone).tz_localize(None)
    return int(stamp.as_unit("us").asm8.astype(np.int64))


def days_towards(us: int, near: int) -> int:
    """The whole days that bring a time of day nearest to another time."""
    return round((near - us) / DAY) * DAY


def moment_on(text: str, kind: Kind, near: int, source: TimeKeys, place: str) -> int:
    """A declared time on the scale of the data. A time of day falls on the day nearest `near`."""
    moment = parse_moment(text, source, place)
    us, declared = int(moment.us[0]), moment.kind
    zone = source.zone if kind == "utc" else None
    if declared == "local" and kind == "clock":
        us, declared = us % DAY, "clock"
    if declared == "clock" and kind != "elapsed":
        us += days_towards(us, to_local(near, zone) if zone else near)
        declared = "clock" if kind == "clock" else "local"
    if declared == "local" and zone:
        return int(to_utc(np.array([us]), zone, lambda _: place)[0])
    if declared != kind and not {declared, kind} <= {"elapsed", "clock"}:
        raise InputError(
            f"'{text}' cannot be placed among the data's {KIND_NAMES[kind]}.",
            place=place,
            cure=f"Write it in their form{', or declare data.timezone' if kind == 'utc' else ''}.",
        )
    return us


def span_on(start: str, end: str, kind: Kind, near: int, source: TimeKeys, place: str) -> tuple[int, int]:
    """A declared start and end. An end that is a time of day is the first such after the start."""
    first = moment_on(start, kind, near, source, place)
    last = moment_on(end, kind, first + DAY // 2 + 1, source, place)
    if last <= first:
        raise InputError(
            f"the end ({end}) is not after the start ({start}).", place=place, cure="Correct it."
        )
    return first, last


def declared_for(declared: str | Mapping, subject: str, recording: str, key: str) -> str:
    """The one time, or the subject's, or that of its recording."""
    for name, word in ((subject, "subject"), (recording, f"subject {subject}'s recording")):
        if isinstance(declared, Mapping):
            spelled = (
                name if name in declared else next((one for one in declared if fold(one) == fold(name)), None)
            )
            if spelled is None:
                raise InputError(f"there is no time for {word} '{name}'.", key=f"data.{key}", cure="Add one.")
            declared = declared[spelled]
    return str(declared)


def anchor(times: Times, subject: str, recording: str, source: Source, place: Place) -> Times:
    """Settled times, made real where the study says when they began or on which date."""
    if source.date is not None and times.kind == "clock":
        day = parse_moment(declared_for(source.date, subject, recording, "date"), TimeKeys(), "data.date")
        if day.kind != "local":
            raise InputError("this is no date.", key="data.date", cure="Write it as 2024-03-31.")
        return settle(Times(times.us + day.us[0] // DAY * DAY, "local"), source.zone, place)
    if source.start_time is None:
        return times
    if times.kind != "elapsed":
        cure = (
            "Write 'time_format: elapsed' if they count from it, or move" if times.kind == "clock" else "Move"
        )
        raise InputError(
            f"data.start_time says when time 0 falls, but {source.file} has {KIND_NAMES[times.kind]}. "
            f"{cure} it to the source that it is meant for."
        )
    moment = parse_moment(
        declared_for(source.start_time, subject, recording, "start_time"), source, "data.start_time"
    )
    moment = settle(moment, source.zone, lambda _: "data.start_time")
    return Times(times.us + moment.us[0], moment.kind)
