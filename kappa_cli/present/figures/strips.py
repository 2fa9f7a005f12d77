"""One recording's ratings as aligned strips with a lane for each category, over the disagreements."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.patches import Patch

from kappa_cli.arrays import Floats
from kappa_cli.classical.sample import panel_name
from kappa_cli.counts.stretches import run_starts
from kappa_cli.present.figures.scene import MAX_SERIES, Scene, pair_label, shortened
from kappa_cli.present.figures.style import INK, WIDTH_IN, look
from kappa_cli.ratings.ratings import MISSING, Ratings

UNMARKED = "#ebebeb"
MAX_SHAPES = 1500
"""A lane with more is drawn as an image, which keeps its PDF small."""
MAX_PAIRS = 6
STRIP_IN, LANE_IN, ALL_STRIPS_IN = 0.27, 0.13, 6.0
THUMBNAIL_COLUMNS = 900


class Strip(NamedTuple):
    """By piece of time: whether it was rated, and whether it is of each category or in dispute."""

    name: str
    label: str
    rated: np.ndarray
    lanes: list[np.ndarray]
    colours: list[str]


class Strips(NamedTuple):
    start_s: Floats
    end_s: Floats
    """The bounds of the pieces, within which no rating changes."""
    categories: tuple[str, ...]
    """Of the lanes. Empty for a binary scale, whose one lane is the state."""
    observers: list[Strip]
    pairs: list[Strip]
    pairs_left_out: int


def recording_strips(ratings: Ratings, pairs: Sequence[tuple[str, str]], position: int) -> Strips:
    """Of the observers who rated it. Of many pairs, those that disagree most."""
    scale, rows = ratings.scale, slice(*ratings.bounds[position : position + 2])
    time, values = ratings.time[rows], ratings.values[rows]
    starts = run_starts([*values.T, time - np.arange(len(time))], np.array([0]))
    lengths, pieces = np.diff(starts, append=len(time)), replace(ratings, values=values[starts], left_out={})
    codes = [scale.positive] if scale.binary else range(len(scale))
    observers = [
        Strip(
            name, shortened(name), own != MISSING, [scale.holds(own, code) == 1 for code in codes],
            [look(k if scale.binary else code).color for code in codes],
        )
        for k, (name, own) in enumerate(zip(ratings.observers, pieces.values.T, strict=True))
        if (own != MISSING).any()
    ]  # fmt: skip
    disputes = []
    for pair in pairs:
        first, second = pieces.of_pair(*pair)
        if (both := (first != MISSING) & (second != MISSING)).any():
            disputes.append(
                Strip(panel_name(pair), pair_label(pair), both, [both & (first != second)], [INK])
            )
    if len(disputes) > MAX_PAIRS:
        disputes.sort(key=lambda strip: -lengths[strip.lanes[0]].sum())
    return Strips(
        time[starts] * ratings.epoch_s, (time[starts] + lengths) * ratings.epoch_s,
        () if scale.binary else scale.categories, observers[: 2 * MAX_SERIES], disputes[:MAX_PAIRS],
        max(0, len(disputes) - MAX_PAIRS),
    )  # fmt: skip


def strips_figure(scene: Scene, strips: Strips, title: str) -> Figure:
    strip_in = min(
        max(STRIP_IN, LANE_IN * len(strips.categories) / 0.8), ALL_STRIPS_IN / len(strips.observers)
    )
    heights = [strip_in * len(strips.observers), STRIP_IN * max(1, len(strips.pairs))]
    key = [
        *(
            Patch(color=look(code).color, label=shortened(name))
            for code, name in enumerate(strips.categories)
        ),
        *[Patch(color=INK, label=f"Coloured: {scene.positive}"), Patch(color=UNMARKED, label="Otherwise")]
        * (not strips.categories),
        Patch(facecolor="white", edgecolor=INK, linewidth=0.4, label="Not rated"),
    ]
    columns = len(key) if sum(len(str(one.get_label())) + 7 for one in key) < 105 else 4
    figure = Figure(figsize=(WIDTH_IN, 1.25 + sum(heights) + 0.2 * -(-len(key) // columns)))
    above, below = figure.subplots(2, sharex=True, height_ratios=heights)
    worst = f": the {len(strips.pairs)} pairs with most" * bool(strips.pairs_left_out)
    _draw(above, strips, strips.observers, scene.unit_s, shortened(title, 70))
    _draw(below, strips, strips.pairs, scene.unit_s, f"Disagreements{worst}")
    if strips.categories and 0.8 * strip_in / len(strips.categories) > 0.1:
        middles = -0.4 + 0.8 * (np.arange(len(strips.categories)) + 0.5) / len(strips.categories)
        names = above.secondary_yaxis("right")
        ticks = np.add.outer(np.arange(len(strips.observers)), middles).ravel()
        names.set_yticks(ticks, [*map(shortened, strips.categories)] * len(strips.observers), fontsize=7)
        names.tick_params(length=0)
        names.spines[:].set_visible(False)
    above.tick_params(axis="x", length=0)
    above.spines["bottom"].set_visible(False)
    below.set_xlabel(scene.time_label)
    figure.legend(handles=key, loc="outside lower center", ncols=columns, fontsize=8, columnspacing=1.2)
    return figure


def _draw(axes: Axes, strips: Strips, rows: list[Strip], unit_s: int, title: str) -> None:
    follows = strips.start_s[1:] == strips.end_s[:-1]

    def bars(pieces: np.ndarray, top: float, height: float, colour: str) -> None:
        joined = pieces[1:] & pieces[:-1] & follows
        start, end = (
            strips.start_s[pieces & ~np.r_[False, joined]],
            strips.end_s[pieces & ~np.r_[joined, False]],
        )
        spans = np.column_stack([start, end - start]) / unit_s
        axes.broken_barh(
            spans, (top, height), color=colour, linewidth=0, snap=False, rasterized=len(spans) > MAX_SHAPES
        )

    for row, strip in enumerate(rows):
        bars(strip.rated, row - 0.4, 0.8, UNMARKED)
        for lane, (marked, colour) in enumerate(zip(strip.lanes, strip.colours, strict=True)):
            bars(marked, row - 0.4 + 0.8 * lane / len(strip.lanes), 0.8 / len(strip.lanes), colour)
    axes.set_yticks(range(len(rows)), [strip.label for strip in rows])
    axes.set(
        xlim=(strips.start_s[0] / unit_s, strips.end_s[-1] / unit_s), ylim=(max(len(rows), 1) - 0.5, -0.5)
    )
    axes.set_title(title, y=1, pad=4)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def strips_thumbnail(strips: Strips) -> bytes:
    """A PNG with one row of pixels for each strip. A pixel mixes the colours of the time that it covers."""
    bounds = np.linspace(strips.start_s[0], strips.end_s[-1], THUMBNAIL_COLUMNS + 1)
    edges, grey = np.column_stack([strips.start_s, strips.end_s]).ravel(), np.array(to_rgb(UNMARKED))

    def share(pieces: np.ndarray) -> Floats:
        covered = np.append(0, np.cumsum(pieces * (strips.end_s - strips.start_s)))
        return (np.diff(np.interp(bounds, edges, covered.repeat(2)[1:-1])) / np.diff(bounds))[:, None]

    def row(strip: Strip) -> Floats:
        overlapping = np.maximum(np.sum(strip.lanes, axis=0), 1)
        pixels = 1 + share(strip.rated) * (grey - 1)
        for marked, colour in zip(strip.lanes, strip.colours, strict=True):
            pixels += share(marked / overlapping) * (to_rgb(colour) - grey)
        return pixels

    buffer = io.BytesIO()
    pixels = np.array([row(strip) for strip in (*strips.observers, *strips.pairs)])
    imsave(buffer, np.round(255 * pixels).astype(np.uint8), format="png")
    return buffer.getvalue()
