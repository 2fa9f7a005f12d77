"""Timed epochs and bare sequences, wide or long."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.read.account import FileAccount
from kappa_cli.read.annotations import Annotations, Whose
from kappa_cli.read.rows import Input
from kappa_cli.read.tables.table import Place, Rows, Table, positions
from kappa_cli.read.times.calendar import anchor, refuse_autumn, settle
from kappa_cli.read.times.parse import DAY, HOUR, SECOND, Kind, Times, parse_times, time_texts
from kappa_cli.study.labels import BLANKS, match_labels
from kappa_cli.study.source import EpochSource
from kappa_cli.study.units import format_duration

MOST_SET_BACK = 0.05
"""Of the rows: more steps back than this are no clock's."""
SAME_TIME_CURES = {
    "local": " If the clocks went back that night, declare data.timezone.",
    "clock": " If the recording passes a day or a change of the clocks, give the dates too.",
}
LOST_HOURS = {
    12: "Add AM and PM, or write them on a clock of 24 hours. If the times are right, sort the rows.",
    24: "If the date is that of the evening, correct it, or name the column of times alone in data.time. "
    "If the dates are right, sort the rows.",
}
LOST_SECONDS = (
    "If a spreadsheet dropped the seconds, use the original file, or write 'shape: sequence' with 'epoch' "
    "and 'start_time'."
)


def read_epochs(given: Input[EpochSource], warnings: list[str]) -> Iterator[Annotations]:
    source = given.source
    timed = source.shape == "epochs"
    table, columns = _read(given, source.time if timed else ())
    if not len(table.frame):
        return
    times = parse_times(time_texts(table, source.time), source, table.place) if timed else None
    groups = list(given.groups(table, times.us if times else None))
    columns = columns or _columns_of_ratings(given, table, [rows for _, rows in groups], warnings)
    for whose, rows in groups:
        labels: dict[str, str | None] = {whose.observer or name: column for name, column in columns.items()}
        own = source.of_observer(*labels)
        if times:
            start, kind, rows = in_order(times, rows, whose, own, table, given.account)
        else:
            start, kind = anchor(_sequence_times(given, table, rows), *whose[:2], own, table.among(rows))
        yield Annotations(*whose[:2], labels, table, rows, start, kind, own, given.account)


def _read(given: Input[EpochSource], time: Sequence[str]) -> tuple[Table, dict[str, str]]:
    """The table, and the column of each observer; a long file's one column goes by no name."""
    source, roster = given.source, given.roster
    named = {roster.named(name): column for name, column in source.columns.items()}
    if source.wide and roster.open and not named:
        return given.read([], time, rest=True), {}
    wide = {name: named.get(name, name) for name in roster.names if name in named or not roster.open}
    columns = wide if source.wide else {"": source.rating or "1"}
    only_source = len(given.study.data.sources) < 2
    needed = [column for name, column in columns.items() if only_source or not name or name in named]
    optional = [] if needed else list(columns.values())
    # Measurements seldom repeat, so they are not held as categories.
    labels, plain = ([], [*time, *needed]) if source.threshold else (needed, time)
    table = given.read(labels, plain, optional)
    if not (found := {name: column for name, column in columns.items() if column in table.frame}):
        raise InputError(
            f"{table.name}: no column is named after an observer. Name its column of labels in 'rating', and "
            f"the observer in 'observer_name'. {did_you_mean(roster.names[0], filter(None, table.header))}"
        )
    return table, found


def _columns_of_ratings(
    given: Input[EpochSource], table: Table, groups: Sequence[Rows], warnings: list[str]
) -> dict[str, str]:
    """For all pairs of a wide file: the columns that mostly hold the study's labels, and vary in time."""
    source = given.source
    if source.threshold or source.other_labels:
        raise InputError(
            "any column may hold ratings, so all pairs cannot be found.",
            place=table.name,
            key="observers",
            cure="List the observers to pair.",
        )
    spoken_for = {*source.subject, *source.recording, *source.time, *source.where, *given.covariates}
    found = {}
    for name in (str(name) for name in table.frame if name not in spoken_for):
        cells = table.frame[name].array
        known, blank = (match_labels(cells.categories, labels) for labels in (source.listed, BLANKS))
        rated = table.lookup(name, lambda text: text in known and text not in blank, bool)  # noqa: B023
        if 2 * rated.sum() <= (~table.lookup(name, blank.__contains__, bool)).sum():
            continue
        if any(np.ptp(cells.codes[rows]) for rows in groups) or given.file.subject:
            found[given.roster.named(name) or name] = name
        else:
            warnings.append(
                f"The column '{name}' never changes within a recording, and is not taken for an observer. "
                "If it is one, list all under 'observers'."
            )
    if not found:
        raise InputError(
            "no column holds the study's labels.", place=table.name, cure="Check the lists of labels."
        )
    return found


def in_order(
    times: Times, rows: Rows, whose: Whose, source: EpochSource, table: Table, account: FileAccount
) -> tuple[NDArray, Kind, Rows]:
    """One recording's times in order, their kind, and their rows. Two rows may not share a time."""
    place, own = table.among(rows), Times(times.us[rows], times.kind)
    _refuse_short_dial(own, place)
    start, kind = anchor(settle(own, source.zone, place, source.one_day), *whose[:2], source, place)
    if (start[1:] > start[:-1]).all():
        return start, kind, rows
    order = np.argsort(start, kind="stable")
    if step := _step_if_set_back(start, start[order]):
        start, kept = _after_set_back(start, step, source, kind, place)
        account.drop("repeated after the clock was set back", np.count_nonzero(~kept))
        return start[kept], kind, positions(rows)[kept]
    start, rows = start[order], positions(rows)[order]
    if len(same := np.flatnonzero(start[1:] == start[:-1])):
        cure = (
            "If a column tells nights or visits apart, name it in data.recording, or pick one with "
            f"data.where. If a row is repeated, delete it.{SAME_TIME_CURES.get(kind, '')}"
        )
        if kind != "elapsed" and 3 * len(same) > len(start) and not (start % (60 * SECOND)).any():
            cure = f"{LOST_SECONDS} {cure}"
        raise InputError(
            f"two rows have the same subject ({whose.subject}), observer and time ({len(same):,} such "
            "for this subject).",
            place=f"{table.place(rows[same[0]])} and {table.line(rows[same[0] + 1])}",
            cure=cure,
        )
    return start, kind, rows


def _refuse_short_dial(times: Times, place: Place) -> None:
    """Rows that run on evenly but for 12 or 24 hours would be sorted into the wrong order."""
    if times.kind == "elapsed" or not len(back := np.flatnonzero(times.us[1:] < times.us[:-1])):
        return
    steps = np.diff(times.us)
    step = np.median(steps)
    if np.mean(np.abs(steps - step) < step / 2) <= 0.5:  # in rows with no order, any step may occur
        return
    at_top = times.kind == "utc" or times.us[back + 1] % DAY < HOUR + step
    for lost, cure in LOST_HOURS.items():
        runs_on = at_top & (np.abs(steps[back] + lost * HOUR - step) < step / 2)
        if runs_on.any() and (lost, times.kind) != (24, "clock"):
            row = int(back[runs_on.argmax()]) + 1
            raise InputError(f"the times go back by {lost} hours here.", place=place(row), cure=cure)


def _step_if_set_back(start: NDArray[np.int64], ordered: NDArray[np.int64]) -> int:
    """The usual step, if the times seldom go back, never to their beginning, and run on over earlier ones."""
    steps = np.diff(start)
    step, back = int(np.median(steps)), steps <= 0
    runs_on = not back[-1] and (steps[1:][back[:-1]] < 1.5 * step).all()  # unlike a mistyped time
    repeats = start[1:].min() > start[0] and np.diff(ordered).min() < 0.6 * step
    return step if runs_on and repeats and back.mean() <= MOST_SET_BACK else 0


def _after_set_back(
    start: NDArray[np.int64], step: int, source: EpochSource, kind: Kind, place: Place
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The times, and the rows to keep."""
    steps = np.diff(start)
    if source.set_back == "run_on":
        return start + np.append(0, np.where(steps > 0, 0, step - steps).cumsum()), np.ones(len(start), bool)
    if source.set_back == "later_wins":
        earliest_after = np.minimum.accumulate(start[::-1])[-2::-1]
        return start, np.append(earliest_after - start[:-1] > 0.6 * step, True)
    row = int((steps <= 0).argmax())
    if kind == "local":
        refuse_autumn(start[row + 1], place, row + 1)
    raise InputError(
        f"the rows from here repeat {format_duration((step - steps[row]) / SECOND)} of those before.",
        place=place(row + 1),
        key="data.set_back",
        cure="If the clock was set back, write 'set_back: run_on'. If the rows are copies, or the later ones "
        "replace the earlier, write 'set_back: later_wins'. If a column tells nights or visits apart, name "
        "it in data.recording.",
    )


def _sequence_times(given: Input, table: Table, rows: Rows) -> Times:
    """Rows follow one another, so an empty one is a gap or nothing, and only the user knows which."""
    numbers: NDArray[np.int64] = table.frame.index[rows].to_numpy()
    epochs = np.arange(len(numbers))
    alone = given.file.subject and not (given.source.observer or given.source.recording or given.source.where)
    if alone and table.first_empty is not None and len(gaps := np.flatnonzero(numbers > table.first_empty)):
        raise InputError(
            f"{table.place(positions(rows)[gaps[0]])}: the row above is empty, which in a sequence moves "
            """every later epoch. Delete it, or write missing: [""] if it is an epoch that nobody rated."""
        )
    return Times(np.rint(epochs * ((given.source.epoch or 0) * SECOND)).astype(np.int64), "elapsed")
