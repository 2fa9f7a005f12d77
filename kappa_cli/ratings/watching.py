"""Who watched each recording, and for how long."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kappa_cli.errors import InputError
from kappa_cli.ratings.coding import Coded
from kappa_cli.ratings.ratings import MISSING, Recording
from kappa_cli.read.annotations import Whose
from kappa_cli.read.bouts import without_bouts
from kappa_cli.read.files import some
from kappa_cli.read.register import Entry, Register
from kappa_cli.read.spans import NEXT
from kappa_cli.read.times.calendar import moment_on, settle, span_on
from kappa_cli.read.times.parse import DAY, SECOND, parse_moment
from kappa_cli.study.labels import match_labels, name_key
from kappa_cli.study.source import BoutSource

Span = tuple[int, int]
OUTSIDE = "outside the window"


def add_silent_observers(
    recordings: dict[Recording, list[Coded]], parts: Sequence[Coded], register: Register | None
) -> None:
    """An observer of bouts with no row for a recording may have seen nothing, or not have watched."""
    coders = {name: part for part in parts for name in part.values if part.uncoded != MISSING}
    unclear: dict[str, list[str]] = {}
    for recording, own in recordings.items():
        present = {name for part in own for name in part.values}
        listed = _listed(recording, own, register)
        for name, like in coders.items():
            source = like.source
            assert isinstance(source, BoutSource)
            if name in present or _is_left_out(recording, source):
                continue
            if source.absent == "saw_nothing" if listed is None else name_key(name) in listed:
                found = without_bouts(Whose(*recording, name), source, like.account.name, like.account)
                codes = {name: like.values[name][:0]}
                own.append(
                    Coded(**vars(found), values=codes, covariates={}, step=like.step, uncoded=like.uncoded)
                )
            elif listed is None and not (source.absent or source.markers):
                unclear.setdefault(name, []).append(str(recording))
    if unclear:
        lists = [f"{name} has no row for {some(own, 5, '; ')}" for name, own in unclear.items()]
        if len(lists) > 3:
            lists[2:] = [f"{len(lists) - 2} more observers lack some too"]
        raise InputError(
            f"{', and '.join(lists)}. Unless an id is mistyped, this can mean two things.",
            key="data.absent",
            cure="Write 'absent: saw_nothing' if they watched and there was nothing to code, or "
            "'absent: not_watched' if they did not rate those. If it varies, or if there are recordings in "
            "which nobody saw anything, list each recording's observers in data.recordings.",
        )


def _listed(
    recording: Recording, parts: Sequence[Coded], register: Register | None
) -> Collection[str] | None:
    """Who rated it, by the table of recordings. A name mistyped there must not pass for an absence."""
    if not (register and register.has_observers and (entry := register.find(*recording))):
        return None
    for name in (name for part in parts if part.uncoded != MISSING for name in part.values):
        if name_key(name) not in entry.observers:
            raise InputError(
                f"{name} is not among the observers of {recording}, and yet has rows for it.",
                place=register.table.place(entry.rows[0]),
                cure="Add the name, or correct its spelling.",
            )
    return entry.observers


def _is_left_out(recording: Recording, source: BoutSource) -> bool:
    """Whether `where` picks other subjects or recordings."""
    ids = {source.subject: recording.subject, source.recording: recording.name}
    return any(
        (column,) in ids and not match_labels([ids[column,]], kept) for column, kept in source.where.items()
    )


def entry_span(entry: Entry, register: Register, like: Coded) -> Span:
    """On the scale of time of that part. A bound that the table leaves empty is the part's own."""
    keys = register.spec
    inherited = {
        key: getattr(like.source, key)
        for key in ("timezone", "time_format")
        if key not in keys.model_fields_set
    }
    keys, place = keys.model_copy(update=inherited), register.table.place(entry.rows[0])
    first, last = like.extent
    start = entry.start or ("0" if like.kind == "elapsed" else "")
    if (
        start
        and like.kind != "elapsed"
        and last - first > 1.5 * DAY
        and parse_moment(start, keys, place).kind == "clock"
    ):
        raise InputError(
            f"'{start}' could be on any of the days of {like.table.name}.", place=place, cure="Add the date."
        )
    near = (first + last) // 2
    if start and entry.end:
        return span_on(start, entry.end, like.kind, near, keys, place)
    return (
        moment_on(start, like.kind, near, keys, place) if start else first,
        moment_on(entry.end, like.kind, last, keys, place) if entry.end else last + DAY,
    )


@dataclass(frozen=True)
class Watched:
    parts: list[Coded]
    """Each with a window, if it has bouts."""
    start: int | None = None
    end: int | None = None
    """Where the table of recordings gives them."""


def set_windows(recording: Recording, parts: list[Coded], register: Register | None) -> Watched:
    """The parts share a scale of time already."""
    placed = [part for part in parts if part.is_placed]
    entry = register.require(*recording) if register and register.has_times else None
    start = end = None
    if register and entry and (entry.start or entry.end):
        if not placed:  # nobody saw anything
            moment = settle(
                parse_moment(entry.start or "0", register.spec, register.table.name), register.spec.zone, str
            )
            placed = [replace(parts[0], window=moment.us.repeat(2), kind=moment.kind)]
        first, last = entry_span(entry, register, min(placed, key=lambda part: np.ptp(part.extent)))
        start, end = (
            first if entry.start or placed[0].kind == "elapsed" else None,
            last if entry.end else None,
        )
    declared = None if start is None or end is None else (start, end)
    found = [_within(part, declared) if part.end is not None else part for part in parts if part.is_placed]
    if silent := [part for part in parts if not part.is_placed and part.uncoded != MISSING]:
        extents = [part.extent for part in found]
        if span := declared or (extents and (min(one[0] for one in extents), max(one[1] for one in extents))):
            found += [replace(part, window=np.array(span), kind=placed[0].kind) for part in silent]
    return Watched(found, start, end)


def _within(part: Coded, declared: Span | None) -> Coded:
    assert part.end is not None
    if part.window is None and declared:
        part.window = np.array(declared)
        if getattr(part.source, "end", ()) == NEXT:
            part.end[-1] = max(part.end[-1], declared[1])
    elif part.window is None:
        _refuse_coded_window(part)
        part.window = np.array([part.start[0], max(part.end.max(), part.start[-1] + 1)])
    first, last = part.extent
    part.drop(OUTSIDE, np.flatnonzero(~part.touching(first, last)))
    return part.between(first, last)


def _refuse_coded_window(part: Coded) -> None:
    """Time before an observer's first bout would be lost, with the bouts that only others saw there."""
    assert part.end is not None
    (codes,) = part.values.values()
    gaps = part.start[1:] - np.maximum.accumulate(part.end)[:-1]
    codes_every_moment = gaps.max(initial=0) <= max(part.step, SECOND / 10) and (codes == part.uncoded).any()
    if part.uncoded != MISSING and not codes_every_moment:
        raise InputError(
            "bouts cannot show when their observer was watching, if uncoded time counts as a rating.",
            place=part.table.name,
            key="data.window",
            cure="Give the time that was watched, such as window: {start: 0, end: 10min}, or each "
            "recording's "
            "start and end in data.recordings.",
        )
