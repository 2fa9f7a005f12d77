"""One scale for all the sources, and what each one's labels mean on it."""

import re
from collections.abc import Iterable, Mapping, Sequence

from kappa_cli.inspection.starter.draft import Content, Key, choose
from kappa_cli.ratings.codebook import YES_AND_NO
from kappa_cli.read.files import natural_order
from kappa_cli.read.formats.stages import NOT_SCORED, stage_of
from kappa_cli.study.labels import looks_missing, strict_label
from kappa_cli.study.source import MAX_CATEGORIES

SLEEP_SCALES = (
    {"Wake": "Wake", "N1": "N1", "N2": "N2", "N3": "N3 Deep", "REM": "REM"},
    {"Wake": "Wake", "Light": "Light N1 N2", "Deep": "Deep N3", "REM": "REM"},
    {"Wake": "Wake", "NREM": "NREM Light Deep N1 N2 N3", "REM": "REM"},
    {"Wake": "Wake", "Sleep": "Sleep REM NREM Light Deep N1 N2 N3"},
)
"""From fine to coarse, with the stages that each category takes in."""
NUMBERINGS = (
    {"0": "Wake", "1": "Sleep"},
    {"0": "Sleep", "1": "Wake"},
    {"0": "Wake", "1": "Light", "2": "Deep", "3": "REM"},
    {"0": "Wake", "1": "N1", "2": "N2", "3": "N3", "4": "REM"},
    {"0": "Wake", "1": "N1", "2": "N2", "3": "N3", "4": "N3", "5": "REM"},
    {"5": "Wake", "3": "N1", "2": "N2", "1": "N3", "4": "REM"},
)
"""Ways in which programs number the stages."""
UNSEEN = re.compile(r"(?i)-1|out\W?of\W?(view|sight|frame)|(not\W?|in)visible|uncodable")
MOST_CODES = 12
"""More numbers than this are measurements."""
Stages = Mapping[str, str | None]


def label_keys(contents: Sequence[Content]) -> list[list[Key]]:
    """For each source."""
    if any(one.is_counts for one in contents):
        return [[] for _ in contents]
    if any(_is_measured(one) for one in contents):
        return [_two_sides(one) for one in contents]
    if any(one.parts for one in contents):
        choices = [own for one in contents for own in one.parts.values() if len(own) <= MAX_CATEGORIES]
        key = choose("categories", "the labels that go with that choice", *_distinct(choices))
        return [[key] for _ in contents]
    if found := _as_sleep(contents):
        return found
    return [
        [*keys, *_missing(one.labels)] for one, keys in zip(contents, _as_they_are(contents), strict=True)
    ]


def _distinct[T](items: Iterable[T]) -> list[T]:
    return list({repr(item): item for item in items}.values())


def _are_numbers(labels: Iterable[str]) -> bool:
    return all(re.fullmatch(r"-?[\d.,]+", label) for label in labels)


def _is_measured(content: Content) -> bool:
    if not content.vocabularies:
        return not (content.parts or content.bouts)
    return len(content.labels) > MOST_CODES and _are_numbers(content.labels) and not content.bouts


def _two_sides(content: Content) -> list[Key]:
    if _is_measured(content):
        return [choose("threshold", "the numbers that count as positive", {"at_least": 100}, {"below": 100})]
    labels = _rated(content.labels)
    return _yes_and_no(labels) or [
        choose("positive", "the labels that go with the threshold", *([label] for label in labels)),
        Key("other_labels", "negative"),
        *_missing(content.labels),
    ]


def _is_unrated(label: str) -> bool:
    """'none' is as often a behaviour, and the reader asks if it is not listed."""
    return bool(UNSEEN.fullmatch(label)) or (looks_missing(label) and strict_label(label) != "none")


def _rated(labels: Iterable[str]) -> list[str]:
    return [label for label in labels if not _is_unrated(label)]


def _missing(labels: Iterable[str]) -> list[Key]:
    unrated = list(filter(_is_unrated, labels))
    return [
        choose("missing", "whether these mean 'not rated'; if not, list them as categories", unrated)
    ] * bool(unrated)


def _yes_and_no(labels: Sequence[str]) -> list[Key]:
    spelled = {strict_label(label): label for label in labels}
    for yes, no in YES_AND_NO.items():
        if spelled and set(spelled) <= {yes, no}:
            return [Key("positive", [spelled.get(yes, yes)]), Key("negative", [spelled.get(no, no)])]
    return []


def _as_they_are(contents: Sequence[Content]) -> list[list[Key]]:
    """Labels that are spelled alike are one category. Those of another vocabulary are the user's to map."""
    words = [{label: one.meaning(label) or label for label in _rated(one.labels)} for one in contents]
    if all(_yes_and_no(list(own.values())) for own in words):
        return [_yes_and_no(list(own)) for own in words]
    lead = max(words[:2], key=lambda own: not _are_numbers(own.values())) or max(words, key=len)
    known = set(map(strict_label, lead.values()))
    alike = [
        set(map(strict_label, own.values())) <= known
        or (
            bool(known & set(map(strict_label, own.values())))
            and one.meanings == contents[words.index(lead)].meanings
        )
        for one, own in zip(contents, words, strict=True)
    ]
    spelled = {
        strict_label(word): word
        for own, same in zip(words, alike, strict=True)
        if same
        for word in own.values()
    }
    names = sorted(spelled.values(), key=natural_order)
    if not names:
        return [[] for _ in contents]
    if len(names) > MAX_CATEGORIES:
        question = f"at most {MAX_CATEGORIES} of the {len(names):,} labels"
        return [
            [choose("categories", question, names[:20]), Key("other_labels", "negative")] for _ in contents
        ]
    if len(names) == 1 and all(alike):
        return [[Key("positive", list(own) or names)] for own in words]
    return [
        [_mapping(own, names) if same else _open_mapping(own, names)]
        for own, same in zip(words, alike, strict=True)
    ]


def _grouped(words: Mapping[str, str], names: Sequence[str]) -> dict[str, list[str]]:
    return {
        name: [label for label in words if strict_label(words[label]) == strict_label(name)] for name in names
    }


def _mapping(words: Mapping[str, str], names: list[str]) -> Key:
    return Key(
        "categories", names if all(label == word for label, word in words.items()) else _grouped(words, names)
    )


def _open_mapping(words: Mapping[str, str], names: list[str]) -> Key:
    listed = ", ".join(label if label == word else f"{label} ({word})" for label, word in words.items())
    return choose("categories", f"put each of {listed} in its category", _grouped(words, names))


def _as_sleep(contents: Sequence[Content]) -> list[list[Key]] | None:
    """On the finest scale that every observer tells apart."""
    stages = [{label: one.meaning(label) or stage_of(label) for label in one.labels} for one in contents]
    known = {stage for members in SLEEP_SCALES[-1].values() for stage in members.split()}
    named = [{label: stage for label, stage in own.items() if stage in known} for own in stages]
    is_named = [
        ("Wake" in own.values() and len(own) > max(len(every) / 2, 1)) or len(own) == len(every) > 0
        for own, every in zip(named, stages, strict=True)
    ]
    numberings = [
        [] if done else _numberings(one.labels) for one, done in zip(contents, is_named, strict=True)
    ]
    has_wake = any(done and "Wake" in own.values() for done, own in zip(is_named, named, strict=True))
    if not has_wake or not all(done or ways for done, ways in zip(is_named, numberings, strict=True)):
        return None
    used = [
        {own.get(label) for label in labels}
        for one, own in zip(contents, named, strict=True)
        for labels in one.vocabularies
    ]
    used += [set(ways[0].values()) for ways in numberings if ways]
    # An observer who gives stages but at times only 'asleep' did not stage those times.
    needed = {
        stage
        for own in used
        for stage in own
        if stage and not (stage == "Sleep" and own & {"REM", "Light", "Deep", "N2"})
    }
    scale = next(one for one in SLEEP_SCALES if needed <= set(" ".join(one.values()).split()))
    return [
        _staged(every, scale) if done else _numbered(one.labels, ways, scale)
        for one, every, done, ways in zip(contents, stages, is_named, numberings, strict=True)
    ]


def _numberings(labels: Sequence[str]) -> list[Stages]:
    codes = {
        label: strict_label(label)
        for label in labels
        if not _is_unrated(label) and label not in ("6", "7", "8", "9")
    }
    fitting = [way for way in NUMBERINGS if codes and set(codes.values()) <= set(way)]
    fitting = [way for way in fitting if len(way) <= len(fitting[0]) + 1]
    return _distinct({label: way[code] for label, code in codes.items()} for way in fitting)


def _on_scale(stages: Stages, scale: Mapping[str, str]) -> dict[str, list[str]]:
    return {
        name: [label for label in stages if stages[label] in members.split()]
        for name, members in scale.items()
    }


def _staged(stages: Stages, scale: Mapping[str, str]) -> list[Key]:
    categories = _on_scale(stages, scale)
    left = [label for label in stages if not any(label in own for own in categories.values())]
    keys = [Key("categories", categories)]
    if all(stages[label] in (NOT_SCORED, "Sleep") for label in left):
        return keys + [Key("missing", left, "these give no stage")] * bool(left)
    return [*keys, choose("missing", "whether these give no stage; if they do, move them above", left)]


def _numbered(labels: Sequence[str], ways: Sequence[Stages], scale: Mapping[str, str]) -> list[Key]:
    left = [label for label in labels if label not in ways[0]]
    choices = _distinct(_on_scale(way, scale) for way in ways)
    keys = [choose("categories", "what the numbers mean, which varies between programs", *choices)]
    return keys + [choose("missing", "whether these give no stage", left)] * bool(left)
