import json
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from statsmodels.stats.inter_rater import cohens_kappa

from kappa_cli.cli.main import kappa
from kappa_cli.counts.count import count
from kappa_cli.inspection.result import Inspection
from kappa_cli.inspection.series import Series
from kappa_cli.inspection.survey import inspect_ratings
from kappa_cli.inspection.trace import Line, traces
from kappa_cli.pipeline.inspect import inspect_data
from kappa_cli.pipeline.load import load_study_data
from kappa_cli.present.text.inspection import inspection_text
from kappa_cli.ratings.ratings import Ratings, Recording
from kappa_cli.ratings.scale import Scale
from tests.commands import run
from tests.studies import frame_study, inspect, wide, write_study

WAKE = {"positive": 0, "negative": [1, 2, 3, 4]}


def inspected(frame, **keys):
    study = frame_study(**keys)
    return inspect_data(study, load_study_data(study, frame))


def recordings(clocks, seed=0, epochs=3600, bout=60, noise=0.0):
    """`clocks` holds, for each subject, the lag and drift an hour of each observer after A."""
    rng, time, frames = np.random.default_rng(seed), np.arange(epochs), []
    for subject, observers in enumerate(clocks):
        changes = np.cumsum(rng.exponential(bout, 4 * epochs // bout + 200)) - 50 * bout
        frame = pd.DataFrame({"subject": subject, "time": time})
        for name, (lag, drift) in {"A": (0, 0), **observers}.items():
            own = np.sort(changes + rng.normal(0, noise, len(changes)))
            frame[name] = np.searchsorted(own, (time + 0.5 - lag) / (1 + drift / 3600)) % 2
        frames.append(frame)
    return pd.concat(frames)


def declared(inspection):
    """The printed lines, as a user would paste them."""
    text = inspection_text(inspection)
    return yaml.safe_load(text[text.index("  clocks:") :].partition("\n\n")[0])


@pytest.mark.parametrize(
    ("cells", "kappa", "agreement"),
    [
        ((5, 0, 0, 0), None, 1),
        ((82, 18, 0, 0), 0, 0.82),
        ((90, 5, 5, 0), -1 / 19, 0.9),
        ((40, 10, 20, 130), 0.625, 0.85),
    ],
)
def test_observed_kappa(tmp_path, cells, kappa, agreement):
    found = inspect(tmp_path, wide(np.repeat([1, 1, 0, 0], cells), np.repeat([1, 0, 1, 0], cells)))
    assert found.subjects[0].kappa == found.pooled[0].kappa == pytest.approx(kappa)
    assert found.pooled[0].agreement == pytest.approx(agreement)
    assert ("one and the same rating throughout" in inspection_text(found)) == (kappa is None)


def test_reversed_labels(tmp_path):
    found = inspect(tmp_path, wide([1, 1, 0, 0], [0, 0, 1, 1]))
    assert found.pooled[0].kappa == -1
    assert ["reversed" in warning for warning in found.warnings] == [True]


def test_two_seconds_late(tmp_path):
    pattern = np.arange(600) // 10 % 2
    text = wide(pattern, np.roll(pattern, 2))
    found = inspect(tmp_path, text)
    assert (found.pooled[0].kappa, found.lags[0].lag_s, found.lags[0].drift_s_per_h) == (
        pytest.approx(0.6),
        2,
        0,
    )
    assert "from 0.60 to 1.00" in found.warnings[0]
    assert (found.bouts[0].quartiles_s, found.suggested_interval_s) == ((10, 10, 10), 10)
    assert declared(found) == {"clocks": [{"observer": "B", "offset": "-2s"}]}
    after = inspect(tmp_path, text, **declared(found))
    assert (after.pooled[0].kappa, after.warnings, after.corrections) == (1, [], [])
    assert Inspection.from_json(json.loads(json.dumps(found.to_json(), allow_nan=False))) == found


@pytest.mark.parametrize("step", [1, 5])
def test_sums_over_runs_equal_those_over_epochs(step):
    rng = np.random.default_rng(0)
    time = np.sort(rng.choice(400, 300, replace=False))
    time[200:] += 10_000
    first, second = rng.integers(-1, 3, (2, 100)).repeat(3, axis=1)
    ratings = Ratings.from_arrays({"A": [first], "B": [second]}, scale=Scale(("x", "y", "z")))
    both = (traces(replace(ratings, time=time), codes)[0] for codes in ratings.values.T)
    series, lags = Series(*both, 1), step * np.arange(-12, 13)
    for lag, shared, disagreement in zip(lags, *np.sum(series.by_lag(lags), axis=1), strict=True):
        a, b = pd.Series(first, time)[first >= 0].align(
            pd.Series(second, time - lag)[second >= 0], join="inner"
        )
        assert (shared, disagreement) == (len(a), 2 * (a != b).sum())
        assert series.totals(Line(lag)).tolist() == [
            [len(a), ((a == code) != (b == code)).sum(), (a == code).sum(), (b == code).sum()]
            for code in range(3)
        ]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("lag", "drift", "epochs"), [(0, 10, 3600), (-25, -10, 3600), (30, 4, 28_800), (3600, 0, 28_800)]
)
def test_declared_lines_restore_agreement(seed, lag, drift, epochs):
    frame = recordings([{"B": (lag, drift)}], seed, epochs)
    found = inspected(frame)
    assert found.lags[0].lag_s == pytest.approx(lag, abs=0.6)
    assert found.lags[0].drift_s_per_h == pytest.approx(drift, abs=1)
    assert found.pooled[0].kappa < 0.95, "nothing is shifted unasked"
    assert ("drifts" if drift else "out of step") in found.warnings[0]
    after = inspected(frame, **declared(found))
    assert after.pooled[0].kappa > 0.98
    assert not after.warnings


def jumping(frame, *jumps):
    """B's clock gains so many seconds at each of these times."""
    for at, by in jumps:
        frame = frame.assign(B=frame.B.where(frame.time < at, frame.groupby("subject").B.shift(by)))
    return frame.astype({"B": "Int64"})


@pytest.mark.parametrize(
    ("subjects", "epochs", "jumps"),
    [
        (1, 7200, [(3000, 60)]),
        (1, 7200, [(3000, -45)]),
        (1, 7200, [(2000, 30), (5000, -30)]),
        (1, 28_800, [(10_000, 3600)]),
        (1, 28_800, [(10_000, -900)]),
        (20, 900, [(400, 20)]),
    ],
)
def test_jumps_are_found_and_can_be_declared(subjects, epochs, jumps):
    frame = jumping(recordings([{"B": (0, 0)}] * subjects, 3, epochs).reset_index(drop=True), *jumps)
    found = inspected(frame)
    assert "jumps against" in found.warnings[0]
    assert [jump.by_s for jump in found.lags[0].jumps] == [by for _, by in jumps]
    after = inspected(frame, **declared(found))
    assert after.pooled[0].kappa > 0.98
    assert not after.corrections


def test_a_second_jump_is_added_to_one_that_is_declared():
    frame = jumping(recordings([{"B": (0, 0)}], 3, 14_400), (3000, 600), (9000, 40))
    found = inspected(frame, clocks=[{"observer": "B", "jumps": [{"at": "3600", "by": "-10min"}]}])
    assert inspected(frame, **declared(found)).pooled[0].kappa > 0.99


@pytest.mark.parametrize(
    ("case", "before", "right"), [("clock-jump", 0.54, 0.86), ("constant-lag", 0.57, 0.91)]
)
def test_cases(shared, case, before, right):
    study = shared / "cases" / case / "study.yaml"
    assert f"from {before} to {right}" in " ".join(run("agree", study).output.split())
    clocks = run("inspect", study).stdout.partition("  clocks:\n    - ")[2].partition("\n")[0]
    after = json.loads(run("inspect", study, "--set", f"data.clocks=[{clocks}]", "--format", "json").stdout)
    assert (after["pooled"][0]["kappa"], after["warnings"]) == (pytest.approx(right, abs=0.006), [])


def test_codes_that_may_overlap():
    frame = recordings([{"B": (9, 0)}]).melt(["subject", "time"], var_name="who")
    frame["code"] = np.where(frame.value == 1, "both", "one")
    keys = {"observer": "who", "rating": "code", "positive": [], "negative": [], "exclusive": False}
    keys["categories"] = {"x": ["one", "both"], "y": ["both"]}
    found = inspected(frame, **keys)
    assert [one.kappa for one in found.categories] == [None, pytest.approx(found.pooled[0].kappa)]
    assert inspected(frame, **keys, **declared(found)).categories[1].kappa == 1


def test_each_subject_and_observer_gets_its_own_line():
    clocks = [{"B": (5, 0), "C": (0, 0)}, {"B": (0, 0), "C": (0, 0)}, {"B": (-30, 0), "C": (12, 20)}]
    keys = {"pairs": [("A", "B"), ("C", "B")], "skip": "5min"}
    frame = recordings(clocks)
    after = inspected(frame, **keys, **declared(inspected(frame, **keys)))
    assert min(one.kappa for one in after.subjects) > 0.97


def test_printed_lines_include_what_is_declared():
    frame = recordings([{"B": (10, 20)}])
    found = inspected(frame, clocks=[{"observer": "B", "offset": "5s", "drift": "-5s/h"}])
    assert found.corrections[0].offset_s == pytest.approx(-10, abs=1)
    assert found.corrections[0].drift_s_per_h == pytest.approx(-20, abs=1.5)


@pytest.mark.parametrize("clock", [(8, 0), (0, 60)])
def test_subjects_with_few_noisy_transitions_convince_together(clock):
    frame = recordings([{"B": clock}] * 20, epochs=900, bout=100, noise=3)
    found = inspected(frame)
    assert found.warnings
    assert (
        inspected(frame, **declared(found)).pooled[0].kappa
        > inspected(recordings([{"B": (0, 0)}] * 20, epochs=900, bout=100, noise=3)).pooled[0].kappa - 0.02
    )


@pytest.mark.parametrize(
    ("epochs", "bout", "noise"), [(3600, 60, 5), (600, 100, 20), (300, 3, 1), (600, 30, 500), (200, 2, 500)]
)
def test_no_alarm_on_aligned_noise(epochs, bout, noise):
    found = inspected(recordings([{"B": (0, 0)}] * 200, 1, epochs, bout, noise))
    assert sum(lag.convincing for lag in found.lags) <= 0.02 * 200


def test_no_alarm_on_seizures(shared):
    found = inspected(None, pairs=[("A", "B"), ("A", "C"), ("B", "C")], file=shared / "data/seizures.csv.gz")
    assert (found.warnings, found.corrections) == ([], [])


@pytest.mark.slow
@pytest.mark.parametrize("keys", [WAKE, {"positive": [], "negative": [], "categories": list(range(5))}])
def test_shifted_nights_are_flagged_and_aligned_ones_are_not(shared, keys):
    nights = pd.read_csv(shared / "data/sleep_scorers.csv.gz")
    shifts = dict(zip(nights.subject.unique(), cycle([0, 2, 0, -4, 0, 10]), strict=False))
    pairs = [("scorer_1", f"scorer_{number}") for number in range(2, 6)]
    nights["scorer_1"] = nights.groupby("subject").scorer_1.transform(
        lambda own: own.shift(shifts[own.name], fill_value=-1)
    )
    lags = pd.DataFrame(inspected(nights, pairs=pairs, missing=-1, **keys).lags)
    flagged = lags.convincing.groupby(lags.subject.map(shifts) != 0).mean()
    assert flagged[True] >= 0.85
    assert flagged[False] <= 0.02


def staged(seed, recordings=1, epochs=3600, categories=4, bout=40):
    rng = np.random.default_rng(seed)
    bouts = np.cumsum(rng.random((recordings, epochs)) < 1 / bout, axis=1)
    return np.take_along_axis(rng.integers(0, categories, (recordings, epochs)), bouts, axis=1)


def surveyed(first, second, epoch_s=1.0, recordings=None):
    scale = Scale(("Wake", "Light", "Deep", "REM"))
    ratings = Ratings.from_arrays({"A": first, "B": second}, epoch_s, recordings, scale=scale)
    return inspect_ratings(frame_study(), ratings, count(ratings, [("A", "B")], 600))


def test_any_scale_by_recording():
    first = staged(0, 3)
    second = np.where(staged(1, 3) == 0, staged(2, 3), first)
    second[1] = np.roll(second[1], 15)
    found = surveyed(
        first, second, recordings=[Recording("p", "1"), Recording("p", "2"), Recording("q", "1")]
    )
    for one, a, b in zip([*found.subjects, *found.pooled], [*first, first], [*second, second], strict=True):
        assert one.kappa == pytest.approx(cohens_kappa(pd.crosstab(a.ravel(), b.ravel())).kappa)
        assert one.agreement == pytest.approx((a == b).mean())
    rem = pd.crosstab(first.ravel() == 3, second.ravel() == 3)
    assert (found.categories[3].category, found.categories[3].kappa) == (
        "REM",
        pytest.approx(cohens_kappa(rem).kappa),
    )
    assert declared(found) == {
        "clocks": [{"observer": "B", "subject": "p", "recording": 2, "offset": "-15s"}]
    }
    assert "in recording p (2)" in found.warnings[0]
    assert "3 recordings of 2 subjects" in inspection_text(found)
    assert Inspection.from_json(found.to_json()) == found


def test_no_all_clear_without_power():
    first = np.array([np.arange(3600) // 1800, staged(0)[0]])
    assert "could not be checked: there are too few" in inspection_text(surveyed(first[:1], first[:1]))
    assert "could not be checked in 1 of 2 recordings" in inspection_text(surveyed(first, first))
    assert "no lag or drift beyond chance, and no jump" in inspection_text(surveyed(first[1:], first[1:]))


@pytest.mark.parametrize("by", [2, -3])
def test_no_all_clear_where_a_jump_is_missed(by):
    first = staged(0, 30, 960, bout=25)
    second = np.where(staged(1, 30, 960, bout=3) == 0, staged(2, 30, 960, bout=3), first)
    assert np.mean([lag.jump_testable for lag in surveyed(first, second, 30).lags]) > 0.1
    second[:, 700:] = np.roll(second, by, axis=1)[:, 700:]
    found = surveyed(first, second, 30)
    assert any(lag.testable and not lag.convincing for lag in found.lags)
    assert not any(lag.jump_testable and not lag.convincing for lag in found.lags)
    assert "for jumps in" in inspection_text(found)


@pytest.mark.parametrize(("bout", "span"), [(2, 5), (40, 80)])
def test_the_profile_suits_the_bouts(bout, span):
    first = staged(0, 4, 30_000, bout=10 * bout)
    assert surveyed(first, first, 0.1).profiles[0].lags_s[-1] == pytest.approx(span, rel=0.45)


def test_a_run_of_format_1_opens(root):
    stored = json.loads((root / "tests/reference/run-format-1/inspection.json").read_text())
    assert "0.859" in inspection_text(Inspection.from_json(stored))


def test_command(root):
    result = CliRunner().invoke(kappa, ["inspect", str(root / "configs/cam.yaml")])
    assert result.exit_code == 0
    for part in ("36,000", "33,000", "0.898", "0.425", "no fault"):
        assert part in result.stdout
    assert "Warning" not in result.stdout


def test_command_on_counts_as_json(root):
    arguments = ["inspect", str(root / "examples/counts/study.yaml")]
    assert "cannot be checked" in CliRunner().invoke(kappa, arguments).stdout
    assert (
        json.loads(CliRunner().invoke(kappa, [*arguments, "--format", "json"]).stdout)["pooled"][0]["epochs"]
        == 3600
    )


def test_bad_input_exits_2(tmp_path):
    result = CliRunner().invoke(kappa, ["inspect", str(write_study(tmp_path, wide([1, 2], [0, 0])))])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "line 3" in result.stderr


@pytest.mark.parametrize(("lags", "flagged"), [([9, 9, 8, 10, 11], True), ([9, 9, -1, 0, 2], False)])
def test_two_matching_transitions_need_the_others_behind_them(lags, flagged):
    time, changes = np.arange(960), np.array([100, 250, 420, 600, 800])
    a, b = (own.searchsorted(time, "right") % 2 for own in (changes, changes + lags))
    found = inspected(pd.DataFrame({"subject": "s", "time": 30 * time, "A": a, "B": b}), interval=600)
    assert bool(found.corrections) == flagged
