import io
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.image import imread
from statsmodels.stats.inter_rater import cohens_kappa

import kappa_cli
from kappa_cli.pipeline.report import gather
from kappa_cli.present.figures.chains import chains_figure
from kappa_cli.present.figures.over_time import observed_course
from kappa_cli.present.figures.strips import recording_strips, strips_thumbnail
from kappa_cli.present.figures.style import house_style
from kappa_cli.present.report.plates import plates


def drawn(material, *names):
    return {plate.name: plate.figure() for plate in plates(material) if plate.name in names or not names}


@pytest.fixture(scope="module")
def gappy(fitted):
    """A run and its ratings, of which a tenth are missing."""
    kept = []

    def edit(frame):
        present = np.random.default_rng(2).random((len(frame), 3)) > 0.1
        kept.append(frame.assign(**{name: frame[name].where(present[:, k]) for k, name in enumerate("ABC")}))
        return kept[0]

    return gather(fitted("ABC", edit=edit)), kept[0]


def test_strips_hold_each_subjects_own_ratings(gappy):
    material, frame = gappy
    for position, (_, rows) in enumerate(frame.groupby("subject")):
        strips = recording_strips(material.run.ratings, material.inspection.pairs, position)
        lengths = strips.end_s - strips.start_s
        for strip, other in zip(strips.pairs, "BC", strict=True):
            both = rows.dropna(subset=["A", other])
            assert lengths[strip.rated].sum() == len(both)
            pieces = zip(strips.start_s[strip.lanes[0]], strips.end_s[strip.lanes[0]], strict=True)
            assert [time for piece in pieces for time in np.arange(*piece)] == list(
                both.loc[both["A"] != both[other], "time"]
            )
        image = imread(io.BytesIO(strips_thumbnail(strips)))
        blank = (image[-1, :, :3] == 1).all(axis=1).mean()
        assert blank == pytest.approx(1 - len(both) / lengths.sum(), abs=0.04)


def test_observed_kappa_over_time_is_that_of_statsmodels(gappy):
    material, frame = gappy
    course = observed_course(material.analysis, "", 5)
    expected = [
        cohens_kappa(pd.crosstab(f["A"], f["C"])).kappa for _, f in frame.groupby(frame["time"] // 60)
    ]
    assert course.time_s == pytest.approx([30, 90, 150, 210, 270])
    assert course.kappa[:, 1] == pytest.approx(expected)


def test_the_posterior_figure_draws_the_stored_curve_in_minutes(gappy):
    material, _ = gappy
    axes = drawn(material, "posterior")["posterior"].axes[1]
    curve = material.run.derived("curves").query(
        "quantity == 'kappa' and kind == 'average' and series == 'A vs C'"
    )
    own = [line.get_xydata() for line in axes.lines if line.get_color() == material.scene.pairs[1].look.color]
    assert any(np.allclose(points, np.c_[curve["time_s"] / 60, curve["q50"]]) for points in own)
    assert axes.get_xlabel().endswith("(min)")


def test_five_observers_ten_pairs_and_eighty_subjects_stay_readable(crowded):
    material = gather(crowded)
    assert len({pair.look.color for pair in material.scene.pairs}) == 10
    figures = drawn(material, "ratings", "posterior", "posterior-2", "subjects-2")
    north, south = (figures[name].axes[-1].get_ylim() for name in ("posterior", "posterior-2"))
    assert north == pytest.approx(south)
    for name in ("ratings", "posterior", "subjects-2"):
        figure = figures[name]
        with house_style():
            FigureCanvasAgg(figure).draw()
        titles = [axes._left_title for axes in figure.axes if axes.get_title("left")]
        names = figure.axes[0].get_yticklabels() if name != "posterior" else []
        boxes = [text.get_window_extent().padded(-0.5) for text in (*titles, *names)]
        assert len(boxes) == {"ratings": 7, "posterior": 15, "subjects-2": 87}[name]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2)), name
        assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes), name


def test_a_stuck_chain_is_among_those_shown(fitted):
    analysis = fitted().analyses[0]
    draws = np.random.default_rng(1).normal(size=(4, 200)) + np.array([[0], [0], [0], [20]])
    posterior = analysis.posterior.assign(
        rhat=np.where(analysis.posterior["parameter"] == "tau2_M", 2.0, 1.0)
    )
    with house_style():
        figure = chains_figure(
            replace(analysis, posterior=posterior, draws=analysis.draws | {"tau2_M": draws})
        )
    [place] = [k for k, axes in enumerate(figure.axes) if "R-hat 2.000" in axes.get_title("left")]
    assert list(figure.axes[place + 1].patches[3].get_data().values) == [0] * 15 + [40] * 5


@pytest.mark.parametrize(
    "study",
    [
        {"subjects": 1},
        {"error": lambda k, t: 0},
        {"interval": {"breaks": [0, 20, 100, 300]}},
        {"interval": "5min", "model": {"knots": 0, "trend": 0}},
        {"observers": "ABC", "edit": lambda f: f.assign(C=f["C"].where(f["subject"] > "s2"))},
    ],
    ids=["one subject", "perfect agreement", "unequal intervals", "one interval", "an absent observer"],
)
def test_unusual_runs_get_every_figure_and_no_nan(fitted, study, page_of):
    material = gather(fitted(**study))
    figures = drawn(material)
    assert {"ratings", "observed", "posterior", "correlation", "subjects", "fit-check", "lag"} <= set(figures)
    assert all(axes.has_data() for figure in figures.values() for axes in figure.axes)
    words = page_of(material).replace("(", " ").replace(">", " ").replace("<", " ").split()
    assert not {"nan", "None", "inf"} & set(words)


def test_ready_made_counts_have_no_strips_or_lag(root, page_of):
    material = gather(
        kappa_cli.fit(root / "examples/counts/study.yaml", overrides=["sampler.engine=laplace"])
    )
    assert list(drawn(material)) == ["posterior", "subjects", "observed", "correlation", "fit-check"]
    page = page_of(material)
    assert "Clocks cannot be checked" in page
    assert str(root) not in page


def test_of_many_pairs_the_worst_are_drawn_and_no_strip_is_blank(fitted):
    def two_coders_only(frame):
        return frame.assign(**{name: frame[name].where(frame["subject"] > "s3") for name in "CDEFG"})

    run = fitted("ABCDEFG", 7, error=lambda k, t: 0.3 if k == 6 else 0.05, edit=two_coders_only, pairs="all")
    material = gather(run)
    assert [pair.name[-1] for pair in material.scene.pairs[:5]] == ["G"] * 5
    assert material.scene.pairs[-1].name == max(run.inspection.pooled, key=lambda one: one.kappa).pair
    assert material.recordings[0] > 3
    assert [strip.name for strip in recording_strips(run.ratings, run.inspection.pairs, 0).observers] == [
        "A",
        "B",
    ]
