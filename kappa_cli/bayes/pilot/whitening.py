"""The change of variables under which the posterior is nearly standard normal, for every engine.

Each element of x follows the pilot's normal for it, given the elements before it and the taus:

    x[j] = s (s H[j, ] (x, 1) / loose + z[j])      1 / s^2 = h[j] / loose + 1 / tau[j]^2

h and H are the information and pull of the data, with all later elements integrated out at the pilot's taus.
`loose` = share[j, ] ((tau / tau_pilot)^2, 1) weakens both as the later effects' taus grow. Splines and fixed
coefficients are taken along axes on which their information is diagonal.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from kappa_cli.arrays import Floats
from kappa_cli.bayes.model.likelihood import TINY, log_likelihood, row_means
from kappa_cli.bayes.pilot.mode import Pilot
from kappa_cli.bayes.pilot.quadratic import eliminate
from kappa_cli.bayes.pilot.spreads import fit_spread_maps, spreads_at

MAX_PROBIT = 8
"""Beyond this the engines round pi to 1."""
MAX_SHARE = 0.9999


@dataclass(frozen=True)
class Whitening:
    pilot: Pilot
    tau_map: Floats
    axes: Floats
    h: Floats
    pull: sparse.csr_array
    """H."""
    share: sparse.csr_array

    def at(self, z: Floats, z_tau: Floats) -> tuple[Floats, Floats]:
        """x and the taus. All four are by draw."""
        design, shared = self.pilot.design, len(self.axes)
        tau, ones = spreads_at(design, self.tau_map, z_tau), np.ones(len(z))
        growth = np.vstack([(tau / self.pilot.mode.tau).T ** 2, ones])
        prior, x = np.vstack([tau.T**-2, 0 * ones]), np.vstack([z.T, ones])
        for tier in design.tiers:
            loose = self.share[tier] @ growth
            s = (self.h[tier, None] / loose + prior[design.tau_of[tier]]) ** -0.5
            # Nearly every element is pulled by all the shared ones, and by few others.
            pulled = self.pull[tier, :shared].toarray() @ x[:shared] + self.pull[tier, shared:] @ x[shared:]
            x[tier] = s * (s * pulled / loose + x[tier])
        x[:shared] = self.axes @ x[:shared]
        return x[:-1].T, tau

    def dispersed_start(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """z and z_tau, within two SDs of the mode, and nearer where the likelihood falls away."""
        design, dispersion = self.pilot.design, self.pilot.mode.dispersion
        lowest = log_likelihood(design, self.pilot.means, dispersion) - 10 * design.size
        z, z_tau = (rng.uniform(-2, 2, (1, size)) for size in (design.size, len(self.tau_map)))
        for shrink in 0.5 ** np.arange(8):
            means = row_means(design, self.at(shrink * z, shrink * z_tau)[0][0])
            representable = means.predictor[0].max() < MAX_PROBIT and min(p.min() for p in means.p) > TINY
            if representable and log_likelihood(design, means, dispersion) > lowest:
                break
        return shrink * z[0], shrink * z_tau[0]


def whiten(pilot: Pilot, one_way: bool = False) -> Whitening:
    """With `one_way`, nothing in the marginal part moves with the agreement part."""
    design, normal, axes = pilot.design, pilot.normal, _axes(pilot)
    turn = sparse.block_diag([sparse.csr_array(axes), sparse.eye_array(design.size - len(axes))], "csr")
    factor = sparse.csr_array(eliminate(turn.T @ normal.precision @ turn).U)[::-1, ::-1]
    prior = np.append(pilot.mode.tau**-2, 0)[design.tau_of]
    h = np.maximum(factor.diagonal() - prior, 1e-9 * prior)

    rows = factor.tocoo()
    first = np.concatenate([np.full(tier.stop - tier.start, tier.start) for tier in design.tiers])
    kept = (rows.col < first[rows.row]) & (rows.data != 0)
    if one_way:
        kept &= design.side[rows.row] >= design.side[rows.col]
    pull = sparse.csr_array((-rows.data[kept], (rows.row[kept], rows.col[kept])), rows.shape)
    mean = np.concatenate([np.linalg.solve(axes, normal.mean[: len(axes)]), normal.mean[len(axes) :]])
    share = _shares(pilot, sparse.diags_array(1 / (h + prior)) @ pull, h)
    return Whitening(
        pilot, fit_spread_maps(pilot), axes, h, _with_constant(pull, (h + prior) * mean - pull @ mean),
        _with_constant(share, 1 - share.sum(axis=1)),
    )  # fmt: skip


def _axes(pilot: Pilot) -> Floats:
    """A spline's prior allows any rotation. Fixed coefficients are turned so that each has few taus."""
    design, normal = pilot.design, pilot.normal
    root = np.linalg.qr(normal.theta_root.T, mode="r").T
    nested_tau = design.tau_of[len(root) :]
    # Unequal weights keep the taus' directions apart.
    moved = (np.sqrt(1 + nested_tau) / pilot.mode.tau[nested_tau])[:, None] * normal.slope @ root
    blocks = []
    for tier in (tier for tier in design.tiers if tier.start < len(root)):
        if design.tau_of[tier.start] < len(pilot.mode.tau):
            blocks.append(np.linalg.svd(root[tier, tier])[0])
        else:
            blocks.append(root[tier, tier] @ np.linalg.eigh(moved[:, tier].T @ moved[:, tier])[1])
    return block_diag(*blocks)


def _shares(pilot: Pilot, slopes: sparse.csr_array, h: Floats) -> sparse.csr_array:
    """By element and tau: the slope of log(1 / h) in log tau^2, for the nested effects of its own part."""
    design = pilot.design
    follows = sparse.csr_array((0, design.size))  # how far each element moves with each one before it
    for tier in design.tiers:
        direct = slopes[tier]
        follows = sparse.vstack([follows, direct + direct[:, : tier.start] @ follows], "csr")
    later = follows[design.n_shared :].tocoo()
    own, tau = later.row + design.n_shared, design.tau_of[later.row + design.n_shared]
    values = (later.data / pilot.mode.tau[tau]) ** 2 / h[later.col]
    kept = design.side[own] == design.side[later.col]
    share = sparse.csr_array((values[kept], (later.col[kept], tau[kept])), (design.size, len(pilot.mode.tau)))
    return sparse.diags_array(1 / np.maximum(1, share.sum(axis=1) / MAX_SHARE)) @ share


def _with_constant(matrix: sparse.csr_array, constant: Floats) -> sparse.csr_array:
    """Stored even where it is zero, so that no row is empty."""
    rows = np.arange(len(constant))
    return sparse.hstack([matrix, sparse.csr_array((constant, (rows, 0 * rows)))], "csr")
