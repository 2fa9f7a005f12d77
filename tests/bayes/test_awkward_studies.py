"""Designs that break the model's assumptions. Every reported number is set against a direct calculation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import kappa_cli
from kappa_cli.bayes.summaries.analysis import analyse
from kappa_cli.bayes.summaries.derived import derive
from kappa_cli.classical.of_study import agree_ratings
from kappa_cli.counts.count import count
from kappa_cli.counts.jackknife import difference_margins, pooled_kappa
from kappa_cli.ratings.ratings import Ratings, Recording
from kappa_cli.ratings.scale import BINARY, Scale
from tests.models import PAIRS, quick_fit, staged_counts

EPOCHS, BOUT = 2400, 4


def in_bouts(values):
    return values.repeat(BOUT, axis=-1)


def device(rng, truth, shares, kappa):
    """Copies the truth with probability kappa, or guesses from the shares: its kappa is just that."""
    guesses = np.array([rng.choice(len(row), truth.shape[1], p=row) for row in shares])
    return np.where(rng.random(truth.shape) < kappa, truth, guesses)


def two_devices(rng, kappas, recordings=None, categories=2, rare=False):
    """`kappas` are by device, recording and bout."""
    size = len(kappas[0])
    weights = np.r_[np.full(categories - 1, 8.0), 0.8 if rare else 8]
    shares = rng.dirichlet(weights, size).clip(0.01)
    shares /= shares.sum(axis=1, keepdims=True)
    truth = np.array([rng.choice(categories, kappas.shape[-1], p=row) for row in shares])
    values = {"A": truth} | {
        name: device(rng, truth, shares, own) for name, own in zip("BC", kappas, strict=True)
    }
    scale = BINARY if categories == 2 else Scale(tuple("WLDR"[:categories]))
    return Ratings.from_arrays(
        {name: in_bouts(own) for name, own in values.items()}, 1.0, recordings, scale=scale
    )


def steady(size, *levels, bouts=EPOCHS // BOUT):
    return np.array(levels)[:, None, None] * np.ones((size, bouts))


def awkward_study(seed):
    rng = np.random.default_rng(seed)
    people, nights = rng.integers(10, 16), rng.choice([1, 3])
    size, time = people * nights, np.linspace(0, 1, EPOCHS // BOUT)
    kappas = steady(size, *rng.uniform(0.65, 0.9, 2))
    kappas[1, np.repeat(rng.random(people) < 0.25, nights)] *= 0.5  # C fails in some people
    kappas[0] *= 1 - rng.choice([0, 0.5]) * time  # B may fade
    recordings = [Recording(f"p{k // nights:02}", str(k % nights) * int(nights > 1)) for k in range(size)]
    ratings = two_devices(rng, kappas, recordings, rng.choice([2, 2, 4]), rare=rng.random() < 0.3)
    values = ratings.values.reshape(size, EPOCHS, 3).copy()
    for own, end in zip(values, rng.uniform(0.7, 1, size) * EPOCHS, strict=True):
        own[int(end) :] = -1
        start = rng.integers(EPOCHS)
        own[start : start + 200, rng.integers(3)] = -1
    if rng.random() < 0.5:  # a rota
        values[: size // 3, :, 1] = values[-(size // 3) :, :, 2] = -1
    return replace(ratings, values=values.reshape(-1, 3)), kappas


def direct_kappa(ratings, pair, rows=True):
    first, second = ratings.of_pair(*pair)
    both = (first >= 0) & (second >= 0) & rows
    return cohen_kappa_score(first[both], second[both]) if both.any() else np.nan


def table_of(ratings, pairs=PAIRS, **model):
    derived = derive(quick_fit(counts=count(ratings, pairs, 120.0), **model))
    return derived.kappa.set_index(["quantity", "kind", "pair"]).sort_index(), derived


@pytest.mark.parametrize("seed", range(8))
def test_every_reported_number_is_near_its_direct_counterpart(seed):
    ratings, kappas = awkward_study(seed)
    analysis = analyse(quick_fit(counts=count(ratings, PAIRS, 120.0)))
    table, pooled = analysis.derived.kappa.set_index(["quantity", "kind", "pair"]).sort_index(), []
    for pair, true in zip(PAIRS, kappas, strict=True):
        name = " vs ".join(pair)
        pooled.append(direct_kappa(ratings, pair))
        assert table.loc[("kappa", "pooled", name), "q50"] == pytest.approx(pooled[-1], abs=0.002)

        each = np.array([direct_kappa(ratings, pair, ratings.recording == k) for k in range(len(true))])
        rated, own = ~np.isnan(each), analysis.derived.subjects.query("pair == @name")
        np.testing.assert_allclose(own["observed"], each[rated])
        assert np.median(np.abs(own["q50"] - each[rated])) < 0.04
        assert table.loc[("kappa", "average", name), "q50"] == pytest.approx(each[rated].mean(), abs=0.05)
        typical = np.tanh(np.arctanh(each[rated].clip(max=0.97)).mean())
        assert table.loc[("kappa", "typical", name), "q50"] == pytest.approx(typical, abs=0.05)
        low, high = table.loc[("kappa", "new_subject", name), ["q2.5", "q97.5"]]
        assert np.mean((low < true[rated].mean(axis=1)) & (true[rated].mean(axis=1) < high)) >= 0.8

        times = analysis.derived.curves.query("series == @name")["time_s"]
        first, last = (true[rated, int(at) // BOUT].mean() for at in (times.min(), times.max()))
        change = table.loc["change", "typical", name]
        assert abs(change["q50"] - (last - first)) < 0.02 + 3 * change["sd"] < 0.35
    assert table.loc[("difference", "pooled", "A vs C"), "q50"] == pytest.approx(
        pooled[1] - pooled[0], abs=0.015
    )
    assert not [caution for caution in analysis.cautions if "misses the data" in caution]


@pytest.mark.parametrize("seed", range(3))
def test_a_pairs_results_barely_depend_on_the_other_pairs(seed):
    ratings, _ = awkward_study(seed)
    together, _ = table_of(ratings)
    for pair in PAIRS:
        alone = table_of(ratings, [pair])[0].query("pair != ''")
        gap = (together.loc[alone.index, ["q2.5", "q50", "q97.5"]] - alone[["q2.5", "q50", "q97.5"]]).abs()
        assert (gap.max(axis=1) < 0.01 + 0.2 * (alone["q97.5"] - alone["q2.5"])).all()


def fading_beside_steady():
    kappas = steady(16, 0.85, 0.8)
    kappas[0] -= np.linspace(0, 0.5, kappas.shape[-1])
    return two_devices(np.random.default_rng(1), kappas)


@pytest.mark.parametrize("model", [{}, {"agreement": "pair:time"}, {"agreement_knots": 4}])
def test_a_steady_device_is_not_drawn_down_by_a_fading_one(model):
    change = table_of(fading_beside_steady(), **model)[0].loc["change", "typical"]
    assert change.loc["A vs B", "q50"] == pytest.approx(-0.475, abs=0.06)
    assert change.loc["A vs C", "q2.5"] < 0 < change.loc["A vs C", "q97.5"]


def test_the_fit_check_notices_a_trend_that_was_forced_on_both():
    analysis = analyse(quick_fit(counts=count(fading_beside_steady(), PAIRS, 120.0), common_trend=True))
    assert "For A vs C, from the first third of the time to the last" in " ".join(analysis.cautions)


def test_one_long_recording_moves_nothing_but_its_own_table():
    kappas = steady(12, 0.85, 0.8, bouts=6000)
    kappas[:, :, :600] -= np.linspace(0, 0.3, 600)
    kappas[:, :, 600:] = 0.3
    ratings = two_devices(np.random.default_rng(1), kappas)
    short = ratings.time < EPOCHS
    (usual, _), (long, derived) = (
        table_of(replace(ratings, values=np.where(kept[:, None], ratings.values, -1)), PAIRS[:1])
        for kept in (short, short | (ratings.recording == 0))
    )
    for key in (("kappa", "typical"), ("kappa", "average"), ("change", "typical")):
        np.testing.assert_allclose(*(table.loc[key][["q2.5", "q97.5"]] for table in (long, usual)), atol=0.02)
    assert derived.curves["time_s"].max() < EPOCHS
    assert derived.subjects["q50"][0] == pytest.approx(derived.subjects["observed"][0], abs=0.015)


def test_a_covariate_that_changes_within_intervals_has_a_kappa_for_each_level_and_one_for_all():
    dark = np.arange(EPOCHS // BOUT) % 10 < 3  # never the commonest level of an interval
    ratings = two_devices(np.random.default_rng(1), steady(12, 0.9, 0.9) - 0.6 * dark)
    light = pd.Categorical(np.where(np.tile(in_bouts(dark), 12), "off", "on"))
    ratings = replace(ratings, covariates=pd.DataFrame({"light": light}))
    table = (
        table_of(ratings, PAIRS[:1], agreement="light")[0]
        .reset_index()
        .set_index(["quantity", "kind", "group"])
    )
    for group, rows in (("", True), ("light = off", light == "off"), ("light = on", light == "on")):
        expected = direct_kappa(ratings, PAIRS[0], rows)
        assert table.loc[("kappa", "pooled", group), "q50"] == pytest.approx(expected, abs=0.002)
    difference = table.loc["group_difference", "typical", "light = on"]
    assert (difference["minus_group"], difference["q50"]) == ("light = off", pytest.approx(0.6, abs=0.04))


def test_a_covariate_of_coder_and_recording_finds_drift():
    day = np.random.default_rng(2).uniform(0, 40, (20, 3))
    kappas = np.tanh(1.3 - 0.02 * (day[:, :1] + day[:, 1:]).T / 2)[..., None] * np.ones(600)
    ratings = replace(two_devices(np.random.default_rng(1), kappas), coder_covariates={"day": day})
    row = quick_fit(counts=count(ratings, PAIRS, 120.0), agreement="day").table.set_index("term").loc["day"]
    assert row["q2.5"] < -0.02 < row["q97.5"] < -0.01


@pytest.mark.parametrize("weights", ["none", "linear", "quadratic"])
def test_pooled_kappa_has_the_classical_interval_over_people(weights):
    counts = staged_counts(ordered=True, categories=4, subjects=8)
    row = (
        derive(quick_fit(counts=counts, weights=weights))
        .kappa.query("quantity == 'kappa' and kind == 'pooled'")
        .iloc[0]
    )
    by_person = counts.recording_tables[:, 0].reshape(8, 2, 4, 4).sum(axis=1)
    estimate, lower, upper, _ = pooled_kappa(by_person, counts.scale.disagreement(weights))
    found = row[["mean", "q50", "q2.5", "q97.5"]]
    assert list(found) == pytest.approx([estimate, estimate, lower, upper], abs=0.001)


def now_and_then_bad(rng, subjects):
    """Each device fails on an eighth of the subjects, and not on the same ones."""
    kappas = np.where(rng.random((2, subjects, 1)) < 1 / 8, 0.1, np.array([0.9, 0.8])[:, None, None])
    return two_devices(rng, kappas * np.ones(EPOCHS // BOUT))


@pytest.mark.parametrize("seed", range(3))
def test_a_difference_has_one_interval_and_verdict_in_the_model_and_the_classical_tests(seed):
    ratings = now_and_then_bad(np.random.default_rng(seed), 16)
    model = table_of(ratings)[0].loc["difference", "pooled"].iloc[0]
    found = agree_ratings(ratings, PAIRS[::-1])
    row = found.differences.query("statistic == 'kappa_difference'").iloc[0]
    width = row["upper"] - row["lower"]
    assert list(model[["q2.5", "q97.5"]]) == pytest.approx(list(row[["lower", "upper"]]), abs=0.05 * width)
    assert (row["p_value"] < 0.05) == (row["lower"] * row["upper"] > 0)
    hotelling = found.tests.query("statistic == 'kappa_raters_hotelling'").iloc[0]
    assert hotelling["p_value"] == pytest.approx(row["p_value"])


def test_a_difference_keeps_the_long_tail_of_each_term():
    first, second = np.array([0.4, 0.1]), np.array([0.3, 0.05])
    np.testing.assert_allclose(difference_margins(first, second, 0), np.hypot([0.4, 0.1], [0.05, 0.3]))
    np.testing.assert_allclose(difference_margins(first, second, -1), [0.45, 0.4])


def test_the_order_of_nominal_categories_changes_no_kappa():
    counts, order = staged_counts(categories=4), [2, 0, 3, 1]
    shuffled = replace(
        counts,
        scale=Scale(tuple(counts.scale.categories[code] for code in order)),
        tallies=counts.tallies[..., order],
        tables=counts.tables[..., order, :][..., order],
    )
    first, second = (derive(quick_fit(counts=each)).kappa["q50"] for each in (counts, shuffled))
    np.testing.assert_allclose(first, second, atol=1e-6)


CASES = {
    "shared-trend": {
        ("change", "typical", "A vs B", "q50"): -0.49,
        ("change", "typical", "A vs C", "q50"): 0,
    },
    "shared-effect": {
        ("kappa", "new_subject", "A vs B", "q2.5"): 0.77,
        ("kappa", "new_subject", "A vs B", "q97.5"): 0.83,
    },
    "different-subjects": {("kappa", "pooled", "A vs B", "q50"): 0.673},
    "one-long-recording": {
        ("kappa", "typical", "A vs B", "q2.5"): 0.72,
        ("kappa", "typical", "A vs B", "q97.5"): 0.82,
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_the_known_cases_come_out_right(shared, name):
    run = kappa_cli.fit(shared / "cases" / name / "study.yaml", overrides=["sampler.engine=laplace"])
    table = run.derived("kappa").set_index(["quantity", "kind", "pair"]).sort_index()
    for (*key, column), expected in CASES[name].items():
        assert table.loc[tuple(key), column] == pytest.approx(expected, abs=0.02)
