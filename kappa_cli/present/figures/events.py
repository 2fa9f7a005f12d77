"""Sensitivity, precision and F1 of events, with their intervals."""

import textwrap

from matplotlib.figure import Figure

from kappa_cli.events.analysis import EventAgreement
from kappa_cli.present.figures.style import COLOURS, FAINT, WIDTH_IN, house_style
from kappa_cli.present.reliability.events import SCORES

MAX_ROWS = 60
ROW_IN = 0.26


def events_figure(result: EventAgreement, most: int = MAX_ROWS) -> Figure:
    """A row for each pair and category; of too many, those with the lowest F1."""
    estimates = result.estimates
    f1 = estimates[estimates["statistic"] == "f1"]
    shown = f1.sort_values("estimate", kind="stable")[:most].sort_index()[["raters", "category"]]
    shown = shown.assign(height=range(len(shown)))
    rows, pairs = estimates.merge(shown), list(result.panels)
    with house_style():
        figure = Figure(figsize=(WIDTH_IN, 1.1 + ROW_IN * len(shown)))
        all_axes = figure.subplots(1, 3, sharex=True, sharey=True)
        for axes, statistic in zip(all_axes, ("sensitivity", "precision", "f1"), strict=True):
            own = rows[rows["statistic"] == statistic]
            axes.hlines(own["height"], own["lower"], own["upper"], COLOURS[0], linewidth=1.5)
            axes.plot(own["estimate"], own["height"], "o", color=COLOURS[0], clip_on=False)
            for first in shown.drop_duplicates("raters")["height"][1:] if len(pairs) < len(f1) else ():
                axes.axhline(first - 0.5, color=FAINT, linewidth=0.6)
            axes.set(title=SCORES[statistic], xlim=(0, 1), ylim=(len(shown) - 0.4, -0.6), xticks=[0, 0.5, 1])
            axes.tick_params(axis="y", length=0)
            axes.grid(axis="x")
        labels = [
            ": ".join(filter(None, [raters * (len(pairs) > 1 or not category), category]))
            for raters, category in zip(shown["raters"], shown["category"], strict=True)
        ]
        all_axes[0].set_yticks(shown["height"], [textwrap.fill(label, 40, max_lines=1) for label in labels])
        lowest = f"; the {len(shown)} lowest of {len(f1)} by F1" * (len(f1) > len(shown))
        figure.supxlabel(
            f"Agreement on events, with {result.level:.0%} confidence intervals{lowest}", fontsize=9
        )
    return figure
