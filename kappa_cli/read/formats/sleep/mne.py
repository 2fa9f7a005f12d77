"""The annotations that MNE saves as .txt or .csv."""

import re
from datetime import datetime, timedelta
from pathlib import Path

from kappa_cli.read.export import Export
from kappa_cli.read.formats.columns import as_seconds, from_lines, read_seconds, require_column
from kappa_cli.read.formats.documents import numbered_lines
from kappa_cli.read.formats.format import Format, Sample
from kappa_cli.read.formats.scoring import scoring
from kappa_cli.read.tables.table import read_table
from kappa_cli.read.times.parse import DAY, SECOND, YEAR_FIRST, parse_times
from kappa_cli.study.layout import TimeKeys

COLUMNS = ("onset", "duration", "description")
COMMENT = re.compile(r"^# ?(MNE-Annotations|onset, ?duration, ?description)", re.MULTILINE)


def _recognises(sample: Sample) -> bool:
    """In a .csv, onsets that are numbers have no settled unit."""
    dated = any(re.match(YEAR_FIRST, row[0]) for row in sample.rows[:5])
    return bool(COMMENT.search(sample.text)) or (dated and sample.has_columns(*COLUMNS))


def _read(path: Path) -> Export:
    return _read_txt(path) if COMMENT.search(Sample(path).text) else _read_csv(path)


def _read_txt(path: Path) -> Export:
    lines = numbered_lines(path)
    comments = "\n".join(line for line in lines.values() if line.startswith("#"))
    origin = re.search(r"orig_time *: *(\d{4}-.*\d)", comments)
    # Commas are not escaped, so they belong to the description unless more columns follow it.
    label = "(?P<label>[^,]*),.*" if re.search("description *,", comments) else "(?P<label>.*)"
    row = re.compile(rf"\s*(?P<start>-?\d[\d.e+-]*)\s*,\s*(?P<end>\d[\d.e+-]*)\s*,{label}")
    data = {at: line for at, line in lines.items() if not line.startswith("#")}
    rows = from_lines(path, data, row, "an onset, a duration and a description")
    start = as_seconds(rows["start"])
    rows = rows.assign(start=start, end=start + as_seconds(rows["end"]), label=rows["label"].str.strip())
    return scoring(rows, began=datetime.fromisoformat(origin[1]).replace(tzinfo=None) if origin else None)


def _read_csv(path: Path) -> Export:
    """With no date of measurement, MNE counts from the start of 1970."""
    table = read_table(path, optional=COLUMNS)
    onset, duration, description = (require_column(table, name) for name in COLUMNS)
    us = parse_times(table.frame[onset].astype("str"), TimeKeys(), table.place).us
    zero = int(us.min()) if us.min() > 365 * DAY else 0
    start = (us - zero) / SECOND
    rows = table.frame[[]].assign(
        start=start, end=start + read_seconds(table, duration), label=table.frame[description]
    )
    return scoring(rows, began=datetime(1970, 1, 1) + timedelta(microseconds=zero) if zero else None)


FORMAT = Format("mne", "MNE's annotations", _recognises, _read)
