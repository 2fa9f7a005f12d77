"""The files that the user means, each read as what it is."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from kappa_cli.errors import Faults, InputError
from kappa_cli.read.export import Export
from kappa_cli.read.files import WILDCARD, natural_order
from kappa_cli.read.formats import find_format
from kappa_cli.read.formats.format import Format
from kappa_cli.read.formats.unread import Unread
from kappa_cli.read.limits import MAX_SUBJECTS, check_size
from kappa_cli.read.tables.header import NoHeader
from kappa_cli.read.tables.table import NoRows, Table, read_table, require_file
from kappa_cli.study.layout import Layout

MAX_FILES = MAX_SUBJECTS
NOT_DATA = re.compile(r"(?i)[._~].*|(readme|licen[sc]e|change).*|.*\.(ya?ml|md|py|r|m|sh|log|ini|db|pfsx)")


@dataclass(frozen=True)
class Seen:
    path: Path
    content: Export | Table | None = None
    """An export if the file has a `format`, and None if it is empty."""
    format: Format | None = None
    layout: dict[str, object] = field(default_factory=dict)

    @property
    def frame(self) -> pd.DataFrame:
        if isinstance(self.content, Export):
            return self.content.rows
        return self.content.frame if self.content else pd.DataFrame()

    @property
    def kind(self) -> tuple:
        """The same for files that one source can describe."""
        layout = self.format.name if self.format else (*self.frame, *self.layout.items())
        return layout, "end" in self.frame, self.path.suffix.lower(), len(self.path.parts)


def look_at(arguments: Sequence[Path], layout: dict[str, object], notes: list[str]) -> list[Seen]:
    """A file that is named must be readable. One that is merely found may be of another kind."""
    found = {Path(os.path.abspath(path)): path in arguments for one in arguments for path in _expand(one)}  # noqa: PTH100 (links keep their names)
    seen, faults, rows = [], Faults([]), 0
    passed: dict[str, list[Unread]] = {}
    for path in sorted(found, key=lambda path: natural_order(str(path))):
        with faults.collect():
            try:
                seen.append(_look_at(path, layout))
                check_size("The study", rows := rows + len(seen[-1].frame))
            except Unread as error:
                if found[path] and len({one.suffix for one in found}) == 1:
                    raise
                passed.setdefault(error.problem, []).append(error)
    faults.raise_any()
    for first, *others in passed.values():
        if not seen:
            raise first
        notes.append(f"Left out{f', with {len(others):,} like it' * bool(others)}: {first}")
    if not any(len(one.frame) for one in seen):
        raise InputError(
            "there are no ratings here.", place=str(arguments[0]), cure="Name the exports, or their folder."
        )
    return seen


def _expand(argument: Path) -> Iterator[Path]:
    matches = [argument]
    if not argument.exists() and re.search(r"[*?\[{]", str(argument)):
        pattern = WILDCARD.sub(lambda match: "*", str(argument.expanduser()))
        matches = list(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207 (it may be absolute)
    for match in matches:
        if not match.is_dir():
            yield from (
                [require_file(match)] if match == argument or not NOT_DATA.fullmatch(match.name) else []
            )
            continue
        files = 0
        for folder, folders, names in match.walk(follow_symlinks=False):
            is_run = "inspection.json" in names
            folders[:] = [name for name in folders if not (is_run or NOT_DATA.fullmatch(name))]
            if (files := files + len(names)) > MAX_FILES:
                raise InputError(
                    f"this holds over {MAX_FILES:,} files, which is the limit.",
                    place=str(match),
                    cure="Name the folders of the ratings alone.",
                )
            yield from (
                folder / name
                for name in names
                if not (is_run or NOT_DATA.fullmatch(name)) and (folder / name).is_file()
            )


def _look_at(path: Path, layout: dict[str, object]) -> Seen:
    try:
        if known := find_format(path):
            return Seen(path, known.read(path), known)
        try:
            table = read_table(path, layout=Layout.model_validate(layout))
        except NoHeader:
            table = None
        if not (table and _has_header(table)):
            above = {"skip_lines": table.first_row - 2} if table and table.first_row > 2 else {}
            layout = layout | {"header": False} | above
            table = read_table(path, layout=Layout.model_validate(layout))
    except NoRows:
        return Seen(path)
    return Seen(path, table, layout=layout)


def _has_header(table: Table) -> bool:
    """A row is data if it holds numbers or times, or if its cells come again below it."""
    names = list(table.frame)
    numbers = [bool(re.fullmatch(r"[-\d.,:/ ]+", name)) for name in names]
    again = [name in table.frame[name].array.categories for name in names]
    worded = [one for one, number in zip(again, numbers, strict=True) if not number]
    return not (
        all(numbers)
        or re.match(r"\d+[:/-]\d", names[0])
        or (all(worded) and (any(numbers) or len(names) == 1))
    )


def by_kind(seen: Sequence[Seen]) -> list[list[Seen]]:
    """An empty file goes with the kind that is commonest among those with its suffix."""
    kinds = Counter(one.kind for one in seen if one.content)
    groups: dict[tuple, list[Seen]] = {kind: [] for kind in kinds}
    for one in seen:
        like = (kind for kind, _ in kinds.most_common() if kind[-2:] == one.kind[-2:])
        if kind := one.kind if one.kind in kinds else next(like, None):
            groups[kind].append(one)
    return list(groups.values())


def joined(files: Sequence[Seen]) -> pd.DataFrame:
    """Their rows, indexed by the position of the file."""
    frames = {at: one.frame for at, one in enumerate(files) if len(one.frame.columns)}
    if len(frames) == 1:
        ((at, frame),) = frames.items()
        return frame.set_axis(pd.RangeIndex(len(frame)) * 0 + at)
    return pd.concat(frames).droplevel(1) if frames else pd.DataFrame()
