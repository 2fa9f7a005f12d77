"""What the readers of several formats do with their columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kappa_cli.errors import InputError
from kappa_cli.read.export import Export
from kappa_cli.read.tables.numbers import read_numbers
from kappa_cli.read.tables.table import NoRows, Table, read_table
from kappa_cli.read.times.parse import parse_times
from kappa_cli.study.labels import name_key
from kappa_cli.study.layout import TimeKeys

DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}"


def column_named(table: Table, *names: str) -> str | None:
    """The first of these that the table has, as it spells it."""
    present = {name_key(name): name for name in table.frame}
    return next((present[key] for key in map(name_key, names) if key in present), None)


def require_column(table: Table, *names: str) -> str:
    if name := column_named(table, *names):
        return name
    raise KeyError(names[0])


def read_rows(path: Path, *sought: str) -> Table | None:
    """Every column under the header that has these. None if the header is all there is."""
    try:
        return read_table(path, optional=sought)
    except NoRows:
        return None


def nothing_seen(*columns: str) -> Export:
    rows = pd.DataFrame(columns=["label", *columns], dtype="str").assign(start=0.0, end=0.0)
    return Export(rows, uncoded="negative")


def export_rows(table: Table, *used: str | None, **own: object) -> pd.DataFrame:
    """A reader's `own` columns, and the others that are not `used` and would not be taken for those."""
    reserved = {"start", "end", "label", "subject", "recording", "observer", "layer"}
    kept = {name: cells.array for name, cells in table.frame.items() if name not in {*used, *reserved}}
    return pd.DataFrame(kept | own, table.frame.index, copy=False)


def from_lines(path: Path, lines: dict[int, str], pattern: re.Pattern[str], form: str) -> pd.DataFrame:
    """The named groups of each line."""
    found = []
    for number, line in lines.items():
        if not (match := pattern.fullmatch(line)):
            raise InputError(
                f"'{line[:60]}' is not {form}.",
                place=f"{path}, line {number}",
                cure="Correct it, or delete it.",
            )
        found.append(match.groupdict(""))
    return pd.DataFrame(found, list(lines), list(pattern.groupindex), dtype="str")


def as_seconds(texts: pd.Series) -> np.ndarray:
    """Of numbers that are known to have no thousands marks."""
    return np.array([float(text.replace(",", ".")) for text in texts.tolist()])


def read_seconds(table: Table, column: str) -> np.ndarray:
    """Programs give every time its decimals, so a column of such as 1,800 leaves no doubt."""
    if all("," in text and "." not in text for text in table.frame[column].array.categories if text):
        table = replace(table, decimal=",")
    try:
        return read_numbers(table, column)
    except InputError as error:
        if error.key == "decimal":  # a study's keys do not reach a format's reader
            error.key, error.cure = "", "Use the file as it was exported, or save it without thousands marks."
        raise


def dated(
    table: Table, date: str, time: str, day_first: bool | None, others: Iterable[str] = ()
) -> np.ndarray:
    """Timestamps; or their text, for the study to declare, where the dates could be read either way.

    The file's `other` dates help to show the order of day and month.
    """
    dates, times = (table.frame[name].astype("category").array for name in (date, time))
    readings = _readings([*dates.categories, *others], day_first)
    if len(readings) != 1:
        return (dates.astype("str") + " " + times.astype("str")).to_numpy()
    with_seconds = pd.Series(times.categories).str.replace(r"^(\d+:\d\d)(?![:\d])", r"\1:00", regex=True)
    clock = parse_times(with_seconds, TimeKeys(), lambda at: table.place(np.argmax(times.codes == at)))
    return np.array(readings[0], "datetime64[us]")[dates.codes] + clock.us[times.codes].astype(
        "timedelta64[us]"
    )


def _readings(dates: Sequence[str], day_first: bool | None) -> list[tuple[np.datetime64, ...]]:
    """Those in which every date exists, and the most days follow one another."""
    plain = [re.sub(r"[/.]", "-", date.partition(" ")[0]) for date in dates]
    year = "%Y" if re.search(r"\d{4}", plain[0]) else "%y"
    orders = {True: [f"%d-%m-{year}"], False: [f"%m-%d-{year}"], None: [f"%d-%m-{year}", f"%m-%d-{year}"]}
    found = {}
    for order in ["%Y-%m-%d"] if re.match(r"\d{4}", plain[0]) else orders[day_first]:
        days = pd.to_datetime(plain, format=order, errors="coerce").to_numpy("datetime64[D]")
        if not np.isnat(days).any():
            found[tuple(days)] = np.count_nonzero(np.diff(np.unique(days)).astype(int) == 1)
    return [days for days, following in found.items() if following == max(found.values())]
