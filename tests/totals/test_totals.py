from itertools import groupby

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from kappa_cli.classical.by_subject import Reporter
from kappa_cli.errors import InputError
from kappa_cli.pipeline.reliability import RatedStudy
from kappa_cli.ratings.ratings import MISSING, Ratings, Recording
from kappa_cli.ratings.scale import Scale
from kappa_cli.study.study import load_study
from kappa_cli.study.totals import TotalsSpec
from kappa_cli.totals.analysis import compare, compare_totals

AB = [("A", "B")]
STAGES = Scale(("Wake", "Light", "REM"))
NIGHT = TotalsSpec(sleep={"wake": "wake"})


def compared(values, subject=None):
    subject = np.arange(len(values)) if subject is None else subject
    rows = compare(np.asarray(values, float), subject, "mean", Reporter({}, [""], 0.95))
    return {row["statistic"]: row for (row,) in rows}


def test_each_measure_is_that_counted_epoch_by_epoch():
    rng = np.random.default_rng(1)
    values = {name: rng.integers(3, size=(4, 20)).repeat(3, axis=1) for name in "AB"}
    recordings = [Recording(subject, night) for subject in "xy" for night in "12"]
    found = compare_totals(Ratings.from_arrays(values, 30.0, recordings, scale=STAGES), AB, NIGHT).recordings
    assert len(found) == 4 * (3 * 4 + 4)
    for row in found.itertuples():
        night = values["B"][recordings.index(Recording(row.subject, row.recording))]
        if row.category:
            chosen = night == STAGES.categories.index(row.category)
            lengths = [30 * len(list(run)) for inside, run in groupby(chosen) if inside]
            expected = {
                "duration": sum(lengths),
                "bouts": len(lengths),
                "mean_bout": np.mean(lengths),
                "latency": 30 * chosen.argmax(),
            }
        else:
            onset = (night > 0).argmax()
            expected = {
                "total_sleep_time": 30 * (night > 0).sum(),
                "sleep_efficiency": 100 * (night > 0).mean(),
                "sleep_onset_latency": 30 * onset,
                "wake_after_sleep_onset": 30 * (night[onset:] == 0).sum(),
            }
        assert row.second == pytest.approx(expected[row.measure])


def test_only_shared_time_counts_and_the_undefined_says_why():
    values = {
        "A": [[1, 1, 1, 0], [0, 0, 0, 0], [1, 1, 1, 1]],
        "B": [[MISSING, 0, 1, 1], [0] * 4, [MISSING] * 4],
    }
    result = compare_totals(Ratings.from_arrays(values, scale=STAGES), AB, NIGHT)
    found = result.recordings.set_index(["measure", "category", "subject"])[["first", "second"]].sort_index()
    assert found.loc["duration", "Light"].to_numpy().tolist() == [[2, 2], [0, 0]]
    assert found.loc["sleep_onset_latency", ""].to_numpy().tolist() == [[0, 1], [4, 4]]
    assert result.get("recordings", "latency", "Light")["estimate"] == 1
    assert "one recording" in result.get("limit_lower", "latency", "Light")["note"]
    assert "a bout" in result.get("bias", "mean_bout", "REM")["note"]
    rows = result.estimates
    assert (rows["note"][rows["estimate"].isna()] != "").all()
    with pytest.raises(InputError, match="Did you mean 'Wake'"):
        compare_totals(Ratings.from_arrays(values, scale=STAGES), AB, TotalsSpec(sleep={"wake": "awake"}))


def test_a_recording_compared_with_itself_is_perfect():
    values = np.random.default_rng(2).integers(3, size=(8, 40))
    rows = compare_totals(
        Ratings.from_arrays({"A": values, "B": values}, 0.2, scale=STAGES), AB, NIGHT
    ).estimates
    rows = rows.set_index("statistic")["estimate"]
    assert list(rows["icc"]) == pytest.approx([1] * 16)
    assert set(rows[["bias", "limit_lower", "limit_upper", "slope"]]) == {0}


def test_one_recording_a_subject_gives_the_textbook_values_and_no_narrower_intervals():
    rng = np.random.default_rng(3)
    values = rng.normal(25_000, 2000, (15, 1)) * [1, 0.9] + rng.normal(0, 600, (15, 2))
    found, difference = compared(values), values[:, 1] - values[:, 0]
    line = stats.linregress(values.mean(axis=1), difference)
    assert (found["bias"]["estimate"], found["bias"]["se"]) == pytest.approx(
        (difference.mean(), stats.sem(difference))
    )
    assert found["limit_upper"]["estimate"] == pytest.approx(
        difference.mean() + 1.96 * difference.std(ddof=1)
    )
    assert found["slope"]["estimate"] == pytest.approx(line.slope)
    for name, se in (("bias", stats.sem(difference)), ("slope", line.stderr)):
        assert 1 <= (found[name]["upper"] - found[name]["estimate"]) / (stats.t.ppf(0.975, 14) * se) < 1.8


@pytest.mark.parametrize("observers", [2, 4])
def test_the_icc_is_pingouins(observers):
    rng = np.random.default_rng(observers)
    values = rng.normal(0, 2, (9, 1)) + rng.normal(0, 1, observers) + rng.normal(0, 1, (9, observers))
    long = pd.DataFrame(values).stack().rename_axis(["row", "column"]).reset_index(name="y")
    expected = pingouin.intraclass_corr(long, "row", "column", "y").set_index("Type")["ICC"]["ICC(A,1)"]
    assert compared(values)["icc"]["estimate"] == pytest.approx(expected)


def test_with_several_recordings_a_subject_the_limits_add_both_variances():
    rng, sizes = np.random.default_rng(4), np.array([1, 2, 3, 5, 2, 4])
    subject = np.repeat(np.arange(6), sizes)
    difference = rng.normal(0, 3, 6)[subject] + rng.normal(0, 1, len(subject))
    between, within = anova_lm(ols("d ~ C(s)", pd.DataFrame({"d": difference, "s": subject})).fit())[
        "mean_sq"
    ]
    divisor = (sizes.sum() ** 2 - (sizes**2).sum()) / (5 * sizes.sum())
    found = compared(100 + np.column_stack([0 * difference, difference]), subject)
    assert found["sd_difference"]["estimate"] == pytest.approx(np.sqrt((between - within) / divisor + within))


def test_intervals_cover_with_nights_in_people():
    rng, subject = np.random.default_rng(5), np.repeat(np.arange(10), 3)
    truths = {"bias": 5, "limit_lower": 5 - 1.96 * 200**0.5, "slope": 0, "icc": 900 / 1012.5}
    held = []
    for _ in range(150):
        true, errors = rng.normal(400, 30, (10, 1))[subject], rng.normal(0, 8, (10, 2))[subject]
        found = compared(true + np.array([0, 5]) + errors + rng.normal(0, 6, (30, 2)), subject)
        held.append([found[name]["lower"] <= truth <= found[name]["upper"] for name, truth in truths.items()])
    assert np.mean(held, axis=0).min() >= 0.92


def test_the_real_sleep_tracker(root, shared):
    study = load_study(root / "configs/sleep_tracker.yaml", ["totals.sleep.wake=positive"])
    result = RatedStudy.read(study).totals()
    found = [result.get(name, "total_sleep_time")["estimate"] / 60 for name in ("bias", "sd_difference")]
    assert found == pytest.approx([6.75, 22.403], abs=5e-4)


def test_a_rare_gross_disagreement_is_allowed_for_before_it_is_seen():
    rng = np.random.default_rng(1)
    first = rng.normal(400, 60, 200)
    second = np.where(np.arange(200) % 20, first + rng.normal(0, 2, 200), first[::-1])
    population = np.column_stack([first, second])
    truth = compared(population)
    studies = [compared(population[rng.integers(200, size=12)]) for _ in range(60)]
    for name in ("bias", "limit_lower", "limit_upper", "icc"):
        held = [one[name]["lower"] <= truth[name]["estimate"] <= one[name]["upper"] for one in studies]
        assert np.mean(held) >= 0.9, name
