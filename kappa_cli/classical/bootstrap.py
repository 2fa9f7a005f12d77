"""The cluster bootstrap, or the ordinary one where there are no clusters."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.classical.cells import Codes
from kappa_cli.classical.formulas.coefficients import Formula
from kappa_cli.classical.sample import Plan
from kappa_cli.classical.sums import BATCH_ENTRIES, Sums
from kappa_cli.classical.variance import Design
from kappa_cli.counts.jackknife import ROUNDING

KEPT_ENTRIES = 20_000_000


@dataclass(frozen=True)
class Bootstrap:
    """Resamples of these clusters, which are drawn once for all panels where they fit in memory."""

    clusters: Codes
    design: Design
    plan: Plan

    def _batches(self, width: int) -> Iterator[int]:
        step = max(1, BATCH_ENTRIES // width)
        return (min(step, self.plan.bootstrap - done) for done in range(0, self.plan.bootstrap, step))

    def _draw_clusters(self) -> Iterator[Floats]:
        """By replicate and cluster: how many times over its items count."""
        rng = np.random.default_rng(self.plan.seed)
        if self.design.stratum is None:
            stratum, sizes = np.zeros_like(self.clusters), np.array([len(self.clusters)])
        else:
            stratum, sizes = self.design.stratum[self.clusters], self.design.stratum_sizes
        for replicates in self._batches(max(int(sizes.sum()), 1000)):
            multiples = np.empty((replicates, len(self.clusters)))
            for label in np.unique(stratum):
                members, size = np.flatnonzero(stratum == label), sizes[label]
                # Rao and Wu: drawing all m clusters, not m - 1, would understate the variance by (m - 1) / m.
                picks = rng.integers(size, size=(replicates, size - 1))
                drawn = np.array([np.bincount(one, minlength=size) for one in picks])
                multiples[:, members] = drawn[:, : len(members)] * size / (size - 1)
            yield multiples

    @cached_property
    def _kept(self) -> list[Floats]:
        return list(self._draw_clusters()) if self.plan.bootstrap * len(self.clusters) <= KEPT_ENTRIES else []

    def _replicates(self, sums: Sums) -> Iterable[Floats]:
        if not self.design.clustered:
            rng, items = np.random.default_rng(self.plan.seed), round(sums.by_pattern.sum())
            shares = sums.by_pattern / sums.by_pattern.sum()
            batches = self._batches(max(sums.features.shape))
            return (rng.multinomial(items, shares, replicates) @ sums.features for replicates in batches)
        by_cluster = np.zeros((len(self.clusters), len(sums.total)))
        by_cluster[np.searchsorted(self.clusters, sums.clusters)] = sums.by_cluster.toarray()
        return (multiples @ by_cluster for multiples in self._kept or self._draw_clusters())

    def columns(self, formulas: Sequence[Formula], sums: Sums) -> dict[str, Floats]:
        """For each formula, the SD and percentiles of the replicates in which it is defined."""
        values = np.hstack([sums.evaluate(formulas, batch).T for batch in self._replicates(sums)])
        defined = np.isfinite(values).sum(axis=1)
        se, limits = np.full(len(values), np.nan), np.full((2, len(values)), np.nan)
        for count in np.unique(defined[defined > 1]):
            rows = defined == count
            kept = np.sort(values[rows])[:, :count]  # NaN sorts last
            se[rows] = kept.std(axis=1, ddof=1)
            limits[:, rows] = np.quantile(
                kept, [(1 - self.plan.level) / 2, (1 + self.plan.level) / 2], axis=1
            )
        se, lower, upper = np.where(se > ROUNDING, [se, *limits], np.nan)
        return {"se_bootstrap": se, "lower_bootstrap": lower, "upper_bootstrap": upper, "replicates": defined}
