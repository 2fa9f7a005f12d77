"""Ready-made interval counts, checked for coherence and added up into the study's intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kappa_cli.counts.count import keep_compared
from kappa_cli.counts.intervals import SLACK, cell_covariates, find_cells, interval_edges
from kappa_cli.counts.table import Counts, binary_tables, binary_tallies
from kappa_cli.errors import Faults, InputError
from kappa_cli.ratings.codebook import Codebook
from kappa_cli.ratings.covariates import NO_VALUE, Covariates, filled_down
from kappa_cli.ratings.ratings import Recording
from kappa_cli.ratings.resolve import with_interval
from kappa_cli.read.account import Account
from kappa_cli.read.epochs import in_order
from kappa_cli.read.files import natural_order
from kappa_cli.read.rows import Input
from kappa_cli.read.sources import inputs
from kappa_cli.read.tables.numbers import read_numbers
from kappa_cli.read.tables.table import Table, positions
from kappa_cli.read.times.calendar import declared_for, moment_on
from kappa_cli.read.times.parse import SECOND, parse_times, time_texts
from kappa_cli.study.labels import BLANKS, name_key, normalise_label
from kappa_cli.study.study import Breaks, Interval, Study
from kappa_cli.study.units import format_duration

MAX_COUNT = 10**9


@dataclass(frozen=True)
class _Rows:
    name: Recording
    table: Table
    rows: NDArray[np.intp]
    time: NDArray[np.int64]
    """Microseconds from the origin."""
    numbers: NDArray[np.float64]
    """By row: n, each observer's positives, each pair's disagreements. NaN where not rated."""
    covariates: dict[str, NDArray[np.int32]]


def read_counts(study: Study, frame: pd.DataFrame | None = None) -> tuple[Study, tuple[Counts, ...], Account]:
    """With the study, its interval filled in."""
    account, covariates, faults = Account(), Covariates(study), Faults([])
    found: dict[tuple[str, ...], _Rows] = {}
    for given in inputs(study, frame, covariates.sought_in_ratings, account, faults):
        with faults.collect():
            for one in _read_file(given, study, covariates):
                if (earlier := found.setdefault(tuple(map(study.data.id_key, one.name)), one)) is not one:
                    raise InputError(
                        f"Subject {one.name} is in both {earlier.table.name} and {one.table.name}. "
                        "Put each recording's counts in one file."
                    )
    faults.raise_any()
    if not (subjects := [found[key] for key in sorted(found, key=lambda key: list(map(natural_order, key)))]):
        raise InputError("No row of counts is left. Check data.where, data.origin and data.skip.")
    decoded = {
        name: covariates.decode(name, np.concatenate([one.covariates[name] for one in subjects]))
        for name in study.covariates
    }
    epoch_s = study.data.all_sources[0].epoch or 0
    steps = np.concatenate([np.diff(one.time) / SECOND for one in subjects])
    step_s = steps.min() if len(steps) else max(one.numbers[0, 0] for one in subjects) * epoch_s
    study = with_interval(study, [one.time[-1] / SECOND + step_s for one in subjects], float(step_s))
    return (
        study,
        tuple(_add_up(subjects, pd.DataFrame(decoded), study, length) for length in study.interval),
        account,
    )


def _read_file(given: Input, study: Study, covariates: Covariates) -> Iterator[_Rows]:
    source = given.source
    renamed = {name_key(name): column for name, column in source.columns.items()}
    names = ("n", *study.observers, *(f"{first}_{second}" for first, second in study.pairs))
    columns = [renamed.get(name_key(name), name) for name in names]
    table = given.read(columns, source.time)
    if not len(table.frame):
        return
    blanks = BLANKS | {normalise_label(label) for label in source.missing}
    numbers = np.column_stack([read_numbers(table, column, blanks) for column in columns])
    _check_coherence(numbers, table, columns, study)
    times = parse_times(time_texts(table, source.time), source, table.place)
    zoned = source.of_observer(*study.observers)
    codes = covariates.encode(table)
    covariates.check_found()
    for whose, own in given.groups(table, times.us):
        subject = Recording(*whose[:2])
        time, kind, own = in_order(times, own, whose, zoned, table, given.account)
        rows = positions(own)
        compared = (numbers[rows, 0] > 0) & ~np.isnan(numbers[rows, 1 + len(study.observers) :]).all(axis=1)
        origin = declared_for(study.data.origin, *subject, "origin")
        firsts = {"firstrow": time[0], "firstshared": time[compared.argmax()]}
        firsts["reference"] = time[
            np.isnan(numbers[rows, 1 + study.observers.index(study.pairs[0][0])]).argmin()
        ]
        zero = firsts.get(name_key(origin))
        time = time - (moment_on(origin, kind, time[0], source, "data.origin") if zero is None else zero)
        _check_room(time, numbers[rows, 0], rows, table, source.epoch or 0)
        kept = _account_for(given, study, time, compared)
        if kept.any():
            values = {
                name: _covariate(name, subject, rows, codes, covariates)[kept] for name in study.covariates
            }
            yield _Rows(subject, table, rows[kept], time[kept], numbers[rows[kept]], values)


def _covariate(
    name: str, subject: Recording, rows: NDArray, codes: dict[str, NDArray], covariates: Covariates
) -> NDArray:
    if name in codes:
        return filled_down(codes[name][rows])
    code = covariates.registered(name, subject)
    return np.full(len(rows), NO_VALUE if code is None else code, np.int32)


def _account_for(given: Input, study: Study, time: NDArray, compared: NDArray) -> NDArray[np.bool_]:
    first, *_, last = study.breaks or (0, np.inf)
    reasons = {
        "before the origin, or within skip": time < max(study.data.skip, first) * SECOND - 1,
        "after the end, or the last break": time >= last * SECOND - 1,
        "no pair rated the interval": ~compared,
    }
    return given.account.keep(reasons)


def _check_coherence(numbers: NDArray[np.float64], table: Table, columns: list[str], study: Study) -> None:
    """Counts that no ratings could have given. Comparisons with NaN, an interval not rated, are false."""

    def refuse(wrong: NDArray[np.bool_], problem: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            cells = ", ".join(f"{name} = {table.frame[name].iloc[row] or 'empty'}" for name in columns)
            raise InputError(f"{table.place(row)} ({cells}): {problem}. Count that interval again.")

    n = numbers[:, 0]
    positive = dict(zip(study.observers, numbers[:, 1:].T, strict=False))
    disagreed = dict(zip(map(frozenset, study.pairs), numbers[:, 1 + len(positive) :].T, strict=True))
    refuse(
        ((numbers < 0) | (numbers % 1 > 0) | (numbers > MAX_COUNT)).any(axis=1),
        "counts are whole numbers from 0 to 10^9",
    )
    refuse((numbers[:, 1:] > np.nan_to_num(n)[:, None]).any(axis=1), f"a count exceeds {columns[0]}")
    for first, second in study.pairs:
        a, b, u = positive[first], positive[second], disagreed[frozenset((first, second))]
        pair = f"{first} and {second}"
        refuse(np.isnan(a + b) != np.isnan(u), f"the positives of {pair} and their disagreements go together")
        refuse(u < np.abs(a - b), f"{pair} disagree less often than their positives differ")
        refuse(u > np.minimum(a + b, 2 * n - a - b), f"{pair} disagree more often than their positives allow")
        refuse(
            (a + b + u) % 2 == 1,
            f"the positives of {pair} and their disagreements must add to an even number",
        )
    for trio in combinations(study.observers, 3):
        if all(frozenset(side) in disagreed for side in combinations(trio, 2)):
            sides = np.array([disagreed[frozenset(side)] for side in combinations(trio, 2)])
            wrong = sides.sum(axis=0) < 2 * sides.max(axis=0)
            refuse(
                wrong | (sides.sum(axis=0) > 2 * n),
                f"no ratings give these disagreements among {', '.join(trio)}",
            )


def _check_room(time: NDArray, n: NDArray, rows: NDArray, table: Table, epoch_s: float) -> None:
    if len(crowded := np.flatnonzero((n[:-1] - 1) * epoch_s * SECOND >= np.diff(time))):
        row = crowded[0]
        raise InputError(
            f"{table.place(rows[row])}: {n[row]:.0f} epochs of {format_duration(epoch_s)} do not fit in the "
            f"{format_duration((time[row + 1] - time[row]) / SECOND)} before the next row. Check "
            "data.epoch; if the times number the intervals, give an interval's length as data.time_unit."
        )


def _add_up(subjects: list[_Rows], by_row: pd.DataFrame, study: Study, interval: Interval) -> Counts:
    epoch_s = study.data.all_sources[0].epoch or 0
    time = np.concatenate([one.time for one in subjects])
    numbers = np.concatenate([one.numbers for one in subjects])
    edges = interval_edges(interval, study.data.skip, time.max() / SECOND, epoch_s)
    edges_us = np.rint((edges - SLACK * epoch_s) * SECOND).astype(np.int64)
    for one in subjects:
        last_epoch = one.time + (one.numbers[:, 0] - 1) * epoch_s * SECOND
        split = np.searchsorted(edges_us, one.time, "right") != np.searchsorted(edges_us, last_epoch, "right")
        if split.any():
            raise InputError(
                f"{one.table.place(one.rows[split.argmax()])}: this row's epochs fall in two intervals, and "
                "counts cannot be split. Make interval and data.skip multiples of the rows' own length."
            )
    cells = find_cells(time, np.cumsum([0, *(len(one.time) for one in subjects)]), edges_us, by_row)
    members = np.array([[study.observers.index(name) for name in pair] for pair in study.pairs])
    both = ~np.isnan(numbers[:, 1 + len(study.observers) :])
    paired = np.column_stack(
        [both[:, (members == at).any(axis=1)].any(axis=1) for at in range(len(study.observers))]
    )
    n, positive, disagreed = np.split(
        np.nan_to_num(numbers).astype(np.int64), [1, 1 + len(study.observers)], axis=1
    )
    counts = Counts(
        scale=Codebook(study.data).scale,
        recordings=tuple(one.name for one in subjects),
        observers=study.observers,
        pairs=study.pairs,
        epoch_s=epoch_s,
        edges_s=edges,
        recording=cells.recording,
        interval=cells.interval,
        tallies=binary_tallies(cells.total(n * paired), cells.total(positive * paired)),
        tables=binary_tables(
            cells.total(n * both),
            cells.total(disagreed),
            cells.total(positive[:, members] * both[:, :, None]),
        ),
        covariates=cell_covariates(by_row, cells, n[:, 0]),
    )
    return keep_compared(counts, trim=not isinstance(interval, Breaks))
