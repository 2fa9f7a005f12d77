"""A program as files that plain CmdStan or the `jags` program runs."""

from typing import Any

import numpy as np

from kappa_cli.bayes.engines.build import make_flags
from kappa_cli.bayes.model_data import Data
from kappa_cli.bayes.program import Program, as_json
from kappa_cli.bayes.render import render_text
from kappa_cli.bayes.structure import Design


def program_files(program: Program, design: Design) -> dict[str, str]:
    ending, as_text = ("json", as_json) if program.engine == "stan" else ("R", as_r_dump)
    files = {f"model.{program.engine}": program.code.text, f"data.{ending}": as_text(program.data)}
    files |= {f"init_{chain}.{ending}": as_text(start) for chain, start in enumerate(program.starts, start=1)}
    context = {
        "chains": len(program.starts),
        "plain": program.code.plain,
        "schedule": program.schedule,
        "seed": program.seed,
        "parameters": program.parameters,
        "make_flags": " ".join(make_flags(program.code)),
    }
    script = "run.sh" if program.engine == "stan" else "run.cmd"
    files[script] = render_text(f"{program.engine}/{script}.jinja", context)
    files["names.txt"] = _names(design)
    return files


def _names(design: Design) -> str:
    """The users' labels stay here, out of the code."""
    lists = {part.coefficient: part.fixed.labels for part in design.parts} | {
        "subject": design.counts.subjects
    }
    return "".join(
        f"{name}[{k}]: {label}\n" for name, labels in lists.items() for k, label in enumerate(labels, 1)
    )


def as_r_dump(data: Data) -> str:
    return "".join(f'"{name}" <- {_r_value(value)}\n' for name, value in data.items())


def _r_value(value: Any) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    array = np.asarray(value)
    numbers = f"c({', '.join(map(repr, array.ravel(order='F').tolist()))})"
    return f"structure({numbers}, .Dim = c{array.shape})" if array.ndim > 1 else numbers
