"""What all figures of an analysis share: who is drawn in which look, and the words on the axes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kappa_cli.counts.table import Counts
from kappa_cli.inspection.result import Inspection
from kappa_cli.messages import printable
from kappa_cli.present.figures.style import Look, look
from kappa_cli.ratings.scale import BINARY, Scale

MAX_SERIES = 15
"""Of observers, and of pairs: enough for every pair of six observers."""
LOWEST, SPREAD = 5, 5
"""Of more pairs, these many that agree least are drawn, and these many from the rest up to the best."""
UNNAMED = "a positive rating"
UNITS = {86400: "days", 3600: "h", 60: "min", 1: "s"}


class Series(NamedTuple):
    """An observer, a pair or a category."""

    position: int
    name: str
    label: str
    look: Look


@dataclass(frozen=True)
class Scene:
    observers: tuple[Series, ...]
    pairs: tuple[Series, ...]
    unit_s: int
    positive: str
    """The state whose probability is modelled. Empty for a scale of more than two categories."""
    weights: str
    """Of the modelled kappa: linear, quadratic, or empty."""

    @property
    def time_label(self) -> str:
        return f"Time into the recording ({UNITS[self.unit_s]})"

    @property
    def kappa_label(self) -> str:
        named = self.positive and not self.positive.startswith(UNNAMED)
        return f"Kappa for {shortened(self.positive)}" if named else "Kappa"

    @property
    def probability_label(self) -> str:
        return f"Probability of {self.positive}"


def scene_of(counts: Counts, study: dict[str, Any], inspection: Inspection) -> Scene:
    # Where each is compared with one reference, a pair is known by the other's colour.
    seconds = counts.members[:, 1].tolist()
    against_one = len(set(counts.members[:, 0])) == 1 and max(seconds) < 10
    chosen = _telling_pairs(counts, inspection)
    pairs = [
        Series(
            k, counts.pair_names[k], pair_label(counts.pairs[k]),
            look(seconds[k] if against_one else len(counts.observers) + place),
        )
        for place, k in enumerate(chosen)
    ]  # fmt: skip
    if len(pairs) == 1:
        pairs = [pairs[0]._replace(look=pairs[0].look._replace(linestyle="-"))]
    wanted = dict.fromkeys([*counts.members[chosen].ravel().tolist(), *range(len(counts.observers))])
    observers = [
        Series(k, counts.observers[k], shortened(counts.observers[k]), look(k))
        for k in sorted(list(wanted)[:MAX_SERIES])
    ]
    asked = study["model"]["time_unit"]
    unit = (
        int(asked)
        if asked in UNITS and asked != 60
        else unit_for(np.quantile(counts.edges_s[counts.interval + 1], 0.95))
    )
    return Scene(
        tuple(observers),
        tuple(pairs),
        unit,
        state_words(counts.scale, study["data"]),
        weights_of(counts.scale, study),
    )


def _telling_pairs(counts: Counts, inspection: Inspection) -> list[int]:
    """All in their order or, of too many, a choice from the lowest kappa to the highest."""
    if len(counts.pairs) <= MAX_SERIES:
        return list(range(len(counts.pairs)))
    observed = {one.pair: one.kappa for one in inspection.pooled}
    ranked = np.argsort(np.array([observed[name] for name in counts.pair_names], float), kind="stable")
    spread = np.linspace(LOWEST, len(ranked) - 1, SPREAD + 1)[1:].round().astype(int)
    return [*ranked[:LOWEST].tolist(), *ranked[spread].tolist()]


def weights_of(scale: Scale, study: dict[str, Any]) -> str:
    weights = study["model"].get("weights") or "linear"
    return weights if scale.ordered and len(scale) > 2 and weights != "none" else ""


def pair_label(pair: tuple[str, ...]) -> str:
    return " vs ".join(map(shortened, pair))


def unit_for(span_s: float) -> int:
    """The largest of UNITS that goes into the span at least four times."""
    return next((unit for unit in UNITS if span_s >= 4 * unit), 1)


def shortened(name: str, most: int = 20) -> str:
    """Cut in the middle, since names that share a beginning differ at the end."""
    name = printable(name)
    return name if len(name) <= most else f"{name[: most - 7]}…{name[-6:]}"


def state_words(scale: Scale, data: dict[str, Any]) -> str:
    """A binary study's state by its name or, for want of one, by the labels that all observers share."""
    if not scale.binary:
        return ""
    if scale != BINARY:
        return printable(scale.categories[scale.positive])
    labels = " or ".join(f"“{label}”" for label in data.get("positive") or ())
    own_rules = any(source.get("positive") or source.get("threshold") for source in data.get("sources", ()))
    if not labels or own_rules or len(labels) > 22:
        return UNNAMED
    worded = any(sign.isalpha() for sign in "".join(data["positive"]))
    return printable(labels if worded else f"{UNNAMED} ({labels})")
