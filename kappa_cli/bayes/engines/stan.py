"""Sampling with CmdStan, through CmdStanPy."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kappa_cli.arrays import Floats, Values
from kappa_cli.bayes.engines.base import Draws, Progress, Schedule, is_plain
from kappa_cli.bayes.engines.build import compiled_program, make_flags
from kappa_cli.bayes.engines.chains import run_chains, scratch_folder
from kappa_cli.bayes.engines.code import Extension, render_code
from kappa_cli.bayes.engines.data import Data, fast_data, model_data, row_order
from kappa_cli.bayes.engines.mcmc import Mcmc, as_json
from kappa_cli.bayes.model.likelihood import row_means
from kappa_cli.bayes.model.structure import Design
from kappa_cli.bayes.pilot.whitening import Whitening
from kappa_cli.errors import EngineError, InputError
from kappa_cli.study.model import SamplerSpec

BOUNDARY_MESSAGE = "nu exceeds 1"
FEW_UNKNOWNS = 100
NESTED_ERROR = {2: 12, 3: 100}
"""By tree depth: the nested effects together add as much to the error as so many other unknowns."""
STATISTICS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
}


class Stan(Mcmc):
    name = "stan"
    advice = "Try --set sampler.iterations={more} --set sampler.adapt_delta=0.99, or fewer knots or terms."
    script, data_ending = "run.sh", "json"
    as_text = staticmethod(as_json)

    @classmethod
    def default_schedule(cls, design: Design, sampler: SamplerSpec) -> Schedule:
        if is_plain(design, sampler):
            return Schedule(warmup=1000, iterations=1000, adapt_delta=0.9, metric="dense_e")
        if sampler.adapt_delta:
            return Schedule(warmup=70, iterations=1000)
        # A quarter turn about a standard normal gives a new draw, and NUTS would go on and come back round.
        # That takes seven steps, or three long ones where there are few unknowns.
        if design.size <= FEW_UNKNOWNS and not sampler.iterations:
            return Schedule(warmup=70, iterations=2000, adapt_delta=0.6, max_depth=2)
        return Schedule(warmup=70, iterations=1000, adapt_delta=0.75, max_depth=3)

    @classmethod
    def get_ready(cls, design: Design, sampler: SamplerSpec, extension: Extension | None, cores: int) -> None:
        compiled_program(render_code(design, cls.name, is_plain(design, sampler), extension), cores)

    def more_careful(self) -> Schedule:
        tried = self.schedule
        if self.sampler.adapt_delta:
            return tried
        depth = min(tried.max_depth + 2, Schedule.max_depth)
        schedule = replace(tried, adapt_delta=1 - (1 - tried.adapt_delta) / 6, max_depth=depth)
        retune = self.sampler.warmup is None and tried.metric == "unit_e"
        return replace(schedule, warmup=400, metric="diag_e") if retune else schedule

    def model_data(self, whitening: Whitening) -> Data:
        pilot, design = self.pilot, self.pilot.design
        data = model_data(pilot, self.code, list(map(row_order, design.parts, pilot.means.p)))
        if self.code.plain:
            units = {name: np.sqrt(pilot.normal.variance[place]) for name, place in design.places.items()}
            data |= {f"{part.coefficient}_unit": units[part.coefficient] for part in design.parts}
            return data | {
                f"{effect.name}_unit": 2 * np.median(units[effect.name]) for effect in design.effects
            }
        data |= fast_data(whitening) | {"entries": whitening.pull.nnz, "share": whitening.share.toarray()}
        data["pace"] = _pace(design, self.schedule)
        for part in design.parts:
            tried = part.trials > 0
            kinds = {"all": tried & (part.hits == part.trials), "some": part.hits > 0, "tried": tried}
            data |= {f"{kind}_{part.suffix}": np.count_nonzero(rows) for kind, rows in kinds.items()}
            if len(part.rho) == 1:
                data[f"lengths_{part.suffix}"] = len(data[f"length_{part.suffix}"])
        return data

    def fast_start(self, z: Floats, z_tau: Floats) -> Data:
        return {"z": z, "z_tau": z_tau}

    def script_context(self) -> dict[str, Any]:
        return super().script_context() | {"make_flags": " ".join(make_flags(self.code))}

    def run(self, schedule: Schedule, ends: Sequence[Data], cores: int, progress: Progress | None) -> Draws:
        executable, toolchain = compiled_program(self.code, cores)
        with scratch_folder() as folder:
            (folder / "data.json").write_text(as_json(self.data), encoding="utf-8")
            # A call for each chain, since after Ctrl-C CmdStanPy would start those in its queue.
            chains = [
                partial(self._run_chain, executable, folder, chain, schedule, ends[chain - 1] if ends else {})
                for chain in range(1, len(self.starts) + 1)
            ]
            watcher = progress and _Watcher(folder, len(chains) * schedule.iterations, progress)
            results = run_chains(chains, folder, cores, watcher)
        self.ends = [end for _, end in results]
        stacked = {
            name: np.stack([values.pop(name) for values, _ in results]) for name in list(results[0][0])
        }
        statistics = {name: stacked.pop(column) for column, name in STATISTICS.items()}
        boundary_hits = int(stacked.pop("boundary_hits").sum())
        # A trajectory that has blown up also ends at nu > 1. Only a posterior that reaches there is excused.
        if boundary_hits and not _reaches_edge(self.pilot.design, stacked):
            boundary_hits = 0
        return Draws(stacked, statistics, f"CmdStan {toolchain.version}", boundary_hits)

    def _run_chain(
        self, executable: Path, folder: Path, chain: int, schedule: Schedule, end: Data
    ) -> tuple[Values, Data]:
        import cmdstanpy  # which the other engines are spared

        logging.getLogger("cmdstanpy").disabled = True
        output, start = folder / f"chain-{chain}", folder / f"start-{chain}.json"
        start.write_text(as_json(end.get("point") or self.starts[chain - 1]), encoding="utf-8")
        tuning = {
            "seed": self.sampler.seed,
            "iter_warmup": schedule.warmup,
            "adapt_delta": schedule.adapt_delta,
        }
        tuning = end.get("tuning", tuning)
        try:
            fit = cmdstanpy.CmdStanModel(exe_file=executable).sample(
                data=str(folder / "data.json"), inits=str(start), chains=1, chain_ids=[chain],
                iter_sampling=schedule.iterations, metric=schedule.metric, max_treedepth=schedule.max_depth,
                output_dir=output, show_progress=False, **tuning,
            )  # fmt: skip
            variables = fit.stan_variables()
        except (RuntimeError, ValueError) as error:
            raise EngineError(_failure(chain, output, str(error))) from None
        if absent := [name for name in self.shapes if name not in variables]:
            raise InputError(
                f"`report` names {absent[0]}, which the program lacks.",
                key="model.template",
                cure="Declare it.",
            )
        values = {name: np.array(variables[name]) for name in self.shapes}
        values |= {name: np.array(fit.method_variables()[name][:, 0]) for name in STATISTICS}
        values["boundary_hits"] = np.array(
            _console(output).partition("(Sampling)")[2].count(BOUNDARY_MESSAGE)
        )
        onwards = {"seed": tuning["seed"] + 1, "iter_warmup": 0, "adapt_engaged": False}
        onwards["step_size"] = float(values["stepsize__"][-1])
        if schedule.metric != "unit_e":
            onwards["inv_metric"] = end["tuning"]["inv_metric"] if end else np.asarray(fit.inv_metric)[0]
        return values, {
            "point": {name: draws[-1].copy() for name, draws in variables.items()},
            "tuning": onwards,
        }


def _pace(design: Design, schedule: Schedule) -> Floats:
    """Shorter steps for the subjects' many effects leave room for long ones in what is reported.

    A trajectory's error is the sum of the fourth powers of all steps, so they would otherwise shorten all.
    """
    nested = design.size - design.n_shared
    share = min(NESTED_ERROR.get(schedule.max_depth, nested) / nested, 1)
    return np.r_[np.ones(design.n_shared), np.full(nested, share**0.25)]


def _reaches_edge(design: Design, values: Values) -> bool:
    points = np.concatenate(design.flatten(values))
    highest = [row_means(design, x).p[1].max() for x in points[:: -(-len(points) // 200)]]
    return bool(2 * np.max(highest) - np.median(highest) > 1)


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

    def __init__(self, folder: Path, total: int, progress: Progress) -> None:
        self.folder, self.total, self.progress = folder, total, progress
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
