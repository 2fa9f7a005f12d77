"""A table of subjects or recordings: when each began and ended, and who rated it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.read.ids import joined
from kappa_cli.read.tables.table import read_table
from kappa_cli.study.data import DataSpec, RecordingTable
from kappa_cli.study.labels import BLANKS, fold, name_key
from kappa_cli.study.units import as_list

FACTS = ("start", "end", "observers")
BOUNDS = {"start": "(start|begin)(time)?|lights(off|out)", "end": "(end|stop|finish)(time)?|lightson"}


@dataclass
class Entry:
    subject: str
    recording: str
    rows: list[int] = field(default_factory=list)
    start: str = ""
    end: str = ""
    observers: dict[str, int] = field(default_factory=dict)
    """The row that lists each, by the key of its name."""


def _choices(role: str, spec: RecordingTable, data: DataSpec) -> list[tuple[str, ...]]:
    """The columns that may play it: those declared, or else by default name or as in the ratings."""
    own = tuple(as_list(getattr(spec, role)))
    other = ("observer",) if role == "observers" else () if role in FACTS else getattr(data, role)
    return [own] if role in spec.model_fields_set else [own, other]


class Register:
    def __init__(self, spec: RecordingTable, data: DataSpec, covariates: Sequence[str]) -> None:
        self.spec, self._key = spec, data.id_key
        said = spec.model_fields_set
        # A table of covariates may have a column called start, and mean something else by it.
        roles = ["subject", *(key for key in ("recording", *FACTS) if key in said or spec is data.recordings)]
        if any(
            one.recording or one.recording_name or one.has_placeholder("recording")
            for one in data.all_sources
        ):
            roles.append("recording")
        choices = {role: _choices(role, spec, data) for role in roles}
        needed = [name for role in roles if role in said for name in choices[role][0]]
        optional = [name for own in choices.values() for columns in own for name in columns]
        self.table = table = read_table(spec.file, needed, spec, optional=[*optional, *covariates])
        self._cells = {
            role: joined(table, columns)
            for role, own in choices.items()
            for columns in reversed(own)
            if columns and set(columns) <= set(table.frame)
        }
        if "subject" not in self._cells:
            cure = "Name its column of ids in 'subject'."
            raise InputError("there is no column 'subject'.", place=table.name, cure=cure)
        if spec is data.recordings:
            self._refuse_unnamed_bounds()
        subjects, recordings = self._cells["subject"], self._cells.get("recording", [""] * len(table.frame))
        self.entries: dict[str, dict[str, Entry]] = {}
        for row, (subject, recording) in enumerate(zip(subjects, recordings, strict=True)):
            if subject:
                own = self.entries.setdefault(self._key(subject), {})
                self._add(own.setdefault(self._key(recording), Entry(subject, recording)), row)

    def _refuse_unnamed_bounds(self) -> None:
        unused = [name for name in self.table.header if name not in self.table.frame]
        for role, pattern in BOUNDS.items():
            like = [name for name in unused if re.fullmatch(pattern, name_key(name))]
            if like and role not in self._cells:
                raise InputError(
                    f"no column is named as the {role} of each recording, and '{like[0]}' looks like it.",
                    place=self.table.name,
                    key=f"data.recordings.{role}",
                    cure=f"If it is, write {role}: '{like[0]}' beside the table's file. If not, rename it.",
                )

    def _add(self, entry: Entry, row: int) -> None:
        entry.rows.append(row)
        for key in self._cells.keys() & FACTS:
            text = self._cells[key][row]
            if key == "observers":
                names = [*re.split(r"[,;|]", text), *re.split(r"[,;|+&/\s]", text)]
                entry.observers |= {name_key(name): row for name in names if name.strip()}
            elif fold(text) not in BLANKS:
                if getattr(entry, key) not in ("", text):
                    raise InputError(
                        f"one recording has two values of its {key}.",
                        place=f"{self.table.place(entry.rows[0])} and {self.table.line(row)}",
                        cure="Correct one, or name the column that tells them apart in the table's "
                        "'recording'.",
                    )
                setattr(entry, key, text)

    @property
    def has_times(self) -> bool:
        return "start" in self._cells or "end" in self._cells

    @property
    def has_observers(self) -> bool:
        return "observers" in self._cells

    def of_subject(self, subject: str) -> list[Entry]:
        return list(self.entries.get(self._key(subject), {}).values())

    def require(self, subject: str, recording: str) -> Entry:
        if entry := self.find(subject, recording):
            return entry
        name, known = recording, [one.recording for one in self.of_subject(subject)]
        if not known:
            name, known = subject, [one.subject for own in self.entries.values() for one in own.values()]
        whose = f"subject '{subject}'" + f", recording '{recording}'" * bool(recording)
        raise InputError(
            f"there is no row for {whose}.",
            place=self.table.name,
            cure=f"Add one. {did_you_mean(name, known)}",
        )

    def find(self, subject: str, recording: str) -> Entry | None:
        own = self.entries.get(self._key(subject), {})
        only = next(iter(own.values())) if len(own) == 1 and not recording else None
        return own.get(self._key(recording)) or own.get("") or only
