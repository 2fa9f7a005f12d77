"""Estimates in a sentence, each with the pair, category and group that it is of."""

import pandas as pd

from kappa_cli.present.report.material import Material
from kappa_cli.present.words import estimates, listed

MAX_SPELLED_OUT = 3
"""With more estimates than this, the sentences give the extremes and leave the rest to a table."""


def scope(row: pd.Series, *without: str) -> str:
    words = {"pair": "for", "category": "on", "group": "where"}
    return "".join(f" {word} {row[key]}" for key, word in words.items() if key not in without and row[key])


def recording_words(subject: str, recording: str) -> str:
    return f"subject {subject}" + f", recording {recording}" * bool(recording)


def briefly(material: Material, rows: pd.DataFrame) -> pd.DataFrame:
    """A study's only pair is named once, in the headline."""
    return rows.assign(pair="") if len(material.inspection.pairs) == 1 else rows


def each(rows: pd.DataFrame, sign: str = "") -> str:
    many = len(rows) > MAX_SPELLED_OUT
    rows = rows.iloc[[rows["q50"].argmin(), rows["q50"].argmax()]] if many else rows
    texts = zip(estimates(rows, sign), rows.iterrows(), strict=True)
    return "between " * many + listed(text + scope(row) for text, (_, row) in texts)
