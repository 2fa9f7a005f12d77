"""Studies as Python gives them: a mapping in place of a file, or plain arrays of labels."""

import json
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from numpy.typing import ArrayLike

from kappa_cli.errors import InputError

UNNAMED = Path("study")
"""A mapping is read as if it were a study file in the working directory."""

DESIGN = ("cluster", "group", "weight", "stratum", "frequency")

type Labels = Mapping[str, ArrayLike] | pd.DataFrame


def settings_text(settings: Mapping[str, Any]) -> str:
    def plain(value: Any) -> object:
        if isinstance(value, timedelta):
            return f"{value.total_seconds()}s"
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return yaml.safe_dump(
        json.loads(json.dumps(settings, default=plain)), sort_keys=False, allow_unicode=True
    )


def frame_of(columns: Labels) -> pd.DataFrame:
    """Series are matched by position, as arrays are, and never by their index."""
    arrays = {str(name): np.asarray(values, object) for name, values in columns.items()}
    if len({array.shape for array in arrays.values()}) != 1 or any(a.ndim != 1 for a in arrays.values()):
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"the labels must be flat arrays of one length, and their shapes are: {shapes}.")
    return pd.DataFrame(arrays).infer_objects()


def table_of_labels(
    labels: Any, raters: Any, options: dict[str, Any]
) -> tuple[pd.DataFrame, Any, dict[str, Any]]:
    """A frame, its raters and the options of `agree`, with each array among them made a column."""
    if not isinstance(labels, Mapping | pd.DataFrame):
        if np.ndim(labels) == 2 and not len(raters):
            labels = {str(number): column for number, column in enumerate(np.asarray(labels, object).T, 1)}
        else:
            labels, raters = {"first": labels, "second": raters}, ("first", "second")
    arrays = {name: options[name] for name in DESIGN if np.ndim(options[name])}
    others = [name for name in labels if name not in [options[key] for key in DESIGN if key not in arrays]]
    # A frame's further columns may well be ids, so more than two are never taken for raters.
    named = len(raters) or options["panels"] or options["rater_column"]
    if not named and (isinstance(labels, Mapping) or len(others) == 2):
        raters = others
    if arrays or isinstance(labels, Mapping):
        labels = frame_of({**dict(labels.items()), **arrays})
    return labels, raters, options | {name: name for name in arrays}


def study_of_labels(
    labels: Labels, epoch: object, ids: Mapping[str, str | ArrayLike | None], data: Mapping[str, Any]
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Settings and a frame. The first observer is paired with each other one."""
    if not isinstance(labels, Mapping | pd.DataFrame):
        raise InputError(
            "the labels need their observers' names.", cure="Write {'psg': [...], 'watch': [...]}."
        )
    columns = {str(name): values for name, values in labels.items()}
    given = {name: values for name, values in ids.items() if values is not None}
    given = {name: columns.pop(own, own) if isinstance(own, str) else own for name, own in given.items()}
    if taken := set(columns) & set(ids):
        raise InputError(
            f"'{min(taken)}' is not an observer.", cure=f"Give it as the argument {min(taken)}=."
        )
    frame, (first, *others) = frame_of(columns | given), columns
    if "subject" not in given:
        frame["subject"] = "1"
    keys = {"subject": "subject", **{name: name for name in given}, "shape": "sequence", "epoch": epoch}
    if not data.keys() & {"categories", "positive", "threshold"}:
        keys |= _zeros_and_ones(frame[list(columns)])
    return {"data": keys | dict(data), "pairs": [[first, other] for other in others]}, frame


def _zeros_and_ones(labels: pd.DataFrame) -> dict[str, object]:
    """Any other label might be a code for no rating, so its meaning is not guessed."""
    found = pd.Series(labels.to_numpy(object).ravel()).dropna().drop_duplicates().tolist()
    if not set(found) <= {0, 1}:
        raise InputError(
            "say what the labels mean.",
            cure=f"Give categories={found[:12]}, with any code for no rating in missing=; or positive= and "
            "negative=.",
        )
    return {"positive": [1], "negative": [0]}
