"""Tables as data, apart from any format, and numbers as they stand in them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from kappa_cli.messages import printable
from kappa_cli.present.text.columns import footnote_marks
from kappa_cli.present.words import true_minus

MAX_DETAILED_PAIRS = 6


@dataclass(frozen=True)
class ResultTable:
    """All cells are plain text. The first column names the rows."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    """Empty, or for each row its footnote or ""."""

    @classmethod
    def of_columns(cls, title: str, columns: Mapping[str, Iterable[str]], notes: Sequence[str] = ()) -> Self:
        return cls(title, list(columns), list(zip(*columns.values(), strict=True)), notes)

    def marked(self) -> tuple[list[list[str]], list[str]]:
        """The rows as typeset, each with the mark of its note, and each distinct note once."""
        marks = footnote_marks(self.notes)
        rows = [
            [f"{printable(name)} {marks.get(note, '')}".rstrip(), *map(_typeset, cells)]
            for (name, *cells), note in zip(self.rows, self.notes or [""] * len(self.rows), strict=True)
        ]
        return rows, [f"{mark} {note}" for note, mark in marks.items()]


def _typeset(cell: str) -> str:
    """A line may break before an interval, but not within it."""
    number, bracket, interval = true_minus(printable(cell)).partition("(")
    return "–" if cell == "-" else number + bracket + interval.replace(" ", "\N{NO-BREAK SPACE}")


@dataclass(frozen=True)
class Part:
    """The tables of one pair or panel, or those that compare them."""

    title: str
    tables: Sequence[ResultTable]


@dataclass(frozen=True)
class Presentation:
    parts: Sequence[Part]
    remarks: Sequence[str]


def number(value: float, digits: int = 3) -> str:
    return "-" if pd.isna(value) else f"{value:z,.{digits}f}"


def se(value: float) -> str:
    return "<0.0001" if 0 < value < 0.0001 else number(value, 4)


def limits(lower: float, upper: float, digits: int = 3) -> str:
    return "-" if pd.isna(lower) else f"{number(lower, digits)} to {number(upper, digits)}"


def with_limits(row: Any, digits: int = 3) -> str:
    """Of a row of a long table."""
    interval = "" if pd.isna(row.lower) else f" ({limits(row.lower, row.upper, digits)})"
    return number(row.estimate, digits) + interval


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value)


def ci(level: float) -> str:
    return f"{level * 100:g}% CI"


def in_full(command: str) -> str:
    return f"kappa {command} --format csv gives all statistics of each pair."


def wide_table(
    title: str, rows: pd.DataFrame, names: pd.Series, columns: Mapping[str, str], cell: Any = with_limits
) -> Iterable[ResultTable]:
    """A long table's statistics side by side under the headings in `columns`, if it has any of them.

    `names` gives each row's place, by the same index.
    """
    wanted = rows[rows["statistic"].isin(columns)]
    cells: dict[str, dict[str, str]] = {}
    notes: dict[str, dict[str, list[str]]] = {}
    for name, row in zip(names.loc[wanted.index], wanted.itertuples(), strict=True):
        cells.setdefault(name, {})[row.statistic] = cell(row)
        if row.note:
            notes.setdefault(name, {}).setdefault(row.note, []).append(columns[row.statistic])
    present = [statistic for statistic in columns if statistic in set(rows["statistic"])]
    body = [[name, *(found.get(statistic, "-") for statistic in present)] for name, found in cells.items()]
    footnotes = [
        "; ".join(f"{', '.join(headings)}: {note}" for note, headings in notes.get(name, {}).items())
        for name in cells
    ]
    return [ResultTable(title, ["", *(columns[each] for each in present)], body, footnotes)] if body else []
