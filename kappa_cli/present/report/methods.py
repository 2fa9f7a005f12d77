"""The facts that the methods section states, and its references."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kappa_cli.bayes.model.methods import FEWEST_SUBJECTS, PUBLISHED, ROBUST
from kappa_cli.present.reliability.events import rules_in_words
from kappa_cli.present.report.material import Material
from kappa_cli.present.report.reading import reading_sentences
from kappa_cli.present.tables.table1 import interval_words
from kappa_cli.study.model import Priors

REFERENCES = {
    "model": "Vanbelle S, Lesaffre E. Modelling agreement for binary intensive longitudinal data. "
    "Statistical Modelling. doi:10.1177/1471082X211034002",
    "rhat": "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner P-C. Rank-normalization, folding, and "
    "localization: an improved R-hat for assessing convergence of MCMC. Bayesian Analysis 2021;16:667–718. "
    "doi:10.1214/20-BA1221",
    "grras": "Kottner J, Audigé L, Brorson S, et al. Guidelines for Reporting Reliability and Agreement "
    "Studies (GRRAS) were proposed. Journal of Clinical Epidemiology 2011;64:96–106.",
}


@dataclass
class Citations:
    """Numbers references in the order in which the page cites them."""

    cited: list[str] = field(default_factory=list)

    def __call__(self, key: str) -> str:
        if REFERENCES[key] not in self.cited:
            self.cited.append(REFERENCES[key])
        return f"[{self.cited.index(REFERENCES[key]) + 1}]"


def method_facts(material: Material) -> dict[str, Any]:
    run, counts = material.run, material.analysis.counts
    model = run.study["model"]
    rated_s = np.bincount(counts.recording, counts.rated.max(axis=1)) * counts.epoch_s
    subjects = material.analysis.derived.subjects.drop_duplicates(["subject", "group"])
    sampled = [asdict(one.details.diagnostics) for one in run.analyses if one.details.diagnostics]
    defaults = Priors().model_dump()
    return {
        "reading": reading_sentences(run),
        "effects": set(material.analysis.posterior["parameter"].str.replace(r"_\d+$", "", regex=True)),
        "own_table": material.own_table,
        "own_trends": material.own_trends,
        "event_rules": list(rules_in_words(events)) if (events := material.observed.events) else [],
        "unusual_times": material.analysis.posterior["term"].str.contains("UNUSUAL TIMES").any(),
        "rated_s": np.quantile(rated_s, [0, 0.5, 1]),
        "group_sizes": subjects.loc[subjects["group"] != "", "group"].value_counts(sort=False).to_dict(),
        "intervals": list(dict.fromkeys(map(interval_words, run.analyses))),
        "by_blocks": len(counts.subjects) < FEWEST_SUBJECTS,
        "own_priors": [name for name, prior in model["priors"].items() if prior != defaults.get(name)],
        "vague_sd": PUBLISHED.intercept_sd,
        "intercept_sd": ROBUST.intercept_sd,
        "slope_sd": ROBUST.slope_sd,
        "spread_sd": ROBUST.spread_sd,
        "diagnostics": {name: np.array([one[name] for one in sampled], float) for name in sampled[0]}
        if sampled
        else None,
    }
