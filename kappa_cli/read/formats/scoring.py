"""The scoring of a sleep or EEG recording: stages, events, or both."""

from collections.abc import Mapping
from datetime import datetime, time

import numpy as np
import pandas as pd

from kappa_cli.read.export import Export
from kappa_cli.read.formats.stages import NOT_SCORED, stage_of

USUAL_EPOCH_S = 30.0
EPOCHS_S = (30.0, 20.0, 10.0, 5.0, 4.0)


def scoring(
    rows: pd.DataFrame,
    row_word: str = "line",
    *,
    began: datetime | time | None = None,
    length_s: float | None = None,
    epoch_s: float | None = None,
    meanings: Mapping[str, str] | None = None,
) -> Export:
    """`rows` have a start and end in seconds, and a label. Beside stages, events count only if listed."""
    labels = rows["label"].tolist()
    stages = {label: (meanings or {}).get(label) or stage_of(label) for label in dict.fromkeys(labels)}
    staged = np.array([stages[label] is not None for label in labels], bool)
    has_stages = _are_stages(stages)
    columns = {name: rows[name].to_numpy(float, copy=True) for name in ("start", "end")}
    if has_stages:
        epoch_s = epoch_s or _epoch(columns["start"][staged], columns["end"][staged])
        _fill_ends(columns["start"], columns["end"], staged, epoch_s or USUAL_EPOCH_S)
        length_s = length_s or columns["end"][staged].max()
    if length_s:
        columns |= {"window_start": np.zeros(len(rows)), "window_end": np.full(len(rows), length_s)}
    times = {name: _on_clock(seconds, began) for name, seconds in columns.items()}
    tier = {"tier": np.where(staged, "stages", "events").astype(object)} if has_stages else {}
    rows = pd.DataFrame({name: cells.array for name, cells in rows.items()} | times | tier, rows.index)
    dated = began if isinstance(began, datetime) else None
    if not has_stages:
        return Export(rows, row_word, uncoded="negative", began=dated, starts_recording=bool(length_s))
    return Export(
        rows,
        row_word,
        epoch_s=epoch_s,
        not_scored=tuple(label for label, stage in stages.items() if stage == NOT_SCORED),
        ignore=tuple(label for label, stage in stages.items() if stage is None),
        uncoded="missing",
        began=dated,
        starts_recording=True,
    )


def _are_stages(stages: Mapping[str, str | None]) -> bool:
    """A lone 'awake' or 'R' among other events makes no hypnogram."""
    named = {stage for stage in stages.values() if stage not in (None, NOT_SCORED)}
    return (
        len(named) > 1
        or bool(stages and all(stages.values()))
        or any(stage and "stage" in label.lower() for label, stage in stages.items())
    )


def _epoch(starts: np.ndarray, ends: np.ndarray) -> float | None:
    """The longest usual epoch that every change of stage keeps to. The last stage may be cut short."""
    since = np.append(starts, ends[ends < ends.max()]) - starts.min()
    return next(
        (step for step in EPOCHS_S if np.abs(since - (since / step).round() * step).max() < 0.01), None
    )


def _fill_ends(starts: np.ndarray, ends: np.ndarray, staged: np.ndarray, epoch_s: float) -> None:
    """A stage with no duration lasts until the next, and the last for an epoch."""
    changes = np.unique(starts[staged])
    open_ended = staged & (ends == starts)
    following = np.append(changes[1:], changes[-1] + epoch_s)
    ends[open_ended] = following[changes.searchsorted(starts[open_ended])]


def _on_clock(seconds: np.ndarray, began: datetime | time | None) -> np.ndarray | pd.Index:
    """Timestamps, or times of day where the date is withheld."""
    if began is None:
        return seconds
    zero = began if isinstance(began, datetime) else datetime.combine(datetime(2000, 1, 1), began)
    stamps = np.datetime64(zero, "us") + np.rint(seconds * 1e6).astype("timedelta64[us]")
    return stamps if isinstance(began, datetime) else pd.DatetimeIndex(stamps).strftime("%H:%M:%S.%f")
