"""What is left to say of files in a program's own format."""

from collections.abc import Sequence

import pandas as pd

from kappa_cli.inspection.starter.columns import OBSERVER, labels_in, named, open_window, recordings_in
from kappa_cli.inspection.starter.draft import Content, Key, choose
from kappa_cli.inspection.starter.seen import Seen, joined
from kappa_cli.read.export import Export
from kappa_cli.read.formats.format import Format
from kappa_cli.read.formats.stages import stage_of
from kappa_cli.read.spans import is_blank
from kappa_cli.study.labels import match_labels
from kappa_cli.study.source import MAX_CATEGORIES

OBSERVATION = "observation(id)?"
MEDIA = "Media"


def describe_exports(
    files: Sequence[Seen], known: Format, alone: bool, everyone: Sequence[Seen] = ()
) -> Content:
    """Files that are `alone` must hold the observers. `everyone` has the other observers' files too."""
    exports, rows = [one.content for one in files if isinstance(one.content, Export)], joined(files)
    content = Content([Key("format", known.name)], meanings=known.meanings, bouts="end" in rows)
    content.fills_gaps = any(one.uncoded == "negative" for one in exports)
    apart = [name for name in dict.fromkeys(name for one in exports for name in one.apart) if name in rows]
    rows, where = _preferred(rows, known)
    if observer := _observer_column(rows, apart, alone):
        content.ids["observer"], content.observers = Key("observer", observer), labels_in(rows[observer])
    if "subject" in rows:
        content.ids |= _ids(rows, observer, [one.frame for one in everyone])
        content.recordings = recordings_in(
            rows, [name for name in ("subject", "recording") if name in rows], len(files)
        )
    unrated = {label for one in exports for label in (*one.not_scored, *one.ignore)}
    if "label" in rows:
        unrated |= set(match_labels(labels_in(rows["label"]), unrated))
        rows = rows[~rows["label"].isin(unrated)]
        content.vocabularies = [labels_in(rows["label"])]
    else:
        numbers = [
            name
            for name in rows
            if pd.to_numeric(rows[name][:20].astype("str"), errors="coerce").notna().all()
        ]
        content.keys.append(choose("rating", "the column to compare", *numbers[1:]))
    for column in (name for name in apart if name != observer and not named([name], "subject")):
        where = _split_by(column, rows, content, everyone, unrated) or where
    content.keys += [*filter(None, [where]), *_times(rows, content, any(one.epoch_s for one in exports))]
    return content


def _preferred(rows: pd.DataFrame, known: Format) -> tuple[pd.DataFrame, Key | None]:
    if not known.prefers or known.prefers.column not in rows:
        return rows, None
    column, start, reason = known.prefers
    values = labels_in(rows[column])
    kept = [value for value in values if value.lower().startswith(start)]
    if len(kept) in (0, len(values)):
        return rows, None
    return rows[rows[column].isin(kept)], choose("where", reason, {column: kept})


def _observer_column(rows: pd.DataFrame, apart: Sequence[str], alone: bool) -> str | None:
    """A variable such as Coder; or, with nobody else to compare with, the tiers or the devices."""
    variables = [name for name in named(rows, OBSERVER) if name != "tier"]
    others = [name for name in apart if alone and not named([name], "subject")]
    return next((name for name in (*variables, *others) if len(labels_in(rows[name])) > 1), None)


def _ids(rows: pd.DataFrame, observer: str | None, everyone: Sequence[pd.DataFrame]) -> dict[str, Key]:
    if not (observations := named(rows, OBSERVATION)):
        return {"subject": Key("subject", "subject", "as the files name them")}
    observation, comment = observations[0], ""
    parts = [own for _, own in rows.groupby(observer, observed=True)] if observer else everyone
    if not _is_shared(observation, parts) and _is_shared(MEDIA, parts):
        observation, comment = MEDIA, "the coders name their observations differently, but share the media"
    if "recording" not in rows:
        return {"subject": Key("subject", observation, comment)}
    (who,) = named([name for name in rows if name != "subject"], "subject")
    subject = Key("subject", who)
    if rows[observation].nunique() > 1 and rows.groupby(who, observed=True)[observation].nunique().max() > 1:
        question = f"{who} if a name means the same individual in every observation, and both columns if not"
        subject = choose("subject", question, who, [observation, who])
    return {"subject": subject, "recording": Key("recording", observation, comment)}


def _is_shared(column: str, parts: Sequence[pd.DataFrame]) -> bool:
    values = [value for own in parts if column in own for value in labels_in(own[column])]
    return len(set(values)) < len(values)


def _split_by(
    column: str, rows: pd.DataFrame, content: Content, everyone: Sequence[Seen], unrated: set[str]
) -> Key | None:
    """Tiers or devices that one observer's file holds side by side."""
    # Each observer is offered the same tiers, also one that it left empty.
    by_all = rows[rows["label"] != ""]
    if everyone and column in (theirs := joined(everyone)):
        by_all = theirs[(theirs["label"] != "") & theirs[column].isin(rows[column].unique())]
    if not (by_all.groupby(level=0)[column].nunique() > 1).any():
        return None
    parts = {
        str(name): labels_in(own[~own.isin(unrated)])
        for name, own in by_all.groupby(column, observed=True, sort=False)["label"]
    }
    if column == "tier" and min(map(len, parts.values())) > MAX_CATEGORIES / 3:
        content.keys.append(Key("rating", column, "the texts are a transcript, so who speaks is compared"))
        content.vocabularies = [list(parts)]
        return None
    if len(set(map(tuple, parts.values()))) > 1 and not all(map(stage_of, content.labels)):
        content.parts = parts
    return choose("where", f"the {column} to compare", *({column: name} for name in parts))


def _times(rows: pd.DataFrame, content: Content, has_epoch: bool) -> list[Key]:
    keys = []
    if "start" not in rows and not has_epoch:
        keys.append(choose("epoch", "how long each line lasts", "30s", "20s", "4s"))
    elif content.bouts and not has_epoch and rows["start"].dtype.kind == "f":
        lengths = rows["end"] - rows["start"]
        keys += [Key("epoch", "0.01s", "the step on which bouts are compared")] * bool(
            lengths[lengths > 0].median() < 0.5
        )
    if content.fills_gaps and len(rows) and ("window_end" not in rows or is_blank(rows["window_end"]).any()):
        keys.append(open_window(rows["start"].dropna(), rows["end"].dropna()))
    return keys
