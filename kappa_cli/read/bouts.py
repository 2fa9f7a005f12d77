"""Bouts: which rows are bouts, and when their observer was watching."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.read.account import FileAccount
from kappa_cli.read.annotations import Annotations, Whose
from kappa_cli.read.endings import refuse_swapped_ending
from kappa_cli.read.overlays import refuse_overlays
from kappa_cli.read.rows import Input
from kappa_cli.read.spans import NEXT, PREVIOUS, Positions, Spans, is_blank, read_timing, refuse, time_columns
from kappa_cli.read.tables.header import ColumnError
from kappa_cli.read.tables.numbers import read_numbers
from kappa_cli.read.tables.table import NoRows, Table, positions, read_table
from kappa_cli.read.times.calendar import anchor, settle, span_on
from kappa_cli.read.times.parse import SECOND, Times, parse_moment, parse_times, time_texts
from kappa_cli.study.labels import BLANKS, fold, match_labels, name_key
from kappa_cli.study.source import BoutSource, Window
from kappa_cli.study.units import format_duration

BOUT, MARKER, IGNORED, NOTHING, UNFINISHED = range(5)
NO_BOUT = {
    MARKER: "marker of the window",
    IGNORED: "label ignored",
    NOTHING: "watched, and saw nothing",
    UNFINISHED: "neither a label nor an end",
}
NO_SPANS = Spans(np.zeros(0, np.intp), np.zeros(0, np.int64), np.zeros(0, np.int64), "elapsed")


def read_bouts(given: Input[BoutSource], warnings: list[str]) -> Iterator[Annotations]:
    try:
        table, source = _read(given)
    except NoRows:
        if not (given.source.fills_gaps and given.file.observer):
            raise
        if given.named.observer:
            warnings.append(f"{given.file.path} is empty, which is read as 'watched, and saw nothing'.")
            yield without_bouts(given.named, given.source, str(given.file.path), given.account)
        return
    if not len(table.frame):
        return
    roles = _roles(table, source)
    if len(unfinished := np.flatnonzero(roles == UNFINISHED)):
        more = f", like {len(unfinished) - 1:,} more" if len(unfinished) > 1 else ""
        warnings.append(
            f"{table.place(unfinished[0])} has neither a label nor an end, and is left out{more}."
        )
    # Where one row's time bounds another's bout, ignored rows have a time too.
    is_timed = roles <= (IGNORED if source.start == PREVIOUS or source.end == NEXT else MARKER)
    timing = read_timing(table, np.flatnonzero(is_timed), roles == BOUT, source, bool(given.export))
    layers = np.nan_to_num(read_numbers(table, source.layer)) if source.layer else None
    found = []
    for whose, group in given.groups(table, timing.time.us):
        rows, own = positions(group), source.of_observer(whose.observer)
        timed = rows[is_timed[rows]]
        spans = timing.spans(timed, own) if len(timed) else NO_SPANS
        given.account.drop("a STOP row, joined to its START", len(timed) - len(spans.rows))
        for role, reason in NO_BOUT.items():
            given.account.drop(
                reason, np.count_nonzero(roles[np.append(spans.rows, rows[~is_timed[rows]])] == role)
            )
        if one := _bouts(whose, table, rows, spans, roles[spans.rows], own, given.account):
            found.append(replace(one, layer=None if layers is None else layers[one.rows]))
        else:
            warnings.append(
                f"{whose.observer} has fewer than two markers for subject {whose.subject}, so no window: "
                "those ratings are left out."
            )
    refuse_swapped_ending(found, timing, source)
    _refuse_inclusive_ends(found, timing.length[roles == BOUT], source)
    refuse_overlays(found, given)
    yield from found


def _read(given: Input[BoutSource]) -> tuple[Table, BoutSource]:
    source = given.source
    bounds = [getattr(source.window, name, None) for name in ("start_column", "end_column")]
    labelled = list(filter(None, [source.rating, source.start_stop, source.layer, *bounds]))
    starts, ends = time_columns(source)
    try:
        return given.read(labelled, [*starts, *ends], given.export.apart if given.export else ()), source
    except ColumnError as error:
        if "start" in source.model_fields_set or list(error.absent) != ["start"] or source.fills_gaps:
            raise
        used = {*labelled, *ends, *source.subject, *source.recording, source.observer}
        if set(map(name_key, read_table(given.content, layout=source).frame)) - {
            name_key(str(name)) for name in used
        }:
            raise
    # States that fill the time, in a file with no column that could hold their starts.
    return _read(replace(given, source=source.model_copy(update={"start": PREVIOUS})))


def _roles(table: Table, source: BoutSource) -> NDArray[np.int8]:
    roles, unlabelled = np.full(len(table.frame), BOUT, np.int8), np.ones(len(table.frame), bool)
    if source.rating:
        labels = table.frame[source.rating].array.categories
        listed = match_labels(labels, source.listed)
        kept = match_labels(labels, source.where.get(source.rating, labels))
        ignores_others = name_key(source.other_labels or "") == "ignore"

        def role(text: str) -> int:
            if listed.get(text) in source.markers:
                return MARKER
            unwanted = (
                listed[text] in source.ignore
                if text in listed
                else ignores_others and fold(text) not in BLANKS
            )
            return IGNORED if unwanted or text not in kept else BOUT

        roles = table.lookup(source.rating, role, np.int8)
        unlabelled = table.lookup(
            source.rating, lambda text: fold(text) in BLANKS and text not in listed, bool
        )
    no_start, no_end = (is_blank(time_texts(table, one)) if one else None for one in time_columns(source))
    if source.rating and no_end is not None:
        roles[unlabelled & no_end] = UNFINISHED
    roles[np.logical_and.reduce([unlabelled, *(one for one in (no_start, no_end) if one is not None)])] = (
        NOTHING
    )
    return roles


def without_bouts(whose: Whose, source: BoutSource, name: str, account: FileAccount) -> Annotations:
    """Of an observer who watched and saw nothing."""
    table, rows = Table(name, pd.DataFrame()), NO_SPANS.rows
    if source.markers:
        source = source.model_copy(update={"window": None})
    found = _bouts(whose, table, rows, NO_SPANS, rows, source.of_observer(whose.observer), account)
    assert found
    return replace(found, labels={whose.observer: None})


def _bouts(
    whose: Whose,
    table: Table,
    rows: Positions,
    spans: Spans,
    roles: NDArray,
    source: BoutSource,
    account: FileAccount,
) -> Annotations | None:
    """None if markers should give the window, and do not."""
    start, end = spans.start.copy(), spans.end.copy()
    window = _window(table, rows, spans, roles, source)
    if source.markers and not window:
        account.drop("fewer than two markers, so no window", np.count_nonzero(roles == BOUT))
        return None
    if len(start) and source.start == PREVIOUS and not source.duration:
        if not window and spans.kind != "elapsed":
            cure = "Give a window with its start, or write 'time_format: elapsed' if the times count from it."
            refuse(table, spans.rows[:1], "nothing says when this first bout starts.", cure)
        start[0] = min(window.us[0] if window else 0, end[0])
    if window and len(start) and source.end == NEXT:
        end[-1] = max(window.us[1], start[-1])
    kept, points = roles == BOUT, (roles == BOUT) & (start == end)
    if source.point_events == "refuse":
        cure = "Write 'point_events: keep' to score it as one epoch, or list its label under 'ignore'."
        refuse(table, spans.rows[points], "a point event, which has no duration.", cure)
    if source.point_events == "drop" or source.start == PREVIOUS or source.end == NEXT:
        account.drop("point event", points.sum())
        kept &= ~points
    order = np.flatnonzero(kept)[np.argsort(start[kept], kind="stable")]
    us, kind = np.concatenate([start[order], end[order], window.us if window else start[:0]]), spans.kind
    if len(us):
        times = Times(us, window.kind if window else kind)
        us, kind = anchor(times, whose.subject, whose.recording, source, lambda _: table.name)
    start, end, bounds = np.split(us, [len(order), 2 * len(order)])
    return Annotations(
        *whose[:2], {whose.observer: source.rating}, table, spans.rows[order], start, kind, source, account,
        end=end, window=bounds if window else None, stand_in=None if len(order) else rows[:1],
    )  # fmt: skip


def _window(table: Table, rows: Positions, spans: Spans, roles: NDArray, source: BoutSource) -> Times | None:
    if not isinstance(window := source.window, Window):
        return None
    if window.markers:
        marks = np.unique(spans.start[roles == MARKER])
        return Times(marks[[0, -1]], spans.kind) if len(marks) > 1 else None
    bounds, place = [], "data.window"
    for text, column in ((window.start, window.start_column), (window.end, window.end_column)):
        if column and len(rows):
            cells, place = table.frame[column].array, table.place(rows[0])
            text = next((cells[row] for row in rows if cells[row]), None)
            if (
                text and len(spans.rows) and spans.kind == "elapsed"
            ):  # in the file's own unit and decimal mark
                text = format_duration(
                    parse_times(pd.Series([text]), source, table.among(rows)).us[0] / SECOND
                )
        if not text:
            return None
        bounds.append(text)
    first = Times(spans.start, spans.kind)
    if not len(spans.rows):
        first = settle(parse_moment(bounds[0], source, place), source.zone, lambda _: place)
    return Times(
        np.array(span_on(bounds[0], bounds[1], first.kind, int(first.us.min()), source, place)), first.kind
    )


def _refuse_inclusive_ends(found: list[Annotations], lengths: NDArray[np.int64], source: BoutSource) -> None:
    """Ends that name a bout's last frame leave one frame between bouts, and one-frame bouts no length."""
    unit = source.tick_s * SECOND
    if source.end_inclusive is not None or not all(time_columns(source)) or source.duration or not found:
        return
    if (
        np.abs(lengths / unit - np.rint(lengths / unit)).max(initial=0) > 1e-3
        or 2 * unit < (source.epoch or 0) * SECOND
    ):
        return
    gaps = np.rint(
        np.concatenate([one.start[1:] - one.end[:-1] for one in found if one.end is not None]) / unit
    )
    tiled = len(gaps) > 2 and (gaps == 1).mean() > 0.8
    if gaps.all() and (tiled or (source.time_unit and lengths.any() and not lengths.all())):
        sign = "each bout starts one step after the last" if tiled else "some bouts end where they start"
        raise InputError(
            f"{sign}, so an end may be the last frame or second of its bout.",
            place=found[0].table.name,
            key="data.end_inclusive",
            cure="If it is, write 'end_inclusive: true'; if it is the first after the bout, "
            "'end_inclusive: false'.",
        )
