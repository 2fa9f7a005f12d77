"""An inspection as text for a terminal."""

from collections import Counter
from collections.abc import Iterator

from kappa_cli.inspection.result import Correction, Inspection, Observed, RecordingLag
from kappa_cli.messages import printable
from kappa_cli.present.text.columns import aligned, wrapped
from kappa_cli.present.words import counted, listed
from kappa_cli.present.yaml_text import flow
from kappa_cli.ratings.ratings import Recording
from kappa_cli.study.units import format_duration

UNDEFINED = "Kappa is undefined: both observers gave one and the same rating throughout."
CHANCE = "Chance could have produced this lag."
UNTESTED = "Too few transitions, or too little agreement, for a lag to show."
MAY_JUMP = "A jump cannot be ruled out."
OVERLAPPING = "Codes may overlap, so agreement and kappa are pooled over the codes here, to check the clocks."
MOST_PAIRS_IN_FULL = 10


def inspection_text(inspection: Inspection) -> str:
    lines = [*_rows(inspection)]
    if len(inspection.pairs) > MOST_PAIRS_IN_FULL:
        lines += _pairs_in_brief(inspection)
    else:
        for pair, pooled in zip(inspection.pairs, inspection.pooled, strict=True):
            lines += [*_recordings(inspection, pooled, *pair), *_categories(inspection, pooled, *pair)]
    lines += [*_bouts(inspection), *_clocks(inspection)]
    for warning in inspection.warnings:
        lines += wrapped(f"Warning: {warning}").splitlines()
    return "\n".join(map(printable, lines)).rstrip() + "\n"


def _length(seconds: float) -> str:
    if seconds < 600:
        return f"{seconds:.4g} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.2f} h"


def _kappa(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.3f}"


def _rows(inspection: Inspection) -> Iterator[str]:
    account = inspection.account
    for source in account.sources:
        yield source.name + (f" ({source.files:,} files)" if source.files > 1 else "")
        totals = {"rows read": source.rows, "used": source.used}
        totals |= {f"dropped: {reason}": rows for reason, rows in source.dropped.items()}
        yield from aligned([[label, f"{rows:,}"] for label, rows in totals.items()])
    recordings = {(one.subject, one.recording) for one in inspection.subjects}
    who = counted(len({subject for subject, _ in recordings}), "subject")
    if any(name for _, name in recordings):
        who = f"{counted(len(recordings), 'recording')} of {who}"
    yield f"{who}, compared on epochs of {format_duration(inspection.epoch_s)}."
    if alone := [f"{name} {epochs:,}" for name, epochs in account.unpaired.items() if epochs]:
        yield f"Epochs that an observer rated with no partner: {', '.join(alone)}."
    yield from account.notes
    if not inspection.scale.exclusive:
        yield OVERLAPPING
    yield ""


def _shares(one: Observed) -> list[str]:
    return [*(f"{share:.3f}" for share in (*(one.prevalence or ()), one.agreement)), _kappa(one.kappa)]


def _recordings(inspection: Inspection, pooled: Observed, first: str, second: str) -> Iterator[str]:
    lags = {(lag.subject, lag.recording): lag for lag in inspection.lags if lag.pair == pooled.pair}
    profile = next((one for one in inspection.profiles if one.pair == pooled.pair), None)
    own = [one for one in inspection.subjects if one.pair == pooled.pair]
    scale, notes = inspection.scale, []
    rows = [["Recording" if own[0].recording else "Subject", "Epochs", "Duration"]]
    rows[0] += [f"{first} +", f"{second} +"] * scale.binary + ["Agreement", "Kappa"]
    rows[0] += ["Lag", "Drift", "Aligned"] if profile else []
    for one in (*own, pooled):
        name = str(Recording(one.subject or "All", one.recording))
        rows.append([name, f"{one.epochs:,}", _length(one.duration_s), *_shares(one)])
        lag = lags.get((one.subject or "", one.recording))
        if profile:
            rows[-1] += _lag_cells(lag) if one.subject else ["", "", _kappa(profile.kappa_aligned)]
        notes.append(UNDEFINED if one.kappa is None else _lag_note(lag) if profile and one.subject else "")
    legend = [f"+ is the share of {scale.categories[scale.positive]} epochs"] * scale.binary
    legend += [f"a lag is how late {second} is"] if profile else []
    yield pooled.pair + (f" ({'; '.join(legend)})" if legend else "")
    yield from aligned(rows, notes)


def _lag_cells(lag: RecordingLag | None) -> list[str]:
    if lag is None:
        return ["-", "-", "-"]
    return [f"{round(lag.lag_s, 2) + 0.0:.6g} s", f"{lag.drift_s_per_h:.3g} s/h", _kappa(lag.kappa_aligned)]


def _lag_note(lag: RecordingLag | None) -> str:
    if lag is None or not lag.testable:
        return UNTESTED
    if not lag.convincing:
        notes = [CHANCE] * bool(lag.lag_s or lag.drift_s_per_h or lag.jumps)
        return " ".join(notes + [MAY_JUMP] * (not lag.jump_testable))
    jumps = [f"by {jump.by_s:+.6g} s at {_length(jump.at_s)}" for jump in lag.jumps]
    return f"The lag jumps {listed(jumps)}." if jumps else ""


def _categories(inspection: Inspection, pooled: Observed, first: str, second: str) -> Iterator[str]:
    if rows := [[one.category, *_shares(one)] for one in inspection.categories if one.pair == pooled.pair]:
        yield f"{pooled.pair}, each category against the rest (with each observer's share of it)"
        yield from aligned([["Category", first, second, "Agreement", "Kappa"], *rows])


def _pairs_in_brief(inspection: Inspection) -> Iterator[str]:
    recordings = Counter(one.pair for one in inspection.subjects)
    late = Counter(lag.pair for lag in inspection.lags if lag.convincing)
    after = {profile.pair: _kappa(profile.kappa_aligned) for profile in inspection.profiles}
    rows = [["Pair", "Recordings", "Duration", "Agreement", "Kappa", "Out of step", "Aligned"]]
    for one in inspection.pooled:
        clocks = [str(late[one.pair]), after[one.pair]] if after else ["-", "-"]
        rows.append(
            [one.pair, str(recordings[one.pair]), _length(one.duration_s), *_shares(one)[-2:], *clocks]
        )
    yield "Pairs (--format json gives each recording and category)"
    yield from aligned(rows)


def _bouts(inspection: Inspection) -> Iterator[str]:
    if inspection.suggested_interval_s is None:
        return
    yield "Bout lengths"
    rows = [
        [f"{one.observer}, {one.state}", f"{one.bouts:,}", *map(_length, one.quartiles_s)]
        for one in inspection.bouts
    ]
    yield from aligned([["", "Bouts", "25%", "Median", "75%"], *rows])
    yield f"Suggested interval: {format_duration(inspection.suggested_interval_s)}"
    yield ""


def clock_summary(inspection: Inspection) -> str:
    """What the check of the clocks found, and where it could find nothing."""
    if not inspection.profiles:
        return "Clocks cannot be checked from ready-made counts."
    compared = {(one.pair, one.subject, one.recording) for one in inspection.subjects}
    lags = {(lag.pair, lag.subject, lag.recording): lag for lag in inspection.lags if lag.testable}
    untested = {key[1:] for key in compared - lags.keys()}
    may_jump = {key[1:] for key, lag in lags.items() if not lag.jump_testable} - untested
    late = {key[1:] for key, lag in lags.items() if lag.convincing}
    reason = "too few transitions, or too little agreement"
    if not lags:
        return f"Clocks could not be checked: there are {reason}, for a lag to show."
    found = f"a lag, drift or jump beyond chance in {counted(len(late), 'recording')}"
    if not (untested or may_jump):
        clear = "no lag or drift beyond chance, and no jump between the first quarter and the last"
        return f"Clocks: {found if late else clear}."
    of_all = f"of {counted(len({key[1:] for key in compared}), 'recording')}"
    gaps = [f"in {len(untested):,} {of_all}"] * bool(untested)
    gaps += [f"for jumps in {len(may_jump):,} {'more' if untested else of_all}"] * bool(may_jump)
    cause = f"{'some pair has' if len(inspection.pairs) > 1 else 'there are'} {reason}"
    return (
        f"Clocks could not be checked {', nor '.join(gaps)}: {cause}. Where it had the power, the check "
        f"found {found if late else 'no fault'}."
    )


def _clocks(inspection: Inspection) -> Iterator[str]:
    yield from wrapped(clock_summary(inspection)).splitlines()
    if inspection.corrections:
        yield "If the clocks are at fault, put this under `data:`, in place of any `clocks` there:"
        yield "  clocks:"
        yield from (f"    - {flow(_declared(correction))}" for correction in inspection.corrections)
    elif any(lag.convincing for lag in inspection.lags):
        yield "No one set of corrections suits all the pairs, or those declared are better removed."
    yield ""


def _declared(correction: Correction) -> dict[str, object]:
    jumps = [{"at": format_duration(one.at_s), "by": format_duration(one.by_s)} for one in correction.jumps]
    keys = {
        "observer": correction.observer,
        "subject": correction.subject,
        "recording": correction.recording,
        "offset": format_duration(correction.offset_s) if correction.offset_s or not jumps else None,
        "drift": f"{correction.drift_s_per_h:g}s/h" if correction.drift_s_per_h else None,
        "jumps": jumps,
    }
    return {key: value for key, value in keys.items() if value}
