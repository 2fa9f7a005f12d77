"""The pilot's approximation as a sequence of regressions, which is how JAGS can use it.

JAGS has no Cholesky factor to recompute as the taus move, and pays for every row below a node that it
updates. So each block is regressed on the blocks before it, the marginal part first: updates of the
agreement part then leave the marginal rows alone, and a subject's effects touch only its own rows.
"""

import numpy as np
from scipy.special import stdtr

from kappa_cli.arrays import Floats
from kappa_cli.bayes.approximation import Start
from kappa_cli.bayes.model_data import Data
from kappa_cli.bayes.pilot import Pilot
from kappa_cli.bayes.quadratic import covariance_root, solve_scaled
from kappa_cli.bayes.spreads import ANCHORS
from kappa_cli.bayes.structure import SPREADS, Design


def whitened_jags_data(design: Design, pilot: Pilot, maps: Floats) -> Data:
    root, mean = covariance_root(pilot.normal.precision), pilot.normal.theta
    covariance = root @ root.T
    data = _subject_data(design, pilot) | {"tau_map": maps, "corner": ANCHORS[1:-1], "G": design.size}
    data |= {f"zero_{name}": 0 for name in SPREADS} | {f"zero_map_{name}": 0 for name in SPREADS}
    data |= dict.fromkeys(("zero_gamma", "zero_delta"), np.zeros(design.n_subjects))
    data["zero_z"] = np.zeros(design.size + 2 * design.n_subjects + len(design.spread_priors), int)
    for part, subject_tau, tau in zip(design.parts, *pilot.mode.tau.reshape(2, 2), strict=True):
        before, free = slice(0, part.fixed.place.start), slice(part.fixed.place.start, part.place.stop)
        slope = solve_scaled(covariance[before, before], covariance[free, before])
        spline = part.spline.place
        variances, axes = np.linalg.eigh(covariance[spline, spline])
        factor = np.linalg.cholesky(covariance[free, free] - slope @ covariance[before, free])
        # The share of the intercept's variance that is the subjects' mean effect
        share = min(subject_tau**2 / design.n_subjects / factor[0, 0] ** 2, 0.95)
        if part is design.marginal and design.spline_holds_intercept:
            share = 0.0
        by_suffix = {
            "before": before.stop,
            "free": free.stop - free.start,
            "B": slope,
            "offset": mean[free] - slope @ mean[before],
            "L": factor,
            "steady": 1 - share,
            "per_tau2": share / subject_tau**2,
            "zero_widening": 0,
            "Q": axes,
            "axis_H": np.maximum(1 / variances - tau**-2, 0),
            "axis_r": mean[spline] @ axes / variances,
            "zero_axis": np.zeros(len(axes)),
            "zero_rho": 0,
            "zero_slope": np.zeros(max(len(part.rho) - 1, 0)),
        }
        data |= {f"{name}_{part.suffix}": value for name, value in by_suffix.items()}
    return data


def _subject_data(design: Design, pilot: Pilot) -> Data:
    """Gamma given the marginal part alone, with delta integrated out; then delta given everything."""
    quadratic, marginal, agreement = pilot.quadratic, design.marginal.place, design.agreement.place
    h_both, h_delta = quadratic.h_subject[:, 0, 1], quadratic.h_subject[:, 1, 1]
    share = h_both / (h_delta + pilot.mode.tau[1] ** -2)
    h_cross = quadratic.h_cross[:, 0] - share[:, None] * quadratic.h_cross[:, 1]
    r_gamma = quadratic.r_subject[:, 0] - share * quadratic.r_subject[:, 1]
    return {
        "H_gamma": quadratic.h_subject[:, 0, 0] - share * h_both,
        "H_gamma_theta": h_cross[:, marginal],
        "r_gamma": r_gamma - h_cross[:, agreement] @ pilot.normal.theta[agreement],
        "H_delta": h_delta,
        "H_gamma_delta": h_both,
        "H_delta_theta": quadratic.h_cross[:, 1],
        "r_delta": quadratic.r_subject[:, 1],
    }


def whitened_jags_start(design: Design, data: Data, start: Start) -> Data:
    """The quantiles at which the JAGS program is at this start."""
    z_theta, z_effects = [], []
    for side, (part, effect) in enumerate(zip(design.parts, ("gamma", "delta"), strict=True)):
        suffix, before = part.suffix, start.theta[: part.fixed.place.start]
        sd = (data[f"axis_H_{suffix}"] + start.tau[2 + side] ** -2) ** -0.5
        along_axes = start.theta[part.spline.place] @ data[f"Q_{suffix}"]
        z_theta.append(along_axes / sd - data[f"axis_r_{suffix}"] * sd)
        expected = data[f"offset_{suffix}"] + data[f"B_{suffix}"] @ before
        residual = start.theta[len(before) : part.place.stop] - expected
        residual[0] /= np.sqrt(data[f"steady_{suffix}"] + data[f"per_tau2_{suffix}"] * start.tau[side] ** 2)
        z_theta.append(np.linalg.solve(data[f"L_{suffix}"], residual))
        pull = data[f"r_{effect}"] - data[f"H_{effect}_theta"] @ start.theta[: part.place.stop]
        if effect == "delta":
            pull = pull - data["H_gamma_delta"] * start.effects[:, 0]
        sd = (data[f"H_{effect}"] + start.tau[side] ** -2) ** -0.5
        z_effects.append(start.effects[:, side] / sd - pull * sd)
    z = np.concatenate([*z_theta, *z_effects, start.z_tau[design.spread_positions]])
    return {"quantile": stdtr(4, z) / 1000}  # the inverse of the template's qt(1000 * quantile, 0, 1, 4)
