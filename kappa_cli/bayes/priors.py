"""Each method's default priors, with the study file's laid over them."""

import numpy as np

from kappa_cli.arrays import Floats, Indices
from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.study.model import Method, ModelSpec, Priors, SpreadPrior

VAGUE_SD = 10.0
ROBUST_INTERCEPT_SD = 2.5
ROBUST_SLOPE_SD = 1.0
"""For a change of one SD in the predictor."""
ROBUST_SPREAD_SD = {"tau_M": 1.5, "tau_K": 0.5, "tau_S": 1.0, "tau_SK": 0.5}


def coefficient_priors(
    name: str, matrix: Floats, pattern: Indices, priors: Priors, method: Method
) -> tuple[Floats, Floats]:
    """Means and SDs of the normal priors on alpha or beta."""
    mean, sd = np.zeros(matrix.shape[1]), np.full(matrix.shape[1], VAGUE_SD)
    if method == "robust":
        share = np.bincount(pattern) / len(pattern)
        predictor_sd = np.sqrt(share @ (matrix - share @ matrix) ** 2)
        sd = np.concatenate([[ROBUST_INTERCEPT_SD], ROBUST_SLOPE_SD / predictor_sd[1:]])
    for position in range(len(mean)):
        if chosen := priors.coefficients.get(f"{name}_{position + 1}", getattr(priors, name)):
            mean[position], sd[position] = chosen.mean, chosen.sd
    return mean, sd


def slope_priors(size: int) -> tuple[Floats, Floats]:
    """For the coefficients of logit rho. The first is left flat, since rho has its own beta prior."""
    sd = np.full(size, VAGUE_SD)
    sd[:1] = np.inf
    return np.zeros(size), sd


def spread_priors(model: ModelSpec, method: Method) -> dict[str, SpreadPrior]:
    present = {"tau_M": True, "tau_K": True, "tau_S": model.knots, "tau_SK": model.agreement_knots}
    return {
        name: getattr(model.priors, name) or SpreadPrior(sd=sd if method == "robust" else None)
        for name, sd in ROBUST_SPREAD_SD.items()
        if present[name]
    }


def check_prior_names(priors: Priors, alphas: int, betas: int) -> None:
    known = [f"{name}_{k + 1}" for name, size in (("alpha", alphas), ("beta", betas)) for k in range(size)]
    for name in priors.coefficients:
        if name not in known:
            raise InputError(
                f"model.priors.coefficients: this model has no '{name}'. {did_you_mean(name, known)}"
            )
