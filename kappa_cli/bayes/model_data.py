"""The numbers that the programs read, and where their chains start. Positions count from 1 here."""

from typing import Any

import numpy as np

from kappa_cli.arrays import Floats, Indices
from kappa_cli.bayes.approximation import Start
from kappa_cli.bayes.pilot import Pilot, spread_limits, spread_precisions
from kappa_cli.bayes.quadratic import covariance_root
from kappa_cli.bayes.structure import Design, Part

Data = dict[str, Any]


def model_data(design: Design, pilot: Pilot, engine: str) -> Data:
    """What every form of the model needs. A program takes the names that its code uses."""
    orders = [_row_order(part, p, engine) for part, p in zip(design.parts, pilot.means.p, strict=True)]
    row_a, row_b = np.argsort(orders[0])[design.members[:, orders[1]]] + 1
    data: Data = {"N": design.n_subjects, "row_a": row_a, "row_b": row_b}
    # No sum of L comes near this, since f stays below exp(20).
    data |= {"possible": np.ones(design.n_subjects, int), "ceiling": 100 * design.marginal.trials.sum()}
    data |= {"tau_precision": spread_precisions(design), "tau_upper": spread_limits(design)}
    for part, order, (hits, trials), dispersion in zip(
        design.parts, orders, (("c", "n"), ("u", "m")), pilot.mode.dispersion, strict=True
    ):
        matrix = part.fixed.matrix.copy()
        if part is design.marginal and design.spline_holds_intercept:
            matrix[:, 0] = 0
        lengths, rows_of_length = np.unique(part.trials, return_counts=True)
        by_suffix = {
            "rows_{}": len(part.hits),
            "all_{}": np.count_nonzero(part.hits == part.trials),
            "some_{}": np.count_nonzero(part.hits),
            "patterns_{}": len(matrix),
            "terms_{}": len(part.fixed),
            "knots_{}": len(part.spline),
            "subject_{}": part.subject[order] + 1,
            "pattern_{}": part.pattern[order] + 1,
            "time_{}": design.time[design.counts.interval[part.cell[order]]],
            "X_{}": matrix,
            "R_{}": part.spline.matrix,
            "D_{}": dispersion,
            "zero_{}": 0,
            "in_range_{}": 1,
            **_runs(part),
            "rho_{}_a": part.rho_prior.a,
            "rho_{}_b": part.rho_prior.b,
            "slopes_{}": len(part.rho) - 1,
            "W_{}": part.rho.matrix[:, 1:],
            "rho_{}_slope_sd": part.rho.prior_sd[1:],
            "lengths_{}": len(lengths),
            "length_{}": lengths,
            "rows_of_length_{}": rows_of_length,
            "at_rho_{}": part.rho.place.start + 1,
            "at_rho_{}_slope": _positions(part.rho.place)[1:],
        }
        data |= {name.format(part.suffix): value for name, value in by_suffix.items()}
        data |= {hits: part.hits[order].astype(int), trials: part.trials[order].astype(int)}
        data[f"not_{hits}"] = data[trials] - data[hits]
        data[f"{part.coefficient}_mean"] = part.fixed.prior_mean
        data[f"{part.coefficient}_sd"] = part.fixed.prior_sd
        data[f"at_{part.coefficient}"] = _positions(part.fixed.place)
        data[f"at_{part.spline_name}"] = _positions(part.spline.place)
    return data


def _row_order(part: Part, p: Floats, engine: str) -> Indices:
    """Full counts, then mixed ones, then zeros, so that each kind is a slice; for JAGS, within each subject.

    Like probabilities are put together, so that the processor predicts the branches of erf and lgamma.
    """
    return np.lexsort((p, -part.hits / part.trials, *([part.subject] if engine == "jags" else [])))


def _runs(part: Part) -> Data:
    """The ranges that JAGS loops over. None is empty, which JAGS cannot index."""
    sizes = np.bincount(part.subject)
    last = np.cumsum(sizes)
    first = last - sizes + 1
    hits, misses = (
        np.bincount(part.subject, rows).astype(int) for rows in (part.hits > 0, part.hits < part.trials)
    )
    runs: Data = {"first_{}": first, "last_{}": last}
    for side, start, length in (("hit", first, hits), ("miss", last - misses + 1, misses)):
        start, length = start[length > 0], length[length > 0]
        runs |= {side + "_runs_{}": len(start), side + "_zero_{}": np.zeros(len(start), int)}
        runs |= {side + "_from_{}": start, side + "_to_{}": start + length - 1}
    return runs


def _positions(place: slice) -> Indices:
    return np.arange(place.start, place.stop) + 1


def plain_data(design: Design, pilot: Pilot) -> Data:
    sd = np.linalg.norm(covariance_root(pilot.normal.precision), axis=1)
    data: Data = {f"{part.coefficient}_unit": sd[part.fixed.place] for part in design.parts}
    information = np.median(np.diagonal(pilot.quadratic.h_subject, axis1=1, axis2=2), axis=0)
    data["gamma_unit"], data["delta_unit"] = (information + 1) ** -0.5
    return data | {
        f"{part.spline_name}_unit": tau for part, tau in zip(design.parts, pilot.mode.tau[2:], strict=True)
    }


def plain_start(design: Design, start: Start) -> Data:
    taus = dict(zip(design.spread_priors, start.tau[design.spread_positions], strict=True))
    return design.name(start.theta, start.effects) | taus
