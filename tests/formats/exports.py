"""Synthetic files in each format, all written from the same bouts: (start, end, label), in whole seconds."""

import io
import json
import zipfile
from datetime import datetime, timedelta
from itertools import pairwise

import edfio
import numpy as np

BEGAN = datetime(2024, 3, 4, 22, 30)
LENGTH_S = 3600
STAGES = ("Wake", "Light", "Deep", "REM")


def night(seed, error=0.0, epochs=LENGTH_S * 2 // 30):
    """Stages by epoch. With one seed, nights differ only by their errors."""
    stages = np.random.default_rng(seed).integers(0, 4, epochs // 6).repeat(6)
    rng = np.random.default_rng([seed, 1])
    return np.where(rng.random(epochs) < error, rng.integers(0, 4, epochs), stages)


def as_bouts(codes, labels, step=30):
    starts = np.flatnonzero(np.diff(codes, prepend=-1)).tolist()
    ends = [*starts[1:], len(codes)]
    return [
        (a * step, b * step, labels[codes[a]]) for a, b in zip(starts, ends, strict=True) if labels[codes[a]]
    ]


def at(seconds, began=BEGAN):
    return began + timedelta(seconds=seconds)


def lines(*rows, separator="\t"):
    return "".join((row if isinstance(row, str) else separator.join(map(str, row))) + "\n" for row in rows)


def edges(bouts, start, stop):
    return [row for a, b, label in bouts for row in ((a, b - a, label, start), (b, 0, label, stop))]


def boris_project(bouts, **observation):
    events = [[time, "", label, "", "", "NA"] for time, _, label, _ in edges(bouts, "", "")]
    media = {"type": "MEDIA", "file": {"1": ["/v/a.mp4"]}, "media_info": {"length": {"/v/a.mp4": LENGTH_S}}}
    codes = {"groom": "State event", "rear": "State event with coding map", "jump": "Point event"}
    return json.dumps(
        {
            "project_format_version": "7.0",
            "behaviors_conf": {code: {"code": code, "type": kind} for code, kind in codes.items()},
            "observations": {"one": media | {"events": events} | observation},
        }
    )


def boris_aggregated(bouts):
    header = "Observation id,Source,Time offset (s),Coding duration,Media duration (s),Subject,Behavior"
    fixed = (
        "one",
        "player #1:a.mp4;b.mp4|player #2:c.mp4",
        0,
        99,
        "3000.000;600.000|10.000",
        "No focal subject",
    )
    return lines(
        [*header.split(","), "Behavior type", "Start (s)", "Stop (s)"],
        *((*fixed, label, "STATE", a, b) for a, b, label in bouts),
    )


def boris_tabular(bouts):
    header = "Observation id,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavior type,Time"
    rows = [
        ("one", "player #1:a.mp4", 0, LENGTH_S, "", label, kind, time)
        for time, _, label, kind in edges(bouts, "START", "STOP")
    ]
    return lines(header.split(","), *rows, separator=",")


def boris_7(bouts):
    header = ["Time", "Media file path", "Total length", "FPS", "Subject", "Behavior", "Status"]
    rows = [
        (time, "a.mp4", LENGTH_S, 25, "", label, kind)
        for time, _, label, kind in edges(bouts, "START", "STOP")
    ]
    return lines("Observation id\tone\t\t", "", "Time offset (s)\t0.0\t\t", "", header, *rows)


def observer_xt(bouts):
    rows = [
        (f"{time},00", f"{length},00", "one", "", label, kind)
        for time, length, label, kind in edges(bouts, "State start", "State stop")
    ]
    header = ["Time_Relative_sf", "Duration_sf", "Observation", "Subject", "Behavior", "Event_Type"]
    return lines(header, *rows, separator=";").encode("utf-16")


def elan(bouts, more=""):
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{number}" TIME_VALUE="{time * 1000}"/>'
        for number, (time, *_) in enumerate(edges(bouts, "", ""))
    )
    annotations = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{number}" TIME_SLOT_REF1="ts{2 * number}" '
        f'TIME_SLOT_REF2="ts{2 * number + 1}"><ANNOTATION_VALUE>{label}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        for number, (*_, label) in enumerate(bouts)
    )
    return (
        '<?xml version="1.0"?><ANNOTATION_DOCUMENT VERSION="3.0" xsi:noNamespaceSchemaLocation="EAFv3.0.xsd" '
        f'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">'
        f'<TIME_ORDER>{slots}<TIME_SLOT TIME_SLOT_ID="ts999"/></TIME_ORDER>'
        f'<TIER TIER_ID="acts">{annotations}</TIER>{more}</ANNOTATION_DOCUMENT>'
    )


def elan_text(bouts):
    def forms(seconds):
        return f"0{timedelta(seconds=seconds)}.000", f"{seconds}.0"

    return lines(*(("acts", "", *forms(a), *forms(b), *forms(b - a), label) for a, b, label in bouts))


def elan_columns(bouts):
    return lines(
        ["Begin Time - msec", "End Time - msec", "acts"],
        *((a * 1000, b * 1000, label) for a, b, label in bouts),
    )


def praat(bouts):
    times = sorted({0, LENGTH_S, *(time for time, *_ in edges(bouts, "", ""))})
    labels = {start: label for start, _, label in bouts}
    intervals = [f'{a}\n{b}\n"{labels.get(a, "")}"' for a, b in pairwise(times)]
    head = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n{LENGTH_S}\n<exists>\n1'
    return lines(head, f'"IntervalTier"\n"acts"\n0\n{LENGTH_S}\n{len(intervals)}', *intervals).encode(
        "utf-16"
    )


def audacity(bouts):
    return lines(*(f"{a:.6f}\t{b:.6f}\t{label}\n\\\t100.000000\t900.000000" for a, b, label in bouts))


def rttm(bouts):
    return lines(
        ";; a comment",
        *(f"SPEAKER one 1 {a}.00 {b - a}.00 <NA> <NA> {label} <NA> <NA>" for a, b, label in bouts),
    )


def bids(bouts):
    header = ["onset", "duration", "eventType", "recordingDuration"]
    return lines(header, *((a, b - a, label, LENGTH_S) for a, b, label in bouts or [(0, LENGTH_S, "bckg")]))


def edf(bouts, began=BEGAN, signals=()):
    annotations = [edfio.EdfAnnotation(a, b - a or None, label) for a, b, label in bouts]
    recording = edfio.Recording(startdate=began.date() if isinstance(began, datetime) else None)
    clock = began.time() if isinstance(began, datetime) else began
    edfio.Edf(signals, recording=recording, starttime=clock, annotations=annotations).write(
        file := io.BytesIO()
    )
    return file.getvalue()


def by_epoch(bouts):
    return [label for a, b, label in bouts for _ in range(a, b, 30)]


def profusion(bouts):
    stages = "".join(f"<SleepStage>{label}</SleepStage>" for label in by_epoch(bouts))
    event = "<ScoredEvent><Name>Hypopnea</Name><Start>100</Start><Duration>50</Duration></ScoredEvent>"
    return (
        f"<CMPStudyConfig><EpochLength>30</EpochLength><ScoredEvents>{event}</ScoredEvents>"
        f"<SleepStages>{stages}</SleepStages></CMPStudyConfig>"
    )


def nsrr(bouts):
    event = "<ScoredEvent><EventConcept>{2}</EventConcept><Start>{0}</Start><Duration>{1}</Duration>{3}"
    event += "</ScoredEvent>"
    events = [(0, bouts[-1][1], "Recording Start Time", "<ClockTime>00.00.00 22.30.00</ClockTime>")]
    events += [(100, 50, "Hypopnea|Hypopnea", ""), *((a, b - a, label, "") for a, b, label in bouts)]
    listed = "".join(event.format(*one) for one in events)
    return (
        f"<PSGAnnotation><EpochLength>30</EpochLength><ScoredEvents>{listed}</ScoredEvents></PSGAnnotation>"
    )


def mne_txt(bouts):
    head = f"# MNE-Annotations\n# orig_time : {BEGAN}\n# onset, duration, description"
    return lines(head, *(f"{a:.1f},{b - a:.1f},{label}" for a, b, label in bouts))


def mne_csv(bouts):
    return lines("onset,duration,description", *(f"{at(a)},{b - a:.1f},{label}" for a, b, label in bouts))


def hypnogram(bouts):
    return lines("# Scored twice, then merged", "# Epoch length: 30 s", *by_epoch(bouts))


def fitbit_log(bouts, began=BEGAN):
    """Its wakes of one epoch lie over light sleep, as shortData."""

    def level(a, b, label):
        return {"dateTime": at(a, began).isoformat(timespec="milliseconds"), "level": label, "seconds": b - a}

    short = [bout for bout in bouts if bout[2] == "wake" and bout[1] - bout[0] == 30]
    data = [level(*bout[:2], "light" if bout in short else bout[2]) for bout in bouts]
    levels = {"data": data, "shortData": [level(*bout) for bout in short]}
    return {"dateOfSleep": str(at(86400, began).date()), "type": "stages", "levels": levels}


def fitbit(bouts):
    return json.dumps([fitbit_log(bouts)])


def apple_health(bouts):
    record = '<Record type="HKCategoryTypeIdentifier{}" sourceName="Watch" '
    record += 'startDate="{} +0100" endDate="{} +0100" value="{}"/>'
    records = [
        record.format("SleepAnalysis", at(a), at(b), f"HKCategoryValueSleepAnalysis{label}")
        for a, b, label in [*bouts, (0, bouts[-1][1], "InBed")]
    ]
    malformed = '<?xml version="1.0"?>\n<!DOCTYPE HealthData [\n<!ATTLIST Record\n<!ELEMENT Me EMPTY>\n]>'
    return lines(
        malformed,
        "<HealthData>",
        record.format("MindfulSession", BEGAN, BEGAN, ""),
        *records,
        "</HealthData>",
    )


def apple_zip(bouts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("apple_health_export/Exportation.xml", apple_health(bouts))
    return file.getvalue()


def actiware(bouts):
    """In German, as Windows saves it."""
    rows = [
        (number + 1, number * 30, f"{at(number * 30):%d.%m.%Y;%H:%M:%S}", "12", "0,01", label, "AKTIV", "")
        for number, label in enumerate(by_epoch(bouts))
    ]
    return lines(
        '"Actiware-Exportdatei  (Version 05.00 )"',
        '"Identität:";"x"',
        '"Zeile";"Datum";"Zeit";"Markierung";"Intervallstatus";',
        '"1";"04.03.2024";"23:00:00";"Markierung!";"AKTIV";',
        '"Zeile";"Sekunden";"Datum";"Zeit";"Aktivität";"Weißes Licht";"Schlaf/Wach";"Intervallstatus";',
        "",
        *rows,
        separator=";",
    ).encode("cp1252")


def actigraph(bouts):
    rows = [
        f"{at(number * 30):%m/%d/%Y,%I:%M:%S %p},7,{label}" for number, label in enumerate(by_epoch(bouts))
    ]
    return lines("Date,Time,Axis1,Sleep or Awake?", *rows)


def actigraph_counts(bouts, period="00:00:30"):
    """With no header and no times."""
    return lines(
        "------------ Data File Created By ActiGraph GT3X+ date format dd/MM/yyyy -----------",
        f"Start Time 22:30:00\nStart Date 04/03/2024\nEpoch Period (hh:mm:ss) {period}",
        "Current Battery Voltage: 4.10     Mode = 13\n" + "-" * 50,
        *(f"{label},1,2,3" for label in by_epoch(bouts)),
    )


def activpal(bouts):
    rows = [
        f"{(at(a) - datetime(1899, 12, 30)) / timedelta(1):.10f};x;{label};{b - a}" for a, b, label in bouts
    ]
    return lines("sep=;", '"Time";"Time(approx)";"Event Type";"Duration (s)"', *rows)


ACTS = ("", "groom", "rear", "")
EDF_STAGES = tuple(f"Sleep stage {stage}" for stage in "W23R")
WRITERS = {
    boris_project: ("boris", ".boris", ACTS),
    boris_aggregated: ("boris", ".tsv", ACTS),
    boris_tabular: ("boris", ".csv", ACTS),
    boris_7: ("boris", ".tsv", ACTS),
    observer_xt: ("observer-xt", ".txt", ACTS),
    elan: ("elan", ".eaf", ACTS),
    elan_text: ("elan", ".txt", ACTS),
    elan_columns: ("elan", ".txt", ACTS),
    praat: ("praat", ".TextGrid", ACTS),
    audacity: ("audacity", ".txt", ACTS),
    rttm: ("rttm", ".rttm", ACTS),
    bids: ("bids", ".tsv", ("", "sz", "", "")),
    edf: ("edf", ".edf", EDF_STAGES),
    profusion: ("profusion", ".xml", ("0", "2", "3", "5")),
    nsrr: ("nsrr", ".xml", ("Wake|0", "Stage 2 sleep|2", "Stage 3 sleep|3", "REM sleep|5")),
    mne_txt: ("mne", ".txt", EDF_STAGES),
    mne_csv: ("mne", ".csv", EDF_STAGES),
    hypnogram: ("hypnogram", ".txt", ("W", "N2", "N3", "R")),
    fitbit: ("fitbit", ".json", ("wake", "light", "deep", "rem")),
    apple_health: ("apple-health", ".xml", ("Awake", "AsleepCore", "AsleepDeep", "AsleepREM")),
    apple_zip: ("apple-health", ".zip", ("Awake", "AsleepCore", "AsleepDeep", "AsleepREM")),
    actiware: ("actiware", ".csv", ("1", "0", "0", "0")),
    actigraph: ("actigraph", ".csv", ("W", "S", "S", "S")),
    activpal: ("activpal", ".csv", ("0", "1", "2", "3.1")),
}
"""For each writer: its format, its suffix, and its labels for the codes 0 to 3."""


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
