"""What may undermine the findings, the gravest first."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kappa_cli.bayes.model.methods import METHODS
from kappa_cli.counts.jackknife import nonzero
from kappa_cli.counts.table import Counts
from kappa_cli.present.report.material import Material
from kappa_cli.present.tables.table1 import APPROXIMATE, interval_words
from kappa_cli.present.text.inspection import clock_summary
from kappa_cli.present.words import counted, direction, listed, number

FEW_SUBJECTS = 20
MUCH_MISSING = 0.05
MANY_UNDEFINED = 0.1
SENSITIVE_KAPPA = 0.05


def caveats(material: Material) -> list[str]:
    return [
        *_sampling(material),
        *dict.fromkeys([*material.analysis.cautions, *material.run.cautions]),
        *(f"{category}: {reason}" for category, reason in material.run.skipped.items()),
        *_sensitivity(material),
        *_missing(material.analysis.counts),
        *_subjects(material),
    ]


def checks_made(material: Material) -> list[str]:
    """So that silence about a check is not left to be guessed at."""
    run, inspection = material.run, material.inspection
    overall = material.analysis.derived.overall_check()
    found = []
    if run.converged and not material.analysis.approximate:
        found.append("The sampler converged.")
    if not pd.isna(gap := (overall["observed"] - overall["implied"]).abs().max()):
        bound = max(np.ceil(gap * 1000), 1) / 1000
        found.append(f"The model's pooled kappa and the observed one differ by at most {bound:.3f}.")
    return [*found, clock_summary(inspection)]


def _sampling(material: Material) -> Iterator[str]:
    for analysis in material.run.analyses:
        if analysis.problems:
            yield (
                f"The {analysis.method} fit{f' of {analysis.category}' * bool(analysis.category)} at "
                f"{interval_words(analysis)} has not converged: "
                f"{'; '.join(analysis.problems)}. Do not report its numbers."
            )
    if material.analysis.approximate:
        yield APPROXIMATE
    if not METHODS[material.analysis.method].tempered:
        yield (
            "The published method takes a subject's intervals as independent, given that subject's level. "
            "Where ratings come in bouts, its 95% intervals are too narrow and it can find a trend that is "
            "not there. The robust method allows for this."
        )


def _sensitivity(material: Material) -> Iterator[str]:
    tables = [variant.typical for variant in material.variants.values() if variant.converged]
    if len(tables) < 2:
        return
    rows = pd.concat(tables)
    rows = rows.assign(direction=direction(rows))
    keys = ["group", "pair", "minus_pair", "minus_group"]
    medians = rows[rows["quantity"] == "kappa"].groupby(keys)["q50"]
    if (moved := (medians.max() - medians.min()).max()) > SENSITIVE_KAPPA:
        yield f"A typical subject's kappa moves by up to {number(moved)} between the analyses compared."
    for quantity, question in (("change", "agreement changes over time"), ("difference", "the pairs differ")):
        if (rows[rows["quantity"] == quantity].groupby(keys)["direction"].nunique() > 1).any():
            yield f"The analyses compared do not all give the same answer to whether {question}."


def _missing(counts: Counts) -> Iterator[str]:
    """Between each recording's first and last intervals, which may be short without anything missing."""
    firsts = np.flatnonzero(np.diff(counts.recording, prepend=-1))
    lasts = np.append(firsts[1:], len(counts.subject)) - 1
    inner_s = counts.edges_s[counts.interval[lasts]] - counts.edges_s[counts.interval[firsts] + 1]
    # A recording that a pair did not rate at all, as on a rota, has a warning of its own.
    epochs = np.maximum(inner_s, 0) @ (np.add.reduceat(counts.shared, firsts) > 0) / counts.epoch_s
    missing = 1 - np.delete(counts.shared, np.append(firsts, lasts), axis=0).sum(axis=0) / nonzero(epochs)
    if len(short := np.flatnonzero(missing > MUCH_MISSING)):
        worst = short[np.argsort(-missing[short])][:3]
        shares = listed(f"{missing[pair]:.0%} for {counts.pair_names[pair]}" for pair in worst)
        rest = f" (and over {MUCH_MISSING:.0%} for {len(short) - 3} more)" * (len(short) > 3)
        yield (
            f"Part of the recorded time lacks one rating or both: {shares}{rest}. "
            "Kappa describes the rest, and is biased if ratings go missing when they are hard to make."
        )


def _subjects(material: Material) -> Iterator[str]:
    counts = material.analysis.counts
    total = len(counts.subjects)
    if total < FEW_SUBJECTS:
        yield (
            f"The study has only {counted(total, 'subject')}. However long the recordings, "
            "that says little about how much agreement varies from one subject to the next."
        )
    informative = {one.subject for one in material.inspection.subjects if one.kappa is not None}
    if (blank := total - len(informative)) >= MANY_UNDEFINED * total:
        yield (
            f"In {blank} of {counted(total, 'subject')} the observers gave one and the same rating "
            "throughout. These have no kappa of their own, but they do raise the pooled one."
        )
