"""activPAL's events, in the plain and the extended export."""

from pathlib import Path

import numpy as np

from kappa_cli.read.export import Export
from kappa_cli.read.formats.columns import export_rows, read_seconds, require_column
from kappa_cli.read.formats.format import Format, Sample
from kappa_cli.read.tables.table import read_table
from kappa_cli.read.times.parse import SECOND, parse_times
from kappa_cli.study.layout import TimeKeys

LAYOUTS = (
    ("Time", "Interval (s)", "DataCount (samples)"),
    ("Time", "Duration (s)", "Time(approx)", "Event Type"),
)
NOT_WORN = "4"
MEANINGS = {"0": "sedentary", "1": "standing", "2": "stepping", "2.1": "cycling"}
MEANINGS |= {"3.1": "lying", "3.2": "lying", "5": "seated transport"}
EPOCH_S = 1.0


def _recognises(sample: Sample) -> bool:
    return any(sample.has_columns(*names) for names in LAYOUTS)


def _read(path: Path) -> Export:
    table = read_table(path, optional=("Time", "Interval (s)", "Duration (s)"))
    time, length = require_column(table, "Time"), require_column(table, "Interval (s)", "Duration (s)")
    code = require_column(table, "ActivityCode", "Event Type")
    start = parse_times(
        table.frame[time].astype("str").str.strip("#"), TimeKeys(time_format="serial"), table.place
    ).us
    end = start + np.rint(read_seconds(table, length) * SECOND)
    times = {"start": start.astype("datetime64[us]"), "end": end.astype("datetime64[us]")}
    rows = export_rows(table, time, length, **times, label=table.frame[code])
    return Export(rows, epoch_s=EPOCH_S, not_scored=(NOT_WORN,), uncoded="missing")


FORMAT = Format("activpal", "activPAL's events", _recognises, _read, MEANINGS)
