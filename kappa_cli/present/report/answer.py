"""The findings in plain sentences. An interval that includes zero leaves its question open."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from kappa_cli.present.reliability.coders import standing_out
from kappa_cli.present.reliability.totals import in_units
from kappa_cli.present.report.differences import difference_answer
from kappa_cli.present.report.material import LIMITS, Material
from kappa_cli.present.report.phrases import MAX_SPELLED_OUT, briefly, each, recording_words, scope
from kappa_cli.present.words import direction, estimate, limits, listed, number, true_minus

SAME_KAPPA = {"q2.5": 0.05, "q50": 0.02, "q97.5": 0.05}
"""The model's pooled kappa and the table's are one result, up to these gaps."""


def topic(material: Material) -> str:
    """What is agreed on."""
    categories = material.scale.categories
    return material.state or (listed(categories) if len(categories) <= 6 else f"{len(categories)} categories")


def headline(material: Material) -> str:
    weights = f", with {material.weights} weights," * bool(material.weights)
    name = "the intraclass kappa" if material.run.study["model"]["kappa"] == "intraclass" else "kappa"
    text = f"{name} over all epochs{weights} is {each(material.headline)}."
    statistic = "_".join(filter(None, ["fleiss_kappa", material.weights]))
    agreement = material.observed.agreement
    rows = agreement.pooled.rename(columns=LIMITS).dropna(subset="q2.5")
    for _, row in rows[(rows["statistic"] == statistic) & (rows["category"] == "")].iterrows():
        if (coders := len(agreement.panels[row["pair"]])) > 2 and not material.headline["category"].any():
            text = f"Fleiss' kappa of all {coders} coders{weights} is {estimate(row)}. In pairs, {text}"
    return f"On {topic(material)}, {text}"


def answers(material: Material) -> dict[str, str]:
    """By question. Those that the study does not raise are left out."""
    found = {
        "How far do subjects vary?": _level(material),
        "Which categories are agreed on?": _categories(material),
        "Do the pairs differ?": difference_answer(material, "pair"),
        "Does a coder stand out?": true_minus(
            " ".join(list(standing_out(material.observed.agreement))[:MAX_SPELLED_OUT])
        ),
        "Do the groups differ?": difference_answer(material, "group"),
        "Does agreement change over time?": _change(material),
        "Do the totals agree?": _totals(material),
        "Are the same events found?": _events(material),
    }
    return {question: answer for question, answer in found.items() if answer}


def _level(material: Material) -> str:
    text = f"In a typical subject, kappa is {each(briefly(material, material.rows('kappa')))}."
    new = briefly(material, material.rows("kappa", "new_subject"))
    if len(new) <= MAX_SPELLED_OUT:
        ranges = listed(limits(row) + scope(row) for _, row in new.iterrows())
        text += f" In a new subject, expect {ranges}."
    seen = pd.concat([one.derived.subjects for one in material.leading], ignore_index=True)
    if seen["observed"].nunique() > 1:
        row = briefly(material, seen).loc[seen["observed"].idxmin()]
        text += (
            f" The lowest observed is {number(row['observed'])}{scope(row, 'group')}, in "
            f"{recording_words(row['subject'], row['recording'])}."
        )
    return text + _beside_the_table(material)


def _beside_the_table(material: Material) -> str:
    keys = ["pair", "category", "group"]
    tables = pd.concat([material.classical(one.category) for one in material.leading])
    own, table = (rows.set_index(keys)[[*SAME_KAPPA]] for rows in (material.rows("kappa", "pooled"), tables))
    gaps = ((own - table).abs() / SAME_KAPPA).max(axis=1)
    if not (gaps > 1).any():
        return ""
    key = gaps.idxmax()
    return (
        f" The model's pooled kappa{scope(pd.Series(key, keys))} is {estimate(own.loc[key])} and the "
        f"table's is {estimate(table.loc[key])}: the table counts the epochs as they came, and the model "
        "averages over the subjects that it supposes."
    )


def _categories(material: Material) -> str:
    if material.scale.binary or not material.scale.exclusive:
        return ""
    rows = pd.concat(map(material.classical, material.scale.categories), ignore_index=True)
    rows = briefly(material, _common(material, rows))
    return f"Against the rest, kappa over all epochs is {each(rows)}." if len(rows) else ""


def _common(material: Material, rows: pd.DataFrame) -> pd.DataFrame:
    """Without the categories that are too rare to model, whose numbers would be the extremes by chance."""
    rare = material.run.skipped.keys() - {one.category for one in material.categories}
    return rows[~rows["category"].isin(rare)].assign(group="")


def _totals(material: Material) -> str:
    if not (totals := material.observed.totals):
        return ""
    rows = in_units(totals).rename(columns=LIMITS).query("measure in ['duration', 'total_sleep_time']")
    biases = _common(material, rows).query("statistic == 'bias'").dropna(subset="q2.5")
    if biases.empty:
        return ""
    clear = biases[direction(biases) != 0]
    row = biases.loc[(clear if len(clear) else biases)["q50"].abs().idxmax()]
    own = rows[(rows["pair"] == row["pair"]) & (rows["label"] == row["label"])].set_index("statistic")["q50"]
    bias, low, high, *bounds = (
        number(value, 1, "+")
        for value in (*row[["q50", "q2.5", "q97.5"]], *own[["limit_lower", "limit_upper"]])
    )
    first, second = totals.panels[row["pair"]]
    what = row["category"] or (material.state if row["measure"] == "duration" else "sleep")
    opening = f"Of {len(biases)} durations, a bias is clear in {len(clear) or 'none'}. At the largest, for"
    return (
        f"{opening if len(biases) > 1 else 'For'} the time of {what}, {second} less {first} is {bias} "
        f"{row['unit']} a recording ({low} to {high}), with limits of agreement of {listed(bounds)}."
    )


def _events(material: Material) -> str:
    if not (events := material.observed.events):
        return ""
    rows = events.estimates.rename(columns=LIMITS).query("statistic == 'f1'").dropna(subset="q2.5")
    rows = briefly(material, _common(material, rows))
    return f"Matched bout by bout, F1 is {each(rows)}." if len(rows) else ""


def _between_the_ends(posterior: pd.DataFrame) -> str:
    """A curved trend can come back to where it began."""
    trend = posterior[(posterior["section"] == "agreement") & posterior["term"].str.fullmatch("TIME[²³⁴⁵]?")]
    if len(clear := trend.loc[direction(trend) != 0, "term"]):
        return (
            f"This compares the two ends only. In Table 1 the interval of {listed(clear)} excludes zero, "
            "which points to change between them: see the fitted curves."
        )
    return "This compares the two ends only: the fitted curves show the course between them."


def _beyond_chance(rows: pd.DataFrame) -> bool:
    """Whether more of these 95% intervals exclude zero than independent ones would if nothing changed."""
    return bool(bdtrc(np.count_nonzero(direction(rows)) - 1, len(rows), 0.05) <= 0.05)


def _change(material: Material) -> str:
    rows, model = material.rows("change"), material.run.study["model"]
    if rows.empty:
        return "This analysis cannot say: its model holds kappa constant over time."
    rows = briefly(material, rows)
    ways, many = direction(rows), len(rows) > MAX_SPELLED_OUT
    sentences = [
        f"From start to end, a typical subject's kappa {verb}: the change is {each(rows[ways == way], '+')}."
        for way, verb in ((-1, "falls"), (1, "rises"))
        if way in ways
    ]
    if not sentences:
        sentences = [
            "The data do not settle this. From start to end, a typical subject's change is "
            f"{each(rows, '+')}. That leaves room for a fall of {number(-rows['q2.5'].min())} or a rise of "
            f"{number(rows['q97.5'].max())}."
        ]
    elif many and not ways.all():
        found = f"{(ways != 0).sum()} of {len(rows)} intervals exclude zero"
        sentences.insert(
            0, f"{found}." if _beyond_chance(rows) else f"Perhaps: {found}, as chance could give."
        )
    elif not ways.all():
        sentences.append(f"The data do not settle the rest: {each(rows[ways == 0], '+')}.")
    parts = material.rows("change", analyses=material.categories)
    moved = briefly(material, parts[direction(parts) != 0])
    if material.categories and not material.analysis.category and _beyond_chance(parts):
        largest = moved.iloc[[moved["q50"].abs().argmax()]]
        sentences.append(
            f"By category, {len(moved)} of {len(parts)} exclude zero, the largest being {each(largest, '+')}."
        )
    if model["trend"] > 1 or model["agreement_knots"]:
        sentences.append(_between_the_ends(material.analysis.posterior))
    if len(material.analysis.counts.pairs) > 1 and not material.own_trends:
        sentences.append("The model gives all pairs one trend, so it cannot tell which of them changes.")
    return " ".join(sentences)
