"""Small studies in memory, for the tests of the model."""

from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
from scipy import stats

from kappa_cli.bayes.fit import fit_design
from kappa_cli.bayes.model.design import build_design
from kappa_cli.bayes.model.likelihood import log_likelihood, row_means
from kappa_cli.bayes.model.methods import METHODS
from kappa_cli.counts.count import count
from kappa_cli.ratings.ratings import Ratings, Recording
from kappa_cli.ratings.scale import Scale
from kappa_cli.simulate.designs.bouts import Bouts
from kappa_cli.study.model import ModelSpec, SamplerSpec

PAIRS = (("A", "B"), ("A", "C"))
EVERY_OPTION = {
    "knots": 3,
    "agreement_knots": 3,
    "marginal": "site",
    "agreement": "site + pair:time",
    "marginal_link": "logit",
    "agreement_link": "cloglog",
    "overdispersion": {"marginal": "age", "agreement": "site"},
    "priors": {"rho_M": {"a": 2, "b": 3}, "tau_K": {"sd": 0.5, "upper": 2}, "beta": {"mean": 0.1, "sd": 2}},
}


def small_ratings(seed=1, subjects=6, missing=True, **design):
    """By subject, epoch and observer, with scattered gaps, an absent observer and a short recording."""
    rng = np.random.default_rng(seed)
    settings = {"duration": 1200, "tau_M": 0.4, "tau_K": 0.3, "contrasts": [-0.3]} | design
    ratings = Bouts(subjects=subjects, **settings).draw(rng).astype(np.int8)
    if missing:
        ratings[rng.random(ratings.shape) < 0.05] = -1
        ratings[0, :500, 2] = -1
        ratings[-1, 900:] = -1
    return ratings


def counts_of(ratings, interval=120.0, pairs=PAIRS):
    subjects = np.arange(len(ratings))
    covariates = {"site": np.where(subjects % 2, "north", "south"), "age": 3 + (subjects * 7 % 5) / 2}
    by_observer = dict(zip("ABC", np.moveaxis(ratings, -1, 0), strict=False))
    return count(Ratings.from_arrays(by_observer, covariates=covariates), pairs, interval)


def staged_counts(seed=1, pairs=PAIRS, ordered=False, categories=3, nights=2, subjects=4):
    """Stages in bouts of a minute, several nights a person, and errors that come in bouts too."""
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(categories, 6), subjects * nights)
    truth = np.array([rng.choice(categories, 40, p=row) for row in shares]).repeat(6, axis=1)
    values = {"A": truth}
    for name, errs in (("B", 0.15), ("C", 0.3)):
        wrong = (rng.random((len(truth), 80)) < errs * rng.uniform(0.5, 1.5, (len(truth), 1))).repeat(
            3, axis=1
        )
        values[name] = np.where(
            wrong, rng.integers(categories, size=(len(truth), 80)).repeat(3, axis=1), truth
        )
    recordings = [
        Recording(f"p{person}", f"n{night}") for person in range(subjects) for night in range(nights)
    ]
    scale = Scale(tuple("WLDRXY"[:categories]), ordered)
    return count(Ratings.from_arrays(values, 10.0, recordings, scale=scale), pairs, 300.0)


def small_design(method="robust", counts=None, **model):
    spec = ModelSpec(method=method, **model)
    return build_design(counts or counts_of(small_ratings()), spec, METHODS[method])


def quick_fit(method="robust", counts=None, **model):
    return fit_design(small_design(method, counts, **model), SamplerSpec(engine="laplace"))


def by_parameter(fit):
    return fit.table.set_index("parameter")


def write_small_study(folder, extra="", seed=1):
    ratings = small_ratings(seed)
    subject, time = np.indices(ratings.shape[:2]).reshape(2, -1)
    frame = pd.DataFrame(ratings.reshape(-1, 3), columns=list("ABC")).assign(subject=subject, time=time)
    folder.mkdir(parents=True, exist_ok=True)
    frame.to_csv(folder / "ratings.csv", index=False)
    (folder / "study.yaml").write_text(
        "data: {file: ratings.csv, positive: [1], negative: [0], missing: [-1]}\n"
        f"pairs: [[A, B], [A, C]]\ninterval: 2min\n{extra}"
    )
    return folder / "study.yaml"


def pilot_log_likelihood(pilot, values):
    design = pilot.design
    return log_likelihood(design, row_means(design, design.flatten(values)), pilot.mode.dispersion)


def log_prior(design, values):
    """As the manual states it, by SciPy. `values` holds the taus as SDs."""
    total = 0.0
    for part in design.parts:
        total += stats.norm.logpdf(values[part.coefficient], part.prior_mean, part.prior_sd).sum()
        if len(part.rho):
            total += stats.beta.logpdf(values[part.rho_name], part.rho_prior.a, part.rho_prior.b)
            total += stats.norm.logpdf(values.get(f"{part.rho_name}_slope", []), 0, 10).sum()
    for effect in design.effects:
        tau = np.atleast_1d(values[effect.tau])
        centre = values["alpha"][0] if (design.method.name, effect.name) == ("published", "c_s") else 0
        total += stats.norm.logpdf(values[effect.name], centre, tau[effect.tau_of]).sum()
        total += stats.halfnorm.logpdf(tau, scale=effect.prior.sd).sum() if effect.prior.sd else 0
    if design.method.name == "robust" and design.model.agreement_link == "atanh":
        part = design.agreement
        typical = part.fixed.matrix @ values["beta"]
        typical += part.spline.matrix @ values["c_sK"] if len(part.spline) else 0
        total += stats.logistic.logcdf(5 * (typical.min() + 1))
    return total


def assert_same_posterior(first, second):
    """Means within 4.5 joint Monte Carlo errors and spreads within a quarter; variances by their logs."""
    from arviz_stats.base import array_stats

    from kappa_cli.bayes.summaries.posterior import draws_of

    for parameter in first.table["parameter"]:
        both = [draws_of(fit.sampled.values | fit.draws, parameter) for fit in (first, second)]
        both = [np.log(draws) for draws in both] if parameter.startswith("tau") else both
        unit = both[0].std()
        error = np.hypot(*(array_stats.mcse(draws / unit) for draws in both))
        assert abs(both[0].mean() - both[1].mean()) / unit < 4.5 * error + 1e-9, parameter
        assert error < 0.15, f"too few draws of {parameter} for the comparison to mean anything"
        assert 0.75 < stats.iqr(both[0]) / stats.iqr(both[1]) < 1.33, parameter


def running_samplers(parent):
    found = []
    for child in parent.children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * any("kappa-chains-" in argument for argument in child.cmdline())
    return found
