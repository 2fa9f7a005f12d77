"""Compiled Stan programs, cached under a hash of their code, flags and toolchain."""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from kappa_cli.bayes.engines.cache import cache_folder, file_digest
from kappa_cli.bayes.engines.code import Code
from kappa_cli.bayes.engines.toolchain import Toolchain, ensure_toolchain, repair
from kappa_cli.errors import EngineError, InputError
from kappa_cli.messages import say


def make_flags(code: Code, compiler_flags: Sequence[str] = ()) -> list[str]:
    """--O1 stores each long vector as one array of values and one of adjoints, which is much faster.

    Not every function takes that layout, so only the fast form, which is written for it, gets it.

    Our own programs check their indices once, as data. A study's template has no such guarantee. The flag
    goes to the model alone: CmdStan's own switch would also rebuild its main object, for over a minute.
    """
    flags = [*([] if code.extended else ["-DSTAN_NO_RANGE_CHECKS"]), *compiler_flags]
    return [
        *["STANCFLAGS=--O1"] * (not code.plain),
        *([f"CXXFLAGS_PROGRAM={' '.join(flags)}"] if flags else []),
    ]


def compiled_program(code: Code, cores: int = 1) -> tuple[Path, Toolchain]:
    toolchain = ensure_toolchain()
    try:
        return _cached(code, toolchain, cores), toolchain
    except EngineError:
        if not repair(toolchain):
            raise
    return _cached(code, toolchain, cores), toolchain


def count_programs() -> int:
    return sum(map(_is_whole, cache_folder().glob("programs/*/model")))


def _cached(code: Code, toolchain: Toolchain, cores: int) -> Path:
    # For the compiler that we install. The first flag optimises on several cores; the second saves 0.7 GB.
    our_gcc = toolchain.activation and sys.platform == "linux"
    flags = make_flags(code, (f"-flto={cores}", "-ftrack-macro-expansion=0") if our_gcc else ())
    users_flags = [] if toolchain.activation else [os.environ.get(name) for name in ("CXX", "CXXFLAGS")]
    compiler = [str(toolchain.cmdstan), toolchain.version, platform.machine(), users_flags]
    identity = repr([code.text, make_flags(code), compiler])
    folder = cache_folder() / "programs" / hashlib.sha256(identity.encode()).hexdigest()[:20]
    program = folder / "model"
    if not _is_whole(program):
        # One lock for all programs: make may also build files inside CmdStan itself.
        with FileLock(cache_folder() / "build.lock"):
            if not _is_whole(program):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir(parents=True)
                program.with_suffix(".stan").write_text(code.text, encoding="utf-8")
                _compile(program, flags, toolchain)
                program.with_suffix(".sha256").write_text(file_digest(program))
    return program


def _is_whole(program: Path) -> bool:
    try:
        return os.access(program, os.X_OK) and program.with_suffix(".sha256").read_text() == file_digest(
            program
        )
    except (OSError, ValueError):
        return False


def _compile(program: Path, flags: list[str], toolchain: Toolchain) -> None:
    say("Compiling the Stan program (about half a minute, once).")
    # The folder is built once, so spare make the pass that lists the headers it depends on.
    program.with_suffix(".d").touch()
    command = ["make", *flags, f"--old-file={program}.d", str(program)]
    environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS")}
    if toolchain.activation:
        command = ["bash", "-c", '. "$0" && exec "$@"', str(toolchain.activation), *command]
        environment = {"PATH": os.environ.get("PATH", os.defpath)}
    log = program.with_suffix(".log")
    with log.open("wb") as output:
        make = subprocess.Popen(
            command, cwd=toolchain.cmdstan, env=environment | {"TMPDIR": str(program.parent)},
            stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True,
        )  # fmt: skip
        try:
            status = make.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(make.pid, signal.SIGKILL)
    text = log.read_text(encoding="utf-8", errors="replace")
    for kind in ("Syntax error", "Semantic error"):
        if status and kind in text:
            complaint = text[text.index(kind) :].partition("\nmake")[0].strip()
            raise InputError(f"Stan rejects the model code. Correct the study's template.\n{complaint}")
    if status:
        first = next((line for line in text.splitlines() if "error" in line.lower()), "make failed")
        raise EngineError(
            f"Could not compile the Stan program: {first[:300]}\nThe whole log is {log}.",
            cure="If a limit on time or memory stopped the compiler, run `kappa setup` without that limit. "
            "Otherwise run `kappa doctor`, or use --engine jags, which needs no compiler.",
        )
