"""The XML of the National Sleep Research Resource, in which a stage is an event of many epochs."""

from datetime import datetime
from pathlib import Path

import pandas as pd

from kappa_cli.read.export import Export
from kappa_cli.read.formats.documents import read_xml
from kappa_cli.read.formats.format import Format
from kappa_cli.read.formats.scoring import USUAL_EPOCH_S, scoring
from kappa_cli.read.formats.stages import NOT_SCORED

MEANINGS = {
    **dict.fromkeys(["Movement|6", "SRO:MovementTime", "SRO:UnscoredEpoch", "SRO:ArtifactEpoch"], NOT_SCORED),
    **dict.fromkeys(["SRO:Wake", "SDO:WakeState"], "Wake"),
    **dict.fromkeys(["SRO:RapidEyeMovement", "SDO:RapidEyeMovementSleep"], "REM"),
    **{f"SRO:Stage{number}Sleep": f"N{min(number, 3)}" for number in (1, 2, 3, 4, 34)},
    **{f"SDO:NonRapidEyeMovementSleep-N{number}": f"N{min(number, 3)}" for number in (1, 2, 3, 4)},
}
"""Older files take their names from an ontology, SRO or SDO."""


def _read(path: Path) -> Export:
    root = read_xml(path)
    listed, began, length = [], None, None
    for event in root.iterfind("ScoredEvents/ScoredEvent"):
        concept, duration = event.findtext("EventConcept", "").strip(), float(event.findtext("Duration") or 0)
        if concept != "Recording Start Time":
            start = float(event.findtext("Start", ""))
            listed.append((start, start + duration, concept))
            continue
        length = duration
        if clock := event.findtext("ClockTime", "").split():  # its date is a stand-in
            began = datetime.strptime(clock[-1].replace(":", "."), "%H.%M.%S").time()
    rows = pd.DataFrame(listed, range(1, len(listed) + 1), ["start", "end", "label"])
    epoch = float(root.findtext("EpochLength") or USUAL_EPOCH_S)
    return scoring(rows, "event", began=began, length_s=length, epoch_s=epoch, meanings=MEANINGS)


FORMAT = Format("nsrr", "NSRR's XML", lambda sample: sample.has_root("PSGAnnotation"), _read, MEANINGS)
