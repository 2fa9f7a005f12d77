"""What a user should know about how the files were put together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from kappa_cli.errors import InputError
from kappa_cli.ratings.coding import Coded
from kappa_cli.ratings.grid.merge import Merged, Merger
from kappa_cli.ratings.grid.overlaps import overlap_rule
from kappa_cli.ratings.grid.steps import ENOUGH_ROWS
from kappa_cli.ratings.ratings import MISSING, Recording
from kappa_cli.ratings.watching import OUTSIDE
from kappa_cli.read.account import Account
from kappa_cli.read.files import some
from kappa_cli.read.times.parse import SECOND
from kappa_cli.study.source import BoutSource
from kappa_cli.study.study import Study
from kappa_cli.study.units import format_duration

MAX_WARNINGS = 40
MOST_OBSERVERS_NAMED = 2
RULES = {
    "majority": "an epoch takes the state that fills most of it",
    "midpoint": "an epoch takes the state at its midpoint",
    "any": "an epoch is positive if any of it is",
    "all": "an epoch is positive if all of it is",
}


def add_remarks(merger: Merger, recordings: dict[Recording, list[Coded]], merged: Sequence[Merged]) -> None:
    study, account, length = merger.study, merger.account, format_duration(merger.epoch / SECOND)
    parts = [part for own in recordings.values() for part in own]
    if resampled := {name for one in merged for name in one.resampled}:
        account.notes.append(f"Put on epochs of {length}: {some(resampled)}; {RULES[study.data.resample]}.")
    if clocks := study.data.clocks:
        account.notes.append(f"Clocks corrected as declared: {some(clock.observer for clock in clocks)}.")
    bouts = [one for one in parts if one.end is not None]
    account.notes += [*_by_format(bouts, merger), *_of_bouts(bouts, merger)]
    account.warnings += _losses(study, list(recordings), merged)
    if blank := [
        name for name, own in recordings.items() if own and not any(len(part.start) for part in own)
    ]:
        account.warnings.append(f"Nobody coded anything in {_named(blank)}, which counts as agreement.")
    account.warnings += _mostly_unused(account)
    account.warnings += _uneven_epochs(parts, length)
    account.warnings += _uneven_sequences(recordings)
    account.notes, account.warnings = (list(dict.fromkeys(own)) for own in (account.notes, account.warnings))
    if len(account.warnings) > MAX_WARNINGS:
        account.warnings[MAX_WARNINGS // 2 : -MAX_WARNINGS // 2] = [
            f"And {len(account.warnings) - MAX_WARNINGS:,} more about the files."
        ]


def _of_bouts(parts: Sequence[Coded], merger: Merger) -> Iterable[str]:
    overlaps = brief = points = crowded = np.int64(0)
    for part in parts:
        assert part.end is not None
        (codes,), lengths = part.values.values(), part.end - part.start
        # Beyond the tenth of a second to which exports round their durations.
        overlaps += np.count_nonzero(part.start[1:] < np.maximum.accumulate(part.end)[:-1] - SECOND // 10)
        brief += np.count_nonzero(
            (lengths > 0) & (2 * lengths < merger.epoch) & (codes != MISSING) & (codes != part.uncoded)
        )
        points += np.count_nonzero(lengths == 0)
        crowded += np.count_nonzero(
            (np.diff(part.start[lengths == 0]) < 2 * merger.epoch) & (np.diff(codes[lengths == 0]) == 0)
        )
    if overlaps and merger.scale.exclusive:
        rules = {overlap_rule(part, merger.scale) for part in parts}
        yield f"Bouts that overlap an earlier one: {overlaps:,}. The winner is {'; or '.join(sorted(rules))}."
    if brief and merger.study.data.resample != "any":
        yield f"Bouts shorter than half an epoch, which may not show: {brief:,}."
    if points:
        yield (
            f"Point events, which last one epoch: {points:,}."
            + f" {crowded:,} may run into the one before: try a shorter epoch." * bool(crowded)
        )
    if silent := [part.subject for part in parts if not len(part.start) and part.uncoded != MISSING]:
        yield f"Someone watched and coded nothing in subjects {some(silent)}."


def _by_format(parts: Sequence[Coded], merger: Merger) -> Iterable[str]:
    """How bouts were read where the study leaves that to their format."""
    sources = merger.study.data.all_sources
    read = [part.source for part in parts if isinstance(part.source, BoutSource)]
    if not all(source.window for source in sources) and not merger.study.data.recordings:
        windows = {source.window for source in read} - {source.window for source in sources}
        if "coded" in windows:
            yield "Where no window was given, it ran from the first bout to the last."
        if windows - {"coded", None}:
            yield "The window of observation was the one that the files state."
    meanings = {source.uncoded or "missing" for source in read} - {source.uncoded for source in sources}
    for meaning in sorted(meanings):
        yield f"Time between bouts counted as {meaning}, which is the default for these files."


def _named(recordings: Iterable[Recording]) -> str:
    return some(f"{one.subject} ({one.name})" if one.name else one.subject for one in recordings)


def _losses(study: Study, recordings: Sequence[Recording], merged: Sequence[Merged]) -> Iterable[str]:
    if lost := set(recordings) - {one.recording for one in merged}:
        yield f"Left out, as no pair rated them at the same time after the skip: subjects {_named(lost)}."
    if np.median([len(one.time) for one in merged]) >= ENOUGH_ROWS and (
        single := [one.recording for one in merged if len(one.time) == 1]
    ):
        yield f"Subjects with a single epoch, whose ids may be mistyped: {_named(single)}."
    unrated = {
        name: own
        for position, name in enumerate(study.raters)
        if (own := [one.recording for one in merged if one.values[position].max() == MISSING])
    }
    if len(unrated) > MOST_OBSERVERS_NAMED:
        yield f"These did not rate every recording, so their pairs leave some out: {some(unrated)}."
    else:
        for name, own in unrated.items():
            yield f"{name} has no ratings of subjects {_named(own)}, which its pairs therefore leave out."
    if early := [one.recording for one in merged if one.early > len(one.time) / 20]:
        yield (
            "Time runs from the reference's start, which leaves out what other pairs rated earlier in "
            f"subjects {_named(early)}. To keep that, write 'origin: first_shared'."
        )


def _mostly_unused(account: Account) -> Iterable[str]:
    """One source may well run for longer than was watched, but not each."""
    if all(source.dropped.get(OUTSIDE, 0) > source.used for source in account.sources):
        yield "Most bouts lie outside the window, and are left out. Check the window, and the unit of time."


def _uneven_epochs(parts: Sequence[Coded], length: str) -> Iterable[str]:
    subjects: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for one in parts:
        subjects[tuple(one.values)][format_duration(one.step / SECOND)].append(one.subject)
    for names, by_step in subjects.items():
        if len(by_step) > 1 and length in by_step:
            yield (
                f"The epochs of {', '.join(names)} last {length} for subjects {some(by_step[length])} and "
                f"less for others. All are compared on {length}."
            )


def _uneven_sequences(recordings: dict[Recording, list[Coded]]) -> Iterable[str]:
    def is_uneven(parts: Sequence[Coded]) -> bool:
        sequences = {name for one in parts if one.source.shape == "sequence" for name in one.values}
        ends = [one.extent[1] for one in parts if one.end is None and sequences & set(one.values)]
        return bool(ends) and max(ends) - min(ends) > 2

    if uneven := [recording for recording, parts in recordings.items() if is_uneven(parts)]:
        yield (
            f"The sequences of subjects {_named(uneven)} do not end together. Epochs with no partner are "
            "left out."
        )


def nothing_shared(parts: Sequence[Coded], study: Study, account: Account) -> InputError:
    rated = {name for part in parts for name, codes in part.values.items() if (codes != MISSING).any()}
    if blank := [name for part in parts if part.end is None for name in part.values if name not in rated]:
        return InputError(
            f"Every rating of {some(blank)} is empty or missing. Check the column, and data.missing."
        )
    subjects = "; ".join(
        f"{name}: {some((one.subject for one in parts if name in one.values), 3)}" for name in study.raters
    )
    dropped = "; ".join(
        f"{why}: {rows:,}" for source in account.sources for why, rows in source.dropped.items()
    )
    return InputError(
        f"No pair of observers rated any epoch together. Rows left out: {dropped or 'none'}. Check "
        "data.skip and data.origin, that the files share a clock, and that they spell the subjects alike "
        f"({subjects})."
    )
