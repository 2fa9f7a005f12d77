"""Which figures a report has, in order, with their captions."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

from matplotlib.figure import Figure

from kappa_cli.bayes.summaries.analysis import Analysis
from kappa_cli.present.figures import over_time
from kappa_cli.present.figures.bland_altman import bland_altman_figure, main_plots
from kappa_cli.present.figures.chains import chains_figure
from kappa_cli.present.figures.coders import matrix_figure
from kappa_cli.present.figures.estimates import sensitivity_figure, subjects_figure
from kappa_cli.present.figures.events import events_figure
from kappa_cli.present.figures.panels import MAX_COLUMNS
from kappa_cli.present.figures.strips import recording_strips, strips_figure
from kappa_cli.present.figures.style import FORMATS, figure_bytes, house_style
from kappa_cli.present.report.material import Material
from kappa_cli.present.report.phrases import recording_words

MAX_GROUPS = 6
PLOTS_A_PAGE = 9
MAX_EVENT_ROWS = 30
MAX_VARIANTS = 24
MAX_UNCONVERGED = 4


@dataclass(frozen=True)
class Plate:
    name: str
    """Of its files. Never made from users' text."""
    section: str
    title: str
    caption: str
    draw: Callable[[], Figure]

    def figure(self) -> Figure:
        with house_style():
            return self.draw()

    def files(self) -> dict[str, bytes]:
        figure = self.figure()
        return {self.path(ending): figure_bytes(figure, ending) for ending in FORMATS}

    def path(self, ending: str) -> str:
        return f"figures/{self.name}.{ending}"


def plates(material: Material) -> list[Plate]:
    first = (_over_time, _ratings, _categories) if material.has_whole else (_categories, _ratings, _over_time)
    makers = (*first, _coders, _totals, _events, _subjects, _observed, _checks, _chains, _sensitivity)
    return [plate for make in makers for plate in make(material)]


def _summarised(analysis: Analysis) -> Analysis:
    """Without its draws, since a plate may travel to another process."""
    return replace(analysis, draws={}, statistics={}, files={})


def _numbered(name: str, position: int) -> str:
    return f"{name}-{position + 1}" if position else name


def _drawn(material: Material) -> str:
    state = material.scene.positive
    return f"probability of {state} and kappa" if state else "kappa of the whole scale"


def _groups(material: Material) -> Iterator[tuple[int, str, str]]:
    for position, group in enumerate(material.groups[:MAX_GROUPS]):
        yield position, group, f", where {group}" * bool(group)


def _over_time(material: Material) -> Iterator[Plate]:
    scene, analysis = material.scene, _summarised(material.analysis)
    for position, group, where in _groups(material):
        yield Plate(
            _numbered("posterior", position), "time" if material.has_whole else "categories",
            f"Fitted {_drawn(material)} over time{where}",
            "Thick lines are posterior medians of the average over subjects, with pointwise 95% bands. The "
            "observed points pool the subjects' epochs, so for kappa they are to be compared with the thin "
            "line. A band shows the uncertainty of its curve, not the scatter of the points.",
            partial(over_time.posterior_figure, scene, analysis, group),
        )  # fmt: skip


def _ratings(material: Material) -> Iterator[Plate]:
    if not (ratings := material.run.ratings):
        return
    marks = (
        f"is coloured where it gave {material.state}" if material.state else "has a lane for each category"
    )
    for position, recording in enumerate(material.recordings):
        strips = recording_strips(ratings, material.inspection.pairs, recording)
        name = recording_words(*ratings.recordings[recording])
        yield Plate(
            _numbered("ratings", position), "ratings", f"The ratings of {name}",
            f"Above, each observer's strip {marks}. Below, each pair's strip is dark where the two disagree. "
            "Bouts too short to draw show as a lighter shade.",
            partial(strips_figure, material.scene, strips, f"Ratings of {name}"),
        )  # fmt: skip


def _categories(material: Material) -> Iterator[Plate]:
    more = len(material.scene.pairs) > over_time.MAX_OVERLAID
    analyses = list(map(_summarised, material.categories))
    for position, group, where in _groups(material) if material.categories else ():
        yield Plate(
            _numbered("categories", position), "categories" if material.has_whole else "time",
            f"Kappa of each category over time{where}",
            "Each category against the rest: posterior medians of the average over subjects, with pointwise "
            "95% bands." + " The run's curves.csv has the other pairs." * more,
            partial(over_time.categories_figure, material.scene, analyses, group),
        )  # fmt: skip


def _coders(material: Material) -> Iterator[Plate]:
    agreement = material.observed.agreement
    if (agreement.coders["statistic"].eq("mean_kappa") & agreement.coders["estimate"].notna()).any():
        yield Plate(
            "coders", "coders", "Kappa between every two coders",
            "Over all epochs. In order of their mean kappa, so that a coder who stands out is a pale stripe.",
            partial(matrix_figure, agreement),
        )  # fmt: skip


def _totals(material: Material) -> Iterator[Plate]:
    if not (totals := material.observed.totals):
        return
    plots = main_plots(totals, PLOTS_A_PAGE * (2 if len(material.inspection.pairs) <= 3 else 1))
    durations = totals.recordings.query("measure == 'duration'").groupby(["raters", "category"]).ngroups
    crowded = sum(measure == "duration" for *_, measure in plots) < durations
    pages = math.ceil(len(plots) / PLOTS_A_PAGE)
    for position, page in enumerate(batched(plots, math.ceil(len(plots) / pages)) if pages else ()):
        yield Plate(
            _numbered("bland-altman", position), "totals",
            "Bland-Altman plots" + ", continued" * bool(position),
            "A point is a recording."
            + " Not every duration is drawn: those with the lowest ICC come first." * crowded,
            partial(bland_altman_figure, totals, page),
        )  # fmt: skip


def _events(material: Material) -> Iterator[Plate]:
    if events := material.observed.events:
        yield Plate(
            "events", "events", "Agreement on events", "The first observer of each pair is the reference.",
            partial(events_figure, events, MAX_EVENT_ROWS),
        )  # fmt: skip


def _observed(material: Material) -> Iterator[Plate]:
    scene, analysis = material.scene, _summarised(material.analysis)
    yield Plate(
        "observed", "checks", f"Observed {_drawn(material)} over time",
        "All subjects' epochs are pooled at each time. Kappa says nothing, and its line is broken, "
        "where either observer gave one and the same rating throughout.",
        partial(over_time.observed_figure, scene, analysis),
    )  # fmt: skip
    for position, group, where in _groups(material) if scene.positive else ():
        yield Plate(
            _numbered("correlation", position), "checks", f"Correlation between intervals over time{where}",
            "The share of the variance of an interval's count that lies between subjects, for "
            f"{scene.positive} (above) and disagreements (below): medians with pointwise 95% bands.",
            partial(over_time.correlation_figure, scene, analysis, group),
        )  # fmt: skip


def _subjects(material: Material) -> Iterator[Plate]:
    pairs = material.scene.pairs
    for position, first in enumerate(range(0, len(pairs), MAX_COLUMNS)):
        yield Plate(
            _numbered("subjects", position), "subjects",
            "Each recording's kappa" + ", continued" * bool(position),
            "Fitted values are drawn towards the typical subject, the more so where a recording says "
            "little. A cross is missing where the observed kappa is undefined.",
            partial(subjects_figure, pairs[first : first + MAX_COLUMNS], material.analysis.derived.subjects),
        )  # fmt: skip


def _checks(material: Material) -> Iterator[Plate]:
    yield Plate(
        "fit-check", "checks", "Fit check",
        "Observed values in each period, and those that the model implies for the same subjects and epochs. "
        "A long run of points on one side of their line suggests that the model misses the course over time.",
        partial(over_time.fit_check_figure, material.scene, _summarised(material.analysis)),
    )  # fmt: skip
    if material.inspection.profiles:
        yield Plate(
            "lag", "checks", "Lag profile",
            "Pooled kappa when the second observer's ratings are shifted in time, with its peak marked. A "
            "peak to the right of zero means that the second observer, or its clock, is late.",
            partial(over_time.lag_figure, material.scene, material.inspection.profiles),
        )  # fmt: skip


def _chains(material: Material) -> Iterator[Plate]:
    if material.analysis.approximate:
        return
    failed = [one for one in material.run.analyses if one.problems and one is not material.analysis]
    for position, analysis in enumerate([material.analysis, *failed[:MAX_UNCONVERGED]]):
        yield Plate(
            _numbered("chains", position), "checks",
            f"Trace and rank plots ({analysis.name})",
            "The parameters with the highest R-hat and the lowest effective sample size (ESS), and the "
            "first of the agreement part. Chains that have mixed overlap on the left, where long ones are "
            "thinned, and stay near the dotted line on the right.",
            partial(chains_figure, analysis),
        )  # fmt: skip


def _sensitivity(material: Material) -> Iterator[Plate]:
    group = material.groups[0]
    shown = {
        label: rows
        for label, variant in material.variants.items()
        # An analysis without groups speaks for all of them.
        if len(rows := variant.typical[variant.typical["group"].isin([group, ""])])
    }
    if len(material.variants) < 2:
        return
    drawn = dict(list(shown.items())[:MAX_VARIANTS])
    left_out = len(material.variants) - len(drawn)
    yield Plate(
        "sensitivity", "checks", "Sensitivity to the settings" + f", where {group}" * bool(group),
        "Posterior medians and 95% intervals from each analysis of these data, named by the settings that "
        "differ."
        + f" {left_out} more are not drawn, for want of room or of this group." * bool(left_out),
        partial(sensitivity_figure, material.scene, drawn),
    )  # fmt: skip
