"""What a plain table says of itself, as the keys of a study file."""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from kappa_cli.errors import InputError
from kappa_cli.inspection.starter.columns import (
    MARKER,
    OBSERVER,
    labels_in,
    named,
    open_window,
    recordings_in,
)
from kappa_cli.inspection.starter.draft import Content, Key, choose
from kappa_cli.inspection.starter.seen import Seen, joined
from kappa_cli.read.formats.stages import stage_of
from kappa_cli.read.times.parse import SECOND, UnclearTime, parse_times
from kappa_cli.study.labels import name_key, normalise_label
from kappa_cli.study.layout import TimeKeys
from kappa_cli.study.source import MAX_CATEGORIES
from kappa_cli.study.units import UNIT_SECONDS

UNIT = r"([(\[]?(s|sec|secs|seconds|ms|msec|milliseconds|min|minutes|h|hours|frame|sample)[)\]]?)?"
SUBJECT = "(subject|subj|participant|patient|animal|person|mouse|child)(id|no|number|code)?|[sp]?id"
RECORDING = "(night|recording|session|visit|observation|trial)(id|no|number)?"
OTHER_ID = "(?!valid).*id|(video|file|media|clip)(name|file)?"
ROLES = {
    "observer": (OBSERVER,),
    "recording": (RECORDING,),
    "end": (f"(end|stop|to|offset|finish)(time)?{UNIT}",),
    "duration": (f"(duration|interval|length){UNIT}",),
    "time": (
        f"(start|from|onset|begin)(time)?{UNIT}",
        f"(time|timestamp|datetime|t|elapsed|clock){UNIT}",
        "s|secs?|seconds?|ms|min|minutes?",
        "(epoch|frame|sample|interval)(no|number)?",
    ),
    "date": ("date",),
    "rating": (
        "behaviou?r|rating|label|state|stage|posture",
        "code|score|value|type|event|activity|description",
    ),
}
"""For each role, patterns of column names, the surest first."""
Roles = dict[str, str]


def describe_tables(files: Sequence[Seen], alone: bool) -> Content:
    """Files that are `alone` must hold the observers."""
    rows, layout = joined(files), next(one.layout for one in files if one.content)
    roles = _roles(rows) if layout.get("header", True) else _roles_by_place(rows)
    bouts = "time" in roles and bool(roles.keys() & {"end", "duration", "start_stop"})
    content = Content([Key(*item) for item in layout.items()], bouts=bouts, fills_gaps=bouts)
    _add_ids(content, rows, roles, alone)
    ids = [roles[role] for role in ("subject", "recording") if role in roles]
    content.recordings = recordings_in(rows, ids, len(files)) if ids else []
    rest = [name for name in rows if name not in roles.values()]
    if ids:
        varies = rows.groupby(ids, observed=True)[rest].nunique().max() > 1
        fixed = [name for name in rest if not varies[name] and rows[name].nunique() > 1]
        content.covariates = fixed if len(rest) - len(fixed) > 1 or "observer" in roles else []
    rest = [name for name in rest if name not in content.covariates]
    if counted := [(a, b) for a, b in permutations(rest[:30], 2) if f"{a}_{b}" in rest and "n" in rest]:
        content.keys += [Key("shape", "counts"), *_times(rows, roles, "time")]
        content.keys.append(choose("epoch", "how long each of the n ratings lasts", "1s"))
        content.observers = list(dict.fromkeys(name for pair in counted for name in pair))
        return content
    content.keys += _bout_keys(rows, roles) if bouts else _times(rows, roles, "time")
    _add_ratings(content, rows, roles, rest)
    return content


def _roles(rows: pd.DataFrame) -> Roles:
    roles: Roles = {}
    for role, patterns in ROLES.items():
        if found := named((name for name in rows if name not in roles.values()), *patterns):
            roles[role] = found[0]
    if "time" not in roles:
        clocks = (name for name, cells in rows.items() if re.search(r"\d:\d\d", cells.iloc[0]))
        if name := roles.pop("date", None) or next(clocks, None) or roles.pop("duration", None):
            roles["time"] = str(name)
    for name, cells in rows.items():
        said = {re.sub("state ", "", text.lower()) for text in cells[:200].unique()}
        if {"start", "stop"} <= said <= {"start", "stop", "point"}:
            roles = {
                role: own for role, own in roles.items() if role not in ("end", "duration") and own != name
            }
            roles["start_stop"] = str(name)
    return roles


def _roles_by_place(rows: pd.DataFrame) -> Roles:
    """With no names to go by, a time is a column that mostly rises, and an end one that follows it."""
    numbers = {
        name: pd.to_numeric(cells[:500].astype("str"), errors="coerce") for name, cells in rows.items()
    }
    rising = [str(name) for name, own in numbers.items() if (own.diff() > 0).mean() > 0.6]
    rising += [str(name) for name, cells in rows.items() if re.search(r"\d:\d\d", cells.iloc[0])]
    return dict(zip(("time", "end"), rising, strict=False)) if len(rows.columns) > 1 else {}


def _add_ids(content: Content, rows: pd.DataFrame, roles: Roles, alone: bool) -> None:
    free = [name for name in rows if name not in roles.values()]
    sure, likely = named(free, SUBJECT), named(free, OTHER_ID)
    # A column of ratings, such as one called video, changes far more often than one of ids.
    steady = [name for name in free if _comes_in_blocks(rows[name])]
    likely = [name for name in likely if name in steady or name_key(name).endswith("id")]
    candidates = sure or [*filter(None, [roles.pop("recording", None)]), *likely]
    if not candidates and "time" in roles:
        candidates = [
            name
            for name in steady
            if rows[[name, roles["time"]]].duplicated().sum() < rows[roles["time"]].duplicated().sum() / 2
        ]
    if candidates:
        roles["subject"] = candidates[0]
        is_sure = len(sure) == 1
        content.ids["subject"] = (
            Key("subject", sure[0]) if is_sure else choose("subject", "the column of subjects", *candidates)
        )
    if "recording" in roles:
        content.ids["recording"] = Key("recording", roles["recording"])
    if "observer" in roles:
        content.observers = labels_in(rows[roles["observer"]])
        content.ids["observer"] = Key("observer", roles["observer"])
    elif alone and "time" in roles and (found := _tell_rows_apart(rows, roles, content.bouts)):
        roles["observer"], content.observers = found[0], labels_in(rows[found[0]])
        content.ids["observer"] = choose("observer", "the column that says who rated", *found)


def _comes_in_blocks(cells: pd.Series) -> bool:
    values = cells.nunique()
    return 1 < values <= len(cells) / 2 and np.count_nonzero(np.diff(pd.factorize(cells)[0])) < 3 * values


def _tell_rows_apart(rows: pd.DataFrame, roles: Roles, bouts: bool) -> list[str]:
    """The columns that may say who rated: never one of paths."""
    keys = [roles[role] for role in ("subject", "recording", "date", "time") if role in roles]
    free = [
        name for name in rows if name not in roles.values() and 1 < rows[name].nunique() <= MAX_CATEGORIES
    ]
    free = [name for name in free if not re.search(r"[/\\]|\.\w{3}$", rows[name].iloc[0])]
    if bouts:
        return [
            name
            for name in free
            if "rating" in roles
            and rows.groupby(roles.get("subject", name), observed=True)[name].nunique().median() > 1
        ]
    keyed = rows.reset_index(names="")
    twins = keyed.duplicated(["", *keys]).sum()
    return [
        name
        for name in free
        if twins > len(rows) / 4 and keyed.duplicated(["", *keys, name]).sum() < twins / 20
    ]


def _times(rows: pd.DataFrame, roles: Roles, key: str) -> list[Key]:
    if "time" not in roles:
        comment = "no column of times was found"
        return [Key("shape", "sequence", comment), choose("epoch", "how long each row lasts", "30s", "1s")]
    name = roles["time"]
    texts = rows[name].drop_duplicates().astype("str")
    if "date" in roles and re.fullmatch(r"\d+:[\d:.,]+( ?[apAP][mM])?", texts.iloc[0]):
        both = rows[[roles["date"], name]].drop_duplicates().astype("str")
        return [Key(key, [roles["date"], name]), *_time_form(both.iloc[:, 0] + " " + both[name], name)]
    return [Key(key, name), *_time_form(texts[texts != ""], name)]


def _time_form(texts: pd.Series, name: str) -> list[Key]:
    unit = next((word for word in re.findall(r"[a-z]+", name.lower())[-1:] if word in UNIT_SECONDS), None)
    try:
        times = parse_times(
            texts.reset_index(drop=True), TimeKeys(time_unit=UNIT_SECONDS.get(unit or "")), str
        )
    except UnclearTime as error:
        fitting = [
            one
            for one in error.choices
            if "%" not in one or pd.to_datetime(texts, format=one, errors="coerce").notna().all()
        ]
        if len(fitting) == 1 and "%" in fitting[0]:
            return [Key(error.key, fitting[0])]
        return [choose(error.key, error.problem.rstrip("."), *(fitting or error.choices))]
    except InputError:
        return []
    if times.kind != "elapsed" or ":" in texts.iloc[0]:
        return []
    if unit:
        return [Key("time_unit", unit)]
    question = f"what 1 means in '{name}', which goes up to {times.us.max() / SECOND:.10g}"
    if re.search("epoch|frame|sample|interval", name_key(name)):
        return [choose("time_unit", question, "30s", "1/25s", "1/30s")]
    long_steps = (
        np.median(np.diff(np.unique(times.us)[:1000], append=0)) >= 100 * SECOND
        and not (times.us % SECOND).any()
    )
    return [choose("time_unit", question, *(("ms", "s") if long_steps else ("s", "ms")), "min")]


def _bout_keys(rows: pd.DataFrame, roles: Roles) -> list[Key]:
    ending = next(role for role in ("start_stop", "end", "duration") if role in roles)
    return [
        Key("shape", "bouts"),
        *_times(rows, roles, "start"),
        Key(ending, roles[ending]),
    ]


def _add_ratings(content: Content, rows: pd.DataFrame, roles: Roles, rest: list[str]) -> None:
    columns = [*rest, *filter(None, [roles.get("rating")])]
    labels = {name: found for name in rows if name in columns and (found := labels_in(rows[name]))}
    sets = {
        name: {stage_of(one) or normalise_label(one) for one in own}
        for name, own in labels.items()
        if len(own) <= MAX_CATEGORIES
    }
    raters = [name for name in sets if any(sets[name] & sets[other] for other in sets if other != name)]
    if not content.bouts and "observer" not in roles and len(raters) > 1:
        content.observers, content.vocabularies = raters, [labels[name] for name in raters]
        return
    rating = roles.get("rating") or (rest[0] if len(rest) == 1 else None)
    if rating:
        content.keys.append(Key("rating", rating))
    elif rest:
        content.keys.append(choose("rating", "the column of labels", *rest[:20]))
        content.parts = {name: labels.get(name, []) for name in rest[:20]}
    markers = [label for label in labels.get(rating or "", ()) if content.bouts and MARKER.fullmatch(label)]
    if rating:
        parts = (
            rows.groupby(roles["observer"], observed=True)[rating]
            if "observer" in roles
            else [("", rows[rating])]
        )
        content.vocabularies = [[one for one in labels_in(own) if one not in markers] for _, own in parts]
    if content.bouts:
        content.keys += _watching(rows, roles, markers)


def _watching(rows: pd.DataFrame, roles: Roles, markers: list[str]) -> list[Key]:
    start, last = (
        pd.to_numeric(rows[roles.get(role, roles["time"])].astype("str"), errors="coerce")
        for role in ("time", "end")
    )
    if "end" not in roles and "duration" in roles:
        last = start + pd.to_numeric(rows[roles["duration"]].astype("str"), errors="coerce")
    ends = rows[roles["end"]].astype("str") if "end" in roles else last
    following = (rows[roles["time"]].astype("str") if "end" in roles else start).shift(-1)
    keys = [Key("epoch", "0.1s" if (start % 1 > 0).any() else "1s", "the step on which bouts are compared")]
    keys += [Key("ignore", markers, "these look like markers, not behaviours")] if markers else []
    if (ends == following).mean() > 0.7:
        return [*keys, Key("uncoded", "missing", "each bout starts as the last ends, so a gap was not rated")]
    if last.isna().all():
        start, last = (rows[roles.get(role, roles["time"])].astype("str") for role in ("time", "end"))
    return [
        *keys,
        choose("uncoded", "what time outside every bout means", "negative", "missing"),
        open_window(start, last.dropna(), [one for one in markers if one.lower() != "_default"]),
    ]
