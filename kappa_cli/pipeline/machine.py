"""Readying this machine, and saying how ready it is."""

import platform
from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from kappa_cli import __version__
from kappa_cli.bayes.engines.build import compiled_program, count_programs
from kappa_cli.bayes.engines.cache import cache_folder
from kappa_cli.bayes.engines.code import Code, render_code
from kappa_cli.bayes.engines.jags import missing_jags
from kappa_cli.bayes.engines.toolchain import downloads_allowed, ensure_toolchain, find_toolchain
from kappa_cli.bayes.model.design import build_design
from kappa_cli.bayes.model.methods import METHODS
from kappa_cli.cores import usable_cores
from kappa_cli.counts.count import count
from kappa_cli.ratings.ratings import Ratings
from kappa_cli.study.model import ModelSpec


def set_up(build: bool) -> str:
    toolchain = ensure_toolchain()
    for code in _usual_programs() if build else ():
        compiled_program(code, usable_cores())
    return f"CmdStan {toolchain.version} is ready in {toolchain.cmdstan}."


def _usual_programs() -> Iterator[Code]:
    """Of binary studies with default settings. Any ratings will do, since no number enters the code."""
    rng = np.random.default_rng(0)
    ratings = Ratings.from_arrays({name: rng.integers(2, size=(4, 200)) for name in "ABC"})
    for pairs in ([("A", "B")], [("A", "B"), ("A", "C")]):
        for method in METHODS.values():
            yield render_code(
                build_design(count(ratings, pairs, 10.0), ModelSpec(), method), "stan", plain=False
            )


def describe_machine() -> Iterator[str]:
    """Looks only: nothing is downloaded or compiled."""
    yield f"kappa    {__version__}, on Python {platform.python_version()} with {usable_cores()} core(s)"
    yield f"cache    {cache_folder()}, with {count_programs()} compiled program(s)"
    if toolchain := find_toolchain():
        yield f"stan     ready: CmdStan {toolchain.version} in {toolchain.cmdstan}"
    elif downloads_allowed():
        yield "stan     not installed. `kappa setup` or the first fit fetches it from conda-forge (210 MB)."
    else:
        yield "stan     not installed, and KAPPA_NO_DOWNLOAD forbids it. Unset that, or set CMDSTAN."
    cure = missing_jags()
    yield f"jags     not installed. {cure}" if cure else f"jags     ready: pyjags {version('pyjags')}"
    yield "laplace  ready"
