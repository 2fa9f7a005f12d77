"""Files that can be read in two ways: each is read right, or refused with a cure that is then followed."""

import os
import re

import numpy as np
import pandas as pd
import pytest
import yaml

from kappa_cli.errors import InputError
from kappa_cli.pipeline import load as loading
from kappa_cli.read.hashing import data_hash
from tests.studies import BOUTS, PER_OBSERVER, bouts, load, single, timed, wide

NOISE = np.random.default_rng(0).integers(0, 2, 3000)
ABOVE_5 = {"threshold": {"above": 5}, "positive": [], "negative": []}
SEQUENCES = PER_OBSERVER | {"shape": "sequence", "epoch": "1s"}


def refusal(tmp_path, files, **keys):
    with pytest.raises(InputError) as caught:
        load(tmp_path, files, **keys)
    return getattr(caught.value, "faults", [caught.value])[0]


def offered(error, key, choice=0):
    """The setting that the cure spells out, read as YAML."""
    value = re.findall(rf"\b{key}: (\{{.*?\}}|\[.*?\]|'[^']+'|[^'., ]+)", error.cure or error.problem)[choice]
    return {key: yaml.safe_load(value)}


def totals(data):
    return data.counts[0].shared.sum(), data.counts[0].disagreed.sum()


def of_first(data):
    return "".join(map(str, data.ratings.values[:, 0]))


def test_a_whole_day_in_order_is_not_rotated(tmp_path):
    minutes = np.r_[0:700, 760:1440]
    times = pd.to_datetime(minutes, unit="m").strftime("%H:%M:%S")
    assert load(tmp_path, timed(times), interval="1h").ratings.time.tolist() == minutes.tolist()
    diary = bouts(*(f"{who},{span},1" for who in "AB" for span in ("00:00:00,11:00:00", "11:00:00,00:00:00")))
    assert totals(load(tmp_path, diary, **BOUTS | {"uncoded": "missing", "window": None})) == (86_400, 0)


def test_a_long_pause_before_midnight_is_not_the_start(tmp_path):
    times = ["08:00:00", "08:00:30", "08:01:00", "23:59:30", "00:00:00", "00:00:30"]
    assert load(tmp_path, timed(times)).ratings.time.tolist() == [0, 1, 2, 1919, 1920, 1921]


@pytest.mark.parametrize(("seconds", "form"), [(":00", {}), ("", {"time_format": "%H:%M"})])
def test_a_night_sorted_by_the_time_of_day(tmp_path, seconds, form):
    text = timed([time + seconds for time in ("00:00", "00:01", "23:58", "23:59")])
    keys = offered(refusal(tmp_path, text, **form), "one_day") | form
    assert load(tmp_path, text, interval="1h", **keys).ratings.time.tolist() == [0, 1, 1438, 1439]


def test_a_wide_file_has_one_zone(tmp_path):
    text = timed(pd.date_range("2024-03-31 00:00", periods=4, freq="30s"))
    error = refusal(tmp_path, text, timezone={"A": "Europe/Amsterdam", "B": "UTC"})
    for keys in (offered(error, "timezone"), {"timezone": {"B": "Europe/Amsterdam"}}):
        assert load(tmp_path, text, **keys).ratings.origins[0].spell(0) == ["2024-03-31 00:00:00+01:00"]


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_rows_have_lost_no_hours(tmp_path, seed):
    hours = np.random.default_rng(seed).permutation(200)
    text = timed(pd.Timestamp("2024-05-01") + pd.to_timedelta(hours * 10, "min"))
    assert totals(load(tmp_path, text, interval="1h")) == (200, 0)


def test_a_burst_of_bouts_is_in_no_other_unit(tmp_path):
    rows = [f"{who},{n * step},{n * step + 2},1" for who, step in (("A", 4), ("B", 100)) for n in range(30)]
    keys = BOUTS | {"window": {"start": 0, "end": 3000}}
    assert totals(load(tmp_path, bouts(*rows), **keys)) == (3000, 112)


@pytest.mark.parametrize("undated", "AB")
def test_several_days_beside_one_night(tmp_path, undated):
    hours = pd.date_range("2024-05-01 12:00", periods=72, freq="h")
    times = {"A": hours[34:42], "B": hours}
    ratings = {"A": NOISE[34:42], "B": NOISE[:72]}
    files = {
        f"{o}/s.csv": single(t.strftime("%H:%M:%S") if o == undated else t, ratings[o])
        for o, t in times.items()
    }
    keys = PER_OBSERVER | {"interval": "1h"}
    assert refusal(tmp_path, files, **keys).key == "data.date"
    assert totals(load(tmp_path, files, date=str(times[undated][0].date()), **keys)) == (8, 0)


@pytest.mark.parametrize(("form", "more"), [("%Y-%m-%d %H:%M:%S", {}), ("%H:%M:%S", {"date": "2024-03-31"})])
def test_one_clock_skips_the_hour_of_spring(tmp_path, form, more):
    moments = pd.date_range("2024-03-31 00:00", periods=480, freq="30s", tz="UTC")
    zones = {"A": "Europe/Amsterdam", "B": "+01:00"}
    files = {
        f"{o}/s.csv": single(moments.tz_convert(z).strftime(form), NOISE[:480]) for o, z in zones.items()
    }
    error = refusal(tmp_path, files, **PER_OBSERVER)
    assert totals(load(tmp_path, files, **offered(error, "timezone") | more, **PER_OBSERVER)) == (480, 0)
    assert totals(load(tmp_path, files, **offered(error, "timezone", 1), **PER_OBSERVER))[0] == 360


def test_bouts_that_go_back_with_the_clocks_in_autumn(tmp_path):
    rows = [
        f"{who},2024-10-27 {start},60,1" for who in "AB" for start in ("01:30", "02:40", "02:10", "03:10")
    ]
    window = {"start": "2024-10-27 01:00", "end": "2024-10-27 04:00"}
    keys = BOUTS | {"end": None, "duration": "end", "window": window}
    zone = offered(refusal(tmp_path, bouts(*rows), **keys), "timezone")
    values = load(tmp_path, {}, **keys | zone).ratings.values[:, 0]
    assert (np.flatnonzero(np.diff(values) > 0) + 1).tolist() == [1800, 6000, 7800, 11_400]


@pytest.mark.parametrize(("day", "hours"), [("2024-03-31", 5), ("2024-10-27", 7)])
def test_a_bout_across_a_change_of_the_clocks(tmp_path, day, hours):
    spans = (("00:00", "01:00", 0), ("01:00", "05:00", 1), ("05:00", "06:00", 0))
    text = bouts(*(f"{who},{day} {a},{day} {b},{what}" for who in "AB" for a, b, what in spans))
    keys = BOUTS | {"uncoded": "missing", "window": None, "epoch": "1h", "interval": "1h"}
    error = refusal(tmp_path, text, **keys)
    assert totals(load(tmp_path, text, **keys | offered(error, "timezone"))) == (hours, 0)
    assert totals(load(tmp_path, text, **keys | offered(error, "timezone", 1))) == (6, 0)
    assert totals(load(tmp_path, text.replace(day, "2024-06-01"), **keys)) == (6, 0)


@pytest.mark.parametrize("by", [30, 45, 120])
def test_a_clock_that_is_set_back(tmp_path, by):
    times = 30 * np.arange(200)
    files = {
        "A/s.csv": single(times, NOISE[:200]),
        "B/s.csv": single(times - by * (times >= 3000), NOISE[:200]),
    }
    error = refusal(tmp_path, files, **PER_OBSERVER)
    assert error.place.endswith("line 102")
    assert totals(load(tmp_path, files, **PER_OBSERVER | offered(error, "set_back"))) == (200, 0)
    dropped = load(tmp_path, files, **PER_OBSERVER | offered(error, "set_back", 1)).account.sources[0].dropped
    assert dropped["repeated after the clock was set back"] == -(-by // 30)


NIGHT = pd.date_range("2024-05-01 22:00", periods=480, freq="30s")


@pytest.mark.parametrize(("form", "hours"), [("%I:%M:%S", 12), ("2024-05-01 %H:%M:%S", 24)])
def test_times_that_lack_the_half_or_the_change_of_day(tmp_path, form, hours):
    assert f"go back by {hours} hours" in refusal(tmp_path, timed(NIGHT.strftime(form))).problem


@pytest.mark.parametrize(
    ("times", "key", "more"),
    [
        (NIGHT.strftime("%Y-%m-%d %H:%M"), "shape", {"epoch": "30s", "start_time": str(NIGHT[0])}),
        (NIGHT.as_unit("s").asi8, "time_format", {}),
        (30 * np.arange(480), "start_time", {"start_time": str(NIGHT[0])}),
        (NIGHT.tz_localize("Europe/Amsterdam").tz_convert("UTC"), "timezone", {}),
    ],
)
def test_the_cure_for_other_times_than_the_references(tmp_path, times, key, more):
    files = {"A.csv": single(NIGHT, NOISE[:480]), "B.csv": single(times, NOISE[:480])}
    first, second = ({"file": f"{name}.csv", "observer_name": name} for name in "AB")
    keys = {"subject_name": "s", "rating": "r"}
    cure = offered(refusal(tmp_path, files, sources=[first, second], **keys), key) | more
    if key in ("timezone", "time_format"):
        keys["timezone"] = cure.get("timezone", "UTC")
    assert totals(load(tmp_path, files, sources=[first, second | cure], **keys)) == (480, 0)


def test_epoch_numbers_beside_seconds(tmp_path):
    files = {"A.csv": single(np.arange(99), NOISE[:99]), "B.csv": single(30 * np.arange(99), NOISE[:99])}
    first, second = ({"file": f"{name}.csv", "observer_name": name} for name in "AB")
    keys = {"subject_name": "s", "rating": "r"}
    assert refusal(tmp_path, files, sources=[first, second], **keys).key == "data.time_unit"
    assert totals(load(tmp_path, files, sources=[first | {"time_unit": "30s"}, second], **keys)) == (99, 0)


def test_a_wide_log_of_changes(tmp_path):
    text = wide([0, 1, 1, 0, 1], [0, 0, 1, 1, 0], [0, 7, 9, 23, 26])
    error = refusal(tmp_path, text)
    sources = [{"rating": name, "observer_name": name} for name in "AB"]
    keys = offered(error, "shape") | offered(error, "start") | offered(error, "end") | {"sources": sources}
    assert "'observer_name'" in error.cure
    assert totals(load(tmp_path, text, **keys, uncoded="missing", epoch="1s")) == (27, 6)


def test_zeros_that_a_spreadsheet_dropped_from_one_observers_ids(tmp_path):
    files = dict.fromkeys(
        ["A/07.csv", "B/7.csv", "A/01.csv", "B/01.csv", "A/1.csv", "B/1.csv"], single(range(9))
    )
    assert set(load(tmp_path, files, **PER_OBSERVER).ratings.subjects) == {"01", "1", "07"}


def test_bouts_in_another_unit_than_the_window(tmp_path):
    text = bouts(*(f"{who},{start},{start + 2000},1" for who in "AB" for start in (0, 5000, 9000)))
    assert "outside the window" in load(tmp_path, text, **BOUTS).account.warnings[0]


def test_visits_stay_one_subject(tmp_path):
    rows = [f"s1,{who},{start},{start + 5},1,{visit}" for who in "AB" for visit in "xy" for start in (0, 9)]
    text = "\n".join(["subject,who,start,end,what,visit", *rows])
    ratings = load(tmp_path, text, **BOUTS | offered(refusal(tmp_path, text, **BOUTS), "recording")).ratings
    assert (ratings.subjects, len(ratings.recordings)) == (("s1",), 2)


def test_a_table_of_recordings_whose_bounds_have_other_names(tmp_path):
    files = {"d.csv": timed(range(100)), "r.csv": "subject,Lights off,stop\ns1,10,50\n"}
    table = {"file": "r.csv"}
    for key in ("start", "end"):
        table |= offered(refusal(tmp_path, files, recordings=table), key)
    assert totals(load(tmp_path, files, recordings=table)) == (40, 0)


@pytest.mark.parametrize(
    ("files", "keys", "key", "more"),
    [
        ("subject,A,B\ns1,0,0\ns1,1,1\ns1,1,0\n", {}, "shape", {"epoch": "1s"}),
        (wide([0, 1, 1], [0, 1, 0], 1_709_852_220_000 + 1000 * np.arange(3)), {}, "time_unit", {}),
        (wide([0, 1, 1], [0, 1, 0], NIGHT[:3].time), {"start_time": str(NIGHT[0])}, "time_format", {}),
        (wide([0, 9, 9, -1], [0, 9, 0, -1]), ABOVE_5, "missing", {}),
        ({"A/s.csv": "r\n0\n1\n1\n1\n", "B/s.csv": "r\n0\n1\n0\n"}, SEQUENCES, "start_time", {}),
    ],
)  # fmt: skip
def test_other_cures_work_as_typed(tmp_path, files, keys, key, more):
    assert totals(load(tmp_path, files, **keys | offered(refusal(tmp_path, files, **keys), key) | more)) == (
        3,
        1,
    )


def test_rows_shared_by_two_recordings_are_counted_once(tmp_path):
    times = pd.date_range("2024-05-01 22:00", periods=300, freq="30s")
    rated = np.where(np.arange(300) // 10 == 12, "", NOISE[:300])
    files = {"A1.csv": single(times[:150]), "A2.csv": single(times[100:250]), "B.csv": single(times, rated)}
    sources = [{"file": "A{recording}.csv", "observer_name": "A"}, {"file": "B.csv", "observer_name": "B"}]
    account = load(tmp_path, files, sources=sources, subject_name="s", rating="r").account.sources[1]
    assert account.dropped == {"no rating": 10, "no partner rated that time": 50}


@pytest.mark.parametrize(("by", "at"), [(-7, "100s"), (7, "100"), (7, "00:01:40")])
def test_a_declared_jump(tmp_path, by, at):
    own = np.r_[NOISE[:100], NOISE[100 + by : 200 + by]]
    clocks = [{"observer": "B", "subject": "s1", "jumps": [{"at": at, "by": by}]}]
    assert totals(load(tmp_path, wide(NOISE[:200], own), clocks=clocks)) == (193, 0)


def test_a_correction_for_one_recording(tmp_path):
    files = {"1.csv": wide(NOISE[:50], NOISE[:50]), "2.csv": wide(NOISE[2:52], NOISE[:50])}
    clocks = [{"observer": "B", "recording": 2, "offset": -2}]
    assert totals(load(tmp_path, files, file="{recording}.csv", clocks=clocks)) == (98, 0)


@pytest.mark.parametrize(
    ("times", "epoch_s"),
    [
        (["00:00:00:000", "00:00:00:500", "00:00:01:000"], 0.5),
        (["00:00:00:23", "00:00:00:24", "00:00:01:00"], 0.04),
        (["11:59 PM", "12:00 AM", "12:01 AM"], 60),
        (["01/02/2024 23:59", "02/02/2024 00:00", "02/02/2024 00:01"], 60),
    ],
)
def test_the_offered_time_format_reads_the_times(tmp_path, times, epoch_s):
    keys = offered(refusal(tmp_path, timed(times)), "time_format")
    ratings = load(tmp_path, timed(times), interval="1min", **keys).ratings
    assert (ratings.epoch_s, ratings.time.tolist()) == (epoch_s, [0, 1, 2])


@pytest.mark.parametrize("epoch", ["1/300s", "1/29.98s", "1/30s"])
def test_the_offered_interval_is_accepted(tmp_path, epoch):
    keys = {"time_unit": epoch, "epoch": epoch}
    for length in re.findall(
        r"(?:Use|or) (\S+s)\b", str(refusal(tmp_path, timed(range(99)), interval=0.048, **keys))
    ):
        assert totals(load(tmp_path, {}, interval=length, **keys)) == (99, 0)


@pytest.mark.parametrize("rows", [6, 20, 200])
@pytest.mark.parametrize("epoch", [None, "1s"])
def test_start_and_stop_rows_are_never_epochs(tmp_path, rows, epoch):
    times = np.cumsum(np.random.default_rng(rows).integers(2, 40, rows))
    files = {f"{who}/s.csv": single(times, ["START", "STOP"] * (rows // 2)) for who in "AB"}
    keys = PER_OBSERVER | {"positive": "START", "negative": "STOP", "epoch": epoch}
    start = offered(refusal(tmp_path, files, **keys), "start")
    keys |= start | {"shape": "bouts", "uncoded": "negative", "window": {"start": 0, "end": "2h"}, "epoch": 1}
    for ending in ({"start_stop": "r"}, {"end": "next"}):
        assert (
            load(tmp_path, files, **keys | ending).counts[0].positive[:, 0].sum() == np.diff(times)[::2].sum()
        )


def test_start_and_stop_rows_pair_up_by_label(tmp_path):
    marks = ("1,START,1", "2,START,x", "3,STOP,1", "4,POINT,1", "5,STOP,x", "6,start,1", "8,stop,1")
    keys = BOUTS | {"end": None, "start_stop": "end", "ignore": "x", "window": {"start": 0, "end": 9}}
    rows = [f"{who},{mark}" for who in "AB" for mark in marks]
    data = load(tmp_path, bouts(*rows), **keys)
    assert (of_first(data), data.account.sources[0].used) == ("011010110", 6)
    assert "line 14" in refusal(tmp_path, bouts(*rows[:-1]), **keys).place


def test_end_times_alone(tmp_path):
    keys = {
        "file": "{observer}.csv",
        "subject_name": "s",
        "shape": "bouts",
        "rating": "r",
        "uncoded": "missing",
        "epoch": 1,
    }
    for ending, second in (("end", 3), ("duration", 1)):
        files = {f"{who}.csv": f"r,t\n1,2\n0,{second}\n" for who in "AB"}
        assert of_first(load(tmp_path, files, start="previous", **keys | {ending: "t"})) == "110"
    assert (
        of_first(load(tmp_path, {"A.csv": "r,t\n1,2\n0,3\n", "B.csv": "r,t\n1,3\n"}, end="t", **keys))
        == "110"
    )
    assert "data.start" in refusal(tmp_path, {"A.csv": "r,onset,t\n1,1,2\n"}, end="t", **keys).cure


@pytest.mark.parametrize("spans", [("0,0,1", "3,5,1"), ("0,1,1", "2,2,0", "3,5,1", "6,7,0")])
def test_an_end_that_is_the_last_frame(tmp_path, spans):
    text = bouts(*(f"{who},{span}" for who in "AB" for span in spans))
    keys = BOUTS | {"time_unit": "1/30s", "epoch": "1/30s", "window": {"start": 0, "end": 8}}
    cure = offered(refusal(tmp_path, text, **keys), "end_inclusive")
    assert of_first(load(tmp_path, text, **keys | cure))[2:] == "011100"


def test_rows_that_where_leaves_out_are_not_parsed(tmp_path):
    text = bouts("A,1,3,1", "A,\\,high,note", "B,1,3,1") + ",,soon,,note\n"
    assert totals(load(tmp_path, text, where={"what": 1}, **BOUTS)) == (30, 0)


@pytest.mark.parametrize(("inner", "outer"), ["01", "10"])
def test_a_short_bout_lies_on_a_long_one_whatever_is_positive(tmp_path, inner, outer):
    text = bouts(f"A,0,4,{outer}", f"A,4,8,{outer}", f"A,1,2,{inner}", f"A,3,5,{inner}", "B,0,8,1")
    keys = BOUTS | {"uncoded": "missing", "window": None}
    assert of_first(load(tmp_path, text, **keys)) == outer + inner + outer + inner * 2 + outer * 3
    assert of_first(load(tmp_path, text, overlap=[outer], **keys)) == outer * 8
    assert (
        of_first(load(tmp_path, text, overlap="later", **keys)) == outer + inner + outer + inner + outer * 4
    )


def test_a_negative_bout_within_a_positive_one(tmp_path):
    text, keys = bouts("A,0,4,1", "A,1,2,0", "B,0,4,1"), BOUTS | {"window": {"start": 0, "end": 5}}
    error = refusal(tmp_path, text, **keys)
    assert [of_first(load(tmp_path, text, **keys | offered(error, "overlap", n))) for n in (0, 1)] == [
        "10110",
        "11110",
    ]


@pytest.mark.parametrize("column", ["Animal", "cage"])
def test_two_animals_are_not_overlaid(tmp_path, column):
    spans = {"A": ("0,10,1,x", "5,20,1,y"), "B": ("0,10,1,y", "5,20,1,x")}
    text = bouts(*(f"{who},{span}" for who in spans for span in spans[who])).replace("what", f"what,{column}")
    error = refusal(tmp_path, text, **BOUTS)
    cures = [offered(error, key) for key in ("subject", "where", "overlap")]
    assert [totals(load(tmp_path, text, **BOUTS | cure)) for cure in cures] == [(60, 30), (30, 15), (30, 0)]


def test_a_coder_with_no_row_for_a_recording(tmp_path):
    text = bouts("A,0,5,1", "B,0,5,1") + "s2,B,0,4,1,\ns3,A,0,2,1\n"
    error = refusal(tmp_path, text, **BOUTS)
    assert [totals(load(tmp_path, text, **BOUTS | offered(error, "absent", n))) for n in (0, 1)] == [
        (90, 6),
        (30, 0),
    ]
    assert totals(load(tmp_path, text + "s2,A,,,\n", absent="not_watched", **BOUTS)) == (60, 4)


def test_a_table_says_who_watched_what_and_for_how_long(tmp_path):
    table = 'subject,start,end,observers\ns1,2,12,"A, B"\ns2,0,20,A;B\ns3,0,9,A\ns4,0,7,A B\n'
    files = {"d.csv": bouts("A,0,5,1", "B,0,4,1") + "s2,B,0,4,1\ns3,A,0,2,1\n", "r.csv": table}
    keys = BOUTS | {"window": None, "recordings": {"file": "r.csv"}}
    counts = load(tmp_path, files, **keys).counts[0]
    assert (counts.shared.ravel().tolist(), counts.disagreed.ravel().tolist()) == ([10, 20, 7], [1, 4, 0])
    assert totals(load(tmp_path, files, where={"subject": "s1"}, **keys)) == (10, 1)
    assert "line 3" in refusal(tmp_path, {"r.csv": table.replace("A;B", "A;Bb")}, **keys).place


@pytest.mark.parametrize("form", ["%H:%M:%S", "%Y-%m-%d %H:%M:%S"])
def test_lights_off_and_on(tmp_path, form):
    times = pd.date_range("2024-05-01 21:00", periods=12 * 120, freq="30s").strftime(form)
    files = {"d.csv": timed(times), "r.csv": "subject,Lights off,Lights on\ns1,23:10,06:40\n"}
    ratings = load(
        tmp_path, files, recordings={"file": "r.csv", "start": "Lights off", "end": "Lights on"}
    ).ratings
    assert ratings.time.tolist() == list(range(900))
    assert ratings.own_times(0, 0)[0].endswith("23:10:00")


@pytest.mark.parametrize("empty", ["", "start,end\n"])
def test_an_empty_file_means_that_nothing_was_seen(tmp_path, empty):
    files = {f"{who}/{n}.csv": "start,end\n0,5\n" for who in "AB" for n in (1, 2)} | {"B/2.csv": empty}
    keys = BOUTS | {"file": "{observer}/{subject}.csv", "observer": None, "rating": None}
    assert totals(load(tmp_path, files, positive=None, negative=None, **keys)) == (60, 5)


def test_bouts_never_give_the_window_in_which_uncoded_time_is_negative(tmp_path):
    text, keys = bouts("A,10,15,1", "B,0,5,1", "B,10,15,1"), BOUTS | {"window": "coded"}
    assert totals(load(tmp_path, text, **keys | offered(refusal(tmp_path, text, **keys), "window"))) == (
        600,
        5,
    )


def test_all_other_labels_are_negative_but_no_code_for_missing(tmp_path):
    keys = {"negative": None, "other_labels": "negative"}
    assert of_first(load(tmp_path, wide([1, "x", 7], [1, 0, 0]), **keys)) == "100"
    assert "'not rated'" in refusal(tmp_path, wide([1, -99, 0], [1, -99, 0]), **keys).cure
    keys = {"positive": None, "negative": None, "threshold": {"above": 0.5}}
    assert totals(load(tmp_path, {}, **keys | offered(refusal(tmp_path, {}, **keys), "missing"))) == (2, 0)


def test_codes_that_differ_only_in_their_spelling(tmp_path):
    text = wide(["1.1", "1.10", "r"], ["1.10", "1.10", "R"])
    assert totals(load(tmp_path, text, positive=["1.1", "r"], negative=["1.10", "R"])) == (3, 2)
    assert "'1.10'" in str(refusal(tmp_path, text, positive=["1.1"], negative="r"))
    assert totals(load(tmp_path, wide(["0.50", "TRUE"], ["0.5", "1.0"]), positive=1, negative="0.5")) == (
        2,
        0,
    )


def test_ids_that_differ_only_in_case(tmp_path):
    one = wide(NOISE[:20], NOISE[:20], subject="aB3")
    assert load(tmp_path, one.replace("aB3,7,", "AB3,7,")).ratings.subjects == ("aB3",)
    for times in (range(20), range(500, 520)):
        text = one + wide(NOISE[:20], NOISE[:20], times, "Ab3").partition("\n")[2]
        keys = offered(refusal(tmp_path, text), "id_case")
        assert set(load(tmp_path, text, **keys).ratings.subjects) == {"aB3", "Ab3"}


def test_the_faults_of_all_files_come_at_once(tmp_path):
    files = {"A/1.csv": single([0, 1], [0, "x"]), "A/2.csv": single([0, 0]), "B/1.csv": "time,q\n0,1\n"}
    with pytest.raises(InputError, match=r"(?s)3 things.*label 'x'.*two rows.*no column 'r'"):
        load(tmp_path, files, **PER_OBSERVER)


def test_the_hash_is_that_of_the_data_that_were_read(tmp_path, monkeypatch):
    data = load(tmp_path, timed(range(9)))
    assert data.data_hash == data_hash(data.study)
    read, path = loading.read_ratings, tmp_path / "d.csv"

    def replace_and_read(*arguments):
        before = path.stat()
        (tmp_path / "new.csv").write_text(path.read_text().replace("1,1\n", "1,0\n"))
        os.utime((tmp_path / "new.csv").replace(path), ns=(before.st_atime_ns, before.st_mtime_ns))
        return read(*arguments)

    monkeypatch.setattr(loading, "read_ratings", replace_and_read)
    with pytest.raises(InputError, match="changed while the data were read"):
        loading.load_study_data(data.study)
