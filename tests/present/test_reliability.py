"""Tiny, awkward studies: every number is there or has its reason, and can be shown."""

import json
from dataclasses import replace

import numpy as np
import pytest

from kappa_cli.classical.of_study import agree_ratings, with_all_coders
from kappa_cli.events.analysis import score_events
from kappa_cli.events.disagreements import list_disagreements
from kappa_cli.present.figures.bland_altman import bland_altman_figure
from kappa_cli.present.figures.coders import matrix_figure
from kappa_cli.present.figures.events import events_figure
from kappa_cli.present.reliability.agreement import present_agreement
from kappa_cli.present.reliability.events import present_events
from kappa_cli.present.reliability.export import result_json
from kappa_cli.present.reliability.totals import present_totals
from kappa_cli.present.text.presentation import presentation_text
from kappa_cli.ratings.ratings import MISSING, Ratings, Recording
from kappa_cli.ratings.scale import Scale
from kappa_cli.study.events import EventsSpec
from kappa_cli.study.totals import TotalsSpec
from kappa_cli.totals.analysis import compare_totals

PAIRS = [("A", "B"), ("A", "C"), ("B", "C")]


def awkward(seed):
    rng = np.random.default_rng(seed)
    size, recordings, epochs = rng.integers(2, 4), rng.integers(1, 6), rng.integers(1, 12)
    values = {
        name: rng.choice(
            [MISSING, *range(size)], (recordings, epochs), p=rng.dirichlet([0.3, 1.5, *[0.7] * (size - 1)])
        )
        for name in "ABC"
    }
    names = [
        Recording(str(subject), str(at))
        for at, subject in enumerate(np.sort(rng.integers(4, size=recordings)))
    ]
    ratings = Ratings.from_arrays(values, 0.2, names, scale=Scale(tuple("xyz"[:size]), ordered=seed % 2 == 0))
    return replace(ratings, time=ratings.time + 3 * (ratings.time > 4))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_a_number_is_within_its_limits_or_has_a_reason(seed):
    ratings, spec = (
        awkward(seed),
        EventsSpec(tolerance=seed % 3 * 0.2, rules=["szcore", "one_to_one"][seed % 4 > 0]),
    )
    for result, present in (
        (agree_ratings(ratings, with_all_coders(ratings, PAIRS)), present_agreement),
        (score_events(ratings, PAIRS, spec), present_events),
        (compare_totals(ratings, PAIRS, TotalsSpec(sleep={"wake": "x"})), present_totals),
    ):
        rows = result.estimates
        assert (rows["note"][rows["estimate"].isna()] != "").all()
        assert (rows["note"][rows["lower"].isna() & rows["se"].notna()] != "").all()
        limits = rows.dropna(subset="lower")
        assert limits["estimate"].between(limits["lower"] - 1e-9, limits["upper"] + 1e-9).all()
        assert "nan" not in presentation_text(present(result)).split()
        assert len(json.loads(result_json(result))["estimates"]) == len(rows)
    first, second = ratings.of_pair("A", "B")
    differing = ((first != second) & (np.minimum(first, second) != MISSING)).sum()
    assert list_disagreements(ratings, PAIRS[:1], spec)["duration_s"].sum() == pytest.approx(0.2 * differing)


def test_the_figures_draw_the_results_numbers():
    rng = np.random.default_rng(1)
    truth = rng.random((8, 60)).repeat(4, axis=1) < 0.3
    shares = zip("ABC", (0.02, 0.3, 0.05), strict=True)
    ratings = Ratings.from_arrays({name: truth ^ (rng.random(truth.shape) < share) for name, share in shares})
    agreement, events, totals = (
        work(ratings, PAIRS) for work in (agree_ratings, score_events, compare_totals)
    )

    axes = matrix_figure(agreement).axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["A", "C", "B"]
    assert axes.images[0].get_array()[0, 2] == agreement.get("kappa", "A vs B")["estimate"]

    f1 = list(events_figure(events).axes[2].lines[0].get_xdata())
    assert f1 == list(events.estimates.query("statistic == 'f1'")["estimate"])

    (axes,) = bland_altman_figure(totals, [("A vs B", "", "duration")]).axes
    _, points, *lines = axes.lines
    assert list(points.get_ydata()) == list(np.diff(ratings.of("AB").reshape(8, -1, 2).sum(axis=1)).ravel())
    expected = [
        totals.get(name, "duration", raters="A vs B")["estimate"]
        for name in ("bias", "limit_lower", "limit_upper")
    ]
    assert [line.get_ydata()[0] for line in lines] == expected
