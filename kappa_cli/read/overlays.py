"""One observer's bouts that overlap because they are of two animals, or two visits."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from kappa_cli.errors import InputError
from kappa_cli.read.annotations import Annotations
from kappa_cli.read.files import RatingFile
from kappa_cli.read.rows import Input
from kappa_cli.read.tables.table import read_table
from kappa_cli.read.times.parse import SECOND
from kappa_cli.study.labels import name_key
from kappa_cli.study.source import BoutSource

LIKE_AN_ID = "subject|animal|individual|focal|actor|child|participant|visit|session|trial|night|day$"
SLIPS = 0.02
"""Of the coded time: how much a coder overlaps by pressing keys late."""


def refuse_overlays(found: Sequence[Annotations], given: Input[BoutSource]) -> None:
    source = given.source
    if source.overlap:
        return
    if given.export:
        for one in found:
            for column in set(given.export.apart) & set(one.table.frame) - {source.rating, *source.where}:
                if (cells := one.table.frame[column].iloc[one.rows]).nunique() > 1:
                    raise _several(one, column, cells, given.file)
        return
    bouts = {one: _frame(one) for one in found if _overlap(one.start, one.end) > SECOND / 10}
    if source.layer or not bouts:
        return
    named = [name for name in found[0].table.frame if name not in (*given.covariates, *source.where)]
    others = read_table(given.content, named, source, plain=source.start, rest=True).frame.drop(columns=named)
    for column, cells in others.items():
        least = 0 if re.search(LIKE_AN_ID, name_key(str(column))) else SLIPS
        crowded = [
            one
            for one, rows in bouts.items()
            if _overlap(rows.start, rows.end) > least * (rows.end - rows.start).sum()
        ][:50]
        split = [one for one in crowded if _tells_apart(bouts[one], cells, must_share=least > 0)]
        if len(split) > (len(crowded) / 2 if least else 0):
            raise _several(split[0], str(column), cells.loc[bouts[split[0]].index], given.file)


def _frame(one: Annotations) -> pd.DataFrame:
    (column,) = one.labels.values()
    labels = one.table.frame[column].array.codes[one.rows] if column else 0
    return pd.DataFrame(
        {"start": one.start, "end": one.end, "label": labels}, one.table.frame.index[one.rows]
    )


def _overlap(start: ArrayLike, end: ArrayLike | None) -> int:
    starts: NDArray[np.int64] = np.asarray(start)
    ends: NDArray[np.int64] = np.asarray(end)
    reached: NDArray[np.int64] = np.maximum.accumulate(ends)
    shared: NDArray[np.int64] = np.minimum(reached[:-1], ends[1:]) - starts[1:]
    return int(shared[shared > 0].sum())


def _tells_apart(bouts: pd.DataFrame, column: pd.Series, must_share: bool) -> bool:
    """A few values, under which hardly any bouts overlap. One that only groups the labels shares none."""
    values = column.loc[bouts.index].array.codes
    if not 1 < len(set(values)) <= (min(max(2, len(bouts) // 3), 30) if must_share else 30):
        return False
    if must_share and pd.Series(values, bouts.index).groupby(bouts.label).nunique().max() < 2:
        return False
    left = sum(_overlap(rows.start, rows.end) for _, rows in bouts.groupby(values))
    return left < 0.2 * _overlap(bouts.start, bouts.end)


def _several(one: Annotations, column: str, cells: pd.Series, file: RatingFile) -> InputError:
    """Visits that were taken for subjects would make the intervals too narrow."""
    values, source = list(cells.unique()), one.source
    ways = [f"To pick one, write where: {{{column!r}: {values[-1:]}}}."]
    if not file.recording:
        ways.append(f"If they are visits of one subject, write recording: {[*source.recording, column]}.")
    if not file.subject:
        ways.append(f"If they are individuals, write subject: {[*source.subject, column]}.")
    return InputError(
        f"the column '{column}' tells apart bouts of {', '.join(one.labels)} for {one.whose} "
        f"({', '.join(map(repr, values[:5]))}), which would be laid over one another.",
        place=one.table.name,
        key="data.where",
        cure=f"{' '.join(ways)} If they are one series, say which bout wins, as in 'overlap: shorter'.",
    )
