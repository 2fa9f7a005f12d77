"""The confusion matrix, and each category against the rest."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from kappa_cli.classical.result import Agreement
from kappa_cli.present.reliability.layout import ResultTable, ci, number, wide_table

MAX_COLUMNS = 30
AGREEMENT = {
    "kappa": "Kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}
PREDICTION = {"ppv": "PPV", "npv": "NPV", "f1": "F1"}


def confusion_matrix(agreement: Agreement, raters: str) -> Iterator[ResultTable]:
    """With the reference in the rows, so that the diagonal's percentages are sensitivities."""
    counts, pair = agreement.counts, list(agreement.panels[raters])
    cells = counts[(counts["raters"] == raters) & (counts["group"] == "") & (counts["category"] == "")]
    used = {*cells["first_label"], *cells["second_label"]}
    if not 0 < len(used) <= MAX_COLUMNS:
        return
    labels = [label for label in agreement.categories if label in used]
    table = cells.pivot(index="first_label", columns="second_label", values="items")
    table = table.reindex(index=labels, columns=labels).fillna(0).to_numpy(int)
    if pair[1] == agreement.reference:
        table, pair = table.T, pair[::-1]
    rows = [
        [label, *(f"{count:,} ({count / max(row.sum(), 1):.1%})" for count in row), f"{row.sum():,}"]
        for label, row in zip([*labels, "Total"], [*table, table.sum(axis=0)], strict=True)
    ]
    yield ResultTable("Confusion matrix, with row percentages", [" \\ ".join(pair), *labels, "Total"], rows)


def by_category(agreement: Agreement, pooled: pd.DataFrame) -> Iterator[ResultTable]:
    rows = pooled[pooled["category"] != ""]
    scope = "Each category against the rest" if rows["category"].nunique() > 1 else "Accuracy"
    title = f"{scope}, pooled ({ci(agreement.level)})"
    pair = "kappa" in set(rows["statistic"])
    yield from wide_table(
        title, rows[~(pair & (rows["statistic"] == "fleiss_kappa"))], rows["category"], AGREEMENT
    )
    yield from wide_table(f"{title}, continued", rows, rows["category"], PREDICTION)


def _mean_and_sd(row: Any) -> str:
    if pd.isna(row.cluster_mean):
        return "-"
    fewer = f", n = {row.clusters_defined}" if row.clusters_defined < row.clusters else ""
    return f"{number(row.cluster_mean)} ({number(row.cluster_sd)}{fewer})"


def over_clusters(pooled: pd.DataFrame) -> Iterator[ResultTable]:
    rows = pooled[pooled["clusters_defined"] > 0].assign(note="")
    if "kappa" in set(pooled["statistic"]):
        rows = rows[rows["statistic"] != "fleiss_kappa"]
    names = rows["category"].where(rows["category"] != "", "Whole scale")
    title = "Mean (SD) over the clusters, or over the n in which it is defined"
    yield from wide_table(title, rows, names, AGREEMENT | PREDICTION, _mean_and_sd)


def kappa_by_pair(rows: pd.DataFrame) -> Iterator[ResultTable]:
    columns = {category: category for category in rows["category"]}
    by_category = rows.assign(statistic=rows["category"], note="")
    title = "Kappa of each category against the rest"
    if len(columns) <= MAX_COLUMNS:
        yield from wide_table(title, by_category, rows["raters"], columns, lambda row: number(row.estimate))
