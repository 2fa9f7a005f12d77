"""From a study's ratings or ready-made counts to samples, with epochs as items and subjects as clusters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kappa_cli.classical.cells import Cells, Codes, tally
from kappa_cli.classical.sample import Panel, Sample, fully_paired, members
from kappa_cli.classical.samples.labels import sorted_labels
from kappa_cli.classical.variance import Design
from kappa_cli.counts.stretches import codes_of, run_starts
from kappa_cli.counts.table import Counts
from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.ratings.ratings import MISSING, Ratings, subject_positions
from kappa_cli.study.labels import name_key


def samples_from_ratings(ratings: Ratings, panels: Sequence[Panel], group: str | None = None) -> list[Sample]:
    """One, or one for each code where codes may overlap in time. `group` names a covariate."""
    codes, groups = _groups(ratings.covariates, group)
    if ratings.scale.exclusive:
        return [_from_ratings(ratings, panels, codes, groups, "")]
    return [
        _from_ratings(ratings.against_rest(code), panels, codes, groups, category)
        for code, category in enumerate(ratings.scale.categories)
    ]


def _from_ratings(
    ratings: Ratings, panels: Sequence[Panel], group: Codes | None, groups: tuple[str, ...], category: str
) -> Sample:
    sides: dict[tuple[str, ...], NDArray] = {}
    columns, size = {}, len(ratings.scale)
    for panel in panels:
        # A consensus has other codes beside each of its own members.
        keys = [(name, *sorted({*ratings.consensus.get(name, ())} & {*panel})) for name in panel]
        if len(panel) > 2 and (inside := next((key for key in keys if len(key) > 1), None)):
            raise InputError(
                f"{inside[0]} is made from {inside[1]}, so they cannot be in one larger set of raters.",
                cure="Leave one out, or pair them with --panel.",
            )
        if not set(keys) <= sides.keys():
            sides |= dict(zip(keys, codes_of(ratings, panel), strict=True))
        columns[panel] = [list(sides).index(key) for key in keys]
    starts = run_starts([*sides.values(), *([] if group is None else [group])], ratings.bounds)
    subject = subject_positions(ratings.recordings)[np.searchsorted(ratings.bounds, starts, "right") - 1]
    firsts: list[NDArray] = [column[starts] for column in sides.values()]
    codes = [np.where(own == MISSING, size, own) for own in firsts]
    lengths = np.diff(starts, append=len(ratings.time)).astype(float)
    cells = tally(codes, size, subject, None if group is None else group[starts], lengths)
    return replace(_sample(ratings, cells, columns, groups, category), coders=coders_of(ratings, panels))


def coders_of(ratings: Ratings, panels: Sequence[Panel]) -> Panel:
    """The panels' raters but for any consensus, if each is paired with every other that it met."""

    def met(pair: Panel) -> bool:
        return bool((np.minimum(*ratings.of_pair(*pair)) != MISSING).any())

    return fully_paired([name for name in members(panels) if name not in ratings.consensus], panels, met)


def sample_from_counts(counts: Counts, panels: Sequence[Panel], group: str | None = None) -> Sample:
    """A pair's epochs enter as items that nobody else rated, so each pair keeps its own tables."""
    for panel in panels:
        if panel not in counts.pairs and panel[::-1] not in counts.pairs:
            raise InputError(
                f"ready-made counts hold the study's pairs only, and not {', '.join(panel)}.",
                key="--panel",
                cure=f"Choose from: {', '.join(counts.pair_names)}.",
            )
    codes, groups = _groups(counts.covariates, group)
    cell, pair, *given = np.nonzero(counts.tables)
    ratings = np.full((len(counts.observers), len(cell)), len(counts.scale), np.int8)
    ratings[counts.members[pair].T, np.arange(len(cell))] = given
    sizes, groups_of = counts.tables[cell, pair, *given].astype(float), None if codes is None else codes[cell]
    cells = tally(list(ratings), len(counts.scale), counts.subject[cell], groups_of, sizes)
    columns = {panel: [counts.observers.index(name) for name in panel] for panel in panels}
    return replace(_sample(counts, cells, columns, groups, ""), coders=fully_paired(members(panels), panels))


def _sample(
    data: Ratings | Counts,
    cells: Cells,
    columns: dict[Panel, list[int]],
    groups: tuple[str, ...],
    category: str,
) -> Sample:
    positive = (data.scale.positive,) if data.scale.binary else ()
    return Sample(
        cells, Design(clustered=True), columns, data.scale, positive, category, data.subjects, groups
    )


def _groups(covariates: pd.DataFrame, name: str | None) -> tuple[Codes | None, tuple[str, ...]]:
    """Each row's position among the covariate's values. Rows without one form a group of their own."""
    if name is None:
        return None, ()
    column = next(
        (values for key, values in covariates.items() if name_key(str(key)) == name_key(name)), None
    )
    if column is None:
        raise InputError(
            f"there is no covariate '{name}'.", key="--group", cure=did_you_mean(name, covariates)
        )
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = [
        "(none)" if pd.isna(value) else f"{value:.12g}" if isinstance(value, float) else str(value)
        for value in values
    ]
    groups = pd.Index(sorted_labels(set(texts)))
    return groups.get_indexer(texts)[codes], tuple(groups)
