"""The cluster bootstrap, or the ordinary one where there are no clusters."""

from collections.abc import Iterator

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.classical.cells import Cells, row_keys
from kappa_cli.classical.variance import Design

BATCH_CELLS = 500_000


def _multiples(cells: Cells, design: Design, replicates: int, rng: np.random.Generator) -> Floats:
    """By replicate and cell: how many times over its items count."""
    if not design.clustered:
        return rng.multinomial(int(cells.items[0]), cells.share, replicates) / cells.count
    clusters, position = cells.clusters
    if design.stratum is None:
        stratum, sizes = np.zeros_like(clusters), np.array([len(clusters)])
    else:
        stratum, sizes = design.stratum[clusters], design.stratum_sizes
    multiples = np.empty((replicates, len(clusters)))
    for label in np.unique(stratum):
        members, size = np.flatnonzero(stratum == label), sizes[label]
        # Rao and Wu: drawing all m clusters, not m - 1, would understate the variance by (m - 1) / m.
        drawn = rng.multinomial(size - 1, np.full(size, 1 / size), replicates)
        multiples[:, members] = drawn[:, : len(members)] * size / (size - 1)
    return multiples[:, position]


def resamples(cells: Cells, design: Design, replicates: int, seed: int) -> Iterator[Cells]:
    """Batches of replicates of cells in one part. Each replicate is a part of its batch."""
    rng = np.random.default_rng(seed)
    keys = row_keys(list(cells.ratings), [cells.categories + 1] * len(cells.ratings))
    _, first, pattern = np.unique(keys, return_index=True, return_inverse=True)
    batch = max(1, BATCH_CELLS // max(len(keys), len(first) * len(cells.ratings), cells.categories))
    for done in range(0, replicates, batch):
        size = min(batch, replicates - done)
        multiples = _multiples(cells, design, size, rng)
        slot = (np.arange(size)[:, None] * len(first) + pattern).ravel()
        count, weight = (
            np.bincount(slot, (multiples * each).ravel()) for each in (cells.count, cells.weight)
        )
        part = np.repeat(np.arange(size), len(first))
        drawn = Cells(
            np.tile(cells.ratings[:, first], size), cells.categories, count, weight, part, part, size
        )
        yield drawn.where(weight > 0)
