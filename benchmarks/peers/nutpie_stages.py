"""The robust model of a whole nominal scale for one pair, written by hand in PyMC.

Usage: python nutpie_stages.py DATA.json [DRAWS]
DATA.json is what `kappa render` writes, so the counts, matrices, dispersions and priors are the same on both
sides, and the peer is spared the work of making them. Prints the smallest bulk ESS, then tail ESS.
"""

import json
import sys
from pathlib import Path

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt
from nutpie_fit import print_ess


def stages_model(d: dict[str, np.ndarray]) -> pm.Model:
    steps, subjects = int(d["steps"]), int(d["N"])
    with pm.Model() as model:
        # Coefficients in units of their prior SD, which puts TIME on the intercepts' scale
        alpha = pm.Normal("alpha", shape=len(d["alpha_sd"])) * d["alpha_sd"]
        beta = pm.Normal("beta", shape=len(d["beta_sd"])) * d["beta_sd"]
        tau_s, tau_m = (pm.HalfNormal(name, d[f"{name}_sd"], shape=(steps, 1)) for name in ("tau_S", "tau_M"))
        spline = pm.Normal("c_s", 0, tau_s, shape=(steps, int(d["knots_M"])))
        gamma = pm.Normal("gamma", 0, tau_m, shape=(steps, subjects))
        delta = pm.Normal("delta", 0, pm.HalfNormal("tau_K", d["tau_K_sd"]), shape=subjects)
        by_pattern = alpha.reshape((steps, -1)) @ d["X_M"].T + spline @ d["R_M"].T
        hazard = pm.math.invprobit(by_pattern.ravel()[d["pattern_M"] - 1] + gamma.ravel()[d["subject_M"] - 1])
        left_a, left_b, same = 1.0, 1.0, 0.0
        for row_a, row_b in zip(d["row_a"] - 1, d["row_b"] - 1, strict=True):
            pi_a, pi_b = left_a * hazard[row_a], left_b * hazard[row_b]
            left_a, left_b, same = left_a - pi_a, left_b - pi_b, same + pi_a * pi_b
        kappa = pt.tanh((d["X_K"] @ beta)[d["pattern_K"] - 1] + delta[d["subject_K"] - 1])
        nu = (1 - kappa) * (1 - same - left_a * left_b)
        for hits, trials, dispersion, p in (("c", "n", "D_M", hazard), ("u", "m", "D_K", nu)):
            for name, weights, share in ((hits, d[hits], p), (trials, d[trials] - d[hits], 1 - p)):
                some = np.flatnonzero(weights)
                pm.Potential(name, (weights / d[dispersion])[some] @ pt.log(share[some]))
    return model


def main(path: str, draws: str = "1000") -> None:
    model = stages_model(
        {name: np.array(value) for name, value in json.loads(Path(path).read_text()).items()}
    )
    rng = np.random.default_rng(1)
    start = {rv.name: rng.uniform(0.3, 0.32, rv.shape.eval()) for rv in model.free_RVs}
    start["c_s"] *= 0.01
    compiled = nutpie.compile_pymc_model(model, initial_points=start, jitter_rvs=set())
    schedule = {"chains": 4, "draws": int(draws), "tune": min(400, int(draws))}
    trace = nutpie.sample(compiled, **schedule, seed=1, adaptation="low_rank", progress_bar=False)
    print_ess(trace, ("alpha", "beta", "tau_S", "tau_M", "tau_K"))


if __name__ == "__main__":
    main(*sys.argv[1:])
