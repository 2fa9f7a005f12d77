"""Ends that pass for durations, and minutes.seconds that pass for decimals."""

import numpy as np
import pandas as pd
import pytest

from tests.formats.newcomer import start
from tests.ratings.test_doubts import of_first, offered, refusal, totals
from tests.studies import BOUTS, bouts, load, timed

KEYS = BOUTS | {"window": {"start": 0, "end": "20min"}}
NO_END = {key: value for key, value in KEYS.items() if key != "end"}
EDGES = np.random.default_rng(3).integers(5, 40, 41).cumsum()


def table(starts, ends):
    rows = list(enumerate(zip(starts, ends, strict=True)))
    return bouts(*(f"{who},{a},{b},{1 - n % 2}" for who in "AB" for n, (a, b) in rows))


def dotted(seconds, mark="."):
    return [f"{one // 60}{mark}{one % 60:02}" for one in seconds]


def clock(seconds):
    return pd.to_datetime(np.add(seconds, 86_000), unit="s").strftime("%H:%M:%S")


@pytest.mark.parametrize("spell", [list, clock])
@pytest.mark.parametrize("pause", [0, 3])
@pytest.mark.parametrize("wrong", ["duration", "end"])
def test_ends_and_durations_taken_for_each_other(tmp_path, spell, pause, wrong):
    keys = NO_END | {"window": None, "uncoded": "missing"}
    starts, ends = spell(EDGES[:-1]), spell(EDGES[1:] - pause)
    right = of_first(load(tmp_path, table(starts, ends), **keys, end="end"))
    text = table(starts, ends if wrong == "duration" else np.diff(EDGES) - pause)
    cure = offered(refusal(tmp_path, text, **keys, **{wrong: "end"}), "duration" if wrong == "end" else "end")
    assert of_first(load(tmp_path, text, **keys, **cure)) == right


@pytest.mark.parametrize("wrong", ["duration", "end"])
def test_the_same_with_no_starts(tmp_path, wrong):
    keys = NO_END | {"start": "previous"}
    right = of_first(load(tmp_path, table(EDGES, EDGES), **keys, end="end"))
    text = table(EDGES, EDGES if wrong == "duration" else np.diff(EDGES, prepend=0))
    cure = offered(refusal(tmp_path, text, **keys, **{wrong: "end"}), "duration" if wrong == "end" else "end")
    assert of_first(load(tmp_path, text, **keys, **cure)) == right


def test_ends_that_only_look_like_durations(tmp_path):
    text = table([0, 10, 25, 60], [10, 15, 35, 70])
    keys = offered(refusal(tmp_path, text, **KEYS), "ending_checked")
    assert of_first(load(tmp_path, text, **KEYS, **keys)).count("1") == 20


@pytest.mark.parametrize("form", [str, float, lambda text: f'"{text.replace(".", ",")}"'])
def test_bouts_in_minutes_and_seconds(tmp_path, form):
    right = of_first(load(tmp_path, table(EDGES[:-1], EDGES[1:]), **KEYS))
    starts, lengths = ([form(one) for one in dotted(own)] for own in (EDGES, np.diff(EDGES)))
    text = table(starts[:-1], starts[1:])
    assert refusal(tmp_path, text, **KEYS, time_unit="min").choices == ("%M.%S", "%H.%M", "elapsed")
    assert of_first(load(tmp_path, text, **KEYS, time_unit="min", time_format="%M.%S")) == right
    assert of_first(load(tmp_path, text, **KEYS, time_unit="min", time_format="elapsed")) != right
    keys = NO_END | {"duration": "end", "time_format": "%M.%S"}
    assert of_first(load(tmp_path, table(starts[:-1], lengths), **keys)) == right
    text = table(starts[:-1], np.diff(EDGES))
    assert refusal(tmp_path, text, **keys).key == "duration_unit"
    assert of_first(load(tmp_path, text, **keys, duration_unit="s")) == right


def test_short_files_show_it_together(tmp_path):
    files = {
        f"s{n}.csv": table(dotted(EDGES[n : n + 4]), dotted(EDGES[n + 1 : n + 5])) for n in range(0, 36, 4)
    }
    assert refusal(tmp_path, files, **KEYS, file="{subject}.csv").key == "time_format"


@pytest.mark.parametrize("step", [1, 10, 30])
def test_epochs_in_minutes_and_seconds(tmp_path, step):
    text = timed(dotted(range(0, 900, step)))
    assert "%M.%S" in refusal(tmp_path, text).choices
    assert load(tmp_path, text, time_format="%M.%S").ratings.epoch_s == step
    assert load(tmp_path, text, time_format="%H.%M", interval="1h").ratings.epoch_s == 60 * step


@pytest.mark.parametrize(
    "times", [np.arange(99) + 0.3, np.arange(99) / 2 + 0.02, np.arange(99) + np.arange(99) % 7 / 100]
)
def test_decimals_that_stay_below_sixty(tmp_path, times):
    assert totals(load(tmp_path, timed(times.round(2)))) == (99, 0)


@pytest.mark.parametrize(
    ("end", "window", "words"), [("1.5", "9min", "two digits"), ("1.75", "9min", "1.75"), ("1.50", 9, "9min")]
)
def test_what_minutes_and_seconds_leave_open(tmp_path, end, window, words):
    keys = KEYS | {"window": {"start": 0, "end": window}, "time_format": "%M.%S"}
    assert words in str(refusal(tmp_path, table(["0.10", "1.00"], ["0.30", end]), **keys))


def test_init_asks_about_minutes_and_seconds(tmp_path):
    text = table(dotted(EDGES[:-1]), dotted(EDGES[1:])).replace("who", "coder").replace("what", "behavior")
    (tmp_path / "d.csv").write_text(text)
    study, _ = start(tmp_path)
    assert "%M.%S" in study.read_text()
