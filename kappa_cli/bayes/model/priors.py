"""Each method's default priors, with the study file's laid over them."""

import numpy as np

from kappa_cli.arrays import Floats
from kappa_cli.bayes.model.methods import Method
from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.study.model import Priors, SpreadPrior

FARTHEST = 3
"""No value of a predictor counts as more SDs from its mean, or a rare level would have a vague prior."""


def coefficient_priors(
    name: str, matrix: Floats, share: Floats, steps: int, priors: Priors, method: Method
) -> tuple[Floats, Floats]:
    """Means and SDs of the normal priors on alpha or beta. `share` weighs the rows of `matrix`."""
    sd = np.full(matrix.shape[1], method.intercept_sd)
    if method.slope_sd:
        deviation = np.abs(matrix - share @ matrix)[:, 1:]
        sd[1:] = method.slope_sd / np.maximum(np.sqrt(share @ deviation**2), deviation.max(axis=0) / FARTHEST)
    mean, sd = np.zeros(steps * len(sd)), np.tile(sd, steps)
    for position in range(len(mean)):
        if chosen := priors.coefficients.get(f"{name}_{position + 1}", getattr(priors, name)):
            mean[position], sd[position] = chosen.mean, chosen.sd
    return mean, sd


def spread_prior(tau: str, priors: Priors, method: Method) -> SpreadPrior:
    return getattr(priors, tau) or SpreadPrior(sd=method.spread_sd.get(tau))


def check_prior_names(priors: Priors, alphas: int, betas: int) -> None:
    known = [f"{name}_{k + 1}" for name, size in (("alpha", alphas), ("beta", betas)) for k in range(size)]
    for name in priors.coefficients:
        if name not in known:
            raise InputError(
                f"this model has no '{name}'.",
                key="model.priors.coefficients",
                cure=did_you_mean(name, known),
            )
