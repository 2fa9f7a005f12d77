"""What the paths of several files say of their subjects, recordings and observers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

from kappa_cli.study.labels import fold

GLUED = r"(?<=\d)(?:night|n|day|visit|session|ses)(?=\d+(?![^\W_]))"
"""The word in such as P01N2."""
TOKEN = re.compile(rf"\d{{4}}-\d\d-\d\d|{GLUED}|[^\W_]+?(?={GLUED})|[^\W_]+|.", re.DOTALL | re.IGNORECASE)
REFERENCES = "reference|ref|gold.*|.*truth|psg|video|criterion|manual|observed|consensus"
WORDS = {
    "observer": "coder|rater|scorer|observer|annotator|expert|judge|coding|tech|ra",
    "recording": "night|session|ses|day|visit|run|trial|rec|recording|week|n",
    "subject": "sub|subj|subject|participant|patient|person|animal|mouse|rat|child|id|p|pp|s",
}


@dataclass(frozen=True)
class Field:
    """A stretch of the paths, with its text in each. One that never varies is a literal."""

    values: tuple[str, ...]
    role: str = ""

    @property
    def varies(self) -> bool:
        return len(set(self.values)) > 1

    @property
    def is_date(self) -> bool:
        return all(re.fullmatch(r"\d{4}-?\d\d-?\d\d", value) for value in self.values)

    def __str__(self) -> str:
        return f"{{{self.role}}}" if self.role else "*" if self.varies else self.values[0]


@dataclass(frozen=True)
class Pattern:
    fields: tuple[Field, ...]

    @classmethod
    def of(cls, paths: Sequence[Path]) -> "Pattern":
        """Of paths that are equally deep."""
        fields: list[Field] = []
        for names in zip(*(path.as_posix().split("/") for path in paths), strict=True):
            fields += [*_split(names), Field(("/",) * len(paths))]
        return cls(tuple(fields[:-1]))

    def __str__(self) -> str:
        return re.sub(r"\*+", "*", "".join(map(str, self.fields)))

    def undated(self) -> "Pattern":
        """With dates that vary as *, so that they take no role."""
        wild = Field(("*",) * len(self.fields[0].values))
        return Pattern(tuple(wild if one.varies and one.is_date else one for one in self.fields))

    def values(self, role: str) -> tuple[str, ...]:
        return next((one.values for one in self.fields if one.role == role), ())

    @property
    def open(self) -> list[int]:
        """The positions of the fields that tell the files apart, without those that others imply."""
        found: dict[tuple[int, ...], int] = {}
        for at, one in enumerate(self.fields):
            if one.varies:
                first = {value: number for number, value in reversed(list(enumerate(one.values)))}
                grouping = tuple(first[value] for value in one.values)
                if grouping not in found or self.fields[found[grouping]].values == one.values:
                    found[grouping] = at
        kept = sorted(found.values())
        for at in sorted(kept, key=lambda at: (bool(self.hint(at)), -len(set(self.fields[at].values)))):
            others = [self.fields[other].values for other in kept if other != at]
            if (
                others
                and len(set(zip(*others, strict=True))) == len(self.fields[at].values)
                and not self.hint(at)
            ):
                kept.remove(at)
        return kept

    def hint(self, at: int) -> str:
        """The role that a field's own words suggest, or the word before it."""
        values = {fold(value) for value in self.fields[at].values}
        if any(re.fullmatch(REFERENCES, value) for value in values):
            return "observer"
        if self.fields[at].is_date:
            return "recording"
        before = self._word_before(at)
        for role, words in WORDS.items():
            if all(re.fullmatch(rf"({words})[\W_]?(\d+\w?|(?<=...)[a-z])", value) for value in values):
                return role
            if re.fullmatch(words, before):
                return role
        return ""

    def _word_before(self, at: int) -> str:
        word, mark = (str(self.fields[at - back]) if at >= 2 else "" for back in (2, 1))
        return fold(word if mark in ("_", "-", " ", ".") else mark)

    def is_numbered(self, at: int) -> bool:
        return all(re.search(r"\d", value) for value in self.fields[at].values)

    def names(self, at: int) -> tuple[str, ...]:
        """With the word before them, if that is such as 'coder'."""
        worded = re.fullmatch(WORDS["observer"], self._word_before(at))
        start = f"{self.fields[at - 2]}{self.fields[at - 1]}" if worded else ""
        return tuple(start + value for value in self.fields[at].values)

    def readings(self, roles: Sequence[str]) -> list["Pattern"]:
        """Each way in which the open fields may take these roles in turn, as far as their words allow."""
        fields = self.open
        if len(fields) > len(roles) == 2:
            subject = next((at for at in fields if self.hint(at) == roles[0]), fields[0])
            rest = [at for at in fields if at != subject]
            joined = self._joined(rest[0], rest[-1])
            if joined and not rest[0] < subject < rest[-1]:
                return [
                    joined._with(
                        {subject - (rest[-1] - rest[0]) * (subject > rest[0]): roles[0], rest[0]: roles[1]}
                    )
                ]
        roles = roles[: len(fields)]
        ways = [dict(zip(order, roles, strict=True)) for order in permutations(fields[:4], len(roles))]
        merits = [sum(self.hint(at) == role for at, role in way.items()) for way in ways]
        return [self._with(way) for way, merit in zip(ways, merits, strict=True) if merit == max(merits)]

    def _joined(self, first: int, last: int) -> "Pattern | None":
        values = tuple(map("".join, zip(*(one.values for one in self.fields[first : last + 1]), strict=True)))
        return (
            None
            if "/" in values[0]
            else Pattern((*self.fields[:first], Field(values), *self.fields[last + 1 :]))
        )

    def _with(self, roles: dict[int, str]) -> "Pattern":
        by_values = {self.fields[at].values: role for at, role in roles.items()}
        return Pattern(tuple(replace(one, role=by_values.get(one.values, "")) for one in self.fields))

    def without_prefix(self, role: str) -> "Pattern":
        """With the letters that all of a role's values begin with as a literal: P{subject}."""
        fields: list[Field] = []
        for one in self.fields:
            prefix, *others = {re.sub(r"\d.*", "", value) for value in one.values}
            if one.role == role and prefix and not others and prefix not in one.values:
                fields.append(Field((prefix,) * len(one.values)))
                one = Field(tuple(value.removeprefix(prefix) for value in one.values), role)
            fields.append(one)
        return Pattern(tuple(fields))


def _split(names: Collection[str]) -> list[Field]:
    """Word by word where the names are built alike, and otherwise into what they share and the rest."""
    words = [TOKEN.findall(name) for name in names]
    if (
        len({tuple(word if len(word) == 1 and not word.isalnum() else "" for word in own) for own in words})
        == 1
    ):
        return [Field(values) for values in zip(*words, strict=True)]
    shortest = min(map(len, words))
    columns = list(zip(*(own[::-1] for own in words), strict=False))[: shortest - 1]
    after = next((at for at, values in enumerate(columns) if len(set(values)) > 1), len(columns))
    columns = list(zip(*words, strict=False))[: shortest - after - 1]
    before = next((at for at, values in enumerate(columns) if len(set(values)) > 1), len(columns))
    parts = [
        [*own[:before], "".join(own[before : len(own) - after]), *own[len(own) - after :]] for own in words
    ]
    return [Field(values) for values in zip(*parts, strict=True)]
