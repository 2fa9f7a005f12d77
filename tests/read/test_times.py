import numpy as np
import pandas as pd
import pytest

from kappa_cli.errors import InputError
from kappa_cli.read.times.parse import parse_times
from kappa_cli.study.layout import TimeKeys
from tests.studies import load, timed

AMSTERDAM = {"timezone": "Europe/Amsterdam"}
STAMPS = pd.date_range("2024-02-29 23:59", periods=4, freq="30s")


@pytest.mark.parametrize(
    ("times", "keys"),
    [
        ([0, 30, 60, 90], {}),
        ([1.7e12 + 30_000 * n for n in range(4)], {"time_unit": "ms"}),
        ([1, 2, 3, 4], {"time_unit": "30s"}),
        (['"0,5"', "1", '"1,5"', "2"], {"time_unit": "min"}),
        (["24:59:00", "24:59:30", "25:00:00", "25:00:30"], {}),
        (["59:00", "59:30", "60:00", "60:30"], {"time_format": "%M:%S"}),
        *((STAMPS.strftime(form), {}) for form in (
            "%H:%M:%S", '"%H:%M:%S,000"', "%I:%M:%S %p", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ",
            "%Y/%m/%d %H:%M:%S", "%Y-%m-%d %H:%M:%S +0530", "%d %b %Y %H:%M:%S", "%Y-%m-%d %I:%M:%S %p",
        )),
        (STAMPS.strftime("%d.%m.%Y %H:%M:%S"), {"time_format": "%d.%m.%Y %H:%M:%S"}),
        ([f"{45292.5 + n / 2880:.10f}" for n in range(4)], {"time_format": "serial"}),
    ],
)  # fmt: skip
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [2, 0, 3, 1], [3, 2, 0, 1]])
def test_forms_of_time_in_any_order(tmp_path, times, keys, order):
    ratings = load(tmp_path, timed([times[n] for n in order], [int(n == 1) for n in order]), **keys).ratings
    assert (ratings.epoch_s, ratings.time.tolist()) == (30, [0, 1, 2, 3])
    assert ratings.values[:, 0].tolist() == [0, 1, 0, 0]


def test_tenths_of_a_second_are_whole_epochs(tmp_path):
    data = load(tmp_path, timed([0.1, 0.2, 0.3]), interval="0.1s")
    assert data.ratings.time.tolist() == data.counts[0].interval.tolist() == [0, 1, 2]


def test_serial_dates_lose_their_rounding():
    times = parse_times(pd.Series(["45292.5000231481"]), TimeKeys(time_format="serial"), str)
    assert times.us.astype("datetime64[us]")[0] == np.datetime64("2024-01-01T12:00:02")


@pytest.mark.parametrize(
    ("step", "jitter", "digits"), [(1 / 30, 0, 3), (1, 0.05, 3), (1 / 3, 0, 2), (30, 0.7, 0)]
)
def test_rounded_and_jittered_times_keep_their_epochs(tmp_path, step, jitter, digits):
    times = (np.arange(900) * step + np.random.default_rng(1).uniform(0, jitter, 900)).round(digits)
    ratings = load(tmp_path, timed(times), decimal=".").ratings
    assert ratings.epoch_s == pytest.approx(step, rel=1e-9)
    assert ratings.time.tolist() == list(range(900))


def test_times_of_day_run_on_over_several_days(tmp_path):
    times = pd.date_range("2024-01-01 20:00", periods=60, freq="h").strftime("%H:%M:%S")
    assert load(tmp_path, timed(times), interval="6h").ratings.time.tolist() == list(range(60))


def test_a_long_pause_in_the_day_is_not_taken_for_the_night(tmp_path):
    times = ["08:00:00", "08:00:30", "21:00:00", "21:00:30"]
    assert load(tmp_path, timed(times)).ratings.time.tolist() == [0, 1, 1560, 1561]


def night(day):
    ends = (pd.Timestamp(f"{day} {hour}", tz="Europe/Amsterdam") for hour in ("01:00", "04:00"))
    return pd.date_range(*ends, freq="30s", inclusive="left")


@pytest.mark.parametrize(("day", "epochs"), [("2024-10-27", 480), ("2024-03-31", 240)])
def test_daylight_saving(tmp_path, day, epochs):
    declared = load(tmp_path, timed(night(day).tz_localize(None)), timezone="Europe/Amsterdam")
    written = load(tmp_path, timed(night(day)))
    assert declared.ratings.time.tolist() == written.ratings.time.tolist() == list(range(epochs))


@pytest.mark.parametrize(
    ("times", "keys", "message"),
    [
        (night("2024-10-27").tz_localize(None), {}, "line 242: data.timezone"),
        (["2024-03-31 01:59:30", "2024-03-31 02:00:00"], AMSTERDAM, "line 3.*does not exist"),
        (["2024-10-27 01:59:30", "2024-10-27 02:00:00"], AMSTERDAM, "line 3.*comes twice"),
        (["7-3-2016", "8-3-2016"], {}, "day or the month first.*%d-%m-%Y"),
        (["22:30", "22:31"], {}, "'%H:%M' or '%M:%S'"),
        ([45292.5000231481, 45292.5000347222], {}, "time_format: 'serial'"),
        ([1.7e12, 1.7e12 + 1000], {}, "time_unit: 'ms'"),
        ([0, 1, 1], {}, "line 3 and line 4: two rows"),
        ([0, "", 2], {}, "line 3: the time is empty"),
        ([0, 1, "Total"], {}, "line 4: 'Total' cannot be read"),
        (["2024-01-01 00:00:00Z", "2024-01-01 00:00:01"], {}, "line 3.*a zone"),
        (["2024-02-28 00:00:00", "2024-02-30 00:00:00"], {}, "line 3"),
        ([0, 1, 2, 30_000_000_000, 4], {}, "line 5: .*the limit is 100,000"),
        ([-30_000_000_000, 1, 2, 3, 4], {}, "line 2: .*the limit is 100,000"),
        ([0, 1, 2], {"epoch": "30s"}, "1s apart, but an epoch lasts 30s"),
        ([*range(0, 900, 30), 31], {}, "1s apart, but an epoch lasts 30s"),
        (np.cumsum(np.random.default_rng(0).integers(5, 200, 99)), {}, "not evenly spaced"),
        ([0], {}, "declare data.epoch"),
    ],
)  # fmt: skip
def test_refusals(tmp_path, times, keys, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, timed(times), **keys)


@pytest.mark.parametrize("origin", ["23:59:30", "2024-02-29 23:59:30", {"S1": "2024-02-29T23:59:30"}])
def test_declared_origin(tmp_path, origin):
    data = load(tmp_path, timed(STAMPS), origin=origin, timezone="Asia/Tokyo")
    assert data.ratings.values[:, 0].tolist() == [1, 0, 1]
    assert data.account.sources[0].dropped == {"before the origin, or within skip": 1}


@pytest.mark.parametrize("kind", [int, float, "Int64"])
def test_a_pattern_of_digits_applies_to_a_column_of_numbers(kind):
    typed = pd.Series([59, 100, 1500, 93000]).astype(kind)
    times = parse_times(typed, TimeKeys(time_format="%H%M%S"), str)
    assert (times.us // 10**6).tolist() == [59, 60, 900, 34_200]
    assert times.kind == "clock"
