"""When each bout starts and ends, in whichever way its rows say so. Bouts are half-open."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.read.tables.table import Place, Table
from kappa_cli.read.times.calendar import ask_for_zone, clocks_changed, refuse_autumn, settle
from kappa_cli.read.times.parse import (
    DAY,
    HOUR,
    KIND_NAMES,
    SECOND,
    Kind,
    Times,
    parse_dotted_lengths,
    parse_lengths,
    parse_times,
    time_texts,
)
from kappa_cli.study.labels import BLANKS, name_key, normalise_label
from kappa_cli.study.layout import DOTTED
from kappa_cli.study.source import BoutSource

MAX_ROWS_NAMED = 200
PREVIOUS, NEXT = ("previous",), ("next",)
OPENS, CLOSES, POINT = range(3)
EDGES = {
    OPENS: ("start", "begin", "on", "onset", "statestart"),
    CLOSES: ("stop", "end", "off", "offset", "statestop"),
    POINT: ("point", "statepoint", "pointevent"),
}
Positions = NDArray[np.intp]


class Spans(NamedTuple):
    rows: Positions
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    kind: Kind


def refuse(table: Table, rows: Positions, problem: str, cure: str) -> None:
    if len(rows):
        lines = ", ".join(table.line(row) for row in rows[:MAX_ROWS_NAMED])
        more = f" and {len(rows) - MAX_ROWS_NAMED:,} more" if len(rows) > MAX_ROWS_NAMED else ""
        raise InputError(problem, place=f"{table.name}, {lines}{more}", cure=cure)


def is_blank(texts: pd.Series) -> NDArray[np.bool_]:
    if texts.dtype.kind != "O":
        return pd.isna(texts.array)
    lowered = pc.utf8_lower(pa.array(texts.astype("str")).fill_null(""))
    return np.asarray(pc.is_in(lowered, pa.array(BLANKS)))


def time_columns(source: BoutSource) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of the starts, and those of the ends or durations."""
    ends = (source.duration,) if source.duration else source.end
    return () if source.start == PREVIOUS else source.start, () if ends == NEXT else ends


def other_ending(source: BoutSource) -> str:
    """The setting that takes the declared durations for ends, or the declared ends for durations."""
    if source.duration:
        return f"end: {[*source.start[:-1], source.duration]} in place of 'duration'"
    return f"duration: {source.end[-1]!r} in place of 'end'"


@dataclass(frozen=True)
class Timing:
    """The times of a whole file's rows, as written."""

    table: Table
    time: Times
    """Of the start; or of the end, where each bout starts as the last one ends."""
    length: NDArray[np.int64]
    is_export: bool
    """The ends in a program's own format come from durations, and are no readings of a clock."""

    def spans(self, rows: Positions, source: BoutSource) -> Spans:
        """One observer's bouts of one recording, across midnight and changes of the clocks."""
        time, length, place = (
            Times(self.time.us[rows], self.time.kind),
            self.length[rows],
            self.table.among(rows),
        )
        if source.start == PREVIOUS and source.duration:
            return Spans(rows, np.cumsum(length) - length, np.cumsum(length), "elapsed")
        if time.kind == "local" and not source.zone:
            _refuse_repeated_hour(time.us, length, place)
            if not self.is_export and (source.fills_gaps or not source.duration):
                _refuse_unseen_change(time.us, length, place)
        if time.kind == "local" and source.end and not self.is_export and length.any():
            return Spans(
                rows, *_settle_both(time.us, time.us + length, source.zone, self.table.among(rows.repeat(2)))
            )
        us, kind = settle(time, source.zone, place, source.one_day)
        if source.start_stop:
            return _paired(self.table, Spans(rows, us, us, kind), source)
        if source.start != PREVIOUS and source.end != NEXT:
            return Spans(rows, us, us + length, kind)  # a duration is real time already
        order = np.argsort(us, kind="stable")
        rows, us = rows[order], us[order]
        if source.end == NEXT:
            return Spans(rows, us, np.append(us[1:], us[-1] + round((source.epoch or 1) * SECOND)), kind)
        return Spans(rows, np.append(us[0], us[:-1]), us, kind)


def read_timing(
    table: Table, timed: Positions, is_bout: NDArray[np.bool_], source: BoutSource, is_export: bool
) -> Timing:
    """Only the `timed` rows are parsed, and only bouts need an end."""
    starts, ends = time_columns(source)
    us, length = np.zeros((2, len(table.frame)), np.int64)
    kind: Kind = "elapsed"
    if len(timed) and (columns := starts or source.end):
        us[timed], kind = parse_times(time_texts(table, columns).iloc[timed], source, table.among(timed))
    if ends and (starts or source.duration):
        texts = time_texts(table, ends)
        blank = is_blank(texts)
        _refuse_unfinished(table, is_bout, blank, source)
        if len(rows := timed[~blank[timed]]):
            length[rows] = _lengths(texts.iloc[rows], Times(us[rows], kind), source, table.among(rows))
            _refuse_negative(table, rows[(length[rows] < 0) & is_bout[rows]], kind, source)
    if source.end_inclusive and source.end:
        length += round(source.tick_s * SECOND)
    return Timing(table, Times(us, kind), length, is_export)


def _refuse_unfinished(table: Table, is_bout: NDArray, blank: NDArray, source: BoutSource) -> None:
    unfinished, cure = is_bout & blank, "Fill it in."
    if source.rating:
        codes = table.frame[source.rating].array.codes
        never_ends = unfinished & ~np.isin(codes, codes[is_bout & ~blank])
        if "point_events" in source.model_fields_set:
            unfinished &= ~never_ends
        elif never_ends.any():
            cure = "Fill it in, or write 'point_events: keep' if rows with this label mark moments."
    refuse(table, np.flatnonzero(unfinished), "a bout starts and has no stop.", cure)


def _refuse_negative(table: Table, rows: Positions, kind: Kind, source: BoutSource) -> None:
    if not (kind == "local" and source.zone):  # the clocks may go back within a bout
        zone = " If the clocks went back that night, declare data.timezone." if kind == "local" else ""
        swapped = source.end and kind in ("elapsed", "clock") and len(rows) > 1
        other = f" If the column holds durations, write {other_ending(source)}." if swapped else ""
        refuse(table, rows, "a bout ends before it starts.", f"Correct its times.{zone}{other}")


def _lengths(texts: pd.Series, start: Times, source: BoutSource, place: Place) -> NDArray[np.int64]:
    if source.duration:
        unit = source.duration_unit or (start.kind == "elapsed" and source.time_unit) or 1.0
        if source.time_format in DOTTED and not source.duration_unit:
            return parse_dotted_lengths(texts, source, place)
        return parse_lengths(texts, unit, source, place)
    end = parse_times(texts, source, place)
    if end.kind != start.kind and {end.kind, start.kind} != {"elapsed", "clock"}:
        problem = f"the starts are {KIND_NAMES[start.kind]} and the ends {KIND_NAMES[end.kind]}."
        raise InputError(problem, place=place(0), cure="Write both in one form.")
    length = end.us - start.us
    if start.kind == "clock":
        length += DAY * ((length < -DAY // 2) | ((length < 0) & (end.us == 0)))
    return length


def _settle_both(
    start: NDArray, end: NDArray, zone: str | None, place: Place
) -> tuple[NDArray, NDArray, Kind]:
    times = np.column_stack([start, end]).ravel()
    fresh = np.flatnonzero(np.append(True, times[1:] != times[:-1]))  # a bout may start as the last one ends
    us, kind = settle(Times(times[fresh], "local"), zone, lambda at: place(int(fresh[at])))
    start, end = us.repeat(np.diff(fresh, append=len(times))).reshape(-1, 2).T
    if (end < start).any():
        raise InputError(
            "a bout ends before it starts.",
            place=place(2 * int((end < start).argmax())),
            cure="Correct its times.",
        )
    return start, end, kind


def _refuse_repeated_hour(us: NDArray[np.int64], length: NDArray[np.int64], place: Place) -> None:
    """The starts go back once, or a bout starts an hour before the last one ends."""
    steps = np.diff(us)
    back = (steps < 0) & (steps > -HOUR)
    for row in np.flatnonzero((back & (back.sum() == 1)) | (np.abs(steps - length[:-1] + HOUR) <= SECOND)):
        refuse_autumn(us[row + 1], place, int(row) + 1)


def _refuse_unseen_change(us: NDArray[np.int64], length: NDArray[np.int64], place: Place) -> None:
    """A bout or a pause across a change of the clocks is an hour too long or too short, and shows no sign."""
    edges = np.sort(np.append(us, us + length))
    if clocks_changed(edges[0], edges[-1]):
        after = edges[bisect_left(edges, True, key=partial(clocks_changed, edges[0]))]
        row = int(np.argmax((us == after) | (us + length == after)))
        raise ask_for_zone("in some countries the clocks changed about this time.", place(row))


def _paired(table: Table, marks: Spans, source: BoutSource) -> Spans:
    """Each START row with the next STOP row of its label."""
    assert source.start_stop
    words = {word: edge for edge, spelled in EDGES.items() for word in spelled}
    cells = table.frame[source.start_stop].iloc[marks.rows]
    edges = np.array([words.get(name_key(cell), -1) for cell in cells])
    problem = f"the column '{source.start_stop}' says neither START, STOP nor POINT."
    refuse(table, marks.rows[edges < 0], problem, "Correct it, or leave such rows out with data.where.")
    labels = [""] * len(edges)
    if source.rating and source.rating != source.start_stop:
        labels = list(map(normalise_label, table.frame[source.rating].iloc[marks.rows]))
    opened: dict[str, int] = {}
    bouts, astray = [], []
    for at in np.argsort(marks.start, kind="stable"):
        if edges[at] == POINT:
            bouts.append((at, at))
        elif edges[at] == CLOSES and labels[at] in opened:
            bouts.append((opened.pop(labels[at]), at))
        elif edges[at] == CLOSES or opened.setdefault(labels[at], at) != at:
            astray.append(at)
    refuse(
        table,
        marks.rows[sorted([*astray, *opened.values()])],
        "the START and STOP rows of this label do not take turns.",
        "Add the row that is lacking. If a column tells animals or visits apart, add it to data.subject, or "
        "pick one with data.where.",
    )
    first, last = np.array(bouts, np.intp).reshape(-1, 2).T
    return Spans(marks.rows[first], marks.start[first], marks.start[last], marks.kind)
