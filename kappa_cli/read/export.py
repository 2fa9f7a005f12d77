"""What the reader of a program's own format returns."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd


@dataclass(frozen=True)
class Export:
    """A whole file's annotations, and what its format says of them. The study file overrides the latter."""

    rows: pd.DataFrame
    """Indexed by each row's place in the file.

    `start` and `end` are seconds, timestamps or text. With no `end`, rows are epochs; with neither, a
    sequence. `label` is text. A row with none of the three says that its observer watched and saw nothing.

    Optional: `subject`, `recording` and `observer`; `layer`, where the higher wins an overlap;
    `window_start` and `window_end`; and any other columns, for the study file to name.
    """
    row_word: str = "line"
    epoch_s: float | None = None
    not_scored: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    uncoded: str | None = None
    """What time outside every bout means: negative or missing."""
    apart: tuple[str, ...] = ()
    """Columns, such as the animal, whose values must not be laid over one another."""
    warnings: tuple[str, ...] = ()
    began: datetime | None = None
    """If its timestamps are counted on from this moment, and so never follow daylight saving."""
    starts_recording: bool = False
    """Whether `window_start` is the moment from which other files of the recording count their seconds."""
