"""What columns hold, by their names and by their cells."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from kappa_cli.inspection.starter.draft import Key, choose
from kappa_cli.read.files import natural_order
from kappa_cli.read.formats.columns import DATE
from kappa_cli.study.labels import BLANKS, name_key, strict_label

OBSERVER = "(observer|rater|coder|experimenter|scorer|annotator|judge|tier)(id|name)?"
MARKER = re.compile(
    r"(?i)(start|begin)[\W_]?(end|stop)|(trial|session|test|coding)[\W_]?(start|end)|_default"
)


def named(columns: Iterable[str], *patterns: str) -> list[str]:
    """Those whose names fit, in the order of the patterns."""
    columns = list(columns)
    fitting = (name for pattern in patterns for name in columns if re.fullmatch(pattern, name_key(name)))
    return list(dict.fromkeys(fitting))


def labels_in(cells: pd.Series) -> list[str]:
    spelled = {strict_label(text): text for text in map(str, cells.dropna().unique()[:5000])}
    return sorted((text for label, text in spelled.items() if label not in BLANKS), key=natural_order)


def recordings_in(rows: pd.DataFrame, columns: Sequence[str], files: int) -> list[set[tuple]]:
    found: list[set[tuple]] = [set() for _ in range(files)]
    for at, *names in rows[list(columns)].reset_index().drop_duplicates().to_numpy().tolist():
        found[at].add(tuple(names))
    return found


def open_window(starts: pd.Series, ends: pd.Series, markers: Sequence[str] = ()) -> Key:
    """The bouts only show how long the observers watched at least. Times are numbers, or else in order."""
    choices: list[object] = [{"markers": list(markers)}] * bool(markers)
    if not len(ends) or ends.dtype.kind in "iuf":
        choices.append({"start": 0, "end": int(ends.max()) + 1 if len(ends) else "10min"})
    else:
        first, last = str(starts.iloc[0]), str(ends.iloc[-1])
        # One window over several days would count the nights between as watched.
        choices += [{"start": first, "end": last}] * (re.findall(DATE, first) == re.findall(DATE, last))
    question = "when they watched, which is at least as long as they coded; if that varies, use `recordings`"
    return choose("window", question, *choices)
