"""The pilot's approximation as the whitened Stan program reads it, and that program's starting points."""

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.bayes.approximation import Start
from kappa_cli.bayes.model_data import Data
from kappa_cli.bayes.pilot import Pilot
from kappa_cli.bayes.structure import Design


def whitened_stan_data(design: Design, pilot: Pilot, maps: Floats) -> Data:
    quadratic = pilot.quadratic
    return {
        "G": design.size,
        "Hr_theta": np.vstack([quadratic.h_theta, quadratic.r_theta]),
        "Hr_subject": np.dstack([quadratic.h_cross, quadratic.r_subject])
        .swapaxes(0, 1)
        .reshape(2 * design.n_subjects, -1),
        "H_gamma": quadratic.h_subject[:, 0, 0],
        "H_gamma_delta": quadratic.h_subject[:, 0, 1],
        "H_delta": quadratic.h_subject[:, 1, 1],
        "fixed_precision": design.fixed_precision,
        "spline": ([3, 4] @ design.in_spline).astype(int),
        "tau_map": maps,
    }


def whitened_stan_start(design: Design, start: Start) -> Data:
    return {
        "z_theta": start.z_theta,
        "z_gamma": start.z_effects[:, 0],
        "z_delta": start.z_effects[:, 1],
        "z_tau": start.z_tau[design.spread_positions],
    }
