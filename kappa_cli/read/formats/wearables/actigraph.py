"""The epochs and sleep scores that ActiLife exports from an ActiGraph."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kappa_cli.read.export import Export
from kappa_cli.read.formats.columns import DATE, column_named, dated, export_rows, require_column
from kappa_cli.read.formats.format import Format, Sample
from kappa_cli.read.formats.unread import Unread
from kappa_cli.read.tables.table import Table, read_table
from kappa_cli.study.layout import Layout
from kappa_cli.study.units import parse_duration

PERIOD = re.compile(r"Epoch Period \(hh:mm:ss\) (\d+:\d\d:\d\d)")
UNNAMED = ("Axis1", "Axis2", "Axis3", "Steps", "Lux")
"""The first columns of a file with no header, in the modes that record three axes."""


def _recognises(sample: Sample) -> bool:
    return bool(PERIOD.search(sample.text)) or sample.has_columns("Date", "Time", "Axis1")


def _read(path: Path) -> Export:
    sample = Sample(path)
    period, order = PERIOD.search(sample.text), re.search(r"date format ([dM])", sample.text)
    epoch, day_first = parse_duration(period[1]) if period else None, order[1] == "d" if order else None
    if epoch == 0:
        raise Unread(
            "this is raw acceleration, which is not read.",
            place=str(path),
            cure="In ActiLife, export epochs.",
        )
    table = read_table(path, optional=("Axis1",)) if sample.has_columns("Axis1") else _without_header(sample)
    date, time = column_named(table, "Date"), column_named(table, "Time")
    if date and time:
        start = dated(table, date, time, day_first)
    else:
        start = _began(sample, day_first) + pd.to_timedelta(np.arange(len(table.frame)) * (epoch or 0), "s")
    labels = table.frame[require_column(table, "Sleep or Awake?", "Axis1")]
    return Export(export_rows(table, start=start, label=labels), epoch_s=epoch)


def _without_header(sample: Sample) -> Table:
    above = max(
        at for at, line in enumerate(sample.text.splitlines(), 1) if line.lstrip('"').startswith("-----")
    )
    table = read_table(sample.path, layout=Layout(header=False, skip_lines=above))
    names = ["Date", "Time"] if re.fullmatch(DATE, table.frame["1"].iloc[0]) else []
    names += UNNAMED if re.search(r"Mode = (12|13|61)\b", sample.text) else UNNAMED[:1]
    return replace(table, frame=table.frame.rename(columns=dict(zip(table.frame, names, strict=False))))


def _began(sample: Sample, day_first: bool | None) -> pd.Timestamp:
    date, time = (re.search(rf"Start {part} ([\d/.:-]+)", sample.text) for part in ("Date", "Time"))
    if not (date and time):
        raise KeyError("Start Date")
    began = Table(str(sample.path), pd.DataFrame({"date": [date[1]], "time": [time[1]]}))
    if isinstance(stamp := dated(began, "date", "time", day_first)[0], str):
        raise ValueError(f"its first line gives no date format for {date[1]}")
    return pd.Timestamp(stamp)


FORMAT = Format("actigraph", "an export of ActiLife", _recognises, _read)
