"""Is a device as good as a scorer? Both are set against the consensus of the other scorers."""

from collections.abc import Iterator, Sequence

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.classical.by_subject import Reporter, like_kappa
from kappa_cli.classical.result import Row
from kappa_cli.classical.sample import Panel, panel_name
from kappa_cli.counts.jackknife import (
    Uncertainty,
    difference_margins,
    jackknife,
    kappa_of_tables,
    nonzero,
    rarer_ratings,
)
from kappa_cli.counts.stretches import Runs
from kappa_cli.ratings.ratings import Ratings

UNDEFINED = "no member has a kappa with the rest over epochs that this observer rated"


def beside_scorers(ratings: Ratings, panels: Sequence[Panel], level: float) -> Iterator[Row]:
    """For each pair of a consensus and an observer who has no part in it."""
    outsiders = [
        (pair, device, consensus)
        for pair in panels
        if len(pair) == 2
        for device, consensus in (pair, pair[::-1])
        if consensus in ratings.consensus
        and device not in (*ratings.consensus, *ratings.consensus[consensus])
    ]
    for runs in Runs.of(ratings) if outsiders else ():
        for pair, device, consensus in outsiders:
            report = Reporter({"raters": panel_name(pair)}, [runs.category], level)
            yield from _rows(_tables(runs, device, consensus), report)


def _tables(runs: Runs, device: str, consensus: str) -> Floats:
    """By subject, member left out, the device or that member, and the two categories."""
    by_member = []
    for scorer in runs.rows.consensus[consensus]:
        three = runs.all.merged([*runs.rows.of_pair(consensus, scorer), *runs.rows.of([device]).T])
        by_member.append(np.stack([three.tables(0, 2), three.tables(0, 1)], axis=1))
    tables = np.stack(by_member, axis=1)
    tables = tables[:, np.isfinite(kappa_of_tables(tables.sum(axis=0))).all(axis=1)]
    return tables[tables.any(axis=(1, 2, 3, 4))]


def _rows(tables: Floats, report: Reporter) -> Iterator[Row]:
    if not tables.size:
        yield from report.values("device_minus_scorer", np.nan, UNDEFINED)
        return
    informative = rarer_ratings(tables.mean(axis=1).sum(axis=(1, 3)))
    kappas, terms = jackknife(lambda sums: kappa_of_tables(sums).mean(axis=1), tables)
    margins = []
    for name, kappa, own in zip(("device_kappa", "scorer_kappa"), kappas, terms.T, strict=True):
        errors = Uncertainty.of(own, informative)
        limits = like_kappa(errors, kappa, report.level)
        margins.append(np.abs(np.array(limits) - kappa))
        yield from report.rows(name, kappa, errors, limits, len(tables), UNDEFINED)
    gap, errors = kappas[0] - kappas[1], Uncertainty.of(terms[:, 0] - terms[:, 1], informative)
    correlation = terms[:, 0] @ terms[:, 1] / nonzero(np.linalg.norm(terms, axis=0).prod())
    below, above = np.nan_to_num(difference_margins(margins[0], margins[1], correlation))
    lower, upper = errors.even_limits(gap, report.level)
    limits = np.minimum(lower, gap - below), np.maximum(upper, gap + above)
    yield from report.rows("device_minus_scorer", gap, errors, limits, len(tables), UNDEFINED)
