"""The likelihood exists in NumPy, Stan and JAGS. These tests hold the three equal."""

import re
import subprocess

import cmdstanpy
import numpy as np
import pytest

from kappa_cli.bayes.approximation import unwhiten
from kappa_cli.bayes.engines.build import compiled_program
from kappa_cli.bayes.pilot import fit_pilot
from kappa_cli.bayes.program import as_json, build_program
from kappa_cli.bayes.spreads import fit_spread_maps, spreads_at
from kappa_cli.bayes.structure import SPREADS
from kappa_cli.study.model import SamplerSpec
from tests.models import EVERY_OPTION, counts_of, log_prior, pilot_log_likelihood, small_design, small_ratings

MODELS = {
    "published": ("published", {}),
    "published, no spline": ("published", {"knots": 0, "trend": 2}),
    "published, every option": ("published", EVERY_OPTION),
    "robust": ("robust", {"marginal": "age"}),
    "robust, spline for kappa alone": ("robust", {"knots": 0, "agreement_knots": 4, "kappa": "intraclass"}),
}


def prepared(method, model, counts=None, **sampler):
    design = small_design(method, counts, **model)
    pilot = fit_pilot(design)
    maps = fit_spread_maps(design, pilot)
    return design, pilot, maps, build_program(design, pilot, maps, SamplerSpec(**sampler))


def values_at(design, pilot, maps, z):
    """The model's parameters at a flat z, in the order of the Stan program's parameters."""
    present = [SPREADS.index(name) for name in design.spread_priors]
    z_theta, z_effects, z_present = np.split(z, [design.size, len(z) - len(present)])
    z_tau = np.zeros(len(SPREADS))
    z_tau[present] = z_present
    tau = spreads_at(design, maps, z_tau)
    theta, effects = unwhiten(
        design, pilot, tau[None], z_theta[None, None], z_effects.reshape(2, -1).T[None, None]
    )
    return design.name(theta[0, 0], effects[0, 0]) | dict(
        zip(design.spread_priors, tau[present], strict=True)
    )


@pytest.mark.parametrize("name", MODELS)
def test_stans_density_is_the_pilots_with_a_numerical_jacobian(name):
    design, pilot, maps, program = prepared(*MODELS[name])
    model = cmdstanpy.CmdStanModel(exe_file=compiled_program(program.code)[0])

    def flat(z):
        return np.concatenate([np.ravel(value) for value in values_at(design, pilot, maps, z).values()])

    gaps = []
    for start in program.starts:
        z = np.concatenate(list(start.values()))
        values = values_at(design, pilot, maps, z)
        jacobian = [(flat(z + step) - flat(z - step)) / 2e-4 for step in 1e-4 * np.eye(len(z))]
        expected = pilot_log_likelihood(design, values, pilot.mode.dispersion) + log_prior(design, values)
        found = model.log_prob(start, program.data, jacobian=True, sig_figs=17)["lp__"].item()
        gaps.append(found - expected - np.linalg.slogdet(jacobian)[1])
    assert np.ptp(gaps) < 1e-4


def stans_complaint(program, point, folder):
    (folder / "data.json").write_text(as_json(program.data))
    (folder / "point.json").write_text(as_json(point))
    command = [
        compiled_program(program.code)[0],
        "log_prob",
        "constrained_params=point.json",
        "data",
        "file=data.json",
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stderr


def test_stan_gives_no_density_where_nu_exceeds_one_or_rho_is_lost_in_rounding(tmp_path):
    design, _, _, program = prepared("published", {})
    centre = {name: np.zeros_like(z) for name, z in program.starts[0].items()}
    unit = np.eye(design.size)
    unlike = {"z_theta": 10 * unit[design.marginal.fixed.place.start + 1], "z_delta": centre["z_delta"] - 100}
    independent = {"z_theta": -200 * unit[design.agreement.rho.place.start]}
    assert stans_complaint(program, centre, tmp_path) == ""
    assert "nu exceeds 1" in stans_complaint(program, centre | unlike, tmp_path)
    assert "rounding error" in stans_complaint(program, centre | independent, tmp_path)


def jags_state(code, data, start):
    import pyjags

    return pyjags.Model(code=code, data=data, init=start, chains=1, adapt=0, progress_bar=False).state[0]


@pytest.mark.parametrize("name", [*MODELS, "robust, other links", "perfect agreement"])
def test_jags_likelihood_is_the_pilots(name):
    ratings = small_ratings(missing=False)
    others = {
        "robust, other links": ("robust", {"marginal_link": "logit", "agreement_link": "cloglog"}),
        "perfect agreement": ("robust", {}, counts_of(ratings[..., [0, 0, 0]])),
    }
    design, pilot, _, program = prepared(*(MODELS | others)[name], engine="jags", plain=True)
    # A Poisson zero adds minus its mean to the log density. Assigning that mean instead lets us read it.
    code = program.code.text.replace("~ dpois(", "<- (")
    data = {key: value for key, value in program.data.items() if "zero_" not in key}
    found, expected = [], []
    for start in program.starts:
        state = jags_state(code, data, start)
        found.append(-sum(np.sum(mean) for key, mean in state.items() if "zero_" in key))
        expected.append(pilot_log_likelihood(design, start, pilot.mode.dispersion))
    assert np.ptp(expected) > 0.1
    assert np.ptp(np.subtract(found, expected)) < 1e-4


def test_jags_gives_no_density_where_nu_exceeds_one():
    *_, program = prepared("robust", {}, engine="jags", plain=True)
    far = program.starts[0] | {"alpha": [-2, 4, 4, 0], "beta": [-1, 0, 0]}
    with pytest.raises(Exception, match=r"inconsistent with|Invalid parent"):
        jags_state(program.code.text, program.data, far)


@pytest.mark.parametrize("name", MODELS)
def test_whitened_jags_starts_where_the_plain_form_does(name):
    whitened, plain = (prepared(*MODELS[name], engine="jags", plain=plain)[-1] for plain in (False, True))
    state = jags_state(whitened.code.text, whitened.data, whitened.starts[1])
    for parameter, value in plain.starts[1].items():
        if not parameter.startswith("."):
            np.testing.assert_allclose(state[parameter], value, atol=1e-7, err_msg=parameter)
    assert not np.allclose(plain.starts[0]["beta"], plain.starts[1]["beta"])


@pytest.mark.parametrize("name", MODELS)
def test_whitened_jags_density_is_the_pilots_with_a_numerical_jacobian(name):
    import pyjags

    design, pilot, _, program = prepared(*MODELS[name], engine="jags")
    # Each observed node becomes its own log density, which can then be read.
    observed = r"(?<!\S)(?!quantile)(\w+)(\[\w+\])? ~ d(\w+)\("
    code = re.sub(observed, r"term_\1\2 <- logdensity.\3(\1\2, ", program.code.text)
    names = [*design.name(pilot.mode.theta, pilot.mode.effects), *design.spread_priors]
    gaps = []
    for start in program.starts:
        steps = 1e-10 * np.eye(len(start["quantile"]))
        points = [{"quantile": start["quantile"] + step} for step in (0, *steps, *-steps)]
        model = pyjags.Model(code, program.data, points, chains=len(points), adapt=0, progress_bar=False)
        centre, *moved = model.state
        above, below = np.split(np.array([np.concatenate([s[n] for n in names]) for s in moved]), 2)
        values = {n: centre[n].item() if re.fullmatch(r"tau_\w+|rho_.", n) else centre[n] for n in names}
        expected = pilot_log_likelihood(design, values, pilot.mode.dispersion) + log_prior(design, values)
        found = sum(np.sum(term) for key, term in centre.items() if key.startswith("term_"))
        gaps.append(found - expected - np.linalg.slogdet(above - below)[1])
    assert np.ptp(gaps) < 1e-4
