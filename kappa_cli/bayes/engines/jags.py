"""Sampling with JAGS: one worker process for each chain."""

import importlib.util
import json
import subprocess
import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from kappa_cli.arrays import Values
from kappa_cli.bayes.engines.chains import Draws, Progress, run_chains, scratch_folder
from kappa_cli.bayes.program import Program, as_json
from kappa_cli.errors import EngineError

WORKER = Path(__file__).with_name("jags_worker.py")


def missing_jags() -> str | None:
    """The cure, if pyjags cannot be used."""
    if importlib.util.find_spec("pyjags"):
        return None
    if sys.platform == "win32":
        return "pyjags has no build for Windows. Run kappa under WSL, or use --engine laplace."
    return "JAGS is an extra. Run `pip install pyjags` where kappa is installed, or use --engine stan."


def sample(program: Program, cores: int, progress: Progress | None) -> Draws:
    if cure := missing_jags():
        raise EngineError(cure)
    schedule = program.schedule
    done = [0] * len(program.starts)

    def poll() -> None:
        if progress:
            progress(sum(done) / len(done) / (schedule.warmup + schedule.iterations))

    with scratch_folder() as folder:
        (folder / "model.jags").write_text(program.code.text, encoding="utf-8")
        (folder / "data.json").write_text(as_json(program.data), encoding="utf-8")
        job = asdict(schedule) | {"adapt": program.code.plain, "parameters": program.parameters}
        (folder / "job.json").write_text(json.dumps(job), encoding="utf-8")
        chains = [partial(_run_chain, program, folder, chain + 1, done) for chain in range(len(done))]
        results = run_chains(chains, folder, cores, poll)
    values = {name: np.stack([result[name] for result in results]) for name in program.parameters}
    for name in values.keys() - {"alpha", "beta", "gamma", "delta", "rho_M_slope", "rho_K_slope"}:
        if values[name].shape[2:] == (1,):  # JAGS knows no difference between a scalar and a vector of one
            values[name] = values[name][..., 0]
    return Draws(values, version=f"JAGS {results[0]['version']}")


def _run_chain(program: Program, folder: Path, chain: int, done: list[int]) -> Values:
    (folder / f"start-{chain}.json").write_text(as_json(program.starts[chain - 1]), encoding="utf-8")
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
