"""Agreement on totals, for people to read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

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
from kappa_cli.totals.analysis import TotalAgreement

MEASURES = {
    "total_sleep_time": "Total sleep time",
    "sleep_efficiency": "Sleep efficiency",
    "sleep_onset_latency": "Sleep onset latency",
    "wake_after_sleep_onset": "Wake after sleep onset",
    "duration": "Duration",
    "bouts": "Bouts",
    "mean_bout": "Mean bout",
    "latency": "Latency",
}
MINUTES_FROM_S = 1800
UNITLESS = ("recordings", "slope", "icc")


class Unit(NamedTuple):
    name: str
    size: float


def unit_of(result: TotalAgreement, measure: str) -> Unit:
    """Times are in minutes where any of them reaches half an hour, and otherwise in seconds."""
    if measure in ("bouts", "sleep_efficiency"):
        return Unit("" if measure == "bouts" else "%", 1)
    times = result.recordings.loc[~result.recordings["measure"].isin(["bouts"]), ["first", "second"]]
    return Unit("min", 60) if np.nanmax(times.to_numpy(), initial=0) >= MINUTES_FROM_S else Unit("s", 1)


def label_of(measure: str, category: str, unit: Unit) -> str:
    name = f"{category}: {MEASURES[measure].lower()}" if category else MEASURES[measure]
    return f"{name} ({unit.name})" if unit.name else name


def in_units(result: TotalAgreement) -> pd.DataFrame:
    """The estimates as they are shown, with the measures of a night first."""
    rows = result.estimates.sort_values("category", key=lambda names: names != "", kind="stable")
    units = {measure: unit_of(result, measure) for measure in rows["measure"].unique()}
    size = rows["measure"].map(lambda name: units[name].size).where(~rows["statistic"].isin(UNITLESS), 1)
    labels = [label_of(row.measure, row.category, units[row.measure]) for row in rows.itertuples()]
    scaled = {name: rows[name] / size for name in ("estimate", "lower", "upper")}
    return rows.assign(label=labels, unit=[units[name].name for name in rows["measure"]], **scaled)


def _cell(row: Any) -> str:
    return with_limits(row, {"recordings": 0, "slope": 2, "icc": 2}.get(row.statistic, 1))


def _pair(result: TotalAgreement, raters: str, rows: pd.DataFrame) -> Iterator[ResultTable]:
    interval, (first, second) = f"({ci(result.level)})", result.panels[raters]
    spreads = rows.set_index(["label", "statistic"])["estimate"]

    def mean_and_sd(row: Any) -> str:
        sd = spreads.get(
            (row.label, {"bias": "sd_difference"}.get(row.statistic, row.statistic.replace("mean", "sd")))
        )
        return _cell(row) if row.statistic == "recordings" else f"{number(row.estimate, 1)} ({number(sd, 1)})"

    columns = {"recordings": "Recordings", "mean_first": first, "mean_second": second, "bias": "Difference"}
    yield from wide_table("Mean (SD)", rows.assign(note=""), rows["label"], columns, mean_and_sd)
    columns = {"bias": "Bias", "limit_lower": "Lower limit", "limit_upper": "Upper limit"}
    title = f"Bias, {second} less {first}, and 95% limits of agreement {interval}"
    yield from wide_table(title, rows, rows["label"], columns, _cell)
    columns = {"slope": "Slope", "icc": "ICC(A,1)"}
    yield from wide_table(f"Proportional bias and ICC {interval}", rows, rows["label"], columns, _cell)


def present_totals(result: TotalAgreement) -> Presentation:
    rows, parts = in_units(result), []
    many = sum(len(panel) == 2 for panel in result.panels.values()) > MAX_DETAILED_PAIRS
    for raters, own in rows.groupby("raters", sort=False):
        if len(result.panels[raters]) > 2:
            columns = {"recordings": "Recordings", "icc": f"ICC(A,1) ({ci(result.level)})"}
            parts.append(Part(raters, [*wide_table("All together", own, own["label"], columns, _cell)]))
        elif not many:
            parts.append(Part(raters, list(_pair(result, raters, own))))
    size = "the pair's mean" if result.size == "mean" else "the first observer's value"
    remarks = [
        *[f"Totals are those of {result.state}."] * (result.state not in ("", "positive")),
        "Each pair is totalled over the time that both rated. Mean bout and latency need a bout from both.",
        f"The slope is that of the difference on {size}. Intervals take the subjects as clusters.",
    ]
    if many:
        main = rows[
            rows["measure"].isin(["duration", "total_sleep_time"])
            & rows["raters"].isin(result.recordings["raters"])
        ]
        columns = {"bias": "Bias", "icc": "ICC(A,1)"}
        tables = [
            table
            for label, own in main.groupby("label", sort=False)
            for table in wide_table(
                f"{label}, second less first ({ci(result.level)})", own, own["raters"], columns, _cell
            )
        ]
        parts.append(Part("All pairs", tables))
        remarks.append(in_full("totals"))
    return Presentation(parts, [*remarks, *result.notes])
