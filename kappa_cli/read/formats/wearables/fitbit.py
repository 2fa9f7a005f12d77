"""Fitbit's sleep logs, from an account's export or from its Web API."""

from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import pandas as pd
from pydantic import AliasChoices, BaseModel, Field, NaiveDatetime, TypeAdapter

from kappa_cli.read.export import Export
from kappa_cli.read.formats.documents import read_json
from kappa_cli.read.formats.format import Format, Preference, Sample

EPOCH_S = 30.0
MEANINGS = {"restless": "Wake"}
"""A log counts these minutes among its minutesAwake."""
STAGED = Preference("type", "stages", "the logs to use, as classic ones have no stages")


class _Level(BaseModel, defer_build=True):
    start: NaiveDatetime = Field(alias="dateTime")
    level: str
    seconds: float


class _Levels(BaseModel, defer_build=True):
    data: list[_Level]
    short_wakes: list[_Level] = Field([], alias="shortData")


class _Log(BaseModel, defer_build=True):
    date: str = Field("", alias="dateOfSleep")
    type: str = ""
    main: bool | None = Field(None, validation_alias=AliasChoices("mainSleep", "isMainSleep"))
    levels: _Levels


class _Response(BaseModel, defer_build=True):
    sleep: list[_Log]


@cache
def _shape() -> TypeAdapter[list[_Log] | _Response | _Log]:
    return TypeAdapter(list[_Log] | _Response | _Log)


def _recognises(sample: Sample) -> bool:
    if sample.text.strip() == "[]":  # a month with no logs
        return "sleep" in sample.path.name.lower()
    return sample.text.lstrip().startswith(("[", "{")) and any(
        key in sample.text for key in ('"dateOfSleep"', '"levels"')
    )


def _read(path: Path) -> Export:
    found = read_json(path, _shape())
    logs = found.sleep if isinstance(found, _Response) else found if isinstance(found, list) else [found]
    listed: list[tuple[datetime, datetime, str, int, str, str, str]] = [
        (
            one.start,
            one.start + timedelta(seconds=one.seconds),
            one.level,
            layer,
            log.date,
            log.type,
            str(log.main).lower(),
        )
        for log in logs
        for layer, levels in enumerate((log.levels.data, log.levels.short_wakes))
        for one in levels
    ]
    columns = ["start", "end", "label", "layer", "dateOfSleep", "type", "mainSleep"]
    rows = pd.DataFrame(listed, range(1, len(listed) + 1), columns)
    return Export(rows, "level", epoch_s=EPOCH_S, not_scored=("unknown",), uncoded="missing")


FORMAT = Format("fitbit", "Fitbit's sleep log", _recognises, _read, MEANINGS, STAGED)
