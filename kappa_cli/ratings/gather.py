"""Which parts of which files make up each recording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from kappa_cli.errors import Faults, InputError
from kappa_cli.ratings.coding import Coded
from kappa_cli.ratings.ratings import MISSING, Recording
from kappa_cli.ratings.watching import Span, entry_span
from kappa_cli.read.files import natural_order
from kappa_cli.read.ids import unclear_case
from kappa_cli.read.register import Register
from kappa_cli.read.tables.table import positions
from kappa_cli.read.times.parse import HOUR
from kappa_cli.study.data import DataSpec
from kappa_cli.study.labels import plain_id
from kappa_cli.study.study import Study

DATED = ("local", "utc")


def gather(
    parts: Sequence[Coded], study: Study, register: Register | None, faults: Faults
) -> dict[Recording, list[Coded]]:
    """In order. A recording that only the register knows has no parts."""
    data, by_subject = study.data, defaultdict(list)
    _restore_zeros(parts)
    for part in filter(lambda part: part.subject, parts):
        by_subject[data.id_key(part.subject)].append(part)
    strangers = _with_names_of_their_own(parts, study)
    found: dict[Recording, list[Coded]] = {}
    for key in sorted({*by_subject, *(register.entries if register else ())}, key=natural_order):
        with faults.collect():
            _check_spellings(by_subject[key], data)
            own = list(_without_copies(by_subject[key]))
            entries = register.of_subject(key) if register else []
            subject = min([one.subject for one in own] or [entries[0].subject])
            named: dict[str, list[Coded]] = {data.id_key(entry.recording): [] for entry in entries}
            names = {data.id_key(entry.recording): entry.recording for entry in entries}
            loose = [
                one
                for one in own
                if not one.recording or (one.kind in DATED and strangers >= set(one.values))
            ]
            for one in (one for one in own if one not in loose):
                named.setdefault(data.id_key(one.recording), []).append(one)
                names[data.id_key(one.recording)] = one.recording
            if len(named) > 1:
                named.pop("", None)  # a subject's row in the register holds for all its recordings
            if loose:
                _share_out(loose, named, subject, register)
            found |= {
                Recording(subject, names.get(name, "")): named[name]
                for name in sorted(named, key=natural_order)
            }
    return found


def _restore_zeros(parts: Sequence[Coded]) -> None:
    """A spreadsheet makes 7 of 007. They are two ids only if an observer has both, or pairs rated each."""
    numbered: dict[str, dict[str, list[Coded]]] = defaultdict(lambda: defaultdict(list))
    for part in filter(lambda part: part.subject.isdecimal(), parts):
        numbered[part.subject.lstrip("0")][part.subject].append(part)
    for spellings in numbered.values():
        observers = [{name for part in own for name in part.values} for own in spellings.values()]
        nobody_has_two = sum(map(len, observers)) == len(set().union(*observers))
        if nobody_has_two and sum(len(own) > 1 for own in observers) < 2:
            for part in chain(*spellings.values()):
                part.subject = max(spellings, key=len)


def _check_spellings(parts: Sequence[Coded], data: DataSpec) -> None:
    """Each observer may spell an id in its own way, but one observer's two spellings may be two ids."""
    spelled: dict[str, Coded] = {}
    for part in parts if data.id_case is None else ():
        for first in (spelled.setdefault(name, part) for name in part.values):
            if plain_id(first.subject) != plain_id(part.subject):
                places = " and ".join(dict.fromkeys([first.table.name, part.table.name]))
                raise unclear_case(places, "subject", [first.subject, part.subject])


def _without_copies(parts: Sequence[Coded]) -> Iterator[Coded]:
    """A device's exports may overlap, so that two files hold one night's bouts."""
    seen: dict[tuple, set[tuple]] = defaultdict(set)
    for part in parts:
        if part.end is None or part.kind not in DATED or part.window is not None or part.uncoded != MISSING:
            yield part
            continue
        ((observer, codes),) = part.values.items()
        bouts = list(zip(part.start.tolist(), part.end.tolist(), codes.tolist(), strict=True))
        earlier = seen[observer, part.recording]
        copies = np.array([bout in earlier for bout in bouts], bool)
        earlier.update(bouts)
        part.drop("a copy of a row in another file", np.flatnonzero(copies))
        if not copies.any():
            yield part
        elif not copies.all():
            yield part.only(~copies)


def _with_names_of_their_own(parts: Sequence[Coded], study: Study) -> set[str]:
    """Observers who never call a recording what the first observer does, as by date where it numbers them."""
    names = defaultdict(set)
    for part in filter(lambda part: part.recording, parts):
        for observer in part.values:
            names[observer].add(study.data.id_key(part.recording))
    lead = next((name for name in study.raters if name in names), "")
    return {name for name in names if not names[name] & names[lead]}


def _share_out(
    loose: Sequence[Coded], named: dict[str, list[Coded]], subject: str, register: Register | None
) -> None:
    """Rows that name no recording go to those that they share time with."""
    dated = {name: [one for one in own if one.kind in DATED and one.is_placed] for name, own in named.items()}
    only = next(iter(named), "") if len(named) < 2 else None
    for part in loose:
        if only is not None and not (only and dated[only] and part.kind in DATED):
            named.setdefault(only, []).append(part)
            continue
        spans = dict(_spans(part, dated, subject, register)) if part.is_placed else {}
        if len(spans) < len(named):
            raise InputError(
                f"subject {subject} has several recordings, and nothing says to which these rows belong.",
                place=part.table.name,
                key="data.recording",
                cure="Name the column that tells them apart, or put {recording} in the file's pattern.",
            )
        rows = positions(part.rows)
        holders = np.zeros(rows.max(initial=0) + 1, np.int16)
        for name, (first, last) in _widened(spans).items():
            if (piece := part.between(first, last)).is_placed and np.ptp(piece.extent):
                holders[piece.rows] += 1
                named[name].append(replace(piece, recording=name, holders=holders))
        part.drop("outside every recording", np.flatnonzero(holders[rows] == 0))


def _spans(
    part: Coded, dated: dict[str, list[Coded]], subject: str, register: Register | None
) -> Iterator[tuple[str, Span]]:
    for name, own in dated.items():
        if own and part.kind in DATED:
            yield name, (min(one.extent[0] for one in own), max(one.extent[1] for one in own))
        elif register and (entry := register.find(subject, name)) and entry.start and entry.end:
            yield name, entry_span(entry, register, part)


def _widened(spans: dict[str, Span]) -> dict[str, Span]:
    """By up to an hour, for clocks that are yet to be corrected, but only half way to the next recording."""
    names = sorted(spans, key=spans.__getitem__)
    spare = [min(max(spans[b][0] - spans[a][1], 0) // 2, HOUR) for a, b in pairwise(names)]
    return {
        name: (spans[name][0] - before, spans[name][1] + after)
        for name, before, after in zip(names, [HOUR, *spare], [*spare, HOUR], strict=True)
    }
