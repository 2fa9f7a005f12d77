"""`kappa inspect`, and the checks that every fit makes of its data."""

from collections.abc import Iterator

from kappa_cli.counts.kappa import REVERSED_BELOW
from kappa_cli.inspection.alignment import Alignment, align
from kappa_cli.inspection.bouts import bout_lengths, suggest_interval
from kappa_cli.inspection.corrections import corrections
from kappa_cli.inspection.observed import observed_agreement
from kappa_cli.inspection.result import Inspection, Observed
from kappa_cli.pipeline.load import StudyData
from kappa_cli.ratings.remarks import some
from kappa_cli.study.study import Study


def inspect_data(study: Study, data: StudyData) -> Inspection:
    counts, ratings = data.counts[0], data.ratings
    pooled, subjects = observed_agreement(counts)
    names = dict(zip(study.pairs, counts.pair_names, strict=True))
    aligned = {pair: align(ratings, pair, name) for pair, name in names.items()} if ratings else {}
    bouts = bout_lengths(ratings) if ratings else []
    lines = {pair: one.lines for pair, one in aligned.items()}
    return Inspection(
        account=data.account,
        epoch_s=counts.epoch_s,
        pairs=list(study.pairs),
        pooled=pooled,
        subjects=subjects,
        bouts=bouts,
        suggested_interval_s=suggest_interval(ratings, bouts, study.pairs[0][0]) if ratings else None,
        lags=[lag for one in aligned.values() for lag in one.lags],
        profiles=[one.profile for one in aligned.values()],
        corrections=corrections(study, ratings, lines) if ratings and any(lines.values()) else [],
        warnings=[
            *data.account.warnings,
            *_reversed_labels(pooled),
            *(_misaligned(pair, one) for pair, one in aligned.items() if one.material),
        ],
    )


def _reversed_labels(pooled: list[Observed]) -> Iterator[str]:
    for one in pooled:
        if one.kappa is not None and one.kappa < REVERSED_BELOW:
            yield (
                f"{one.pair}: kappa is {one.kappa:.2f}, well below chance. One observer's labels may be "
                "reversed: check positive, negative and threshold."
            )


def _misaligned(pair: tuple[str, str], alignment: Alignment) -> str:
    lags = [lag for lag in alignment.lags if lag.convincing]
    who = (
        f"{len(lags)} subjects"
        if len(lags) > 8
        else f"subject{'s' * (len(lags) > 1)} {some(alignment.lines)}"
    )
    drifts = any(lag.drift_s_per_h for lag in lags)
    fault = "drifts against" if drifts else "is out of step with"
    danger = ", and drift looks like a trend in agreement" if drifts else ""
    return (
        f"{pair[1]} {fault} {pair[0]} in {who}. Aligning the clocks would take pooled kappa from "
        f"{alignment.kappa:.2f} to {alignment.profile.kappa_aligned:.2f}{danger}. "
        "`kappa inspect` prints the offsets to declare."
    )
