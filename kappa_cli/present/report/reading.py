"""The methods' sentences on how files became ratings: the window, uncoded time and the clocks."""

from collections.abc import Iterator
from typing import Any

from kappa_cli.present.words import counted, duration_words, listed
from kappa_cli.results.run import Run

MAX_CLOCKS = 4
ORIGINS = {
    "reference": "the start of the reference's ratings",
    "first_row": "the first rating by any observer",
    "first_shared": "the first moment that the observers shared",
}


def reading_sentences(run: Run) -> list[str]:
    data = run.study["data"]
    sources = [data | source for source in data.get("sources") or [{}]]
    sentences = [text for source in sources for text in _of_source(source)]
    if data.get("recordings"):
        sentences.append(
            "A table of recordings gave, where it had them, each one's start, end and observers."
        )
    if origin := data.get("origin") or (run.packed and run.packed.labels.origins and "reference"):
        sentences.append(f"Time ran from {ORIGINS.get(origin, origin)}.")
    if data.get("skip"):
        sentences.append(f"The first {duration_words(data['skip'])} of each recording were left out.")
    for name, members in (run.packed.labels.consensus if run.packed else {}).items():
        sentences.append(
            f"“{name}” was the majority of {listed(members)}, without any member that it was compared with."
        )
    return list(dict.fromkeys([*sentences, _clocks(data.get("clocks") or [])]))


def _of_source(source: dict[str, Any]) -> Iterator[str]:
    whose = f" of {source['observer_name']}" if source.get("observer_name") else ""
    window = source.get("window")
    if window == "coded":
        yield f"The window of observation{whose} ran from the first coded bout to the last."
    elif window and window.get("markers"):
        yield f"The window of observation{whose} ran between the markers {listed(window['markers'])}."
    elif window:
        start, end = (
            window.get(key) or f"the time in the column {window[f'{key}_column']}" for key in ("start", "end")
        )
        yield f"The window of observation{whose} ran from {start} to {end}."
    if uncoded := source.get("uncoded"):
        meaning = {"negative": "the behaviour's absence", "missing": "not rated"}.get(uncoded, f"“{uncoded}”")
        yield f"Uncoded time{whose} within the window counted as {meaning}."


def _clocks(clocks: list[dict[str, Any]]) -> str:
    if not clocks:
        return "No clock was corrected."
    if len(clocks) <= MAX_CLOCKS:
        return f"Added to the clocks were: {'; '.join(map(_clock, clocks))}."
    offsets, drifts = ([abs(clock.get(key) or 0) for clock in clocks] for key in ("offset", "drift"))
    jumps = sum(len(clock.get("jumps") or ()) for clock in clocks)
    return (
        f"The study file lists {len(clocks)} clock corrections, with offsets of up to {max(offsets):g} s, "
        f"drifts of up to {3600 * max(drifts):.3g} s an hour, and {counted(jumps, 'jump')}."
    )


def _clock(clock: dict[str, Any]) -> str:
    changes = [f"{clock['offset']:+g} s"] if clock.get("offset") else []
    changes += [f"{3600 * clock['drift']:+.3g} s an hour"] if clock.get("drift") else []
    changes += [f"{jump['by']:+g} s from {jump['at']} on" for jump in clock.get("jumps") or ()]
    where = ", ".join(filter(None, map(clock.get, ("subject", "recording"))))
    return f"{listed(changes or ['nothing'])} for {clock['observer']}" + f" ({where})" * bool(where)
