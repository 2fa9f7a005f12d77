"""The export of Philips Actiware. Its words are translated, so its epochs are found by their form."""

import csv
import re
from itertools import dropwhile
from pathlib import Path

import pandas as pd

from kappa_cli.errors import InputError
from kappa_cli.read.export import Export
from kappa_cli.read.formats.columns import DATE, dated, export_rows
from kappa_cli.read.formats.documents import numbered_lines
from kappa_cli.read.formats.format import Format, Sample
from kappa_cli.read.tables.table import Table

EPOCH = re.compile(rf'"?\d+"?\s*([,;\t])(?:\s*"?\d+"?\s*\1)*\s*"?{DATE}"?\s*\1\s*"?\d\d?:\d\d')
MEANINGS = {"0": "Sleep", "1": "Wake"}


def _recognises(sample: Sample) -> bool:
    return any(re.search(r"(?i)actiware.*\d\d\.\d\d", line) for line in sample.lines[:4])


def _read(path: Path) -> Export:
    lines = {at: line for at, line in numbered_lines(path).items() if line.strip(' \t,;"')}
    table, above = _epochs(path, lines)
    date, time, *names = dropwhile(lambda name: table.frame[name].iloc[0].isdigit(), table.frame)
    rows = export_rows(table, start=dated(table, date, time, None, set(re.findall(rf"\b{DATE}\b", above))))
    # Sleep/Wake, in every language: a name with a slash, over scores of 0 and 1.
    for name in names:
        labels = set(table.frame[name].array.categories)
        if "/" in name and not any(re.search(r"\d", label) for label in labels - MEANINGS.keys()):
            return Export(rows.assign(label=rows[name]), not_scored=tuple(labels - MEANINGS.keys()))
    return Export(rows, not_scored=("kZ",))


def _epochs(path: Path, lines: dict[int, str]) -> tuple[Table, str]:
    """The last table, which has numbers such as the line's, a date and a time; and the text above it."""
    numbers = list(lines)
    heading = next(
        (at for at in reversed(range(len(numbers))) if _is_heading(lines[numbers[at]])), len(numbers)
    )
    if not (data := numbers[heading + 1 :]) or not (first := EPOCH.match(lines[data[0]])):
        raise InputError(
            "it does not end with a table of epochs.",
            place=str(path),
            cure="In Actiware, export it again with the epoch-by-epoch data.",
        )
    reader = csv.reader((lines[at] for at in numbers[heading:]), delimiter=first[1], skipinitialspace=True)
    names = [name.strip() for name in next(reader) if name.strip()]
    cells = [[cell.strip() for cell in row[: len(names)]] for row in reader]
    if short := [at for at, row in zip(data, cells, strict=True) if len(row) < len(names)]:
        raise ValueError(f"line {short[0]} has too few cells")
    table = Table(
        str(path), pd.DataFrame(cells, data, names, dtype="str").astype("category"), row_word="line"
    )
    return table, "\n".join(lines[at] for at in numbers[:heading])


def _is_heading(line: str) -> bool:
    return (
        line.lstrip('"')[:1].isalpha() and len(re.findall("[,;\t]+", line)) > 2 and not re.search(DATE, line)
    )


FORMAT = Format("actiware", "an export of Actiware", _recognises, _read, MEANINGS)
