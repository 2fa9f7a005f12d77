"""Whether pairs or groups differ, with a word wherever another interval on the page says otherwise."""

from collections.abc import Iterator

import pandas as pd

from kappa_cli.classical.result import Agreement
from kappa_cli.present.reliability.layout import ResultTable, p_value
from kappa_cli.present.report.material import LIMITS, Material
from kappa_cli.present.report.phrases import MAX_SPELLED_OUT, briefly, scope
from kappa_cli.present.words import direction, estimate, estimates, number

QUANTITIES = {"pair": "difference", "group": "group_difference"}
"""By the side that is compared: the name in kappa.csv."""
KEYS = ["category", "pair", "group", "minus"]
MAX_ROWS = 210
"""Every comparison of fifteen pairs, in two groups."""
UNADJUSTED = "The intervals are not adjusted for the number of comparisons."
RIVALS = {
    "Typical subject": (
        "In a typical subject",
        "That counts all subjects alike, while kappa over all epochs leans on those with most events.",
    ),
    "Classical": (
        "By the classical test",
        "The two measure one difference with different errors, so rest no claim on either alone.",
    ),
}
"""By the heading of its column: how a sentence names it, and why it can give another verdict."""


def _modelled(material: Material, side: str, kind: str) -> pd.DataFrame:
    """Groups are compared on each category too, since a gap in one can hide in the whole scale."""
    rows = material.rows(QUANTITIES[side], kind, material.fellows if side == "group" else ())
    return rows.rename(columns={f"minus_{side}": "minus"})


def _classical(material: Material, side: str, table: str) -> pd.DataFrame:
    """The `differences` or `tests` of the modelled kappa, under the names that the model's rows have."""
    results: dict[str, Agreement] = (
        material.by_group if side == "group" else {"": material.observed.agreement}
    )
    rows = pd.concat(
        getattr(result, table).pipe(lambda own, name=name: own.assign(category=name or own["category"]))
        for name, result in results.items()
    )
    wanted = rows["coefficient"] == rows["category"].map(material.statistic)
    wanted &= rows["between"] == {"pair": "raters", "group": "group"}[side]
    return rows[wanted].rename(columns=LIMITS | {"versus": "minus"})


def _turned(rows: pd.DataFrame, side: str) -> pd.DataFrame:
    limits = {"q50": -rows["q50"], "q2.5": -rows["q97.5"], "q97.5": -rows["q2.5"]}
    return rows.assign(**{side: rows["minus"], "minus": rows[side]}, **limits)


def _rivals(material: Material, side: str, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Their rows for the same comparisons, by the index of `rows`. `apart` marks another verdict."""
    classical = _classical(material, side, "differences").dropna(subset="q2.5")
    tables = _modelled(material, side, "typical"), pd.concat([classical, _turned(classical, side)])
    own = rows[KEYS].assign(way=direction(rows)).reset_index()
    merged = [own.merge(table, on=KEYS).set_index("index") for table in tables]
    return {
        name: one.assign(apart=direction(one) != one["way"]) for name, one in zip(RIVALS, merged, strict=True)
    }


def difference_tables(material: Material) -> Iterator[ResultTable]:
    for side in QUANTITIES:
        if (found := _modelled(material, side, "pooled")).empty:
            continue
        rows = found[:MAX_ROWS]
        named = rows.assign(**{side: "(" + rows[side] + ") − (" + rows["minus"] + ")"})
        columns = {
            "": [", ".join(filter(None, row)) for row in named[KEYS[:-1]].to_numpy()],
            "Over all epochs": estimates(rows, "+"),
        }
        notes = pd.Series("", rows.index)
        for name, own in _rivals(material, side, rows).items():
            if len(own):
                columns[name] = [
                    *pd.Series(estimates(own, "+"), own.index).reindex(rows.index, fill_value="")
                ]
                notes[own.index[own["apart"]]] += "{} the verdict differs. {} ".format(*RIVALS[name])
        more = ". The rest are in kappa.csv" * (len(found) > MAX_ROWS)
        title = f"Differences in kappa between {side}s (95% interval){more}"
        yield ResultTable.of_columns(title, columns, list(notes.str.rstrip()))


def difference_answer(material: Material, side: str) -> str:
    rows = _modelled(material, side, "pooled")
    if side == "pair" and (rows["group"] == "").any():
        rows = rows[rows["group"] == ""]
    leading = rows["category"].isin([one.category for one in material.leading])
    sentences = [*_verdict(material, side, rows[leading])]
    if len(others := rows[~leading & (rows["category"] != "")]):
        sentences += ["By category:", *_verdict(material, side, others, spelled_out=0)]
    sentences += [UNADJUSTED] * bool(len(rows) > 1 and direction(rows).any())
    return " ".join(sentences)


def _verdict(
    material: Material, side: str, rows: pd.DataFrame, spelled_out: int = MAX_SPELLED_OUT
) -> Iterator[str]:
    if rows.empty:
        return
    told = briefly(material, rows)
    clear, unclear = told[direction(rows) != 0], told[direction(rows) == 0]
    higher = pd.concat([clear[clear["q50"] >= 0], _turned(clear[clear["q50"] < 0], side)]).sort_index()
    if len(rows) <= spelled_out:
        if len(clear):
            yield f"Yes: {'; '.join(_gap(row, side) for _, row in higher.iterrows())}."
        for _, row in unclear.iterrows():
            yield f"{'Not settled' if len(rows) > 1 else 'The data do not settle this'}: {_less(row, side)}."
    elif len(clear):
        only = rows["minus"].iloc[0] if side == "pair" and rows["minus"].nunique() == 1 else ""
        yield (
            f"{len(clear)} of {len(rows)} comparisons{f' with {only}' * bool(only)} show a difference. "
            f"At the widest, {_gap(higher.loc[higher['q50'].idxmax()], side)}."
        )
    else:
        widest = number(rows[["q2.5", "q97.5"]].abs().to_numpy().max())
        yield f"The data do not settle this: every interval includes zero, and the widest reaches {widest}."
    yield from _other_verdicts(material, side, rows)


def _both(row: pd.Series, side: str) -> tuple[str, str, str]:
    """The two that are compared, and what they share."""
    word = "for" if side == "pair" else "where"
    return f"{word} {row[side]}", f"{word} {row['minus']}", scope(row, side)


def _gap(row: pd.Series, side: str) -> str:
    higher, lower, shared = _both(row, side)
    return f"kappa is higher {higher} than {lower}{',' * bool(shared)}{shared}, by {estimate(row)}"


def _less(row: pd.Series, side: str) -> str:
    first, second, shared = _both(row, side)
    return f"kappa {first} less that {second}{f',{shared},' * bool(shared)} is {estimate(row, '+')}"


def _other_verdicts(material: Material, side: str, rows: pd.DataFrame) -> Iterator[str]:
    for name, own in _rivals(material, side, rows).items():
        if apart := own["apart"].sum():
            opening, reason = RIVALS[name]
            if len(rows) > 1:
                yield f"{opening} the verdict differs in {apart}, marked under Differences."
            else:
                row = briefly(material, own).iloc[0]
                yield f"{opening} the verdict differs: {_less(row, side)}. {reason}"
    tests = _classical(material, side, "tests").query("test == 'hotelling' and df > 1")
    least = tests.loc[tests["category"].isin(rows["category"]), "p_value"].min()
    if pd.notna(least) and (least < 0.05) != direction(rows).any():
        finds = "does find a difference" if least < 0.05 else "finds no difference"
        yield f"A classical test of all {side}s at once {finds} (p: {p_value(least)})."
