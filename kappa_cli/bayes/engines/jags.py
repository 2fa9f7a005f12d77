"""Sampling with JAGS: one worker process for each chain."""

import importlib.util
import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from kappa_cli.arrays import Floats, Indices, Values
from kappa_cli.bayes.engines.base import Draws, Progress, Schedule, is_plain
from kappa_cli.bayes.engines.chains import run_chains, scratch_folder
from kappa_cli.bayes.engines.code import Extension
from kappa_cli.bayes.engines.data import Data, fast_data, model_data, row_order, sparse_rows
from kappa_cli.bayes.engines.mcmc import Mcmc, as_json
from kappa_cli.bayes.model.structure import Design, Part
from kappa_cli.bayes.pilot.mode import Pilot
from kappa_cli.bayes.pilot.spreads import ANCHORS
from kappa_cli.bayes.pilot.whitening import Whitening
from kappa_cli.errors import EngineError
from kappa_cli.study.model import SamplerSpec

WORKER = Path(__file__).with_name("jags_worker.py")


def missing_jags() -> str | None:
    """The cure, if pyjags cannot be used."""
    if importlib.util.find_spec("pyjags"):
        return None
    if sys.platform == "win32":
        return "pyjags has no build for Windows. Run kappa under WSL, or use --engine laplace."
    return "JAGS is an extra. Run `pip install pyjags` where kappa is installed, or use --engine stan."


class Jags(Mcmc):
    """JAGS updates one node at a time, and pays for every row below it. So rows come in runs that share
    their effects, and the marginal part is kept from moving with the agreement part.
    """

    name = "jags"
    advice = "Try --set sampler.iterations={more}, fewer knots or terms, or --engine stan."
    script, data_ending = "run.cmd", "R"
    one_way = True

    def __init__(self, pilot: Pilot, sampler: SamplerSpec, extension: Extension | None = None) -> None:
        super().__init__(pilot, sampler, extension)
        seeds = np.random.default_rng([sampler.seed, 2]).choice(2**31 - 1, sampler.chains, replace=False)
        for start, seed in zip(self.starts, seeds, strict=True):
            start |= {".RNG.name": "base::Mersenne-Twister", ".RNG.seed": int(seed)}

    @classmethod
    def default_schedule(cls, design: Design, sampler: SamplerSpec) -> Schedule:
        return Schedule(2000, 10_000) if is_plain(design, sampler) else Schedule(30, 1000)

    def model_data(self, whitening: Whitening) -> Data:
        design, plain = self.pilot.design, self.code.plain
        innermost = {effect.side: effect.of_row for effect in design.nested if effect.of_row is not None}
        runs = [
            design.counts.subject[p.cell] if plain else innermost[side] for side, p in enumerate(design.parts)
        ]
        data = model_data(self.pilot, self.code, list(map(row_order, design.parts, self.pilot.means.p, runs)))
        for part, run in zip(design.parts, runs, strict=True):
            own = _ranges(part, np.unique(run, return_inverse=True)[1], plain)
            if design.method.tempered and plain:
                own["zero"] = np.zeros(len(run), int)
            if not plain:
                own |= {} if design.method.tempered else {"in_range": 1, "zero": 0}
                del data[f"rows_{part.suffix}"]
            data |= {f"{name}_{part.suffix}": value for name, value in own.items()}
        data["possible"] = np.ones(len(data["first_K"]), int)
        data |= {"plausible": 1} if design.floored else {}
        if plain:
            return data
        for effect in design.effects:  # the change of variables has these as tau_limit
            del data[f"{effect.tau}_upper"]
        return data | _observed_zeros(design) | _fast_data(whitening)

    def fast_start(self, z: Floats, z_tau: Floats) -> Data:
        return {"quantile": stdtr(4, np.concatenate([z, z_tau])) / 1000}  # the template's qt(), inverted

    @staticmethod
    def as_text(data: Data) -> str:
        return "".join(f'"{name}" <- {_r_value(value)}\n' for name, value in data.items())

    def run(self, schedule: Schedule, ends: Sequence[Data], cores: int, progress: Progress | None) -> Draws:
        if cure := missing_jags():
            raise EngineError(cure)
        done = [0] * len(self.starts)

        def poll() -> None:
            if progress:
                progress(sum(done) / len(done) / (schedule.warmup + schedule.iterations))

        with scratch_folder() as folder:
            (folder / "model.jags").write_text(self.code.text, encoding="utf-8")
            (folder / "data.json").write_text(as_json(self.data), encoding="utf-8")
            job = asdict(schedule) | {"adapt": self.code.plain, "parameters": list(self.shapes)}
            (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
            chains = [
                partial(_run_chain, start, folder, n, done) for n, start in enumerate(ends or self.starts, 1)
            ]
            results = run_chains(chains, folder, cores, poll)
        self.ends = [json.loads(str(result["end"])) for result in results]
        values = {  # JAGS knows no difference between a scalar and a vector of one
            name: np.stack([result[name].reshape(-1, *shape) for result in results])
            for name, shape in self.shapes.items()
        }
        return Draws(values, version=f"JAGS {results[0]['version']}")


def _ranges(part: Part, run: Indices, plain: bool) -> Data:
    """The ranges of rows that JAGS loops over. None is empty, which JAGS cannot index."""
    sizes = np.bincount(run)
    first = np.cumsum(sizes) - sizes + 1
    ranges: Data = {"first": first, "last": first + sizes - 1}
    hits, misses, tried = (
        np.bincount(run, k > 0).astype(int) for k in (part.hits, part.trials - part.hits, part.trials)
    )
    for kind, start, length in (
        () if plain else (("hit", first, hits), ("miss", first + tried - misses, misses))
    ):
        if (some := length > 0).any():
            ranges |= {f"{kind}_from": start[some], f"{kind}_to": (start + length - 1)[some]}
            ranges[f"{kind}_zero"] = np.zeros(some.sum(), int)
    return ranges


def _observed_zeros(design: Design) -> Data:
    """The nodes through which the fast program adds its priors and Jacobian to the density."""
    taus = len(design.tau_limit)
    sizes = {"z": design.size + taus, "map": taus, "s": design.size}
    sizes |= {effect.name: len(effect.labels) for effect in design.effects}
    sizes |= {effect.tau: len(effect.tau_labels) for effect in design.effects if effect.prior.sd}
    sizes |= {part.rho_name: len(part.rho) for part in design.parts if len(part.rho)}
    data: Data = {f"zero_{name}": np.zeros(size, int) for name, size in sizes.items()}
    # No sum of L comes near this, since f stays below exp(20).
    return data if design.method.tempered else data | {"ceiling": 100 * design.marginal.trials.sum()}


def _fast_data(whitening: Whitening) -> Data:
    """In sparse rows, since to JAGS a zero would still be a dependence."""
    data = fast_data(whitening) | sparse_rows("share", whitening.share) | {"corner": ANCHORS[1:-1]}
    return data | sparse_rows("axes", sparse.csr_array(whitening.axes))


def _r_value(value: Any) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    array = np.asarray(value)
    numbers = f"c({', '.join(map(repr, array.ravel(order='F').tolist()))})"
    return f"structure({numbers}, .Dim = c{array.shape})" if array.ndim > 1 else numbers


def _run_chain(start: Data, folder: Path, chain: int, done: list[int]) -> Values:
    (folder / f"start-{chain}.json").write_text(as_json(start), encoding="utf-8")
    log = folder / f"log-{chain}.txt"
    command = [sys.executable, "-P", str(WORKER), str(folder), str(chain)]
    with (
        log.open("wb") as errors,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors) as worker,
    ):
        for line in worker.stdout or ():
            if line.strip().isdigit():
                done[chain - 1] = int(line)
    if worker.returncode:
        raise EngineError(
            _failure(chain, worker.returncode, log.read_text(encoding="utf-8", errors="replace"))
        )
    with np.load(folder / f"draws-{chain}.npz") as draws:
        return dict(draws)


def _failure(chain: int, status: int, log: str) -> str:
    reason = " ".join(log.rpartition("FAILED")[2].split())[-400:]
    if status < 0:
        cause = f"was ended by signal {-status}, perhaps for want of memory"
    elif "Invalid parent values" in reason or "inconsistent with" in reason:
        cause = f"could not start from its initial values ({reason})"
    else:
        cause = f"failed: {reason}"
    return f"JAGS's chain {chain} {cause}. Check memory, disk space and any template; or try --engine stan."
