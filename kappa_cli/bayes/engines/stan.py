"""Sampling with CmdStan, through CmdStanPy."""

import logging
import re
from functools import partial
from pathlib import Path

import cmdstanpy
import numpy as np

from kappa_cli.arrays import Values
from kappa_cli.bayes.engines.build import compiled_program
from kappa_cli.bayes.engines.chains import Draws, Progress, run_chains, scratch_folder
from kappa_cli.bayes.program import Program, as_json
from kappa_cli.errors import EngineError, InputError

BOUNDARY_MESSAGE = "nu exceeds 1"
STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


def sample(program: Program, cores: int, progress: Progress | None) -> Draws:
    logging.getLogger("cmdstanpy").disabled = True
    executable, toolchain = compiled_program(program.code)
    model = cmdstanpy.CmdStanModel(exe_file=executable)
    with scratch_folder() as folder:
        (folder / "data.json").write_text(as_json(program.data), encoding="utf-8")
        # One call for each chain, since after Ctrl-C CmdStanPy would go on to start the ones in its queue.
        chains = [partial(_run_chain, model, program, folder, n + 1) for n in range(len(program.starts))]
        results = run_chains(chains, folder, cores, progress and _Watcher(folder, program, progress))
    stacked = {name: np.stack([result[name] for result in results]) for name in results[0]}
    statistics = {name: stacked.pop(column) for column, name in STATISTICS.items()}
    boundary_hits = int(stacked.pop("boundary_hits").sum())
    return Draws(stacked, statistics, f"CmdStan {toolchain.version}", boundary_hits)


def _run_chain(model: cmdstanpy.CmdStanModel, program: Program, folder: Path, chain: int) -> Values:
    schedule, output = program.schedule, folder / f"chain-{chain}"
    start = folder / f"start-{chain}.json"
    start.write_text(as_json(program.starts[chain - 1]), encoding="utf-8")
    try:
        fit = model.sample(
            data=str(folder / "data.json"),
            chains=1,
            chain_ids=[chain],
            seed=program.seed,
            inits=str(start),
            iter_warmup=schedule.warmup,
            iter_sampling=schedule.iterations,
            metric=schedule.metric,
            adapt_delta=schedule.adapt_delta,
            max_treedepth=schedule.max_depth,
            output_dir=output,
            show_progress=False,
        )
        values = fit.stan_variables() | {
            name: column[:, 0] for name, column in fit.method_variables().items()
        }
    except (RuntimeError, ValueError) as error:
        raise EngineError(_failure(chain, output, str(error))) from None
    if absent := [name for name in program.parameters if name not in values]:
        raise InputError(f"model.template: `report` names {absent[0]}, which the program lacks. Declare it.")
    for name in {"tau2_S", "tau2_SK"} & set(program.parameters):
        values[name] = values[name][:, 0]
    values["boundary_hits"] = np.array(_console(output).partition("(Sampling)")[2].count(BOUNDARY_MESSAGE))
    return {name: values[name] for name in (*program.parameters, *STATISTICS, "boundary_hits")}


def _console(output: Path) -> str:
    return "".join(log.read_text(encoding="utf-8", errors="replace") for log in output.glob("*stdout.txt"))


def _failure(chain: int, output: Path, reported: str) -> str:
    console = _console(output)
    reasons = re.findall(r"^\s*(?:Exception: |Rejecting initial value:\s+)(.+)", console, re.MULTILINE)
    if "Initialization" in console or "initialization" in console:
        cause = f"could not start from its initial values ({reasons[-1] if reasons else 'no reason given'})"
    elif killed := re.search(r"retcodes=\[-([2-9]|\d\d)\]", reported):  # -1 is CmdStanPy's "unknown"
        cause = f"was ended by signal {killed[1]}, perhaps for want of memory"
    else:
        cause = f"failed: {reasons[-1] if reasons else reported.strip().splitlines()[0]}"
    return f"Stan's chain {chain} {cause}. Check memory, disk space and any template; or try --engine jags."


class _Watcher:
    """Counts the draws that the chains have written, reading each byte once."""

    def __init__(self, folder: Path, program: Program, progress: Progress) -> None:
        self.folder, self.progress = folder, progress
        self.total = len(program.starts) * program.schedule.iterations
        self.read: dict[Path, int] = {}
        self.lines = 0

    def __call__(self) -> None:
        for path in self.folder.glob("chain-*/*.csv"):
            with path.open("rb") as stream:
                stream.seek(self.read.get(path, 0))
                text = stream.read()
            self.read[path] = self.read.get(path, 0) + len(text)
            self.lines += text.count(b"\n") - text.count(b"#")
        self.progress(min(max(self.lines / self.total, 0), 1))
