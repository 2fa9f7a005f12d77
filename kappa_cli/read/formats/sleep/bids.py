"""The events.tsv of BIDS, and SzCORE's use of it."""

from pathlib import Path

import numpy as np

from kappa_cli.read.export import Export
from kappa_cli.read.formats.columns import (
    column_named,
    export_rows,
    nothing_seen,
    read_rows,
    read_seconds,
    require_column,
)
from kappa_cli.read.formats.format import Format, Sample
from kappa_cli.read.formats.scoring import scoring

LABELS = ("eventType", "trial_type")
BACKGROUND = "bckg"
"""SzCORE's one row for a recording with no seizure."""


def _recognises(sample: Sample) -> bool:
    named = "events.tsv" in sample.path.name.lower() and sample.has_columns("onset", "duration")
    return named or any(sample.has_columns("onset", "duration", label) for label in LABELS)


def _read(path: Path) -> Export:
    if not (table := read_rows(path, "onset", "duration")):
        return nothing_seen()
    onset, duration = require_column(table, "onset"), require_column(table, "duration")
    name = column_named(table, *LABELS, "stage", "description", "label", "value")
    labels = table.frame[name].to_numpy(object) if name else np.full(len(table.frame), "event")
    start = np.where(labels == BACKGROUND, np.nan, read_seconds(table, onset))
    rows = export_rows(
        table,
        onset,
        duration,
        start=start,
        end=start + np.nan_to_num(read_seconds(table, duration)),
        label=np.where(labels == BACKGROUND, "", labels),
    )
    length = column_named(table, "recordingDuration")
    return scoring(rows, length_s=np.nan_to_num(read_seconds(table, length)).max() if length else None)


FORMAT = Format("bids", "BIDS events", _recognises, _read)
