"""A study file in the making."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kappa_cli.read.files import natural_order
from kappa_cli.study.labels import strict_label


@dataclass(frozen=True)
class Key:
    """A value of None is left to the user, who has the `choices` to go by."""

    name: str
    value: object
    comment: str = ""
    choices: Sequence[object] = ()


def choose(name: str, question: str, *choices: object) -> Key:
    return Key(name, None, question, choices)


@dataclass
class Draft:
    sources: list[list[Key]]
    shared: list[Key]
    top: list[Key]
    """Those beside `data`."""
    covariates: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def open_keys(self) -> list[str]:
        keys = [*(key for source in self.sources for key in source), *self.shared]
        return list(dict.fromkeys(key.name for key in keys if key.value is None))


@dataclass
class Content:
    """What some files of one kind hold, and the keys that read it."""

    keys: list[Key] = field(default_factory=list)
    """Of the layout and the times."""
    ids: dict[str, Key] = field(default_factory=dict)
    """By role, the keys that find a subject, a recording or an observer in the columns."""
    observers: list[str] = field(default_factory=list)
    """Those that the files tell apart themselves."""
    vocabularies: list[list[str]] = field(default_factory=list)
    """The labels: of each observer, where they are known apart."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    parts: dict[str, list[str]] = field(default_factory=dict)
    """The labels of each tier, where the user is to choose one."""
    recordings: list[set[tuple]] = field(default_factory=list)
    """By file, those that its columns name."""
    covariates: list[str] = field(default_factory=list)
    bouts: bool = False
    fills_gaps: bool = False
    """Whether time outside every bout counts, or may."""

    @property
    def labels(self) -> list[str]:
        return sorted({label for own in self.vocabularies for label in own}, key=natural_order)

    def meaning(self, label: str) -> str | None:
        return self.meanings.get(label) or self.meanings.get(strict_label(label))

    @property
    def is_counts(self) -> bool:
        return Key("shape", "counts") in self.keys
