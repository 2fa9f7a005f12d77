"""BORIS's tabular and aggregated events, of versions 7 to 9."""

import csv
import re
from pathlib import Path

import numpy as np

from kappa_cli.read.export import Export
from kappa_cli.read.formats.behaviour.boris import ANIMAL, MEDIA, OBSERVATION, OF_MEDIA, as_export, media_name
from kappa_cli.read.formats.columns import (
    column_named,
    export_rows,
    nothing_seen,
    read_rows,
    read_seconds,
    require_column,
)
from kappa_cli.read.formats.format import Format, Sample
from kappa_cli.read.tables.table import Table

OFFSET = "Time offset (s)"
LAYOUTS = (
    ("Start (s)", "Stop (s)", OBSERVATION),
    ("Time", "Behavior type"),
    ("Time", "Status", "Media file path"),
)


def _recognises(sample: Sample) -> bool:
    return any(sample.has_columns(ANIMAL, "Behavior", *names) for names in LAYOUTS)


def _read(path: Path) -> Export:
    if not (table := read_rows(path, ANIMAL, "Behavior")):
        return nothing_seen("subject", OBSERVATION, ANIMAL, MEDIA, OF_MEDIA.column)
    start, stop = require_column(table, "Start (s)", "Time"), column_named(table, "Stop (s)")
    behavior, animal = require_column(table, "Behavior"), require_column(table, ANIMAL)
    table = table.without(table.lookup(behavior, "".__eq__, bool), "no behavior")
    observation = column_named(table, OBSERVATION)
    above = {} if observation else _preamble(path)  # version 7 puts these above a tabular export
    offset = read_seconds(table, OFFSET) if OFFSET in table.frame else _number(above.get(OFFSET, "0"))
    source = column_named(table, "Source", "Media file", "Media file path")
    media = table.lookup(source, _first_media, object) if source else np.full(len(table.frame), "")
    length = _lengths(table, media)
    own = {
        OBSERVATION: table.frame[observation].array if observation else above.get(OBSERVATION, path.stem),
        ANIMAL: table.frame[animal].array,
        MEDIA: media,
        "label": table.frame[behavior].array,
        "start": read_seconds(table, start),
        **({"end": read_seconds(table, stop)} if stop else {}),
        "window_start": offset + 0 * length,
        "window_end": offset + length,
    }
    rows = export_rows(table, start, stop, observation, animal, **own)
    if stop:
        return as_export(rows, None)
    return as_export(
        rows, table.lookup(require_column(table, "Status", "Behavior type"), str.lower, object).tolist()
    )


def _preamble(path: Path) -> dict[str, str]:
    lines = [
        line for line in reversed(Sample(path).lines) if line.lstrip('"').startswith((OBSERVATION, OFFSET))
    ]
    rows = (
        next(csv.reader([line], delimiter=mark[0])) for line in lines if (mark := re.search("[\t;,]", line))
    )
    return {name: value for name, *values in rows for value in values[:1] if value}


def _first_media(source: str) -> str:
    first = re.split("[;|]", re.sub(r"^player #\d+: ?", "", source))[0]
    return "" if first.upper() in ("NA", "LIVE") else media_name(first)


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _lengths(table: Table, media: np.ndarray) -> np.ndarray:
    """Of the first player's media, end to end. What BORIS gives for live coding is only its last event."""

    def total(text: str) -> float:
        parts = text.partition("|")[0].split(";")
        return (
            sum(map(_number, parts)) if all(re.fullmatch(r"\d+([.,]\d+)?", one) for one in parts) else np.nan
        )

    if name := column_named(table, "Media duration (s)"):
        return table.lookup(name, total, float)
    if name := column_named(table, "Total length"):
        return np.where(media != "", table.lookup(name, total, float), np.nan)
    return np.full(len(media), np.nan)


FORMAT = Format("boris", "an export of BORIS", _recognises, _read, prefers=OF_MEDIA)
