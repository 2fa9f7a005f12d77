"""The observational data that Noldus Observer XT exports as text or Excel."""

from pathlib import Path

import numpy as np

from kappa_cli.read.export import Export
from kappa_cli.read.formats.columns import column_named, export_rows, read_seconds, require_column
from kappa_cli.read.formats.format import Format, Sample
from kappa_cli.read.formats.states import NEVER_STOPPED, paired, unstopped
from kappa_cli.read.spans import refuse
from kappa_cli.read.tables.table import read_table
from kappa_cli.read.times.parse import SECOND, parse_times
from kappa_cli.study.labels import fold
from kappa_cli.study.layout import TimeKeys

TIMES = ("Time_Relative_sf", "Time_Relative_hmsf")
KINDS = {
    "state start": "start",
    "state stop": "stop",
    "state point": "point",
    "point": "point",
    "point event": "point",
}


def _recognises(sample: Sample) -> bool:
    return any(sample.has_columns(time, "Behavior", "Event_Type") for time in TIMES)


def _read(path: Path) -> Export:
    table = read_table(path, optional=("Behavior", "Event_Type"))
    table = table.without((table.frame[require_column(table, "Behavior")] == "").to_numpy(), "a comment")
    if seconds := column_named(table, TIMES[0]):
        start = read_seconds(table, seconds)
    else:
        times = table.frame[require_column(table, *TIMES)].astype("str")
        start = parse_times(times, TimeKeys(time_format="elapsed"), table.place).us / SECOND
    kinds = table.lookup(require_column(table, "Event_Type"), lambda text: KINDS.get(fold(text), ""), object)
    refuse(
        table,
        np.flatnonzero(kinds == "")[:1],
        "this Event_Type is no state's start or stop, nor a point.",
        "Correct it.",
    )
    rows = export_rows(table, start=start, label=table.frame[require_column(table, "Behavior")])
    observation, log = column_named(table, "Observation"), column_named(table, "Event_Log")
    who = column_named(table, "Subject")
    if duration := column_named(table, "Duration_sf"):
        rows = rows.assign(end=start + np.where(kinds == "start", read_seconds(table, duration), 0))[
            kinds != "stop"
        ]
    else:
        last = (
            rows.groupby(observation, observed=True)["start"].transform("max") if observation else start.max()
        )
        keys = [name for name in (observation, log, who, "label") if name]
        rows = paired(rows, kinds.tolist(), keys, np.broadcast_to(last, len(rows)))
    names = [name for name in (who, observation) if name and (table.frame[name] != "").all()]
    rows = rows.assign(
        **{role: table.frame[name] for role, name in zip(("subject", "recording"), names, strict=False)}
    )
    apart = tuple(name for name in (who, log) if name and name in rows)
    return Export(
        rows, not_scored=(NEVER_STOPPED,), uncoded="negative", apart=apart, warnings=unstopped(rows)
    )


FORMAT = Format("observer-xt", "an export of Observer XT", _recognises, _read)
