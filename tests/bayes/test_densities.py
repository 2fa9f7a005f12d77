"""The likelihood exists in NumPy, and plain and fast in Stan and JAGS. These tests hold the five equal."""

import re
import subprocess

import cmdstanpy
import numpy as np
import pytest

from kappa_cli.bayes.engines.build import compiled_program
from kappa_cli.bayes.engines.mcmc import as_json
from kappa_cli.bayes.fit import start_engine
from kappa_cli.bayes.pilot.whitening import whiten
from kappa_cli.study.model import SamplerSpec
from tests.models import (
    EVERY_OPTION,
    counts_of,
    log_prior,
    pilot_log_likelihood,
    small_design,
    small_ratings,
    staged_counts,
)

pytestmark = pytest.mark.slow

# Each is a program to compile, so the other tests with Stan keep to these.
MODELS = {
    "published": ("published", None, {}),
    "published, every option": ("published", None, EVERY_OPTION),
    "robust": ("robust", None, {"marginal": "age"}),
    "stages and nights": ("robust", staged_counts(ordered=True), {"knots": 3}),
}
JAGS_MODELS = MODELS | {
    "no spline": ("published", None, {"knots": 0, "trend": 2}),
    "published, nights": ("published", staged_counts().against_rest(0), {"knots": 3}),
    "spline for kappa alone": ("robust", None, {"knots": 0, "agreement_knots": 4, "kappa": "intraclass"}),
    "other links": ("robust", None, {"marginal_link": "logit", "agreement_link": "cloglog"}),
    "perfect agreement": ("robust", counts_of(small_ratings(missing=False)[..., [0, 0, 0]]), {}),
}


def prepared(name, **sampler):
    method, counts, model = JAGS_MODELS[name]
    return start_engine(small_design(method, counts, **model), SamplerSpec(**sampler))


def log_posterior(engine, values):
    return pilot_log_likelihood(engine.pilot, values) + log_prior(engine.pilot.design, values)


def stans_density(engine, point, jacobian):
    model = cmdstanpy.CmdStanModel(exe_file=compiled_program(engine.code, cores=2)[0])
    return model.log_prob(point, engine.data, jacobian=jacobian, sig_figs=17)["lp__"].item()


@pytest.mark.parametrize("name", MODELS)
def test_fast_stans_density_is_the_pilots_with_a_numerical_jacobian(name):
    engine = prepared(name)
    design, whitening = engine.pilot.design, whiten(engine.pilot)

    def values_at(z):
        x, tau = whitening.at(*np.split(z, [design.size], axis=1))
        return design.name(x) | design.taus(tau)

    gaps = []
    for start in engine.starts:
        z = np.concatenate(list(start.values()))
        above, below = (
            np.column_stack(list(values_at(z + h * np.eye(len(z))).values())) for h in (1e-4, -1e-4)
        )
        expected = log_posterior(engine, {key: value[0] for key, value in values_at(z[None]).items()})
        gaps.append(stans_density(engine, start, True) - expected - np.linalg.slogdet(above - below)[1])
    assert np.ptp(gaps) < 1e-4


@pytest.mark.parametrize("name", ["published", "stages and nights"])
def test_plain_stans_density_is_the_pilots(name):
    engine = prepared(name, plain=True)
    expected = [log_posterior(engine, start) for start in engine.starts]
    assert np.ptp(expected) > 0.1
    assert (
        np.ptp(np.subtract([stans_density(engine, start, False) for start in engine.starts], expected)) < 1e-4
    )


def stans_complaint(engine, z, folder):
    (folder / "data.json").write_text(as_json(engine.data))
    (folder / "point.json").write_text(as_json({"z": z, "z_tau": 0 * engine.starts[0]["z_tau"]}))
    command = [
        compiled_program(engine.code, cores=2)[0],
        "log_prob",
        "constrained_params=point.json",
        "data",
        "file=data.json",
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stderr


def test_stan_gives_no_density_where_nu_exceeds_one_or_rho_is_lost_in_rounding(tmp_path):
    engine = prepared("published")
    design, whitening = engine.pilot.design, whiten(engine.pilot)
    x, _ = whitening.at(np.eye(design.size + 1, design.size, k=-1), np.zeros((design.size + 1, 3)))

    def moved(place, by):
        shift = np.zeros(design.size)
        shift[place] = by
        return np.linalg.solve((x[1:] - x[0]).T, shift)

    unlike = moved(design.places["alpha"].start + 1, 2) + moved(design.places["delta"], -100)
    assert stans_complaint(engine, np.zeros(design.size), tmp_path) == ""
    assert "nu exceeds 1" in stans_complaint(engine, unlike, tmp_path)
    assert "rounding error" in stans_complaint(engine, moved(design.places["rho_K"], -25), tmp_path)


def jags_states(code, data, points):
    """pyjags refuses data that the code does not use, and code that lacks some."""
    import pyjags

    pyjags.load_module("mix")
    return pyjags.Model(code, data, points, chains=len(points), adapt=0, progress_bar=False).state


def with_terms(code, nodes):
    """Each of these observed nodes becomes its own log density, which can then be read."""
    return re.sub(rf"(?<!\S)({nodes})(\[[^]]+\])? ~ d(\w+)\(", r"term_\1\2 <- logdensity.\3(\1\2, ", code)


def total_of_terms(state):
    return sum(np.sum(term) for key, term in state.items() if key.startswith("term_"))


@pytest.mark.parametrize("name", JAGS_MODELS)
def test_plain_jags_likelihood_is_the_pilots(name):
    engine = prepared(name, engine="jags", plain=True)
    states = jags_states(with_terms(engine.code.text, "c|u|zero_."), engine.data, engine.starts)
    expected = [pilot_log_likelihood(engine.pilot, start) for start in engine.starts]
    assert np.ptp(expected) > 0.1
    assert np.ptp(np.subtract(list(map(total_of_terms, states)), expected)) < 1e-4


def test_jags_gives_no_density_where_nu_exceeds_one():
    engine = prepared("published", engine="jags", plain=True)
    far = engine.starts[0] | {"alpha": [0, 4, 4], "gamma": np.full(6, -2), "beta": [-1, 0, 0]}
    with pytest.raises(Exception, match=r"inconsistent with|Invalid parent"):
        jags_states(engine.code.text, engine.data, [far])


@pytest.mark.parametrize("name", JAGS_MODELS)
def test_fast_jags_density_is_the_pilots_with_a_numerical_jacobian(name):
    engine, plain = (prepared(name, engine="jags", plain=plain, chains=3) for plain in (False, True))
    code, gaps = with_terms(engine.code.text, r"(?!quantile)\w+"), []
    for start, same in zip(engine.starts, plain.starts, strict=True):
        values = {key: value for key, value in same.items() if not key.startswith(".")}
        steps = 1e-10 * np.eye(len(start["quantile"]))
        points = [{"quantile": start["quantile"] + step} for step in (0, *steps, *-steps)]
        centre, *moved = jags_states(code, engine.data, points)
        for key, value in values.items():
            np.testing.assert_allclose(centre[key], value, atol=1e-7, err_msg=key)
        above, below = np.split(
            np.array([np.concatenate([state[key] for key in values]) for state in moved]), 2
        )
        gaps.append(
            total_of_terms(centre) - log_posterior(engine, values) - np.linalg.slogdet(above - below)[1]
        )
    assert np.ptp(gaps) < 1e-4
