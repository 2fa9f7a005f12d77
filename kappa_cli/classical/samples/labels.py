"""From the labels in a table's columns to the scale that all raters share."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kappa_cli.classical.cells import MAX_CATEGORIES
from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.ratings.scale import Scale
from kappa_cli.read.formats.stages import stage_of
from kappa_cli.read.tables.table import Table
from kappa_cli.study.labels import BLANKS, looks_missing, normalise_label, strict_label

POSITIVE_OF = {
    "0": "1", "no": "yes", "n": "y", "negative": "positive", "neg": "pos", "absent": "present",
}  # fmt: skip
"""Pairs of labels whose meaning is plain. Numbers such as 1 and 2 are not among them."""
MAX_SPELLINGS = 10 * MAX_CATEGORIES
MOST_GRADES = 11
"""A scale from 0 to 10. More different numbers than this are often measurements."""
NUMBER = re.compile(r"-?\d+(\.\d+)?")
FILLER = re.compile(r"-?([789])\1*")
"""Such as 9 or 88, which surveys put far beyond their scale for 'no answer'."""
LIST_THEM = "list all categories as 'categories', or as 'order' if they run from low to high"

Used = dict[str, dict[str, str]]
"""For each rater, the keys of its labels with their spellings."""


@dataclass(frozen=True)
class Declared:
    """The user's lists of labels."""

    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.order and self.categories:
            raise InputError("'order' and 'categories' both list the categories.", cure="Give one of them.")
        if self.negative and (self.scale or not self.positive):
            raise InputError(
                "'negative' makes two categories.", cure="Give it with 'positive' and no other list."
            )
        if len(self.scale) == 1 or len(self.scale) > MAX_CATEGORIES:
            raise InputError(
                f"a scale has 2 to {MAX_CATEGORIES} labels.", cure="List them with spaces between."
            )
        for labels in (self.scale + self.missing, self.positive + self.negative + self.missing):
            keys = list(map(strict_label, labels))
            for position, key in enumerate(keys):
                if key in keys[:position]:
                    raise InputError(
                        f"the label '{labels[position]}' is listed twice.", cure="Keep it in one place."
                    )

    @property
    def scale(self) -> tuple[str, ...]:
        return self.order or self.categories


@dataclass(frozen=True)
class Coded:
    ratings: list[NDArray[np.int8]]
    """By rater and row: a code of the scale, or one past the last for no rating."""
    scale: Scale
    positive: tuple[int, ...]
    notes: tuple[str, ...]


class _Keys:
    """Two spellings of a number are one label, unless one column or list has both, as with 1.1 and 1.10."""

    def __init__(self, lists: Iterable[Iterable[str]]) -> None:
        counted = [Counter(map(normalise_label, set(map(strict_label, labels)))) for labels in lists]
        self._told_apart = {key for spellings in counted for key, number in spellings.items() if number > 1}

    def __call__(self, label: str) -> str:
        key = normalise_label(label)
        return strict_label(label) if key in self._told_apart else key

    def of(self, labels: Iterable[str]) -> dict[str, str]:
        return {self(label): label for label in labels}


def sorted_labels(labels: Iterable[str]) -> list[str]:
    """Numbers by value if all are numbers, and otherwise as text."""
    as_text = sorted(labels)
    try:
        return sorted(as_text, key=float)
    except ValueError:
        return as_text


def code_ratings(table: Table, raters: Sequence[str], declared: Declared) -> Coded:
    spelled = {rater: _spellings(table, rater) for rater in raters}
    lists = declared.scale + declared.positive + declared.negative
    key = _Keys([*spelled.values(), lists + declared.missing])
    blanks = (BLANKS - key.of(lists).keys()) | key.of(declared.missing).keys()
    used = {
        rater: {
            each: each if NUMBER.fullmatch(each) else text
            for each, text in key.of(texts).items()
            if each not in blanks
        }
        for rater, texts in spelled.items()
    }
    categories: tuple[str, ...]
    if declared.negative:
        categories = (", ".join(declared.negative), ", ".join(declared.positive))
        codes = dict.fromkeys(key.of(declared.negative), 0) | dict.fromkeys(key.of(declared.positive), 1)
    else:
        spellings = key.of(declared.scale) or _found(table, used)
        categories, codes = tuple(spellings.values()), {each: code for code, each in enumerate(spellings)}
    if declared.scale or declared.negative:
        unlisted = {each for labels in used.values() for each in labels} - codes.keys()
        _refuse(
            table,
            used,
            key,
            unlisted,
            "is in no list.",
            "Correct it, or add it to the categories or to 'missing'.",
        )
    else:
        cure = f"Correct it or list it as 'missing'. If it is a rating, {LIST_THEM}."
        _refuse(table, used, key, _strays(used) - key.of(lists).keys(), "does not look like a rating.", cure)
    ratings = [
        table.lookup(rater, lambda text: codes.get(key(text), len(categories)), np.int8) for rater in raters
    ]
    notes = () if declared.scale or declared.negative else _many_numbers(codes)
    scale = Scale(categories, ordered=bool(declared.order))
    return Coded(ratings, scale, _positive(table, key.of(declared.positive), codes), notes)


def _measurements(table: Table, rater: str, evidence: str) -> InputError:
    return InputError(
        f"'{rater}' has {evidence}, so it seems to hold measurements or ids, not ratings.",
        place=table.name,
        cure="Name the columns of ratings, or cut measurements into categories first. "
        f"If these are ratings, and at most {MAX_CATEGORIES}, {LIST_THEM}.",
    )


def _spellings(table: Table, rater: str) -> list[str]:
    if len(table.frame[rater].array.categories) > MAX_SPELLINGS:
        raise _measurements(table, rater, f"over {MAX_SPELLINGS:,} different labels")
    # Sorted, so that the spelling shown does not depend on the order of the rows.
    return sorted(table.frame[rater].unique().tolist(), key=lambda text: (-len(text), text))


def _refuse_measurements(table: Table, used: Used) -> None:
    everyones = {key for labels in used.values() for key in labels}
    for rater, labels in sorted(used.items(), key=lambda item: -len(item[1])):
        fractional = all(map(NUMBER.fullmatch, labels)) and any("." in key for key in labels)
        seldom_repeated = len(labels) > max(MOST_GRADES, (table.frame[rater] != "").sum() / 3)
        if len(everyones) > MAX_CATEGORIES or (fractional and seldom_repeated):
            raise _measurements(table, rater, f"{len(labels):,} different labels")


def _many_numbers(keys: Collection[str]) -> tuple[str, ...]:
    if len(keys) <= MOST_GRADES or not all(map(NUMBER.fullmatch, keys)):
        return ()
    return (
        f"The ratings are {len(keys)} different numbers, each taken as a category of its own. If they are "
        "measurements, near misses count as disagreements: give 'order' for weighted coefficients.",
    )


def _found(table: Table, used: Used) -> dict[str, str]:
    """The categories in the data, each as the first rater who uses it spells it."""
    _refuse_measurements(table, used)
    spellings = {key: text for labels in reversed(used.values()) for key, text in labels.items()}
    for rater, labels in used.items():
        others = {key for other, theirs in used.items() if other != rater for key in theirs}
        if labels and others and len(spellings) > 2 and others.isdisjoint(labels):
            raise InputError(
                f"'{rater}' ({', '.join(list(labels.values())[:5])}) has no label in common with the other "
                "raters. It has labels of its own, or holds measurements.",
                place=table.name,
                cure="Use one set of labels, or list them all under 'positive' and 'negative'.",
            )
    for pair in POSITIVE_OF.items():
        if len(spellings) == 1 and spellings.keys() < set(pair):  # the other of the two is implied
            spellings = {key: key for key in pair} | spellings
    return {key: spellings[key] for key in sorted_labels(spellings)}


def _strays(used: Used) -> set[str]:
    """Labels that would change every coefficient if a slip or a mark for 'no rating' passed as a category."""
    users = Counter(key for labels in used.values() for key in labels)
    shared = {key for key, raters in users.items() if raters > 1}
    strays = {key for key in users if _means_no_rating(key, users.keys())}
    on_a_scale = all(map(NUMBER.fullmatch, shared)) or any(
        shared == set(pair) for pair in POSITIVE_OF.items()
    )
    if len(shared) > 1 and on_a_scale:
        far = 10 * max((abs(float(key)) for key in shared if NUMBER.fullmatch(key)), default=np.inf)
        strays |= {key for key in users.keys() - shared if not NUMBER.fullmatch(key) or abs(float(key)) > far}
    # Grades such as 3a, and the W and R of sleep, belong among numbers.
    words = {key for key in users if not re.match(r"[-<>≤≥]?=? ?\d", key)}
    numbers = sum(bool(NUMBER.fullmatch(key)) for key in users)
    if len(words) < min(3, numbers) and "Wake" not in map(stage_of, words):
        strays |= words
    return strays


def _means_no_rating(key: str, all_keys: Collection[str]) -> bool:
    if not NUMBER.fullmatch(key):
        opposite = (key == "-" and "+" in all_keys) or (key == "none" and len(all_keys) == 2)
        return looks_missing(key) and not opposite
    numbers = [float(other) for other in all_keys if other != key and NUMBER.fullmatch(other)]
    if key == "-1":  # as the only negative code; -1 and 1 alone are no and yes
        return len(all_keys) > 2 and min(numbers, default=0) >= 0
    if FILLER.fullmatch(key) and numbers and abs(float(key)) > max(map(abs, numbers)) + 3:
        return True
    return looks_missing(key) and all(abs(float(key) - other) > 1 for other in numbers)


def _refuse(table: Table, used: Used, key: _Keys, wrong: set[str], fault: str, cure: str) -> None:
    for rater, labels in used.items():
        if not wrong.isdisjoint(labels):
            row = int(table.lookup(rater, lambda text: key(text) in wrong, bool).argmax())
            problem = f"the label '{table.frame[rater].iloc[row]}' of '{rater}' {fault}"
            cure += " If this is a row of units or totals, delete it." * (row in (0, len(table.frame) - 1))
            raise InputError(problem, place=table.place(row), cure=cure)


def _positive(table: Table, declared: dict[str, str], codes: dict[str, int]) -> tuple[int, ...]:
    for key, label in declared.items():
        if key not in codes:
            problem = f"nobody gave the positive label '{label}'."
            raise InputError(problem, place=table.name, cure=did_you_mean(label, codes))
    if declared:
        return tuple(sorted({codes[key] for key in declared}))
    for negative, positive in POSITIVE_OF.items():
        if codes.keys() == {negative, positive}:
            return (codes[positive],)
    return ()
