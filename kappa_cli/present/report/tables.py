"""The report's tables, section by section."""

from dataclasses import replace
from pathlib import PureWindowsPath

import pandas as pd

from kappa_cli.bayes.summaries.analysis import Analysis
from kappa_cli.present.reliability import categories, coders
from kappa_cli.present.reliability.agreement import present_agreement
from kappa_cli.present.reliability.events import present_events
from kappa_cli.present.reliability.layout import MAX_DETAILED_PAIRS, Part, Presentation, ResultTable
from kappa_cli.present.reliability.totals import present_totals
from kappa_cli.present.report.differences import difference_tables
from kappa_cli.present.report.material import Material
from kappa_cli.present.tables.formats import unicode_label
from kappa_cli.present.tables.table1 import COLUMNS, Table
from kappa_cli.present.words import estimates, limits, number

KINDS = (
    "Over all epochs is the kappa of one table of everything rated, and the one to report first. A typical "
    "subject is one at the middle of the spread between subjects; its kappa and the average are usually "
    "lower where subjects differ in how often each state occurs. A new subject's own kappa falls in the "
    "range shown with probability 95%. The change is a typical subject's."
)


def sections(material: Material) -> dict[str, Presentation]:
    """By the name of each section's files."""
    observed, by_pair = material.observed, _by_pair(material)
    of_coders = _untitled(
        [*coders.mean_kappas(observed.agreement), *coders.beside_scorers(observed.agreement)]
    )
    found = {
        "kappa": _untitled([kappa_table(material, material.leading)], KINDS),
        "confusion": by_pair,
        "differences": _untitled(list(difference_tables(material))),
        "categories": _untitled(
            [kappa_table(material, material.categories)]
            if material.categories and not material.analysis.category
            else []
        ),
        "coders": of_coders,
        "totals": observed.totals and present_totals(observed.totals),
        "events": observed.events and present_events(observed.events),
        "classical": _without(present_agreement(observed.agreement), by_pair, of_coders),
        "fit": _untitled([_fit(material)]),
        "data": _account(material),
    }
    return {
        name: shown for name, shown in found.items() if shown and any(part.tables for part in shown.parts)
    }


def _untitled(tables: list[ResultTable], *remarks: str) -> Presentation:
    return Presentation([Part("", tables)], remarks)


def kappa_table(material: Material, analyses: list[Analysis]) -> ResultTable:
    wanted = {
        "Over all epochs": ("kappa", "pooled"),
        "Typical subject": ("kappa", "typical"),
        "Average over subjects": ("kappa", "average"),
        "A new subject": ("kappa", "new_subject"),
        "Change, start to end": ("change", "typical"),
    }
    keys = ["category", "pair", "group"]
    if analyses[0].category and len(material.inspection.pairs) == 1:
        keys.remove("pair")
    columns = {}
    for title, (quantity, kind) in wanted.items():
        if len(own := material.rows(quantity, kind, analyses)):
            names = [", ".join(filter(None, row)) for row in own[keys].to_numpy()]
            ranges = kind == "new_subject"
            cells = own.apply(limits, axis=1) if ranges else estimates(own, "+" * (quantity == "change"))
            columns[title] = dict(zip(names, cells, strict=True))
    rows = [
        [name, *(cells.get(name, "") for cells in columns.values())] for name in columns["Over all epochs"]
    ]
    scope = (
        " of each category against the rest"
        if analyses[0].category
        else f" for {material.state}" * bool(material.state)
    )
    return ResultTable(f"Kappa{scope} (95% interval)", ["", *columns], rows)


def _by_pair(material: Material) -> Presentation:
    """Of many pairs, the ones that the figures show."""
    parts = []
    for series in material.scene.pairs[:MAX_DETAILED_PAIRS]:
        agreement = material.observed.against_first(material.analysis.counts.pairs[series.position])
        pooled = agreement.pooled[agreement.pooled["raters"] == series.name]
        if material.state:
            pooled = pooled.assign(category=material.state)
        tables = [
            *categories.confusion_matrix(agreement, series.name),
            *categories.by_category(agreement, pooled),
        ]
        parts.append(Part(series.name, [*tables, *categories.over_clusters(pooled)]))
    others = len(material.inspection.pairs) - len(parts)
    remarks = ["The first observer of a pair is taken as its reference, and the clusters are the subjects."]
    return Presentation(
        parts, remarks + [f"kappa agree --panel A B gives the other {others} pairs."] * bool(others)
    )


def _without(whole: Presentation, *others: Presentation) -> Presentation:
    """Less the tables that have a section of their own."""
    elsewhere = [table for shown in others for part in shown.parts for table in part.tables]
    parts = [
        replace(part, tables=[one for one in part.tables if one not in elsewhere]) for part in whole.parts
    ]
    return replace(whole, parts=parts)


def _account(material: Material) -> Presentation:
    inspection, rows = material.inspection, []
    for position, source in enumerate(inspection.account.sources, start=1):
        # Without its folders, which may name a person. This class knows both kinds of slash.
        name = PureWindowsPath(source.name).name + f" ({source.files:,} files)" * (source.files > 1)
        name = f"Source {position}, " * (len(inspection.account.sources) > 1) + name
        totals = {"read": source.rows, "used": source.used}
        totals |= {f"dropped, {reason}": count for reason, count in source.dropped.items()}
        rows += [
            [f"{name}: {label}", f"{count:,}", f"{count / max(source.rows, 1):.1%}"]
            for label, count in totals.items()
        ]
    rated = pd.DataFrame(map(vars, inspection.subjects)).groupby("pair")["subject"].agg(["nunique", "size"])
    pairs = [
        [
            one.pair,
            *(f"{count:,}" for count in (*rated.reindex([one.pair], fill_value=0).iloc[0], one.epochs)),
            *(f"{share:.1%}" for share in one.prevalence or (float("nan"),) * 2 * bool(material.state)),
        ]
        for one in inspection.pooled
    ]
    shares = [f"{member}: {material.state}" for member in ("First", "Second") if material.state]
    alone = ", ".join(f"{name} {epochs:,}" for name, epochs in inspection.account.unpaired.items() if epochs)
    tables = [
        ResultTable("Rows of the data", ["", "Rows", "Share"], rows),
        ResultTable(
            "What both observers rated", ["Pair", "Subjects", "Recordings", "Epochs", *shares], pairs
        ),
    ]
    return _untitled(tables, *[f"Epochs left out because no partner rated them: {alone}."] * bool(alone))


def _fit(material: Material) -> ResultTable:
    titles = {"kappa": "Kappa over all epochs", "prevalence": "Share of the time"}
    rows = [
        [f"{title}, {row.series}", number(row.observed, 3), number(row.implied, 3)]
        for quantity, title in titles.items()
        for row in material.analysis.derived.overall_check(quantity).itertuples()
    ]
    return ResultTable("Fit check over the whole study", ["", "Observed", "Implied"], rows)


def posterior_tables(table: Table) -> Presentation:
    """Table 1 in plain cells, one table for each analysis."""
    tables = []
    for block, heading in enumerate(table.headings):
        cells, rows = slice(block * len(COLUMNS), (block + 1) * len(COLUMNS)), []
        for title, lines in table.sections.items():
            rows.append([title, *[""] * len(COLUMNS)])
            rows += [
                [unicode_label(line, str), *line.cells[cells]] for line in lines if any(line.cells[cells])
            ]
        tables.append(ResultTable(f"{table.caption}: {heading}", ["Parameter", *COLUMNS], rows))
    return _untitled(tables, *table.notes)
