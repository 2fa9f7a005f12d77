"""What a report is made from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from kappa_cli.bayes.model.methods import METHODS
from kappa_cli.bayes.summaries.analysis import Analysis
from kappa_cli.classical.result import Agreement
from kappa_cli.inspection.result import Inspection
from kappa_cli.messages import printable
from kappa_cli.present.figures.scene import Scene, scene_of, state_words, weights_of
from kappa_cli.present.tables.table1 import interval_words
from kappa_cli.ratings.scale import Scale
from kappa_cli.results.observed import Observations, agree_by_group
from kappa_cli.results.run import Run
from kappa_cli.study.grid import label

LIMITS = {"raters": "pair", "estimate": "q50", "lower": "q2.5", "upper": "q97.5"}
"""The classical columns under the model's names."""


@dataclass(frozen=True)
class Variant:
    """As much of an analysis as a comparison needs."""

    run_name: str
    category: str
    settings: dict[str, str]
    typical: pd.DataFrame
    """The rows of kappa.csv for the typical subject."""
    converged: bool

    @classmethod
    def of(cls, run: Run, analysis: Analysis) -> Self:
        settings = {"model.method": analysis.method, "interval": interval_words(analysis)}
        settings |= {key: value for key, value in _flattened(run.study) if key not in (*settings, "note")}
        typical = analysis.derived.kappa.query("kind == 'typical'")
        return cls(run.name, analysis.category, settings, typical, not analysis.problems)


@dataclass(frozen=True)
class Material:
    run: Run
    analysis: Analysis
    """The one that the model's figures describe."""
    recordings: tuple[int, ...]
    """The positions of those whose ratings get a figure."""
    others: tuple[Variant, ...]
    """From other runs on the same data."""

    @property
    def inspection(self) -> Inspection:
        return self.run.inspection

    @property
    def scale(self) -> Scale:
        return self.inspection.scale

    @cached_property
    def observed(self) -> Observations:
        return Observations(self.run, self.analysis.counts)

    @cached_property
    def scene(self) -> Scene:
        return scene_of(self.analysis.counts, self.run.study, self.inspection)

    @cached_property
    def state(self) -> str:
        """Of a binary study."""
        return state_words(self.scale, self.run.study["data"])

    @cached_property
    def fellows(self) -> list[Analysis]:
        """The whole scale and each category, by the method and intervals of `analysis`."""
        own = self.analysis.method, self.analysis.counts.interval_s
        return [one for one in self.run.analyses if (one.method, one.counts.interval_s) == own]

    @property
    def categories(self) -> list[Analysis]:
        return [one for one in self.fellows if one.category]

    @property
    def has_whole(self) -> bool:
        """Whether the scale as a whole is modelled."""
        return not all(one.category for one in self.fellows)

    @property
    def leading(self) -> list[Analysis]:
        """What the findings describe: the whole scale or, where that is not modelled, every category."""
        return [self.analysis] if self.has_whole else self.categories

    @cached_property
    def groups(self) -> list[str]:
        """One empty name if the model has no categorical covariate."""
        return list(self.analysis.derived.curves["group"].unique())

    @cached_property
    def by_group(self) -> dict[str, Agreement]:
        """By category, or under the empty name for the whole scale with all its categories."""
        whole = [one for one in self.fellows if not one.category]
        return {one.category: agree_by_group(one) for one in whole or self.categories}

    @property
    def weights(self) -> str:
        """linear, quadratic, or empty."""
        return weights_of(self.scale, self.run.study)

    @cached_property
    def own_trends(self) -> bool:
        """Whether the pairs may change in different ways."""
        terms = self.analysis.posterior.query("section == 'agreement'")["term"]
        return len(self.analysis.counts.pairs) > 1 and terms.str.fullmatch(".+×.*TIME.*|TIME.*×.+").any()

    @cached_property
    def variants(self) -> dict[str, Variant]:
        """Every analysis of this one's category, named for the settings that set it apart."""
        variants = [*(Variant.of(self.run, analysis) for analysis in self.run.analyses), *self.others]
        variants = [one for one in variants if one.category == self.analysis.category]
        return dict(zip(_labels(variants), variants, strict=True))

    def rows(self, quantity: str, kind: str = "typical", analyses: Sequence[Analysis] = ()) -> pd.DataFrame:
        kappa = pd.concat([one.derived.kappa for one in analyses or self.leading], ignore_index=True)
        return kappa[(kappa["quantity"] == quantity) & (kappa["kind"] == kind)]

    def statistic(self, category: str) -> str:
        """The classical name of the kappa that is modelled."""
        if self.weights and not category:
            return f"kappa_{self.weights}"
        return "scott_pi" if self.run.study["model"]["kappa"] == "intraclass" else "kappa"

    def classical(self, category: str) -> pd.DataFrame:
        """Each pair's pooled kappa from its table, with the columns of `rows`."""
        rows = self.observed.agreement.pooled.rename(columns=LIMITS)
        rows = rows[(rows["category"] == category) & (rows["statistic"] == self.statistic(category))]
        return rows[rows["pair"].isin([one.pair for one in self.inspection.pooled]) & rows["q50"].notna()]

    @property
    def own_table(self) -> bool:
        """Whether the robust method's pooled kappa is each pair's table's, as it was not in format 1."""
        return self.analysis.derived.fit_check["scope"].eq("reported").any()

    @cached_property
    def headline(self) -> pd.DataFrame:
        """Each pair's kappa over all epochs, of the whole scale wherever there is one."""
        pooled = self.rows("kappa", "pooled").query("group == ''")
        modelled = len(pooled) and (self.has_whole or not self.scale.exclusive)
        if modelled and METHODS[self.analysis.method].tempered and self.own_table:
            return pooled
        observed = pd.concat(map(self.classical, [""] if self.scale.exclusive else self.scale.categories))
        return observed.reset_index(drop=True) if len(observed) else self.rows("kappa", "pooled")


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif f"{prefix}{key}" != "data.file":
            yield f"{prefix}{key}", "none" if value in (None, "") else label(value)


def _labels(variants: Sequence[Variant]) -> list[str]:
    keys = dict.fromkeys(key for variant in variants for key in variant.settings)
    differing = [key for key in keys if len({variant.settings.get(key) for variant in variants}) > 1]

    def setting(key: str, variant: Variant) -> str:
        value = variant.settings.get(key, "default")
        return value if key in ("model.method", "interval") else f"{key.partition('.')[2] or key} {value}"

    labels = [", ".join(setting(key, variant) for key in differing) for variant in variants]
    if len(set(labels)) < len(labels):
        labels = [
            f"{number}. {variant.run_name} {text}".strip()
            for number, (variant, text) in enumerate(zip(variants, labels, strict=True), start=1)
        ]
    return [
        printable(text) + " (NOT CONVERGED)" * (not variant.converged)
        for text, variant in zip(labels, variants, strict=True)
    ]
