"""Every statistic for every panel of raters: pooled, by group and by cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from kappa_cli.classical import hypotheses, result
from kappa_cli.classical.catalogue import Coefficient, coefficients_for, used_categories
from kappa_cli.classical.cells import Cells, tally
from kappa_cli.classical.comparisons import compare
from kappa_cli.classical.estimates import Estimate, Row, bootstrapped, correlations, estimate, within_clusters
from kappa_cli.classical.result import Agreement
from kappa_cli.classical.sample import Panel, Plan, Sample, headline, panel_name
from kappa_cli.counts.kappa import REVERSED_BELOW

COMPARED_FOR_PAIRS = ("kappa", "kappa_linear", "kappa_quadratic", "intraclass_kappa")
COMPARED_FOR_PANELS = ("fleiss_kappa",)
TEXT_COLUMNS = (
    "raters", "group", "cluster", "versus", "statistic", "test", "coefficient", "between", "note",
    "first_label", "second_label",
)  # fmt: skip
WHOLE_COLUMNS = ("items", "clusters", "df", "df2", "replicates")
FEW_CLUSTERS = 10


def analyse(sample: Sample, plan: Plan) -> Agreement:
    analysis = _Analysis(sample, plan)
    for panel in plan.panels:
        analysis.add_panel(panel)
    analysis.add_comparisons()
    return analysis.finish()


def _table(blocks: list[pd.DataFrame], columns: tuple[str, ...]) -> pd.DataFrame:
    table = pd.concat(blocks, ignore_index=True).reindex(columns=list(columns))
    for name, column in table.items():
        if name in TEXT_COLUMNS:
            table[name] = column.astype("str").fillna("")
        else:
            table[name] = (
                column.astype(float).round().astype("Int64")
                if name in WHOLE_COLUMNS
                else column.astype(float)
            )
    return table


@dataclass
class _Analysis:
    sample: Sample
    plan: Plan
    estimates: list[Row] = field(default_factory=list)
    cluster_estimates: list[pd.DataFrame] = field(default_factory=list)
    tests: list[Row] = field(default_factory=list)
    differences: list[Row] = field(default_factory=list)
    counts: list[Row] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)
    between_raters: dict[tuple[str, str], dict[str, Estimate]] = field(default_factory=dict)
    """By group and statistic, then by raters."""
    between_groups: dict[tuple[str, str], dict[str, Estimate]] = field(default_factory=dict)
    """By raters and statistic, then by group."""

    def add_panel(self, panel: Panel) -> None:
        sample, name = self.sample, panel_name(panel)
        cells = sample.of_panel(panel)
        if sample.rows is not None:
            self.dropped[name] = sample.rows - int(cells.count.sum())
        if not len(cells.count):
            note = "undefined: no item has two ratings"
            self.estimates.append({"raters": name, "statistic": headline(panel), "items": 0, "note": note})
            return
        reference = panel.index(self.plan.reference) if self.plan.reference in panel else None
        coefficients = coefficients_for(cells, sample.ordered, sample.positive, reference)
        # McNemar's test and the correlations are the same whichever of two categories is called positive.
        used = used_categories(cells)
        positive = sample.positive or (tuple(used[:1]) if len(used) <= 2 else ())
        for group, members in self._scopes(cells):
            place = {"raters": name, "group": group}
            self._add_estimates(place, members, coefficients)
            if len(panel) == 2:
                self._add_counts(place, members)
            if len(panel) == 2 and positive and not sample.is_survey:
                self._add_binary(place, members.binary(positive))
        if len(panel) == 2 and len(used) == 2 and sample.groups and not sample.is_survey:
            self._add_goodness_of_fit(name, cells.binary(used[:1]))
        if self.plan.by_cluster:
            self._add_clusters(name, cells.by_cluster(), coefficients)

    def _scopes(self, cells: Cells) -> Iterator[tuple[str, Cells]]:
        yield "", cells.pooled()
        for position, group in enumerate(self.sample.groups):
            if (members := cells.part == position).any():
                yield group, cells.where(members).pooled()

    def _add_estimates(self, place: Row, cells: Cells, coefficients: list[Coefficient]) -> None:
        design, raters, group = self.sample.design, place["raters"], place["group"]
        estimates = [estimate(each, cells, design, self.plan) for each in coefficients]
        rows = [place | each.row for each in estimates]
        if self.plan.bootstrap and rows[0].get("df", 1) > 0:
            extras = bootstrapped(coefficients, cells, design, self.plan)
            rows = [row | extra for row, extra in zip(rows, extras, strict=True)]
        self.estimates += rows
        for each in estimates:
            statistic = each.row["statistic"]
            if statistic in (COMPARED_FOR_PAIRS if len(cells.ratings) == 2 else COMPARED_FOR_PANELS):
                self.between_raters.setdefault((group, statistic), {})[raters] = each
                if group:
                    self.between_groups.setdefault((raters, statistic), {})[group] = each

    def _add_counts(self, place: Row, cells: Cells) -> None:
        table = tally(list(cells.ratings), cells.categories, count=cells.count, weight=cells.weight)
        labels = self.sample.categories
        self.counts += [
            place | {"first_label": labels[i], "second_label": labels[j], "items": count, "weight": weight}
            for i, j, count, weight in zip(*table.ratings, table.count, table.weight, strict=True)
        ]

    def _add_binary(self, place: Row, binary: Cells) -> None:
        outcomes = hypotheses.mcnemar(binary)
        if self.sample.clusters:
            outcomes |= hypotheses.clustered_mcnemar(binary)
            self.estimates += [place | row for row in correlations(binary, self.sample.design, self.plan)]
        self.tests += [
            place | {"statistic": name, "test": name} | each._asdict() for name, each in outcomes.items()
        ]

    def _add_goodness_of_fit(self, raters: str, binary: Cells) -> None:
        present, part = np.unique(binary.part, return_inverse=True)
        if len(present) < 2:
            return
        common, outcome = hypotheses.goodness_of_fit(
            tally(list(binary.ratings), 2, part=part, count=binary.count)
        )
        test = {"test": "donner", "coefficient": "intraclass_kappa", "between": "group"}
        self.tests.append(
            {"raters": raters, "statistic": "intraclass_kappa_group_donner"} | test | outcome._asdict()
        )
        self.estimates.append(
            {
                "raters": raters,
                "statistic": "intraclass_kappa_common",
                "estimate": common,
                "items": binary.count.sum(),
                "note": outcome.note if np.isnan(common) else "",
            }
        )

    def _add_clusters(self, raters: str, by_cluster: Cells, coefficients: list[Coefficient]) -> None:
        place = {"raters": raters, "cluster": np.array(self.sample.clusters, object)[by_cluster.clusters[0]]}
        blocks = [pd.DataFrame(place | within_clusters(each, by_cluster, self.plan)) for each in coefficients]
        self.cluster_estimates.append(pd.concat(blocks).sort_index(kind="stable"))

    def add_comparisons(self) -> None:
        for between, within, sets in (
            ("raters", "group", self.between_raters),
            ("group", "raters", self.between_groups),
        ):
            for (shared, _), named in sets.items():
                tests, differences = compare(named, between, self.sample.design, self.plan)
                self.tests += [{within: shared} | row for row in tests]
                self.differences += [{within: shared} | row for row in differences]

    def _cautions(self) -> Iterator[str]:
        sample = self.sample
        for name, each in self.between_raters.get(("", "kappa"), {}).items():
            if each.value < REVERSED_BELOW and not each.row["upper"] >= 0:
                yield f"{name} agree far less than chance. One rater's labels may be reversed."
        if 1 < (clusters := len(sample.cells.clusters[0])) < FEW_CLUSTERS and sample.clusters:
            yield f"With only {clusters} clusters, the adjusted standard errors are themselves uncertain."
        if len(sample.categories) > 2:
            users = (
                np.array(
                    [
                        np.bincount(given, minlength=len(sample.categories) + 1)[:-1]
                        for given in sample.cells.ratings
                    ]
                )
                > 0
            )
            if lonely := [f"'{sample.categories[code]}'" for code in np.flatnonzero(users.sum(axis=0) == 1)]:
                yield f"Only one rater uses {', '.join(lonely)}. Check for slips and missing codes."
        if not sample.positive and any(len(panel) == 2 for panel in self.plan.panels):
            yield "Dice and lambda need a positive category. Name it with the option 'positive'."
        if sample.is_survey:
            yield "McNemar's and Donner's tests and r1 to r4 have no survey form here, and are left out."

    def finish(self) -> Agreement:
        sample, plan = self.sample, self.plan
        columns = result.ESTIMATE_COLUMNS + (result.BOOTSTRAP_COLUMNS if plan.bootstrap else ())
        return Agreement(
            estimates=_table([pd.DataFrame(self.estimates), *self.cluster_estimates], columns),
            tests=_table([pd.DataFrame(self.tests)], result.TEST_COLUMNS),
            differences=_table([pd.DataFrame(self.differences)], result.DIFFERENCE_COLUMNS),
            counts=_table([pd.DataFrame(self.counts)], result.COUNT_COLUMNS),
            panels={panel_name(panel): panel for panel in plan.panels},
            dropped=self.dropped,
            categories=sample.categories,
            positive=tuple(sample.categories[code] for code in sample.positive),
            reference=plan.reference,
            design="survey" if sample.is_survey else "clustered" if sample.clusters else "independent",
            level=plan.level,
            interval=plan.interval,
            notes=tuple(self._cautions()),
        )
