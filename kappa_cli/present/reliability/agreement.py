"""Classical statistics for people to read."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from kappa_cli.classical.result import Agreement
from kappa_cli.present.reliability import categories, coders
from kappa_cli.present.reliability.layout import (
    Part,
    Presentation,
    ResultTable,
    ci,
    in_full,
    limits,
    number,
    p_value,
    se,
)
from kappa_cli.present.words import counted

LABELS = {
    "observed_agreement": "Observed agreement",
    "chance_agreement": "Chance agreement",
    "kappa": "Cohen's kappa",
    "kappa_linear": "Kappa, linear weights",
    "kappa_quadratic": "Kappa, quadratic weights",
    "scott_pi": "Scott's pi",
    "intraclass_kappa": "Intraclass kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "fleiss_kappa_linear": "Fleiss' kappa, linear weights",
    "fleiss_kappa_quadratic": "Fleiss' kappa, quadratic weights",
    "krippendorff_alpha": "Krippendorff's alpha, nominal",
    "krippendorff_alpha_ordinal": "Krippendorff's alpha, ordinal",
    "gwet_ac1": "Gwet's AC1",
    "gwet_ac2_linear": "Gwet's AC2, linear weights",
    "gwet_ac2_quadratic": "Gwet's AC2, quadratic weights",
    "pabak": "PABAK",
    "dice": "Dice, or F1",
    "lambda": "Goodman-Kruskal lambda",
    "prevalence_difference": "Prevalence, first - second",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
}
TEST_LABELS = {
    "mcnemar": "McNemar",
    "mcnemar_corrected": "McNemar, corrected",
    "mcnemar_exact": "McNemar, exact",
    "durkalski": "Durkalski",
    "obuchowski": "Obuchowski",
    "yang": "Yang",
    "eliasziw": "Eliasziw and Donner",
    "wald": "Wald",
    "hotelling": "Hotelling's F",
    "donner": "Donner's goodness of fit",
}
IGNORE_CLUSTERS = ("mcnemar", "mcnemar_corrected", "mcnemar_exact", "donner")
CORRELATIONS = {
    "r1": "r1: first rater, two items",
    "r2": "r2: second rater, two items",
    "r3": "r3: both raters, one item",
    "r4": "r4: both raters, two items",
}
MAX_DETAILED_PANELS = 4
MAX_DIFFERENCES = 15

Tables = Iterator[ResultTable]


def _label(row: Any) -> str:
    """Names the category where a number is not that of the whole scale."""
    return LABELS[row.coefficient] + (f" of {row.category}" if row.category else "")


def _of_whole_scale(agreement: Agreement, name: str) -> str:
    several = agreement.exclusive and len(agreement.categories) > 2
    return LABELS[name] + " of the whole scale" * several


def _estimates(agreement: Agreement, title: str, labels: Sequence[str], rows: pd.DataFrame) -> ResultTable:
    columns: dict[str, Any] = {
        "": labels,
        "Estimate": map(number, rows["estimate"]),
        "SE": map(se, rows["se"]),
        ci(agreement.level): map(limits, rows["lower"], rows["upper"]),
    }
    if agreement.design != "independent":
        columns["Naive SE"] = map(se, rows["se_naive"])
        columns["Naive CI"] = map(limits, rows["lower_naive"], rows["upper_naive"])
        columns["Design effect"] = [number(effect, 2) for effect in rows["design_effect"]]
    notes = list(rows["note"])
    if "replicates" in rows:
        columns["Bootstrap CI"] = map(limits, rows["lower_bootstrap"], rows["upper_bootstrap"])
        asked = agreement.estimates["replicates"].max()
        for position, kept in enumerate(rows["replicates"]):
            if not notes[position] and pd.notna(kept) and kept < asked:
                notes[position] = f"undefined in {asked - kept} of {asked} bootstrap replicates"
    return ResultTable.of_columns(title, columns, notes)


def degrees_of_freedom(test: Any) -> str:
    return ", ".join(f"{round(each, 1):.10g}" for each in (test.df, test.df2) if pd.notna(each))


def _tests(agreement: Agreement, title: str, tests: pd.DataFrame) -> Tables:
    if agreement.design != "independent" and agreement.interval == "bounded":
        tests = tests[tests["test"] != "wald"]  # it takes the clusters to be many
    rows, notes = [], []
    for test in tests.itertuples():
        label = f"{_label(test)}: {TEST_LABELS[test.test]}" if test.coefficient else TEST_LABELS[test.test]
        rows.append([label, number(test.value, 2), degrees_of_freedom(test) or "-", p_value(test.p_value)])
        ignores = agreement.design == "clustered" and test.test in IGNORE_CLUSTERS
        notes.append(test.note or ("ignores the clusters" if ignores else ""))
    if rows:
        yield ResultTable(title, ["", "Statistic", "df", "p"], rows, notes)


def _correlations(title: str, rows: pd.DataFrame) -> Tables:
    by_name = rows.set_index("statistic")
    if "r1" in by_name.index:
        table = [
            [label, *(number(by_name.loc[name + scale, "estimate"]) for scale in ("", "_latent"))]
            for name, label in CORRELATIONS.items()
        ]
        reasons = ([by_name.loc[name + scale, "note"] for scale in ("", "_latent")] for name in CORRELATIONS)
        notes = [next((note for note in pair if note.startswith("undefined")), "") for pair in reasons]
        yield ResultTable(title, ["", "Ratings", "Latent"], table, notes)


def _comparison(agreement: Agreement, between: str, within: str, shared: str) -> Tables:
    """The tests, and the differences in the main coefficients."""
    tests, differences = (
        table[(table["between"] == between) & (table[within] == shared)]
        for table in (agreement.tests, agreement.differences)
    )
    whole = tests["category"] == "" if agreement.exclusive else tests["coefficient"] == "kappa"
    among = {"raters": "sets of raters", "group": "groups"}[between]
    yield from _tests(agreement, f"Equal for all {among}", tests[whole])
    for coefficient in ("kappa", "fleiss_kappa", "sensitivity", "specificity"):
        shown = differences[differences["coefficient"] == coefficient]
        if len(shown) > MAX_DIFFERENCES:
            shown = shown[shown["category"] == ""]
        if 0 < len(shown) <= MAX_DIFFERENCES:
            scales = shown["category"].replace("", "Whole scale" if len(agreement.categories) > 2 else "")
            columns = {
                "": [
                    f"{scale}: ({getattr(row, between)}) - ({row.versus})".removeprefix(": ")
                    for row, scale in zip(shown.itertuples(), scales, strict=True)
                ],
                "Estimate": map(number, shown["estimate"]),
                "SE": map(se, shown["se"]),
                ci(agreement.level): map(limits, shown["lower"], shown["upper"]),
                "p": map(p_value, shown["p_value"]),
            }
            yield ResultTable.of_columns(f"Difference in {LABELS[coefficient]}", columns, list(shown["note"]))


def _clusters(rows: pd.DataFrame, headline: str) -> Tables:
    whole = rows[rows["category"] == ""]
    wanted = ("observed_agreement", headline, "pabak", "sensitivity", "specificity")
    blocks = {LABELS[name]: block for name in wanted if len(block := whole[whole["statistic"] == name])}
    own = rows[(rows["category"] != "") & (rows["statistic"] == headline)]
    blocks |= {f"Kappa of {category}": block for category, block in own.groupby("category", sort=False)}
    if blocks:
        main = blocks.get(LABELS[headline], next(iter(blocks.values())))
        columns = {"Cluster": main["cluster"], "Items": (f"{items:,}" for items in main["items"])}
        columns |= {label: map(number, block["estimate"]) for label, block in blocks.items()}
        yield ResultTable.of_columns("Within each cluster", columns, list(main["note"]))


def _size(agreement: Agreement, raters: str, row: pd.Series) -> str:
    text = counted(row["items"], "item")
    if pd.notna(row["clusters"]):
        text += f" in {counted(row['clusters'], 'cluster')}"
    if dropped := agreement.dropped.get(raters):
        lacking = "two ratings or a weight above 0" if agreement.design == "survey" else "two ratings"
        text += f"; {counted(dropped, 'row')} dropped for lack of {lacking}"
    return text


def _coefficients(agreement: Agreement, title: str, rows: pd.DataFrame, pair: bool) -> Tables:
    labels = dict(LABELS)
    if pair:  # these three are then one number
        del labels["fleiss_kappa"], labels["intraclass_kappa"]
        if "intraclass_kappa" in set(rows["statistic"]):
            labels["scott_pi"] = "Scott's pi, intraclass kappa"
    if len(shown := rows[rows["statistic"].isin(labels)]):
        yield _estimates(agreement, title, [labels[name] for name in shown["statistic"]], shown)


def _panel(agreement: Agreement, raters: str, rows: pd.DataFrame) -> Tables:
    pooled, headline = rows[(rows["group"] == "") & (rows["cluster"] == "")], agreement.headline(raters)
    several, pair = len(agreement.categories) > 2, len(agreement.panels[raters]) == 2
    yield from categories.confusion_matrix(agreement, raters)
    title = f"The whole scale of {len(agreement.categories)} categories" if several else "Coefficients"
    yield from _coefficients(agreement, title, pooled[pooled["category"] == ""], pair)
    yield from categories.by_category(agreement, pooled)
    yield from categories.over_clusters(pooled)
    if agreement.exclusive:
        positive = ", ".join(agreement.positive) * several
        suffix, tests = f": {positive} against the rest" * bool(positive), agreement.tests
        if positive and pair:
            yield from _coefficients(
                agreement, f"Coefficients{suffix}", pooled[pooled["category"] == positive], pair
            )
        own = tests[(tests["raters"] == raters) & (tests["group"] == "") & (tests["between"] == "")]
        yield from _tests(agreement, f"Equal prevalence{suffix}", own)
        yield from _correlations(f"Correlation within clusters{suffix}", pooled)
    grouped = rows[(rows["group"] != "") & ((rows["category"] == "") | (not agreement.exclusive))]
    for name in (headline, f"{headline}_linear", f"{headline}_quadratic"):
        if len(groups := grouped[grouped["statistic"] == name]):
            sized = [
                f"{row.category} {row.group} (n = {row.items:,})".lstrip() for row in groups.itertuples()
            ]
            yield _estimates(agreement, f"{_of_whole_scale(agreement, name)} by group", sized, groups)
    yield from _comparison(agreement, "group", "raters", raters)
    yield from _clusters(rows[rows["cluster"] != ""], headline)


def _summary(agreement: Agreement) -> Tables:
    pooled = agreement.pooled
    for name in ("kappa", "fleiss_kappa"):
        panels = [raters for raters in agreement.panels if agreement.headline(raters) == name]
        rows = pooled[pooled["raters"].isin(panels) & (pooled["statistic"] == name)]
        if len(whole := rows[rows["category"] == ""]) > (name != "kappa"):
            yield _estimates(agreement, _of_whole_scale(agreement, name), list(whole["raters"]), whole)
        if name == "kappa":
            yield from categories.kappa_by_pair(rows[rows["category"] != ""])
    yield from _comparison(agreement, "raters", "group", "")
    yield from coders.mean_kappas(agreement)
    yield from coders.beside_scorers(agreement)


def _remarks(agreement: Agreement) -> Iterator[str]:
    if agreement.positive not in ((), ("positive",)):
        yield f"Positive: {', '.join(agreement.positive)}."
    if agreement.reference:
        yield f"Reference: {agreement.reference}."
    elif "sensitivity" in set(agreement.estimates["statistic"]):
        yield "The first rater of each pair is taken as its reference; see kappa agree --reference."
    yield {
        "independent": "Items are taken as independent. If they share subjects or sites, give --cluster.",
        "clustered": "SE and CI allow for the clusters. The naive ones take the items as independent.",
        "survey": "Estimates, SE and CI follow the survey design; the tables of counts are unweighted.",
    }[agreement.design]
    if agreement.estimates["df_effective"].notna().any():
        yield "The CI is the jackknife's: wider than the SE suggests where few clusters hold the events."
    yield from coders.standing_out(agreement)
    yield from agreement.notes


def present_agreement(agreement: Agreement) -> Presentation:
    panels, estimates, parts = list(agreement.panels), agreement.estimates, []
    many = len(panels) > MAX_DETAILED_PANELS + any(len(panel) > 2 for panel in agreement.panels.values())
    for raters in panels:
        if not many or len(agreement.panels[raters]) > 2:
            rows = estimates[estimates["raters"] == raters]
            title = f"{raters}: {_size(agreement, raters, rows.iloc[0])}"
            parts.append(Part(title, list(_panel(agreement, raters, rows))))
    if len(panels) > 1 or len(agreement.coders):
        parts.append(Part("All sets of raters", list(_summary(agreement))))
    more = [f"{in_full('agree')} --panel A B picks pairs."] * many
    return Presentation(parts, [*_remarks(agreement), *more])
