"""Independent draws from the pilot's approximation."""

import numpy as np
from scipy.special import ndtri

from kappa_cli.bayes.engines.base import Draws, Engine, Progress, Schedule, is_plain
from kappa_cli.bayes.model.structure import Design
from kappa_cli.bayes.pilot.whitening import whiten
from kappa_cli.errors import InputError
from kappa_cli.study.model import SamplerSpec

BATCH_NUMBERS = 1_000_000


class Laplace(Engine):
    name = "laplace"
    approximate = True
    advice = "Try fewer knots or terms, or --engine stan."

    @classmethod
    def default_schedule(cls, design: Design, sampler: SamplerSpec) -> Schedule:
        if is_plain(design, sampler):
            raise InputError(
                "laplace runs no model code, so it cannot use model.template or sampler.plain.",
                key="sampler.engine",
                cure="Use stan or jags.",
            )
        return Schedule(warmup=0, iterations=1000)

    def sample(self, cores: int, progress: Progress | None) -> Draws:
        """Standard normal draws through the change of variables, with the taus in a Latin hypercube."""
        design, rng = self.pilot.design, np.random.default_rng(self.sampler.seed)
        whitening, shape = whiten(self.pilot), (self.sampler.chains, self.schedule.iterations)
        quantiles = ndtri((np.arange(np.prod(shape)) + 0.5) / np.prod(shape))
        z_tau = rng.permuted(np.tile(quantiles, (len(design.tau_limit), 1)), axis=1).T
        x, tau = rng.standard_normal((len(z_tau), design.size)), np.empty_like(z_tau)
        step = max(1, BATCH_NUMBERS // design.size)
        for batch in (slice(first, first + step) for first in range(0, len(x), step)):
            x[batch], tau[batch] = whitening.at(x[batch], z_tau[batch])
        return Draws(design.name(x.reshape(*shape, -1)) | design.variances(tau.reshape(*shape, -1)))
