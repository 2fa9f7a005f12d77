"""Numbers and lists as they stand in a sentence."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd


def number(value: float, decimals: int = 2, sign: str = "") -> str:
    return "–" if pd.isna(value) else f"{value:{sign}z.{decimals}f}".replace("-", "−")


def decimals_for(row: pd.Series) -> int:
    """Enough to tell the limits apart, and to show on which side of zero each lies."""
    nearest = min(abs(row["q2.5"]), abs(row["q97.5"]))
    return 4 if 0 < nearest < 0.0005 else 3 if nearest < 0.005 or row["q97.5"] - row["q2.5"] <= 0.04 else 2


def limits(row: pd.Series, sign: str = "", decimals: int = 0) -> str:
    return " to ".join(
        number(row[name], max(decimals, decimals_for(row)), sign) for name in ("q2.5", "q97.5")
    )


def estimate(row: pd.Series, sign: str = "", decimals: int = 0) -> str:
    return f"{number(row['q50'], max(decimals, decimals_for(row)), sign)} ({limits(row, sign, decimals)})"


def estimates(rows: pd.DataFrame, sign: str = "") -> list[str]:
    """With one number of decimals, but for a limit that needs a fourth."""
    records = rows[["q2.5", "q50", "q97.5"]].to_dict("records")
    decimals = min(3, max(map(decimals_for, records), default=0))
    return [estimate(row, sign, decimals) for row in records]


def true_minus(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d)", "−", text)


def direction(rows: pd.DataFrame) -> np.ndarray:
    """1 or -1 for an interval wholly above or below zero, and 0 for one that includes it."""
    return (rows["q2.5"] > 0).to_numpy(int) - (rows["q97.5"] < 0).to_numpy(int)


def listed(items: Iterable[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def span(seconds: float) -> str:
    for size, unit in ((86400, "days"), (3600, "hours"), (60, "minutes")):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):,g} {unit}"
    return f"{seconds:.3g} seconds"


def duration_words(seconds: float) -> str:
    """Seconds up to two minutes, as the paper writes 60 seconds."""
    for size, unit in ((3600, "hour"), (60, "minute")):
        if seconds >= 2 * size and seconds % size == 0:
            return f"{seconds / size:g} {unit}s"
    return f"{seconds:g} second{'' if seconds == 1 else 's'}"
