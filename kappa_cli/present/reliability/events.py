"""Agreement on events, for people to read."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from kappa_cli.events.analysis import EventAgreement
from kappa_cli.present.reliability.layout import (
    MAX_DETAILED_PAIRS,
    Part,
    Presentation,
    ResultTable,
    ci,
    in_full,
    number,
    wide_table,
    with_limits,
)  # fmt: skip
from kappa_cli.study.units import format_duration

COUNTS = {
    "reference_events": "Reference's", "matched": "Matched", "missed": "Missed", "extra": "Extra",
    "split": "Split", "merged": "Merged",
}  # fmt: skip
SCORES = {
    "sensitivity": "Sensitivity",
    "precision": "Precision",
    "f1": "F1",
    "extra_per_hour": "Extra an hour",
}
TIMING = {
    "onset_difference": "Onset",
    "onset_sd": "SD of onset",
    "offset_difference": "Offset",
    "offset_sd": "SD of offset",
}
KAPPAS = {
    "kappa_tolerance": "Kappa with the tolerance",
    "kappa_tolerance_chance": "The same by chance",
    "kappa_event": "Event kappa",
}
TRANSITIONS = {
    "agreement_near_transitions": "Agreement near",
    "agreement_away": "Agreement away",
    "disagreement_share_near": "Disagreement that is near",
    "time_share_near": "Time that is near",
}


def _score(row: Any) -> str:
    return with_limits(row, 2 if row.statistic == "extra_per_hour" else 3)


def _tables(result: EventAgreement, rows: pd.DataFrame, names: pd.Series) -> Iterator[ResultTable]:
    interval, near = f"({ci(result.level)})", format_duration(result.settings["near"])
    yield from wide_table("Events", rows, names, COUNTS, lambda row: number(row.estimate, 0))
    yield from wide_table(f"Scores {interval}", rows, names, SCORES, _score)
    title = f"Timing of the matches in seconds, second less first: mean {interval}"
    yield from wide_table(title, rows, names, TIMING, partial(with_limits, digits=2))
    kappas = KAPPAS if result.settings["tolerance"] else {"kappa_event": KAPPAS["kappa_event"]}
    yield from wide_table(f"Kappas {interval}", rows, names, kappas)
    title = f"Within {near} of the reference's transitions, and away from them {interval}"
    yield from wide_table(title, rows, names, TRANSITIONS)


def rules_in_words(result: EventAgreement) -> Iterator[str]:
    settings = result.settings
    state = {"": "one category", "positive": "positive epochs"}.get(result.state, result.state)
    yield f"An event is a run of {state}. The first observer of each pair is the reference."
    if result.rules == "szcore":
        yield (
            "Scored by SzCORE's rules: events under 90 s apart are merged and then cut at 5 min, and any "
            "overlap counts from 30 s before a reference event to 60 s after it."
        )
    else:
        least = f", of at least {settings['min_overlap']:.0%} of the longer" * bool(settings["min_overlap"])
        yield f"Events are matched one to one, by greatest overlap{least}."
        for key, fate in (("merge_gap", "apart are merged"), ("min_duration", "long are dropped")):
            if settings[key]:
                yield f"Events under {format_duration(settings[key])} {fate}."
    if tolerance := settings["tolerance"]:
        yield f"The tolerance is {format_duration(tolerance)}. Chance is that of circular shifts."


def _remarks(result: EventAgreement) -> Iterator[str]:
    yield from rules_in_words(result)
    if not result.settings["tolerance"]:
        yield "For a kappa that forgives small differences in timing, set events.tolerance."
    yield "Intervals take the subjects as clusters."
    yield from result.notes


def present_events(result: EventAgreement) -> Presentation:
    rows, remarks = result.estimates, list(_remarks(result))
    if result.state:
        return Presentation(
            [Part("Agreement on events", list(_tables(result, rows, rows["raters"])))], remarks
        )
    if len(result.panels) > MAX_DETAILED_PAIRS:
        f1 = rows[rows["statistic"] == "f1"].assign(statistic=rows["category"], note="")
        columns, whole = {name: name for name in f1["category"]}, rows[rows["category"] == ""]
        tables = [
            *wide_table("F1 of each category", f1, f1["raters"], columns, lambda row: number(row.estimate))
        ]
        tables += _tables(result, whole, whole["raters"])
        return Presentation([Part("Agreement on events", tables)], [*remarks, in_full("events")])
    names = rows["category"].where(rows["category"] != "", "Whole scale")
    parts = [
        Part(raters, list(_tables(result, own, names))) for raters, own in rows.groupby("raters", sort=False)
    ]
    return Presentation(parts, remarks)
