"""What a run's ratings say without its model, each part worked out when it is first wanted."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from kappa_cli.bayes.summaries.analysis import Analysis
from kappa_cli.classical.of_study import agree_counts, agree_ratings, with_all_coders, within_breaks
from kappa_cli.classical.result import Agreement
from kappa_cli.classical.sample import Plan
from kappa_cli.counts.table import Counts
from kappa_cli.events.analysis import EventAgreement, score_events
from kappa_cli.results.run import Run
from kappa_cli.study.events import EventsSpec
from kappa_cli.study.study import Breaks
from kappa_cli.study.totals import TotalsSpec
from kappa_cli.totals.analysis import TotalAgreement, compare_totals


@dataclass(frozen=True)
class Observations:
    """The same numbers as `kappa agree`, `events` and `totals` give from the study's files."""

    run: Run
    counts: Counts

    @cached_property
    def agreement(self) -> Agreement:
        if not (ratings := self.run.ratings):
            return agree_counts(self.counts)
        if isinstance(interval := self.run.study["interval"][0], dict):
            ratings = within_breaks(ratings, Breaks(**interval))
        return agree_ratings(ratings, with_all_coders(ratings, self.run.inspection.pairs))

    def against_first(self, pair: tuple[str, str]) -> Agreement:
        """With sensitivity and the like, which a binary scale has only where a reference is named."""
        if not self.run.inspection.scale.binary:
            return self.agreement
        return agree_counts(self.counts, [pair], Plan(reference=pair[0]))

    @cached_property
    def events(self) -> EventAgreement | None:
        spec = EventsSpec(**self.run.study.get("events", {}))
        return score_events(self.run.ratings, self.run.inspection.pairs, spec) if self.run.ratings else None

    @cached_property
    def totals(self) -> TotalAgreement | None:
        spec = TotalsSpec(**self.run.study.get("totals", {}))
        return compare_totals(self.run.ratings, self.run.inspection.pairs, spec) if self.run.ratings else None


def groups_of_cells(analysis: Analysis) -> pd.Series:
    """Each cell's group as the model names it, such as "site = north, sex = f". Empty without groups."""
    covariates, example = analysis.counts.covariates, f", {analysis.derived.curves['group'].iloc[0]}"
    places = {name: at for name in covariates if (at := example.find(f", {name} = ")) >= 0}
    labels = [
        f", {name} = " + covariates[name].astype(str) for name in sorted(places, key=places.__getitem__)
    ]
    return sum(labels, pd.Series("", covariates.index)).str.removeprefix(", ")


def agree_by_group(analysis: Analysis) -> Agreement:
    """The classical statistics within the model's groups, and the tests between them."""
    covariates = groups_of_cells(analysis).to_frame("group")
    return agree_counts(replace(analysis.counts, covariates=covariates), group="group")
