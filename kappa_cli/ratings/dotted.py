"""Times typed as minutes.seconds, which pass for decimals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kappa_cli.ratings.coding import Coded
from kappa_cli.read.spans import NEXT, PREVIOUS
from kappa_cli.read.times.parse import SECOND, UnclearTime
from kappa_cli.study.source import BoutSource

LEAST_CHANGES, MOST_ROWS = 12, 5000
JITTER = 5
"""In hundredths."""


def refuse_dotted_times(parts: Sequence[Coded]) -> None:
    """One file may be too short to tell, so all of an observer's in a source are judged together."""
    by_observer = defaultdict(list)
    for part in filter(_may_be_dotted, parts):
        by_observer[id(part.account), *part.values].append(part)
    for own in by_observer.values():
        if _stop_at_sixty(own):
            raise UnclearTime(
                f"no time of {', '.join(own[0].values)} has a fraction of .60 or more, so 1.30 may be "
                "minutes and seconds (%M.%S), hours and minutes (%H.%M), or a decimal number (elapsed).",
                own[0].table.name,
                "time_format",
                *("%M.%S", "%H.%M", "elapsed"),
            )


def _may_be_dotted(part: Coded) -> bool:
    source = part.source
    counted = part.kind == "elapsed" or source.start_time is not None
    plain = not source.time_format and source.time_unit in (None, 1, 60, 3600)
    return counted and plain and source.shape != "sequence" and len(part.start) > 0


def _stop_at_sixty(parts: Sequence[Coded]) -> bool:
    """Decimals may stay below .60 too: with a fixed offset, in halves, or as jitter. Those hardly change."""
    unit = round((parts[0].source.time_unit or 1) * SECOND)
    changes, middling, rows = 0, 0, 0
    for part in parts:
        columns = [np.divmod(us[:MOST_ROWS] % unit, unit // 100) for us in _as_written(part)]
        if any(finer.any() or hundredths.max() >= 60 for hundredths, finer in columns):
            return False
        hundredths = columns[0][0]
        changes += int(((np.diff(hundredths) + JITTER) % 50 > 2 * JITTER).sum())
        middling += int(((hundredths >= 20) & (hundredths <= 45)).sum())
        rows += len(hundredths)
    return changes >= LEAST_CHANGES and middling >= rows / 5


def _as_written(part: Coded) -> list[NDArray[np.int64]]:
    source = part.source
    if part.end is None or not isinstance(source, BoutSource):
        return [part.start]
    if source.start == PREVIOUS:
        return [part.end - part.start if source.duration else part.end]
    return [part.start] if source.duration or source.end == NEXT else [part.start, part.end]
