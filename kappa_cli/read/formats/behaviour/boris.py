"""What BORIS's project files and its exports have in common."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

import pandas as pd

from kappa_cli.read.export import Export
from kappa_cli.read.formats.format import Preference
from kappa_cli.read.formats.states import NEVER_STOPPED, paired, unstopped

OBSERVATION, ANIMAL, MEDIA = "Observation id", "Subject", "Media"
NO_ANIMAL = "No focal subject"
OF_MEDIA = Preference("Observation type", "media", "the observations to use, as live ones need a `window`")


def media_name(path: str) -> str:
    """Without its folders, which differ between coders' computers."""
    return PureWindowsPath(path).name


def as_export(rows: pd.DataFrame, kinds: Sequence[str] | None, row_word: str = "line") -> Export:
    """`kinds` are for rows with no `end` yet. An animal is a subject; with none, an observation is."""
    if "" in (animals := rows[ANIMAL].tolist()):
        rows = rows.assign(**{ANIMAL: [name or NO_ANIMAL for name in animals]})
    if kinds is not None:
        last = rows.groupby(OBSERVATION, observed=True)["start"].transform("max")
        keys = [OBSERVATION, ANIMAL, "label", *(name for name in rows if name.startswith("Modifier"))]
        rows = paired(rows, kinds, keys, rows["window_end"].fillna(last).to_numpy())
    if rows["window_end"].isna().all():
        rows = rows.drop(columns=["window_start", "window_end"])
    if set(animals) <= {"", NO_ANIMAL}:
        rows = rows.assign(subject=rows[OBSERVATION])
    else:
        rows = rows.assign(subject=rows[ANIMAL], recording=rows[OBSERVATION])
    return Export(
        rows,
        row_word,
        not_scored=(NEVER_STOPPED,),
        uncoded="negative",
        apart=(ANIMAL,),
        warnings=unstopped(rows, row_word),
    )
