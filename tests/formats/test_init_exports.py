import io
import json
import re
import shutil
from datetime import datetime, timedelta

import edfio
import numpy as np
import openpyxl
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from kappa_cli.pipeline.load import load_study_data
from kappa_cli.study.study import load_study
from tests.commands import run
from tests.formats import exports
from tests.formats.exports import ACTS, BEGAN, EDF_STAGES, WRITERS, as_bouts, night, save
from tests.formats.newcomer import kappas, start

WINDOW = "{start: 0, end: 3600}"
REAL = [
    *("actigraph/sleep_scores.csv", "activpal/Events.csv", "actiware/export.csv", "bids/events.tsv"),
    *("boris/test.boris", "boris/test_export_events_tabular.tsv", "../cases/two-animals/coder_a.tsv"),
    *("boris/test_export_aggregated_events_test_full_1.tsv", "edf/SC4001EC-Hypnogram.edf"),
    *("elan/tab_export.txt", "elan/three_annotators.eaf", "fitbit/sleep.json", "observer-xt/export.csv"),
    *("praat/short_form.TextGrid", "praat/three_annotators.TextGrid", "profusion/night.xml"),
]


def direct(first, second):
    return pytest.approx(cohens_kappa(pd.crosstab(np.ravel(first), np.ravel(second))).kappa, abs=1e-5)


def whole(study):
    (kappa,) = (value for (_, category), value in kappas(study).items() if not category)
    return kappa


def written(write, codes):
    return write(as_bouts(codes, WRITERS[write][2]))


@pytest.mark.parametrize("write", WRITERS)
def test_every_format_gives_the_kappa_of_its_epochs(tmp_path, write):
    _, suffix, labels = WRITERS[write]
    codes = {name: [night(seed, error, 120) for seed in (1, 2)] for name, error in (("ann", 0), ("bob", 0.2))}
    for name, nights in codes.items():
        for number, own in enumerate(nights):
            save(tmp_path / name / f"P0{number}{suffix}", written(write, own))
    assert whole(start(tmp_path, window=WINDOW)[0]) == direct(
        *(np.take(labels, own) for own in codes.values())
    )


def as_workbook(text, separator):
    book = openpyxl.Workbook()
    for line in text.splitlines():
        cells = line.split(separator)
        book.active.append([float(c.replace(",", ".")) if re.fullmatch(r"[\d,]+", c) else c for c in cells])
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("write", "suffix", "saved"),
    [
        (exports.boris_aggregated, ".xlsx", lambda text: as_workbook(text, "\t")),
        (exports.observer_xt, ".xlsx", lambda data: as_workbook(data.decode("utf-16"), ";")),
        (exports.observer_xt, ".txt", lambda data: data.decode("utf-16").replace("e st", "e\xa0st")),
        (exports.boris_7, ".tsv", lambda text: re.sub(r"(?m)^|$", '"', text.strip().replace("\t", '"\t"'))),
        (exports.activpal, ".csv", lambda text: re.sub(r";x;(\d);", r";x;\1,0;", text.replace(".", ","))),
    ],
)
def test_one_observers_file_went_through_a_spreadsheet(tmp_path, write, suffix, saved):
    codes = [night(1, error, 120) for error in (0, 0.2)]
    save(tmp_path / f"ann{WRITERS[write][1]}", written(write, codes[0]))
    save(tmp_path / f"bob{suffix}", saved(written(write, codes[1])))
    assert whole(start(tmp_path, window=WINDOW)[0]) == direct(*np.take(WRITERS[write][2], codes))


def test_bdf(tmp_path):
    for name, error in (("ann", 0), ("bob", 0.2)):
        bouts = [
            edfio.EdfAnnotation(a, b - a, label) for a, b, label in as_bouts(night(1, error), EDF_STAGES)
        ]
        edfio.Bdf([edfio.BdfSignal(np.arange(7200.0), 1)], annotations=bouts).write(tmp_path / f"{name}.bdf")
    assert whole(start(tmp_path)[0]) == direct(night(1), night(1, 0.2))


def test_the_window_on_offer_suits_timestamps(tmp_path):
    for name, end in (("ann", 20), ("bob", 30)):
        rows = [(exports.at(a), exports.at(b), "groom") for a, b in ((0, end), (50, 60), (90, 100))]
        save(tmp_path / f"{name}.csv", exports.lines(("start", "end", "behavior"), *rows))
    assert whole(start(tmp_path)[0]) == pytest.approx(0.8)


@pytest.mark.parametrize("name", REAL)
def test_real_exports_go_from_init_to_agree(tmp_path, shared, name):
    for observer in ("ann", "bob"):
        (tmp_path / observer).mkdir()
        shutil.copy(shared / "formats" / name, tmp_path / observer)
    assert pd.Series(kappas(start(tmp_path)[0])).dropna().unique().tolist() == [1]


def test_two_animals_are_kept_apart(tmp_path, shared):
    study, _ = start(tmp_path, shared / "cases/two-animals/*.tsv")
    data = load_study_data(
        load_study(
            study,
            ["data.where={Subject: subject1}", "data.categories=[s]", "data.ignore=p", "data.epoch=0.2s"],
        )
    )
    table = data.counts[0].against_rest(data.scale.categories.index("s")).tables.sum(axis=(0, 1))
    assert cohens_kappa(table).kappa == pytest.approx(0.3437, abs=0.002), (
        "counted directly, in steps of 0.01 s"
    )


@pytest.mark.parametrize(
    ("psg", "tracker"),
    [
        ("psg/{p}_night{n}.edf", "tracker/{p}_night{n}.json"),
        ("psg/{p}_night{n}.edf", "tracker/{p}.json"),
        ("psg/{p}N{n}-Hypnogram.edf", "tracker/{p}night{n}.json"),
        ("psg/{p}/night_{n}/hypnogram.edf", "tracker/{p}/sleep-2024-03-0{n}.json"),
        ("lab/sub-{p}/ses-{n}/sub-{p}_ses-{n}_scoring.edf", "fitbit/{p}_sleep.json"),
        ("{p}/{p}_{n}_PSG.edf", "{p}/{p}_fitbit.json"),
    ],
)
def test_polysomnography_against_a_tracker_over_several_nights(tmp_path, psg, tracker):
    logs, stages = {}, []
    for seed, (person, number) in enumerate((person, n) for person in ("P01", "P02", "P03") for n in (1, 2)):
        began, reference, device = BEGAN + timedelta(days=3 * seed), night(seed), night(seed, 0.2)
        stages.append((reference[10:], device[10:]))
        bouts = [*as_bouts(reference, EDF_STAGES), (95, 110, "Arousal")]
        save(tmp_path / psg.format(p=person, n=number), exports.edf(bouts, began))
        log = exports.fitbit_log(
            as_bouts(device[10:], WRITERS[exports.fitbit][2]), began + timedelta(minutes=5)
        )
        logs.setdefault(tracker.format(p=person, n=number), []).insert(0, log)
    for name, own in logs.items():
        save(tmp_path / name, json.dumps(own))
    save(tmp_path / "participants.csv", "id,age\nP01,30\nP02,41\n")
    save(tmp_path / "protocol.pdf", b"%PDF")
    study, asked = start(tmp_path)
    data = load_study_data(load_study(study))
    assert (asked, len(data.ratings.recordings), data.ratings.subjects) == (set(), 6, ("P01", "P02", "P03"))
    assert (data.scale.categories, data.study.pairs[0][0].lower() in psg.lower()) == (exports.STAGES, True)
    assert whole(study) == direct(*zip(*stages, strict=True))


def test_a_trackers_monthly_files_overlap_or_are_empty(tmp_path):
    days = [BEGAN + timedelta(days) for days in range(3)]
    logs = [
        exports.fitbit_log(as_bouts(night(n, 0.2), WRITERS[exports.fitbit][2]), days[n]) for n in range(3)
    ]
    for person in ("P1", "P2"):
        for number, day in enumerate(days):
            content = exports.edf(as_bouts(night(number), EDF_STAGES), day)
            save(tmp_path / f"psg/{person}_{day.date()}.edf", content)
        for date, own in (("03-04", logs[:2]), ("03-05", logs[1:]), ("04-04", [])):
            save(tmp_path / f"band/{person}/sleep-2024-{date}.json", json.dumps(own))
    study, _ = start(tmp_path)
    assert "band/{subject}/sleep-*.json" in study.read_text()
    assert whole(study) == direct(*([night(n, error) for n in range(3)] for error in (0, 0.2)))


@pytest.mark.parametrize(
    ("write", "answers", "merged"),
    [
        (exports.profusion, {}, [0, 1, 2, 3]),
        (exports.nsrr, {}, [0, 1, 2, 3]),
        (exports.hypnogram, {}, [0, 1, 2, 3]),
        (exports.apple_zip, {"timezone": "Europe/Amsterdam"}, [0, 1, 2, 3]),
        (exports.actiware, {}, [0, 1, 1, 1]),
    ],
)
def test_other_kinds_of_time_beside_edf(tmp_path, write, answers, merged):
    save(tmp_path / "psg.edf", written(exports.edf, night(0)))
    save(tmp_path / f"other{WRITERS[write][1]}", written(write, night(0, 0.2)))
    study, asked = start(tmp_path, **answers)
    assert (asked, whole(study)) == (set(answers), direct(*np.take(merged, [night(0), night(0, 0.2)])))


@pytest.mark.parametrize("write", [exports.edf, exports.nsrr])
@pytest.mark.parametrize("day", ["2024-03-30", "2024-10-26"])
def test_a_recorder_counts_on_when_the_clocks_change(tmp_path, write, day):
    began, codes = datetime.fromisoformat(f"{day} 22:30"), night(0, epochs=960)
    bouts = as_bouts(codes, WRITERS[write][2])
    save(tmp_path / f"psg{WRITERS[write][1]}", write(bouts, began) if write is exports.edf else write(bouts))
    times = pd.date_range(began, periods=960, freq="30s", tz="Europe/Amsterdam").tz_localize(None)
    save(
        tmp_path / "band.csv",
        pd.DataFrame({"time": times, "stage": np.take(exports.STAGES, codes)}).to_csv(index=False),
    )
    study, asked = start(tmp_path)
    assert (asked, whole(study)) == ({"timezone"}, 1)
    assert len(load_study_data(load_study(study)).ratings.time) == 960


def test_numbered_stages_are_left_to_the_user(tmp_path, root):
    study, asked = start(tmp_path, root / "examples/hypnogram")
    assert asked == {"epoch", "categories"}
    assert (
        kappas(study)["psg vs headband", "REM"]
        == kappas(root / "examples/hypnogram/study.yaml")["psg vs headband", ""]
    )


def test_coders_in_one_project_are_matched_by_their_media(tmp_path):
    observations = {}
    for name, error in (("ann", 0), ("bob", 0.2), ("cy", 0.4)):
        project = json.loads(written(exports.boris_project, night(1, error, 120)))
        observations[f"mouse by {name}"] = project["observations"]["one"] | {
            "independent_variables": {"Coder": name}
        }
    study, _ = start(
        tmp_path, save(tmp_path / "x.boris", json.dumps(project | {"observations": observations}))
    )
    assert "pairs: all" in study.read_text()
    assert kappas(study)["ann vs cy", ""] == direct(*np.take(ACTS, [night(1, 0, 120), night(1, 0.4, 120)]))


def test_tiers_are_the_observers_of_a_lone_file(tmp_path, shared):
    study, _ = start(tmp_path, shared / "formats/praat/three_annotators.TextGrid")
    assert load_study_data(load_study(study)).ratings.observers == ("Marvin", "Maureen", "Robin")


@pytest.mark.parametrize("write", [exports.audacity, exports.bids, exports.boris_aggregated, exports.elan])
def test_a_file_with_no_bouts_saw_nothing(tmp_path, write):
    _, suffix, labels = WRITERS[write]
    codes = np.array([[night(1, 0, 120), night(2, 0, 120)], [night(1, 0.2, 120), np.zeros(120, int)]])
    for name, nights in zip(("coder_a", "coder_b"), codes, strict=True):
        for number, own in enumerate(nights):
            save(tmp_path / f"video{number}_{name}{suffix}", written(write, own))
    assert whole(start(tmp_path, window=WINDOW)[0]) == direct(*np.take(labels, codes))


def test_only_the_files_that_are_named_are_used(tmp_path):
    paths = [
        save(tmp_path / f"{who}_P{n}.edf", written(exports.edf, night(n)))
        for n in (1, 2, 3)
        for who in ("x", "y")
    ]
    assert load_study_data(load_study(start(tmp_path, *paths[:4])[0])).ratings.subjects == ("P1", "P2")


def test_paths_that_can_be_read_in_two_ways(tmp_path):
    for name in (f"{who}/{a}_{b}.edf" for who in ("ann", "bob") for a in (1, 2, 3) for b in (1, 2)):
        save(tmp_path / name, written(exports.edf, night(0)))
    study, asked = start(tmp_path)
    assert (asked, len(load_study_data(load_study(study)).ratings.subjects)) == ({"file"}, 3)


def test_a_format_that_is_not_read_is_named(tmp_path):
    assert "In ActiLife, export" in run("init", save(tmp_path / "x.agd", b"SQLite"), status=2).stderr
