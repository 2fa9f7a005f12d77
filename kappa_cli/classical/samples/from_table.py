"""From a table with a row for each item to a sample."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kappa_cli.arrays import Floats
from kappa_cli.classical.cells import Codes, tally
from kappa_cli.classical.sample import Panel, Sample, fully_paired, members
from kappa_cli.classical.samples.labels import Declared, code_ratings, sorted_labels
from kappa_cli.classical.variance import Design
from kappa_cli.errors import InputError
from kappa_cli.read.tables.numbers import parse_numbers
from kappa_cli.read.tables.table import Table
from kappa_cli.study.labels import BLANKS, fold, name_key

MAX_FREQUENCY = 1e12
FREQUENCY_NAMES = ("n", "freq", "frequency", "count", "counts")
OTHER_RATERS = "other raters"
"""Why a long table's rows are dropped that are no items of the sample."""


@dataclass(frozen=True)
class DesignColumns:
    cluster: str | None = None
    group: str | None = None
    stratum: str | None = None
    weight: str | None = None
    frequency: str | None = None
    id_case: str | None = None
    """Whether to keep or ignore it where clusters, groups or strata differ only in letter case."""

    @property
    def labels(self) -> list[str]:
        return [name for name in (self.cluster, self.group, self.stratum) if name]

    @property
    def numbers(self) -> list[str]:
        return [name for name in (self.weight, self.frequency) if name]

    def check(self, raters: Panel) -> None:
        for name in (*self.labels, *self.numbers):
            if name in raters or (name in self.numbers and [*self.labels, *self.numbers].count(name) > 1):
                raise InputError(f"'{name}' cannot be in both of its roles.", cure="Name another column.")
        if self.id_case not in (None, "keep", "ignore"):
            raise InputError("'id_case' must be 'keep' or 'ignore'.")
        if self.frequency and (self.weight or self.stratum) and not self.cluster:
            raise InputError(
                "a survey without clusters takes each row as one draw, which a row of several items is not.",
                key="--frequency",
                cure="Name the --cluster, or give each item a row of its own.",
            )


def sample_from_table(
    table: Table, panels: Sequence[Panel], columns: DesignColumns, declared: Declared
) -> Sample:
    raters = members(panels)
    coded = code_ratings(table, raters, declared)
    rows, categories = len(table.frame), len(coded.scale)
    rated = np.sum([given < categories for given in coded.ratings], axis=0, dtype=np.int8)
    count = _amounts(table, columns.frequency, rated > 1, whole=True) if columns.frequency else None
    needed = rated > 1 if count is None else (rated > 1) & (count > 0)
    if not np.any(needed):
        raise InputError(
            f"no row has ratings from two of {', '.join(raters)}.",
            place=table.name,
            cure="Check these columns.",
        )
    # An unrated row needs no cluster, but if it has one, that cluster is part of a survey's design.
    stratum, strata = _labels(table, columns.stratum, needed, BLANKS, columns.id_case)
    cluster, clusters = _labels(table, columns.cluster, needed, BLANKS, columns.id_case)
    group, groups = _labels(table, columns.group, needed, frozenset({""}), columns.id_case)
    weight = _amounts(table, columns.weight, needed, whole=False) if columns.weight else None
    if weight is not None and count is not None:
        weight = weight * count
    if cluster is None and (columns.weight or columns.stratum):
        cluster = np.arange(rows)
    design = Design(clustered=cluster is not None)
    if stratum is not None and cluster is not None:
        cluster, clusters, design = _within_strata(table, cluster, clusters, stratum, strata)
    usable = rated > (0 if any(len(panel) > 2 for panel in panels) else 1)
    for codes in (cluster, group):
        usable &= True if codes is None else codes >= 0
    kept = slice(None) if np.all(usable) else usable
    given: list = [None if column is None else column[kept] for column in (cluster, group, count, weight)]
    cells = tally([column[kept] for column in coded.ratings], categories, *given)
    others = table.dropped.get(OTHER_RATERS, 0)
    return Sample(
        cells=cells if design.clustered else replace(cells, cluster=np.arange(len(cells.count))),
        design=design,
        columns={panel: [raters.index(name) for name in panel] for panel in panels},
        scale=coded.scale,
        positive=coded.positive,
        clusters=clusters,
        groups=groups,
        coders=fully_paired(raters, panels),
        weighted=weight is not None,
        rows=rows + sum(table.dropped.values()) - others if count is None else int(count.sum()),
        notes=coded.notes
        + (() if columns.numbers else _unused_frequency(table, raters, len(cells.count)))
        + (f"Rows of raters who were not named, and are left out: {others:,}.",) * bool(others),
    )


def _unused_frequency(table: Table, raters: Panel, patterns: int) -> tuple[str, ...]:
    """Where no two rows are alike, each may stand for many items."""
    names = [name for name in table.header if name not in raters and name_key(name) in FREQUENCY_NAMES]
    if not names or patterns < len(table.frame):
        return ()
    return (f"Each row counts as one item. If '{names[0]}' says how many it stands for, give --frequency.",)


def _labels(
    table: Table, column: str | None, needed: NDArray[np.bool_], blanks: frozenset[str], id_case: str | None
) -> tuple[Codes | None, tuple[str, ...]]:
    """Each row's position among the column's labels, or -1 if it has none. 007 and 7 are two labels."""
    if column is None:
        return None, ()
    cells = table.frame[column].array
    texts = cells.categories.tolist()
    keys = [fold(text) for text in texts]
    if id_case != "ignore" and len(set(keys)) < len(keys):
        keys = _with_case(table, column, texts, keys, blanks, declared=bool(id_case))
    spellings = {key: text for text, key in sorted(zip(texts, keys, strict=True)) if key not in blanks}
    positions = {key: position for position, key in enumerate(sorted_labels(spellings))}
    codes = np.array([positions.get(key, -1) for key in keys])[cells.codes]
    if (lacking := needed & (codes < 0)).any():
        raise InputError(
            f"{table.place(int(lacking.argmax()))}: '{column}' has no value. Fill it in, or remove the row."
        )
    return codes, tuple(spellings[key] for key in positions)


def _with_case(
    table: Table, column: str, texts: list[str], keys: list[str], blanks: frozenset[str], declared: bool
) -> list[str]:
    """Keys that keep the letter case, which must be `declared` if it tells any two labels apart."""
    cased = [
        key if key in blanks else unicodedata.normalize("NFKC", " ".join(text.split()))
        for text, key in zip(texts, keys, strict=True)
    ]
    first: dict[str, str] = {}
    for key, text in zip(keys, cased, strict=True):
        if first.setdefault(key, text) != text and not declared:
            raise InputError(
                f"'{first[key]}' and '{text}' under '{column}' differ only in letter case, "
                "and may be one or two.",
                place=table.name,
                cure="Give --id-case keep if they are two, or --id-case ignore if they are one.",
            )
    return cased


def _amounts(table: Table, column: str, needed: NDArray[np.bool_], whole: bool) -> Floats:
    """Sampling weights, or else frequencies. A row that is not needed may lack one, and then has 0."""
    amounts = parse_numbers(table.frame[column], table.decimal, table.place)
    valid = np.isfinite(amounts) & (amounts >= 0)
    if whole:
        valid &= (amounts == amounts.round()) & (amounts <= MAX_FREQUENCY)
    what, number = ("frequency", "whole number") if whole else ("sampling weight", "number")
    if (wrong := needed & ~valid).any():
        row = int(wrong.argmax())
        raise InputError(
            f"'{table.frame[column].iloc[row]}' is no {what}.",
            place=table.place(row),
            cure=f"Write a {number} from 0 up.",
        )
    if needed.any() and not amounts[needed].any():
        raise InputError(f"every {what} in '{column}' is 0.", place=table.name, cure="Name another column.")
    return np.where(valid, amounts, 0.0)


def _within_strata(
    table: Table, cluster: Codes, clusters: tuple[str, ...], stratum: Codes, strata: tuple[str, ...]
) -> tuple[Codes, tuple[str, ...], Design]:
    """Surveys often number clusters afresh in each stratum, so a cluster is a label within a stratum."""
    known = (cluster >= 0) & (stratum >= 0)
    distinct, nested = np.unique(cluster[known] * len(strata) + stratum[known], return_inverse=True)
    label, of_cluster = np.divmod(distinct, len(strata))
    present, of_cluster_renumbered, sizes = np.unique(of_cluster, return_inverse=True, return_counts=True)
    if sizes.min() < 2:
        raise InputError(
            f"{table.name}: stratum '{strata[present[sizes.argmin()]]}' has only one cluster, which gives no "
            "variance. Merge it with a similar stratum."
        )
    codes = np.full(len(cluster), -1)
    codes[known] = nested
    names = (
        tuple(f"{strata[h]}/{clusters[k]}" for h, k in zip(of_cluster, label, strict=True))
        if clusters
        else ()
    )
    return codes, names, Design(clustered=True, stratum=of_cluster_renumbered)
