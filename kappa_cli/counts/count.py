"""Ratings to counts. Disagreement is counted epoch by epoch, never from totals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from kappa_cli.counts.intervals import SLACK, as_bits, cell_covariates, find_cells, from_bits, interval_edges
from kappa_cli.counts.table import Counts
from kappa_cli.errors import InputError
from kappa_cli.ratings.ratings import MISSING, POSITIVE, Ratings
from kappa_cli.study.study import Interval
from kappa_cli.study.units import format_duration


def count(ratings: Ratings, pairs: Sequence[tuple[str, str]], interval: Interval) -> Counts:
    """An epoch belongs to the interval in which it starts. Observers in no pair are left out."""
    observers = tuple(name for name in ratings.observers if any(name in pair for pair in pairs))
    edges = interval_edges(interval, ratings.skip_s, ratings.time.max() * ratings.epoch_s, ratings.epoch_s)
    cells = find_cells(
        ratings.time, ratings.bounds, np.ceil(edges / ratings.epoch_s - SLACK).astype(np.int64)
    )
    values = {name: ratings.values[:, ratings.observers.index(name)] for name in observers}
    rated = {name: as_bits(column != MISSING) for name, column in values.items()}
    positive = {name: as_bits(column == POSITIVE) for name, column in values.items()}
    paired = {name: np.zeros_like(rated[name]) for name in observers}
    shared, disagreed, shared_positive = [], [], []
    for first, second in pairs:
        both = rated[first] & rated[second]
        paired[first] |= both
        paired[second] |= both
        shared.append(cells.count(both))
        disagreed.append(cells.count(both & (positive[first] ^ positive[second])))
        shared_positive.append([cells.count(both & positive[name]) for name in (first, second)])
    compared = from_bits(reduce(np.bitwise_or, paired.values()), len(ratings.time))
    counts = Counts(
        subjects=ratings.subjects,
        observers=observers,
        pairs=tuple((first, second) for first, second in pairs),
        epoch_s=ratings.epoch_s,
        edges_s=edges,
        subject=cells.subject,
        interval=cells.interval,
        rated=np.column_stack([cells.count(paired[name]) for name in observers]),
        positive=np.column_stack([cells.count(paired[name] & positive[name]) for name in observers]),
        shared=np.column_stack(shared),
        disagreed=np.column_stack(disagreed),
        shared_positive=np.moveaxis(np.array(shared_positive), -1, 0),
        covariates=cell_covariates(ratings.covariates, cells, compared),
    )
    return keep_compared(counts, trim=isinstance(interval, int | float))


def keep_compared(counts: Counts, trim: bool) -> Counts:
    """The cells within the edges that some pair rated, and their subjects. `trim` ends the edges there."""
    keep = counts.shared.any(axis=1) & (counts.interval >= 0) & (counts.interval < len(counts.edges_s) - 1)
    for name, total in zip(counts.pair_names, keep @ counts.shared, strict=True):
        if not total:
            raise InputError(
                f"The pair {name} rated no epoch together within the intervals. Check data.skip and "
                "interval, or remove the pair."
            )
    present, subject = np.unique(counts.subject[keep], return_inverse=True)
    by_cell = ("interval", "rated", "positive", "shared", "disagreed", "shared_positive")
    cells = slice(None) if keep.all() else keep  # a slice copies nothing
    kept = replace(
        counts,
        subjects=tuple(counts.subjects[position] for position in present),
        subject=subject,
        edges_s=counts.edges_s[: counts.interval[keep].max() + 2] if trim else counts.edges_s,
        covariates=counts.covariates[keep].reset_index(drop=True),
        **{name: getattr(counts, name)[cells] for name in by_cell},
    )
    _check_covariates(kept)
    return kept


def _check_covariates(counts: Counts) -> None:
    for name, column in counts.covariates.items():
        if len(blank := np.flatnonzero(column.isna())):
            subjects = [counts.subjects[position] for position in np.unique(counts.subject[blank])]
            start = format_duration(counts.edges_s[counts.interval[blank[0]]])
            others = f", nor for {', '.join(subjects[1:10])}" if subjects[1:] else ""
            raise InputError(
                f"The covariate '{name}' has no value for subject {subjects[0]} in the interval from "
                f"{start}{others}. Fill it in, or leave those rows out."
            )
