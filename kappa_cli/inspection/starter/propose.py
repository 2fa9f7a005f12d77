"""Sources put together as a study, which is then tried on its files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from kappa_cli.errors import InputError
from kappa_cli.inspection.starter.draft import Draft, Key, choose
from kappa_cli.inspection.starter.labels import label_keys
from kappa_cli.inspection.starter.paths import REFERENCES
from kappa_cli.inspection.starter.seen import look_at
from kappa_cli.inspection.starter.sources import Group, gather, whose_keys
from kappa_cli.ratings.assemble import read_ratings
from kappa_cli.ratings.ratings import POSITIVE, Ratings
from kappa_cli.read.files import some, source_files
from kappa_cli.read.sources import Parsed
from kappa_cli.study.labels import name_key
from kappa_cli.study.source import Source
from kappa_cli.study.study import Study

SCORED_FORMATS = ("edf", "profusion", "nsrr")
ANSWERS = {
    "absent": ("saw_nothing", "not_watched"),
    "date": ("2024-03-31",),
    "decimal": (".", ","),
    "end_inclusive": (True, False),
    "id_case": ("keep", "ignore"),
    "overlap": ("shorter", "later", "earlier"),
    "set_back": ("run_on", "later_wins"),
    "start_time": ("2024-03-31 22:30:00",),
    "time_format": ("unix",),
    "timezone": ("Europe/Amsterdam", "America/New_York"),
}
"""The keys for which reading may ask, with answers to offer."""
OF_ONE_SOURCE = ("date", "decimal", "end_inclusive", "set_back", "start_time", "time_format")
OVERLAPPING = Key("exclusive", False, "these go on at once, so each is compared on its own")
SLIPS = 0.2
"""Of a category's time: more of it beside another is no slip of the keys."""


def propose(arguments: Sequence[Path], folder: Path, layout: dict[str, object]) -> Draft:
    """A study file to be kept in `folder`."""
    notes: list[str] = []
    seen = look_at(arguments, layout, notes)
    groups = gather(seen, notes)
    groups.sort(key=lambda one: not _is_reference(one, groups))
    labels = label_keys([group.content for group in groups])
    sources = [
        [*whose, *group.content.keys, *own]
        for group, own in zip(groups, labels, strict=True)
        for whose in whose_keys(group, folder)
    ]
    _widen_windows(sources)
    draft = Draft(sources, [], _pairs(groups), groups[0].content.covariates, notes)
    if len({name for one in groups for name in _observers(one)}) < 2:
        other = [
            choose("file", "the other observer's files, or run `kappa init` on both"),
            choose("observer_name", "whose those are"),
        ]
        draft.sources.append(
            [*other, *(key for key in sources[0] if key.name not in ("file", "observer_name"))]
        )
    else:
        may_overlap = any(one.content.fills_gaps for one in groups) and any(
            key.name == "categories" for key in sources[0]
        )
        parsed = {one.path.resolve(): one.content for one in seen if one.content}
        _try_out(draft, folder, parsed, may_overlap)
    _gather_shared(draft, folder)
    return draft


def _observers(group: Group) -> list[str]:
    return [group.observer] if group.observer else group.content.observers


def _is_reference(group: Group, groups: Sequence[Group]) -> bool:
    scored = [one for one in groups if one.format in SCORED_FORMATS]
    return bool(re.fullmatch(REFERENCES, name_key(group.observer))) or scored == [group]


def _pairs(groups: Sequence[Group]) -> list[Key]:
    names = list(dict.fromkeys(name for group in groups for name in _observers(group)))
    references = [name for name in names if re.fullmatch(REFERENCES, name_key(name))]
    references = references or [one.observer for one in groups if one.observer and _is_reference(one, groups)]
    if groups[0].content.is_counts:
        references = names
    if references and len(names) > 1:
        return [Key("pairs", [[references[0], name] for name in names if name != references[0]])]
    if (
        not groups[0].observer and "observer" not in groups[0].content.ids
    ):  # a wide file has other columns too
        return [Key("observers", names), Key("pairs", "all")]
    return [Key("pairs", "all", some(names))]


def _widen_windows(sources: list[list[Key]]) -> None:
    """Observers of the same recordings are asked once."""
    windows = [key for keys in sources for key in keys if key.name == "window"]
    if windows:
        widest = max(windows, key=lambda key: (len(key.choices), str(key.choices[-1]).rjust(99)))
        sources[:] = [[widest if key.name == "window" else key for key in keys] for keys in sources]


def _try_out(draft: Draft, folder: Path, parsed: Parsed, may_overlap: bool) -> None:
    """Reads the files with the first of all choices, and adds a line for whatever reading asks."""
    draft.shared += [OVERLAPPING] * may_overlap
    for _ in range(len(ANSWERS) + len(draft.sources[:10])):
        try:
            ratings = read_ratings(_as_study(draft, folder), parsed=parsed)
        except ValidationError:
            break  # some choice has nothing that could stand in for it
        except InputError as error:
            if _ask(draft, getattr(error, "faults", [error])[0], folder):
                continue
            if not draft.open_keys:
                draft.notes.append(f"To put right: {error}")
            break
        if OVERLAPPING not in draft.shared or (overlap := _overlap(ratings)) > SLIPS:
            return
        draft.shared.remove(OVERLAPPING)
        if not overlap:
            return
    draft.shared = [key for key in draft.shared if key is not OVERLAPPING]


def _filled(keys: Sequence[Key]) -> dict[str, object]:
    return {key.name: next(iter(key.choices), None) if key.value is None else key.value for key in keys}


def _as_study(draft: Draft, folder: Path) -> Study:
    data = _filled(draft.shared) | {"sources": list(map(_filled, draft.sources))}
    return Study.model_validate({"data": data} | _filled(draft.top), context={"folder": folder.absolute()})


def _ask(draft: Draft, error: InputError, folder: Path) -> bool:
    name, keys = error.key.removeprefix("data."), draft.shared
    if name in OF_ONE_SOURCE:
        at_fault = (
            own
            for own in draft.sources
            if any(error.place.startswith(str(path)) for path in _files(own, folder))
        )
        keys = next(at_fault, keys)
    if name not in ANSWERS or name in _filled(keys):
        return False
    keys.append(choose(name, error.problem.rstrip("."), *getattr(error, "choices", ANSWERS[name])))
    return True


def _files(keys: Sequence[Key], folder: Path) -> set[Path]:
    source = Source.model_validate({"file": _filled(keys)["file"]}, context={"folder": folder.absolute()})
    return {file.path for file in source_files(source, ())}


def _overlap(ratings: Ratings) -> float:
    """The largest share of any category's time in which another goes on too."""
    held = [ratings.scale.holds(ratings.values, code) == POSITIVE for code in range(len(ratings.scale))]
    several = np.sum(held, axis=0, dtype=np.int8) > 1
    shares: list[float] = [several[own].mean() for own in held if own.any()]
    return max(shares, default=0.0)


def _gather_shared(draft: Draft, folder: Path) -> None:
    """What all sources say is said once, and sources that differ only in their observer become one."""
    common = [key for key in draft.sources[0] if all(key in own for own in draft.sources)]
    draft.sources = [[key for key in own if key not in common] for own in draft.sources]
    draft.shared = common + draft.shared
    patterns = {_with_observer(own) for own in draft.sources}
    if len(patterns) == 1 and (pattern := patterns.pop()):
        file = replace(draft.sources[0][0], value=pattern)
        if _files([file], folder) == set().union(*(_files(own, folder) for own in draft.sources)):
            draft.sources, draft.shared = [], [file, *draft.shared]
    draft.sources = list(filter(None, draft.sources))


def _with_observer(keys: Sequence[Key]) -> str | None:
    values = {key.name: key.value for key in keys}
    if list(values) != ["file", "observer_name"] or None in values.values():
        return None
    name = re.escape(str(values["observer_name"]))
    pattern, places = re.subn(rf"(?<![^\W_]|\{{){name}(?![^\W_])", "{observer}", str(values["file"]))
    return pattern if places else None
