"""Files gathered into sources, each with the keys that say whose ratings it holds."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from kappa_cli.inspection.starter.draft import Content, Key, choose
from kappa_cli.inspection.starter.exports import describe_exports
from kappa_cli.inspection.starter.paths import Pattern
from kappa_cli.inspection.starter.seen import Seen, by_kind
from kappa_cli.inspection.starter.tables import describe_tables
from kappa_cli.read.files import some, source_files
from kappa_cli.study.source import Source


@dataclass
class Group:
    """Files of one kind: one observer's, or with their observers named inside."""

    files: list[Seen]
    content: Content
    observer: str = ""
    readings: Sequence[Pattern] = ()
    """What their paths may mean."""

    @property
    def paths(self) -> list[Path]:
        return [one.path for one in self.files]

    @property
    def format(self) -> str:
        return next((one.format.name for one in self.files if one.format), "")


def gather(seen: Sequence[Seen], notes: list[str]) -> list[Group]:
    kinds = by_kind(seen)
    rated = [files for files in kinds if not _is_about_subjects(files)] or kinds
    notes += [f"Left out, as it has no times: {files[0].path}" for files in kinds if files not in rated]
    groups = [group for files in rated for group in _by_observer(files, alone=len(rated) == 1)]
    if len(labelled := [one for one in groups if one.content.labels or not one.content.vocabularies]) > 1:
        notes += [
            f"Left out, as it has no ratings: {one.paths[0]}"
            for one in groups
            if one not in labelled and one.format == "edf"
        ]
        groups = [one for one in groups if one in labelled or one.format != "edf"]
    _name_observers(groups)
    columns_suffice = _columns_suffice(groups)
    # Beside single nights, the date in the name of a file of many is that of the export.
    logs = [any(map(_spans_days, group.files)) for group in groups]
    for group, is_log in zip(groups, logs, strict=True):
        group.readings = _readings(group, columns_suffice, is_log and not all(logs))
    _match_subjects(groups)
    return groups


def _is_about_subjects(files: Sequence[Seen]) -> bool:
    """A table of participants has no times, and a column that differs in every row."""
    if any(one.format for one in files):
        return False
    frame = next(one.frame for one in files if one.content)
    timed = not any(
        key.value == "sequence" for key in _describe(files[:1] if files[0].content else files, True).keys
    )
    return not timed and any(cells.is_unique for _, cells in frame.items())


def _describe(files: Sequence[Seen], alone: bool, everyone: Sequence[Seen] = ()) -> Content:
    """Empty files are described by the others."""
    if not any(one.content for one in files):
        return replace(_describe(everyone, False), vocabularies=[[]], recordings=[])
    known = next((one.format for one in files if one.format), None)
    return describe_exports(files, known, alone, everyone) if known else describe_tables(files, alone)


def _by_observer(files: list[Seen], alone: bool) -> Iterator[Group]:
    content, pattern = _describe(files, alone), Pattern.of([one.path for one in files])
    at = _observer_field(pattern, content, alone)
    if at is None:
        yield Group(files, content)
        return
    names = pattern.names(at)
    for name in dict.fromkeys(names):
        own = [one for one, whose in zip(files, names, strict=True) if whose == name]
        yield Group(own, _describe(own, False, files), name)


def _observer_field(pattern: Pattern, content: Content, alone: bool) -> int | None:
    """One whose words say so; or, where the observers must be somewhere, the likeliest."""
    fields = pattern.open
    by_column = "observer" in content.ids and content.ids["observer"].value not in (
        "tier",
        "sourceName",
        None,
    )
    if by_column or (content.observers and "observer" not in content.ids):
        return None
    if hinted := [at for at in fields if pattern.hint(at) == "observer"]:
        return hinted[0]
    # Observers rate the same recordings, so files of different recordings are not told apart by observer.
    seen = Counter(recording for own in content.recordings for recording in own)
    if not alone or (
        seen
        and max(seen.values()) == 1
        and len(seen) > 2 * len(fields)
        and all(map(pattern.is_numbered, fields))
    ):
        return None
    plain = [at for at in fields if not pattern.hint(at)]
    worded = [at for at in plain if not pattern.is_numbered(at)]
    likely = worded or ([] if content.observers else plain)
    return min(likely, key=lambda at: len(set(pattern.fields[at].values)), default=None)


def _name_observers(groups: Sequence[Group]) -> None:
    """By the first part of its paths that is its own, or else by its format."""
    root = os.path.commonpath([path.parent for group in groups for path in group.paths])
    words = [
        [
            word
            for word in map(str, Pattern.of([path.relative_to(root) for path in group.paths]).fields)
            if word.isalnum()
        ]
        for group in groups
    ]
    for group, own in zip(groups, words, strict=True):
        if group.observer or len(group.content.observers) > 1:
            continue
        first = {path.relative_to(root).parts[0] for path in group.paths}
        others = {path.relative_to(root).parts[0] for one in groups if one is not group for path in one.paths}
        folder = [
            name.partition(".")[0]
            for name in first - others
            if len(first) == 1 and name not in (path.name for path in group.paths)
        ]
        unique = [
            word
            for word in own[:-1]
            if sum(word in theirs for theirs in words) == 1 and not re.search(r"\d", word)
        ]
        names = [*group.content.observers, *folder, *unique, group.format, group.paths[0].stem]
        taken = {one.observer for one in groups}
        group.observer = next(
            (name for name in names if name and name not in taken), f"observer_{len(taken)}"
        )


def _columns_suffice(groups: Sequence[Group]) -> bool:
    """Whether columns name the recordings: each in one file of an observer, and alike for all observers."""
    inside = [group.content.recordings for group in groups if "subject" in group.content.ids]
    names = [set().union(*own) for own in inside]
    apart = all(
        all(own) and sum(map(len, own)) == len(found) for own, found in zip(inside, names, strict=True)
    )
    return apart and (len(inside) < 2 or len(set().union(*names)) < sum(map(len, names)))


def _spans_days(file: Seen) -> bool:
    starts = file.frame.get("start") if file.format else None
    return starts is not None and starts.dtype.kind == "M" and starts.max() - starts.min() > timedelta(1)


def _readings(group: Group, columns_suffice: bool, is_log: bool) -> list[Pattern]:
    pattern, content = Pattern.of(group.paths), group.content
    if "subject" not in content.ids:
        return (pattern.undated() if is_log else pattern).readings(("subject", "recording"))
    if columns_suffice:
        return [pattern]
    if len(set().union(*content.recordings)) > 1 and any(
        pattern.hint(at) == "recording" for at in pattern.open
    ):
        return [pattern] if "recording" in content.ids else pattern.readings(("recording",))
    is_one_a_file = all(len(own) < 2 for own in content.recordings)
    return pattern.readings(("subject", "recording")) if is_one_a_file else [pattern]


def _match_subjects(groups: Sequence[Group]) -> None:
    """P01 in one folder may be S01 in another. Shared names show which field is the subject."""
    named = [one for one in groups if one.readings[0].values("subject")]
    sure = [set(one.readings[0].values("subject")) for one in named if len(one.readings) == 1]
    for group in named:
        fitting = [one for one in group.readings if any(known & set(one.values("subject")) for known in sure)]
        group.readings = fitting or group.readings
    if len(named) > 1 and not set.intersection(*(set(one.readings[0].values("subject")) for one in named)):
        bare = [[one.without_prefix("subject") for one in group.readings] for group in named]
        if set.intersection(*(set(own[0].values("subject")) for own in bare)):
            for group, own in zip(named, bare, strict=True):
                group.readings = own


def whose_keys(group: Group, folder: Path) -> list[list[Key]]:
    """One source; or one for each file, where their pattern would take in files that were not asked for."""
    pattern, ids = group.readings[0], group.content.ids
    roles = [role for role in ("subject", "recording") if pattern.values(role)]
    keys = [
        key for role, key in ids.items() if role not in roles and not (role == "observer" and group.observer)
    ]
    keys += [Key("observer_name", group.observer)] if group.observer else []
    if "subject" not in (*roles, *ids):
        keys.append(Key("subject_name", "1", "one subject: for more, name their files too"))
    found = {file.path for file in source_files(Source(file=Path(str(pattern))), ())}
    if found != set(group.paths):
        return [
            [
                Key("file", _relative(path, folder)),
                *(Key(f"{role}_name", pattern.values(role)[at]) for role in roles),
                *keys,
            ]
            for at, path in enumerate(group.paths)
        ]
    written = [_relative(Path(str(one)), folder) for one in group.readings]
    said = "; ".join(f"{role}s {some(dict.fromkeys(pattern.values(role)))}" for role in roles)
    file = (
        Key("file", written[0], said)
        if len(written) == 1
        else choose("file", "which part is the subject", *written)
    )
    return [[file, *keys]]


def _relative(path: Path, folder: Path) -> str:
    """To the study file, unless that is far away."""
    relative = Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve()))
    return (path if relative.parts[:3] == ("..",) * 3 else relative).as_posix()
