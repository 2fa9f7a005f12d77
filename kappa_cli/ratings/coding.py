"""Labels to the codes of a scale."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.ratings.codebook import Codebook
from kappa_cli.ratings.covariates import Covariates, filled_down
from kappa_cli.ratings.ratings import MISSING
from kappa_cli.read.annotations import Annotations
from kappa_cli.read.tables.numbers import read_numbers
from kappa_cli.read.tables.table import Table, positions
from kappa_cli.read.times.parse import SECOND
from kappa_cli.study.labels import BLANKS, looks_missing, match_labels, name_key, normalise_label
from kappa_cli.study.source import OVERLAP_RULES, BoutSource, Source

UNKNOWN = -2
COMPARISONS = {"at_least": np.greater_equal, "above": np.greater, "at_most": np.less_equal, "below": np.less}


@dataclass(eq=False, kw_only=True)
class Coded(Annotations):
    values: dict[str, NDArray]
    """For each observer, by row."""
    covariates: dict[str, NDArray[np.int32]]
    """By row, or one value if there is no row."""
    step: float = 0.0
    """The length of an epoch in microseconds; 0 until it is known."""
    uncoded: int = MISSING
    """The code of time that no bout covers."""
    precedence: tuple[int, ...] = ()
    """The codes that win overlaps, the strongest first."""
    holders: NDArray[np.int16] | None = None
    """If a part is shared out among recordings: by row of the table, how many pieces may still use it."""

    def drop(self, reason: str, unused: NDArray[np.intp]) -> None:
        """Accounts for these of its rows, unless another piece holds them too."""
        if self.holders is not None:
            rows = positions(self.rows)[unused]
            self.holders[rows] -= 1
            unused = unused[self.holders[rows] == 0]
        self.account.drop(reason, len(unused))

    @property
    def extent(self) -> tuple[int, int]:
        """The first and the last moment that it says something of."""
        if self.window is not None:
            return int(self.window[0]), int(self.window[1])
        return int(self.start[0]), int(self.start[-1] + self.step if self.end is None else self.end.max())

    @property
    def is_placed(self) -> bool:
        return self.window is not None or len(self.start) > 0

    def touching(self, first: int, last: int) -> NDArray[np.bool_]:
        return (self.start < last) & ((self.start >= first) | (self.end is not None and self.end > first))

    def only(self, kept: NDArray[np.bool_]) -> Self:
        return replace(
            self,
            rows=positions(self.rows)[kept],
            start=self.start[kept],
            end=None if self.end is None else self.end[kept],
            layer=None if self.layer is None else self.layer[kept],
            values={name: codes[kept] for name, codes in self.values.items()},
            covariates={
                name: codes[kept] if kept.any() else codes[:1] for name, codes in self.covariates.items()
            },
        )

    def between(self, first: int, last: int) -> Self:
        """The rows that touch this time, with bouts cut to it."""
        piece = self.only(self.touching(first, last))
        piece.start = piece.start.clip(first, last)
        piece.end, piece.window = (
            None if us is None else us.clip(first, last) for us in (piece.end, piece.window)
        )
        return piece


def code_file(found: Sequence[Annotations], codebook: Codebook, covariates: Covariates) -> Iterator[Coded]:
    table, source = found[0].table, found[0].source
    codes = {column: _codes(table, column, source, codebook) for column in found[0].labels.values()}
    for column, values in codes.items():
        if column and any((values[one.rows] == UNKNOWN).any() for one in found):
            used = np.sort(np.concatenate([positions(one.rows) for one in found]))
            raise _unknown_labels(table, column, source, used[values[used] == UNKNOWN])
    encoded = covariates.encode(table)
    lines = replace(table, frame=table.frame[[]])  # the file's text must not stay in memory
    for one in found:
        rows = one.rows if one.stand_in is None else one.stand_in
        coded = Coded(
            **vars(replace(one, table=lines)),
            values={name: codes[column][one.rows] for name, column in one.labels.items()},
            covariates={name: filled_down(column[rows]) for name, column in encoded.items()},
        )
        if isinstance(source, BoutSource):
            coded.step = (source.epoch or 0) * SECOND
            coded.uncoded = codebook.meaning(source.uncoded or "missing", source, "uncoded")
            coded.precedence = _precedence(source, codebook)
        yield coded


def _precedence(source: BoutSource, codebook: Codebook) -> tuple[int, ...]:
    """`overlap` may list categories or labels."""
    if not source.overlap or name_key(source.overlap[0]) in OVERLAP_RULES:
        return ()
    codes = codebook.of_labels(source)
    labels = match_labels(source.overlap, codes)
    return tuple(
        codes[labels[word]] if word in labels else codebook.meaning(word, source, "overlap")
        for word in source.overlap
    )


def _codes(table: Table, column: str | None, source: Source, codebook: Codebook) -> NDArray:
    if not len(table.frame):
        return np.zeros(0, codebook.dtype)
    if column is None:
        return np.full(len(table.frame), codebook.meaning("positive", source, "rating"), codebook.dtype)
    if source.threshold:
        return _by_threshold(table, column, source, codebook)
    codes = codebook.of_labels(source)
    listed = match_labels(table.frame[column].array.categories, codes)
    others = UNKNOWN
    if source.other_labels and (source.shape != "bouts" or name_key(source.other_labels) != "ignore"):
        others = codebook.meaning(source.other_labels, source, "other_labels")

    def code(text: str) -> int:
        if text in listed:
            return codes[listed[text]]
        return UNKNOWN if others != MISSING and _is_doubtful(text) else others

    return table.lookup(column, code, codebook.dtype.type)


def _is_doubtful(label: str) -> bool:
    """Whether it may mean 'not rated', so that only a list can give it a meaning."""
    return looks_missing(label) or normalise_label(label) == "-1"


def _by_threshold(table: Table, column: str, source: Source, codebook: Codebook) -> NDArray:
    blanks = {*BLANKS, *map(normalise_label, source.listed)}
    numbers = read_numbers(replace(table, decimal=source.decimal), column, blanks)
    if len(below := np.unique(numbers[numbers < 0])) == 1 and _is_doubtful(code := f"{below[0]:g}"):
        raise InputError(
            f"{code} is the only negative number in the column '{column}', and looks like a code for 'not "
            "rated'.",
            place=table.place((numbers < 0).argmax()),
            cure=f"Write 'missing: [{code}]'. If it is a rating, list the labels in place of 'threshold'.",
        )
    tests = [COMPARISONS[name](numbers, bound) for name, bound in source.threshold or () if bound is not None]
    sides = np.array(
        [codebook.rest(source), codebook.meaning("positive", source, "threshold"), MISSING], codebook.dtype
    )
    return sides[np.where(np.isnan(numbers), np.int8(2), np.logical_and.reduce(tests))]


def _unknown_labels(table: Table, column: str, source: Source, rows: NDArray[np.intp]) -> InputError:
    firsts = rows[~table.frame[column].iloc[rows].duplicated()]
    texts = list(table.frame[column].iloc[firsts[:8]])
    label, *others = (f"'{text[:60]}'" for text in texts)
    more = f" (nor are {', '.join(others)}{', ...' * (len(firsts) > 8)})" if others else ""
    lists = ("categories" if source.categories else "positive, negative") + ", ignore" * (
        source.shape == "bouts"
    )
    cure = f"Correct it, or add it to data's {lists} or missing."
    if _is_doubtful(texts[0]):
        cure = f"If it means 'not rated', add it to data.missing; if it is a rating, to {lists}."
    elif len(rows) == 1 and rows[0] in (0, len(table.frame) - 1):
        cure += " If this is a row of units or totals, delete it."
    elif len(firsts) > 3 and not source.categories:
        cure += " If all that are not listed are negative, write 'other_labels: negative'."
    return InputError(
        f"the label {label} in the column '{column}' is in no list{more}.",
        place=table.place(firsts[0]),
        cure=cure,
    )
