"""Probability and kappa over time: observed, fitted, and the one against the other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from kappa_cli.arrays import Floats
from kappa_cli.bayes.summaries.analysis import Analysis
from kappa_cli.counts.jackknife import kappa_of_tables, nonzero
from kappa_cli.inspection.result import LagProfile
from kappa_cli.present.figures.panels import KAPPA, PROBABILITY, Block, stacked
from kappa_cli.present.figures.scene import UNITS, Scene, Series, shortened, unit_for
from kappa_cli.present.figures.style import INK, MUTED, look
from kappa_cli.results.observed import groups_of_cells

LINE_POINTS, DOT_POINTS = 150, 40
MAX_OVERLAID = 4
DOTS: dict[str, Any] = {
    "linestyle": "none",
    "markersize": 3,
    "markerfacecolor": "none",
    "markeredgewidth": 0.7,
}


@dataclass(frozen=True)
class Course:
    """Observed values of all subjects' epochs together, by time and series."""

    edges_s: Floats
    probability: Floats
    kappa: Floats

    @property
    def time_s(self) -> Floats:
        return (self.edges_s[:-1] + self.edges_s[1:]) / 2


def observed_course(analysis: Analysis, weights: str, points: int, group: str = "") -> Course:
    """Over the time that the curves cover, with neighbouring intervals merged down to `points`."""
    counts, span = analysis.counts, analysis.derived.curves["time_s"].agg(["min", "max"])
    first, last = (np.searchsorted(counts.edges_s, span, side="right") - 1).clip(0, len(counts.edges_s) - 2)
    cells = (counts.interval >= first) & (counts.interval <= last)
    if group:
        cells &= groups_of_cells(analysis).to_numpy() == group
    merged = -(-(last + 1 - first) // points)
    bounds = counts.edges_s[np.append(np.arange(first, last + 1, merged), last + 1)]

    def totals(values: np.ndarray) -> Floats:
        summed = np.zeros((len(bounds) - 1, *values.shape[1:]))
        np.add.at(summed, (counts.interval[cells] - first) // merged, values[cells])
        return summed

    tallies, tables = totals(counts.tallies), totals(counts.tables)
    # If one of the two never varies, as at the start of a night, kappa is 0 whatever the other does.
    both_vary = np.minimum(*(np.count_nonzero(tables.sum(axis=axis), axis=-1) for axis in (-1, -2))) > 1
    return Course(
        bounds,
        tallies[..., counts.scale.positive] / nonzero(tallies.sum(axis=-1)),
        np.where(both_vary, kappa_of_tables(tables, counts.scale.disagreement(weights)), np.nan),
    )


def observed_figure(scene: Scene, analysis: Analysis) -> Figure:
    course = observed_course(analysis, scene.weights, LINE_POINTS)

    def lines(values: Floats) -> Callable[[Axes, Series], None]:
        def draw(axes: Axes, series: Series) -> None:
            shown = values[:, series.position]
            known = np.pad(np.isfinite(shown), 1)
            alone = known[1:-1] & ~known[:-2] & ~known[2:]
            marked = alone | (np.arange(len(shown)) % -(-len(shown) // 12) == 0)
            time = course.time_s / scene.unit_s
            axes.plot(time, shown, linewidth=1.1, markersize=3, markevery=marked, **series.look._asdict())

        return draw

    blocks = [
        Block(scene.observers, scene.probability_label, lines(course.probability), PROBABILITY),
        Block(scene.pairs, "Observed kappa", lines(course.kappa), KAPPA, most_overlaid=2),
    ]
    return _timeline(blocks, scene, analysis, [])


def posterior_blocks(scene: Scene, analysis: Analysis, group: str) -> tuple[Block, Block]:
    groups = analysis.derived.curves["group"].unique()
    courses = {name: observed_course(analysis, scene.weights, DOT_POINTS, name) for name in groups}
    course, curves = courses[group], _curves(analysis, group)

    def fitted(quantity: str) -> Callable[[Axes, Series], None]:
        def draw(axes: Axes, series: Series) -> None:
            (colour, marker, _), observed = series.look, getattr(course, quantity)
            _span_all_groups(axes, analysis, quantity, series)
            for other in courses.values():
                axes.update_datalim(np.c_[other.time_s, getattr(other, quantity)[:, series.position]], False)
            axes.plot(
                course.time_s / scene.unit_s,
                observed[:, series.position],
                marker=marker,
                color=colour,
                **DOTS,
            )
            _band(axes, series, curves.get((quantity, "average", series.name)), scene)
            if quantity == "kappa" and (pooled := curves.get((quantity, "pooled", series.name))) is not None:
                axes.plot(pooled["time_s"] / scene.unit_s, pooled["q50"], color=colour, linewidth=0.6)

        return draw

    return (
        Block(scene.observers, scene.probability_label, fitted("probability"), PROBABILITY),
        Block(scene.pairs, scene.kappa_label, fitted("kappa"), KAPPA, most_overlaid=2),
    )


def posterior_key() -> list[Artist]:
    return [
        Line2D([], [], color=INK, linewidth=1.8, label="Average over subjects"),
        Patch(color=MUTED, alpha=0.3, linewidth=0, label="95% band"),
        Line2D([], [], color=INK, linewidth=0.6, label="Over all epochs"),
        Line2D([], [], color=INK, marker="o", label="Observed", **DOTS),
    ]


def posterior_figure(scene: Scene, analysis: Analysis, group: str) -> Figure:
    blocks = list(posterior_blocks(scene, analysis, group))
    return _timeline(blocks, scene, analysis, posterior_key(), group)


def categories_figure(scene: Scene, analyses: Sequence[Analysis], group: str) -> Figure:
    """A panel for each category against the rest."""
    pairs = [
        scene.pairs[at]
        for at in np.unique(np.linspace(0, len(scene.pairs) - 1, MAX_OVERLAID).round().astype(int))
    ]

    def draw(axes: Axes, category: Series) -> None:
        curves = _curves(analyses[category.position], group)
        for pair in pairs:
            _span_all_groups(axes, analyses[category.position], "kappa", pair)
            _band(axes, pair, curves.get(("kappa", "average", pair.name)), scene)

    panels = [Series(k, one.category, shortened(one.category), look(k)) for k, one in enumerate(analyses)]
    key: list[Artist] = [
        Line2D([], [], label=one.label, color=one.look.color, linestyle=one.look.linestyle) for one in pairs
    ]
    block = Block(panels, "Kappa", draw, KAPPA, most_overlaid=0)
    return stacked([block], scene.time_label, key, shortened(group, 80))


def correlation_figure(scene: Scene, analysis: Analysis, group: str) -> Figure:
    curves = _curves(analysis, group)

    def bands(quantity: str) -> Callable[[Axes, Series], None]:
        def draw(axes: Axes, series: Series) -> None:
            _band(axes, series, curves.get((quantity, "", series.name)), scene)
            axes.update_datalim([(0, 0)], updatex=False)

        return draw

    blocks = [
        Block(
            scene.observers,
            "Correlation of ratings",
            bands("between_interval_marginal"),
            PROBABILITY,
            most_overlaid=2,
        ),
        Block(
            scene.pairs,
            "Correlation of disagreements",
            bands("between_interval_agreement"),
            PROBABILITY,
            most_overlaid=2,
        ),
    ]
    return _timeline(blocks, scene, analysis, [], group)


def fit_check_figure(scene: Scene, analysis: Analysis) -> Figure:
    check = analysis.derived.fit_check
    periods = dict(list(check[check["scope"] == "period"].groupby(["quantity", "series"])))

    def compared(quantity: str) -> Callable[[Axes, Series], None]:
        def draw(axes: Axes, series: Series) -> None:
            rows, (colour, marker, dashes) = periods[quantity, series.name], series.look
            time = (rows["start_s"] + rows["end_s"]).to_numpy() / 2 / scene.unit_s
            axes.vlines(time, rows["observed"], rows["implied"], colour, linewidth=0.5)
            axes.plot(time, rows["implied"], color=colour, linestyle=dashes)
            axes.plot(time, rows["observed"], marker, color=colour, markersize=4)

        return draw

    blocks = [
        Block(scene.observers, scene.probability_label, compared("prevalence"), PROBABILITY),
        Block(scene.pairs, "Pooled kappa", compared("kappa"), KAPPA, most_overlaid=2),
    ]
    key: list[Artist] = [
        Line2D([], [], color=INK, label="Implied by the model"),
        Line2D([], [], color=INK, marker="o", markersize=4, linestyle="none", label="Observed"),
    ]
    return _timeline(blocks, scene, analysis, key)


def lag_figure(scene: Scene, profiles: list[LagProfile]) -> Figure:
    unit = unit_for(max(profiles[0].lags_s))

    def draw(axes: Axes, series: Series) -> None:
        profile = next(one for one in profiles if one.pair == series.name)
        kappa = np.array(profile.kappa, float)
        peak = [int(np.nanargmax(kappa))] if np.isfinite(kappa).any() else []
        axes.axvline(0, color=MUTED, linewidth=0.6, zorder=1)
        axes.plot(np.array(profile.lags_s) / unit, kappa, markevery=peak, **series.look._asdict())

    label = f"Time by which the second observer's ratings are moved earlier ({UNITS[unit]})"
    return stacked([Block(scene.pairs, "Pooled kappa", draw, KAPPA)], label)


def _curves(analysis: Analysis, group: str) -> dict[Any, pd.DataFrame]:
    curves = analysis.derived.curves
    return dict(list(curves[curves["group"] == group].groupby(["quantity", "kind", "series"])))


def _span_all_groups(axes: Axes, analysis: Analysis, quantity: str, series: Series) -> None:
    """So that the groups' figures have one vertical scale, and can be compared."""
    curves = analysis.derived.curves
    own = (curves["quantity"] == quantity) & (curves["kind"] == "average") & (curves["series"] == series.name)
    for limit in ("q2.5", "q97.5"):
        axes.update_datalim(curves.loc[own, ["time_s", limit]].to_numpy(), updatex=False)


def _band(axes: Axes, series: Series, rows: pd.DataFrame | None, scene: Scene) -> None:
    if rows is None:  # the pair rated nobody in this group
        return
    time, (colour, marker, dashes) = rows["time_s"].to_numpy() / scene.unit_s, series.look
    axes.fill_between(
        time, rows["q2.5"], rows["q97.5"], facecolor=(colour, 0.16), edgecolor=(colour, 0.45), linewidth=0.3
    )
    axes.plot(time, rows["q50"], color=colour, linestyle=dashes, linewidth=1.8, zorder=3)
    if len(time) == 1:
        axes.vlines(time, rows["q2.5"], rows["q97.5"], colour)
        axes.plot(time, rows["q50"], marker, color=colour)


def _timeline(
    blocks: list[Block], scene: Scene, analysis: Analysis, key: list[Artist], group: str = ""
) -> Figure:
    """A scale of more than two categories has no block of observers."""
    blocks = [block for block in blocks if scene.positive or block.series is not scene.observers]
    figure = stacked(blocks, scene.time_label, key, shortened(group, 80))
    edges_s = observed_course(analysis, scene.weights, 1).edges_s
    for axes in figure.axes:
        axes.set_xlim(*edges_s / scene.unit_s)
    return figure
