import numpy as np
import pandas as pd
import pytest

from kappa_cli.errors import InputError
from kappa_cli.pipeline.load import load_study_data
from kappa_cli.read.hashing import data_hash
from kappa_cli.study.study import load_study
from tests.studies import (
    BOUTS,
    PER_OBSERVER,
    assert_same_counts,
    bouts,
    frame_study,
    inspect,
    load,
    random_frame,
    single,
    wide,
    write_study,
)

SEQUENCES = {"file": "{subject}_{observer}.txt", "shape": "sequence", "header": False, "epoch": "30s"}


def test_blanks_are_dropped_not_counted(tmp_path):
    found = inspect(tmp_path, wide([1, 1, 0, 0, "", ""], [1, 0, 0, 0, "", "NA"]))
    assert (found.pooled[0].epochs, found.pooled[0].kappa) == (4, 0.5)
    assert found.account.sources[0].dropped == {"no rating": 2}


def test_labels_ignore_case_and_spacing_and_unused_ones_change_nothing(tmp_path):
    text = wide(["Deep  Sleep", " 1.0", "WAKE", "None", "?"], ["deep sleep", "1", "wake", "wake", "wake"])
    ratings = load(
        tmp_path, text, positive=["deep sleep", 1, "rem"], negative=["Wake", "none"], missing="?"
    ).ratings
    assert ratings.values.T.tolist() == [[1, 1, 0, 0, -1], [1, 1, 0, 0, 0]]


def test_a_label_in_no_list(tmp_path):
    with pytest.raises(InputError, match=r"d\.csv, line 3: the label '2' in the column 'B' .*nor are 'x'"):
        load(tmp_path, wide([1, 0, 0], [1, 2, "x"]))


def test_threshold(tmp_path):
    keys = {"positive": None, "negative": None, "threshold": {"at_least": 100}, "missing": [-1]}
    ratings = load(tmp_path, wide([99.9, 100, -1, ""], [0, 5000, 7, 100]), **keys).ratings
    assert ratings.values.T.tolist() == [[0, 1, -1, -1], [0, 1, 0, 1]]


def test_threshold_on_a_data_frame():
    frame = pd.DataFrame({"subject": 1, "time": range(3), "A": [0.2, np.nan, 0.7], "B": ["n/a", "0,9", "0"]})
    study = frame_study(positive=[], negative=[], threshold={"above": 0.5})
    assert load_study_data(study, frame).ratings.values.T.tolist() == [[0, -1, 1], [-1, 1, 0]]


def test_subject_ids_stay_text(tmp_path):
    text = "subject,time,A,B\n" + "".join(f"{s},{t},1,0\n" for s in ("10", "7", "007", "NA") for t in (0, 1))
    assert load(tmp_path, text).ratings.subjects == ("007", "7", "10", "NA")


def test_long_and_separate_files_give_the_counts_of_wide(tmp_path):
    frame, pairs = random_frame(2), [("A", "B"), ("A", "C")]
    expected = load(tmp_path, frame.to_csv(index=False), pairs=pairs).counts[0]
    long = (
        frame.assign(D="1")
        .melt(["subject", "time"], var_name="who", value_name="r")
        .sample(frac=1, random_state=1)
    )
    data = load(tmp_path, long.to_csv(index=False), pairs=pairs, observer="who", rating="r")
    assert_same_counts(data.counts[0], expected)
    assert data.account.sources[0].dropped["'D' is in no pair"] == len(frame)
    files = {
        f"{who}/{s}.csv": rows[["time", "r"]].to_csv(index=False)
        for (who, s), rows in long.groupby(["who", "subject"])
    }
    assert_same_counts(load(tmp_path, files, pairs=pairs, **PER_OBSERVER).counts[0], expected)


def test_where_and_renamed_columns(tmp_path):
    text = "subject,time,visit,psg,B\n1,0,1,1,1\n1,1,1,0,1\n1,0,2,0,0\n"
    data = load(tmp_path, text, where={"visit": 1}, columns={"A": "psg"})
    assert data.ratings.values.tolist() == [[1, 1], [0, 1]]
    assert data.account.sources[0].dropped == {"left out by where: visit": 1}


@pytest.mark.parametrize("form", ["%H:%M:%S", "%Y-%m-%d %H:%M:%S"])
def test_a_device_that_runs_longer_than_the_reference(tmp_path, form):
    device = pd.date_range("2024-01-01 21:50", "2024-01-02 06:10", freq="30s", inclusive="left")
    files = {"A/n.csv": single(device[20:-20].strftime("%H:%M:%S")), "B/n.csv": single(device.strftime(form))}
    data = load(tmp_path, files, **PER_OBSERVER)
    assert data.counts[0].shared.sum() == 960
    assert data.account.unpaired == {"A": 0, "B": 20}
    assert (data.account.sources[0].rows, data.account.sources[0].used) == (1960, 1920)
    assert data.counts[0].interval[0] == 0
    assert load(tmp_path, files, origin="first_row", **PER_OBSERVER).counts[0].interval[0] == 20


def test_observers_in_different_time_zones(tmp_path):
    stamps = pd.date_range("2024-07-01 12:00", periods=20, freq="30s")
    files = {"a.csv": single(stamps), "b.csv": single((stamps - pd.Timedelta("2h")).tz_localize("UTC"))}
    sources = [{"file": "a.csv", "observer_name": "A"}, {"file": "b.csv", "observer_name": "B"}]
    keys = {"sources": sources, "rating": "r", "subject_name": "s"}
    with pytest.raises(InputError, match=r"a\.csv: data.timezone: .* no time zone here"):
        load(tmp_path, files, **keys)
    counts = load(tmp_path, files, timezone="Europe/Amsterdam", **keys).counts[0]
    assert (counts.shared.sum(), counts.disagreed.sum()) == (20, 0)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("majority", [1, 0, 0, -1]),
        ("midpoint", [0, 1, 0, -1]),
        ("any", [1, 1, 0, -1]),
        ("all", [0, 0, 0, -1]),
    ],
)
def test_the_grid_is_the_coarsest_epoch(tmp_path, rule, expected):
    fine = [1] * 15 + [0] + [1] * 14 + [0] * 15 + [1] + [0] * 44 + [1] * 10
    files = {"A/s.csv": single([0, 30, 60, 90], [1, 1, 0, 0]), "B/s.csv": single(range(100), fine)}
    data = load(tmp_path, files, resample=rule, **PER_OBSERVER)
    assert (data.ratings.epoch_s, data.counts[0].shared.sum()) == (30, 3)
    assert data.ratings.values[:, 1].tolist() == expected
    with pytest.raises(InputError, match="count one rating several times"):
        load(tmp_path, files, grid="1s", **PER_OBSERVER)


def test_epochs_out_of_step_go_to_the_nearest(tmp_path):
    files = {"A/s.csv": single(range(0, 900, 30)), "B/s.csv": single(range(10, 910, 30))}
    counts = load(tmp_path, files, **PER_OBSERVER).counts[0]
    assert (counts.shared.sum(), counts.disagreed.sum()) == (30, 0)


def test_one_observer_in_several_files(tmp_path):
    files = {"A/s_1.csv": single(range(6)), "A/s_2.csv": single(range(6, 12)), "B/s_1.csv": single(range(12))}
    keys = {"file": "{observer}/{subject}_*.csv", "rating": "r"}
    assert load(tmp_path, files, **keys).counts[0].shared.sum() == 12
    with pytest.raises(InputError, match=r"s_1\.csv, line 7 and .*s_2\.csv, line 2: both hold A"):
        load(tmp_path, files | {"A/s_2.csv": single(range(5, 12))}, **keys)


def test_subjects_without_a_partner_are_named(tmp_path):
    files = {name: single(range(9)) for name in ("A/1.csv", "B/1.csv", "A/02.csv", "B/S2.csv")}
    assert "subjects 02, S2" in load(tmp_path, files, **PER_OBSERVER).account.warnings[0]
    (tmp_path / "A/1.csv").unlink()
    with pytest.raises(InputError, match=r"spell the subjects alike \(A: 02; B: 1, S2\)"):
        load(tmp_path, {}, **PER_OBSERVER)


def test_sequences_of_unequal_length_are_never_cut_silently(tmp_path):
    files = {"s_1_A.txt": "1\n0\n1\n0\n\n", "s_1_B.txt": "1\n0\n1\n"}
    with pytest.raises(InputError, match=r"s_1 .* 4 epochs of 30s from A .* 3 epochs of 30s from B"):
        load(tmp_path, files, **SEQUENCES)
    account = load(tmp_path, files, start_time=0, **SEQUENCES).account
    assert account.unpaired == {"A": 1, "B": 0}
    assert "do not end together" in account.warnings[0]


@pytest.mark.parametrize(
    ("text", "expected"), [("1\n\n0\n", [1, -1, 0]), ("\n1\n0\n", [-1, 1, 0]), ("1\n0\n\n", [1, 0, -1])]
)
def test_empty_lines_of_a_sequence_need_a_rule(tmp_path, text, expected):
    files = {"s_A.txt": "1\n0\n1\n", "s_B.txt": text}
    with pytest.raises(InputError, match=r"the row above is empty|unequal length"):
        load(tmp_path, files, **SEQUENCES)
    assert load(tmp_path, files, missing=[""], **SEQUENCES).ratings.values[:, 1].tolist() == expected


def test_a_sequence_with_a_start_meets_times_of_day(tmp_path):
    files = {
        "a.txt": "0\n1\n1\n0\n",
        "b.txt": "Signal ID: x\nRate: 30 s\n\n23:59:30,000; 1\n00:00:00,000; 1\n00:00:30,000; 1\n",
    }
    sources = [
        {"file": "a.txt", "observer_name": "A", "shape": "sequence", "epoch": "30s", "start_time": "23:59"},
        {"file": "b.txt", "observer_name": "B", "skip_lines": 3, "time": 1, "rating": 2},
    ]
    ratings = load(tmp_path, files, sources=sources, header=False, subject_name="s").ratings
    assert ratings.values.T.tolist() == [[0, 1, 1, 0], [-1, 1, 1, 1]]


def test_bouts_are_half_open(tmp_path):
    counts = load(tmp_path, bouts("A,12,15,1", "B,15,16,1"), **BOUTS).counts[0]
    assert (counts.rated.tolist(), counts.positive.tolist(), counts.disagreed.tolist()) == (
        [[30, 30]],
        [[3, 1]],
        [[4]],
    )


def test_disagreement_is_counted_by_epoch_not_from_totals(tmp_path):
    keys = BOUTS | {"window": {"start": 0, "end": "1min"}}
    assert load(tmp_path, bouts("A,0,25,1", "B,35,60,1"), interval=60, **keys).counts[
        0
    ].disagreed.tolist() == [[50]]


def test_overlaps_uncoded_time_and_durations(tmp_path):
    text = bouts("A,0,4,0", "A,1,2,1", "A,2,2,1", "A,3,1,hidden", "A,5,1,0", "B,0,6,1", "B,40,1,1")
    data = load(
        tmp_path, text, **BOUTS | {"end": None, "duration": "end", "uncoded": "missing", "missing": "hidden"}
    )
    assert data.ratings.values[:7, 0].tolist() == [0, 1, 1, -1, -1, 0, -1]
    assert data.account.sources[0].dropped == {"outside the window": 1, "no rating": 1}


@pytest.mark.parametrize("keys", [{"ignore": ["jump"]}, {"where": {"what": [1]}}])
def test_an_observer_who_coded_only_other_behaviour_was_watching(tmp_path, keys):
    counts = load(tmp_path, bouts("A,1,4,1", "B,2,,jump"), **BOUTS | keys).counts[0]
    assert (counts.shared.sum(), counts.disagreed.sum()) == (30, 3)


def test_point_events(tmp_path):
    text = bouts("A,1,4,1", "A,7,7,1", "B,1,4,1")
    with pytest.raises(InputError, match="line 3: a point event"):
        load(tmp_path, text, point_events="refuse", **BOUTS)
    assert np.flatnonzero(load(tmp_path, text, **BOUTS).ratings.values[:, 0]).tolist() == [1, 2, 3, 7]
    assert load(tmp_path, text, point_events="drop", **BOUTS).account.sources[0].dropped == {"point event": 1}


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        (["A,1,,1", "A,5,6,1", "B,1,NA,1"], {}, "line 2, line 4: a bout starts and has no stop"),
        (["A,5,4,1", "B,1,2,1"], {}, "line 2: a bout ends before"),
        (["A,1,2,1", "B,1,3e10,1"], {"window": "coded", "uncoded": "missing"}, "line 3: .*limit"),
        (
            ["A,1,2,1", "B,1,9e4,1"],
            {"window": "coded", "uncoded": "missing", "epoch": "1ms"},
            "30,000,000 epochs",
        ),
        (["A,1,2,1", "Bb,1,2,1"], {}, "no rows of the observer 'B'. Did you mean 'Bb'"),
    ],
)
def test_wrong_bouts(tmp_path, rows, keys, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, bouts(*rows), **BOUTS | keys)


def test_bouts_across_midnight_and_between_markers(tmp_path):
    marks = [f"{who},{time},,mark" for who in "AB" for time in ("23:59:50", "00:00:20")]
    text = bouts("A,23:59:58,00:00:03,1", "B,00:00:00,00:00:03,1", *marks)
    for keys in (
        {"window": {"markers": "mark"}},
        {"window": {"start": "23:59:50", "end": "00:00:20"}, "ignore": "mark"},
    ):
        counts = load(tmp_path, text, **BOUTS | keys).counts[0]
        assert (counts.shared.sum(), counts.positive.sum(axis=0).tolist()) == (30, [5, 3])


def test_bouts_in_the_hour_that_repeats(tmp_path):
    times = [f"2024-10-27 {time}" for time in ("01:50", "02:10", "02:50", "02:20", "02:40", "03:10")]
    rows = [f"{who},{times[n]},{times[n + 1]},1" for who in "AB" for n in (0, 2, 4)]
    counts = load(
        tmp_path,
        bouts(*rows),
        **BOUTS | {"window": {"start": times[0], "end": times[-1]}, "timezone": "Europe/Amsterdam"},
    ).counts[0]
    assert (counts.shared.sum(), counts.positive[:, 0].sum()) == (140 * 60, 80 * 60)


@pytest.mark.parametrize("seed", range(3))
def test_bouts_give_the_counts_of_their_epochs(tmp_path, seed):
    values = np.random.default_rng(seed).integers(0, 2, (2, 30)).repeat(3, axis=1)
    edges = [np.flatnonzero(np.diff(row, prepend=0, append=0)).reshape(-1, 2) for row in values]
    rows = [f"{who},{start},{end},1" for who, own in zip("AB", edges, strict=True) for start, end in own]
    counts = load(tmp_path, bouts(*rows[::-1]), **BOUTS | {"window": {"start": 0, "end": 90}}).counts[0]
    assert_same_counts(counts, load(tmp_path, wide(*values)).counts[0])


@pytest.mark.parametrize(
    ("name", "epochs"),
    [("actigraph", 480), ("activpal", 14400), ("boris", 11800), ("hypnogram", 960), ("counts", 3600)],
)
def test_examples(root, name, epochs):
    data = load_study_data(load_study(root / "examples" / name / "study.yaml"))
    assert data.counts[0].shared.sum() == epochs
    assert data.counts[0].disagreed.sum() < 0.2 * epochs
    assert not data.account.warnings


def test_forced_swim_export(root, shared):
    study = load_study(root / "configs/forced_swim.yaml")
    counts = load_study_data(study).counts[0]
    first, second = (counts.shared_positive.sum(axis=0) / counts.shared.sum(axis=0)[:, None]).T
    kappa = 1 - counts.disagreed.sum(axis=0) / counts.shared.sum(axis=0) / (
        first + second - 2 * first * second
    )
    assert kappa[:2] == pytest.approx([0.45, 0.65], abs=0.05)


def test_data_hash_follows_bytes_and_names(tmp_path):
    study = load_study(write_study(tmp_path, {"A/1.csv": "x", "B/1.csv": "y"}, **PER_OBSERVER))
    hashes = [data_hash(study), data_hash(study)]
    (tmp_path / "B/1.csv").write_text("z")
    hashes.append(data_hash(study))
    (tmp_path / "B/1.csv").rename(tmp_path / "B/2.csv")
    assert hashes[0] == hashes[1]
    assert len({*hashes, data_hash(study)}) == 3


def test_a_mistyped_subject_does_not_pass_for_another_one(tmp_path):
    text = wide([0, 1] * 30, [0, 1] * 30) + "".join(f"s2,{time},1,1\n" for time in range(30))
    with pytest.raises(InputError, match=r"line 7: the subjects 's1\.' and 's1'"):
        load(tmp_path, text.replace("s1,5,", "s1.,5,"))
    assert "mistyped: sl" in load(tmp_path, text.replace("s1,5,", "sl,5,")).account.warnings[0]


def test_a_device_switched_on_long_before_the_reference(tmp_path):
    files = {"A/s.csv": single(range(600, 900)), "B/s.csv": single(range(900))}
    assert load(tmp_path, files, **PER_OBSERVER).counts[0].interval.tolist() == list(range(10))
    text = wide([""] * 600 + [0, 1] * 150, [1] * 900)
    assert load(tmp_path, text).counts[0].interval.tolist() == list(range(10))


def test_a_comment_in_a_sequence_is_no_epoch_and_hides_no_empty_line(tmp_path):
    files = {"s_A.txt": "# scored by A, twice\n1\n# lights off\n0\n1\n", "s_B.txt": "1\n0\n1\n"}
    keys = SEQUENCES | {"format": "table"}
    assert load(tmp_path, files, **keys).ratings.values.T.tolist() == [[1, 0, 1]] * 2
    with pytest.raises(InputError, match="line 4: the row above is empty"):
        load(tmp_path, {"s_B.txt": "# B\n1\n\n0\n1\n"}, **keys)


@pytest.mark.parametrize("heading", ["# Frame", "#Frame"])
@pytest.mark.parametrize("name", ["# Frame", "frame"])
def test_a_heading_may_start_with_a_hash(tmp_path, heading, name):
    text = f"{heading},A,B\n0,1,1\n1,0,1\n"
    assert load(tmp_path, text, time=name, subject_name="s").ratings.values.tolist() == [[1, 1], [0, 1]]
