"""Model code from the templates. Only fixed words and flags reach them, never a user's labels."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kappa_cli import __version__
from kappa_cli.bayes.engines import sandbox
from kappa_cli.bayes.model.structure import RHO_SLOPE_SD, Design, Effect
from kappa_cli.errors import InputError

MAX_TEMPLATE_BYTES = 100_000
COUNT_NAMES = {"M": ("c", "n"), "K": ("u", "m")}
"""Of each part's hits and trials."""


@dataclass(frozen=True)
class Extension:
    """A study's own template, read where the study file is so that any machine can render it."""

    path: Path
    text: str


@dataclass(frozen=True)
class Code:
    text: str
    plain: bool = False
    extended: bool = False
    """Whether a study's own template had a hand in it."""
    extra_parameters: tuple[str, ...] = ()
    """Scalars that a study's own template asks to have reported."""


def read_extension(path: Path | None) -> Extension | None:
    if path is None:
        return None
    try:
        if path.stat().st_size > MAX_TEMPLATE_BYTES:
            raise InputError(f"{path}: a template may be at most {MAX_TEMPLATE_BYTES:,} bytes. Shorten it.")
        return Extension(path, path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"model.template: cannot read {path} as UTF-8 text ({error}). Check the path."
        ) from None


def render_code(design: Design, engine: str, plain: bool, extension: Extension | None = None) -> Code:
    name = f"{engine}/{'plain' if plain else 'fast'}.{engine}.jinja"
    context = _context(design) | {"engine": engine, "fast": not plain, "extended": extension is not None}
    if extension is None:
        return Code(render_text(name, context), plain)
    answer = _in_sandbox(extension.text, context | {"plain": name})
    place, reported = str(extension.path), answer.get("report")
    if problem := answer.get("problem"):
        place += f", line {answer['line']}" if answer.get("line") else ""
        raise InputError(f"{problem}.", place=place, cure="docs/model-code.md says what a template may do.")
    if "#include" in answer["code"]:
        raise InputError("#include is not allowed.", place=place, cure="Put the code in the template itself.")
    if not isinstance(reported, list) or not all(
        re.fullmatch(r"[A-Za-z]\w*", str(n), re.ASCII) for n in reported
    ):
        raise InputError("`report` must be a list of parameter names, such as ['tau_slope'].", place=place)
    return Code(answer["code"], plain, extended=True, extra_parameters=tuple(reported))


def _in_sandbox(text: str, context: dict[str, Any]) -> dict[str, Any]:
    command, job = [sys.executable, "-P", sandbox.__file__], json.dumps([text, context])
    done = subprocess.run(command, input=job, capture_output=True, text=True, check=False)
    return {"problem": sandbox.TOO_COSTLY} if done.returncode else json.loads(done.stdout)


def render_text(template: str, context: dict[str, Any]) -> str:
    return sandbox.environment().get_template(template).render(context)


def effect_words(design: Design, effect: Effect) -> dict[str, Any]:
    """What the programs call an effect, and the data that go with it."""
    part = design.parts[effect.side]
    units = {"subject": "N", "knot": f"knots_{part.suffix}"}.get(effect.unit, f"{effect.unit}s")
    taus, tau_of = ("pairs", f"pair_of_{effect.name}") if effect.side else ("steps", f"step_of_{effect.name}")
    return {
        "name": effect.name, "tau": effect.tau, "variance": effect.variance, "unit": effect.unit,
        "units": units, "size": f"steps * {units}" if len(part.steps) > 1 else units,
        "of_row": "" if effect.of_row is None else f"{effect.unit}_{part.suffix}",
        "taus": taus * effect.several_taus, "tau_of": tau_of, "half_normal": bool(effect.prior.sd),
        "mean": "alpha[1]" if effect.name == "c_s" and design.spline_holds_intercept else "0",
    }  # fmt: skip


def _context(design: Design) -> dict[str, Any]:
    stepped = len(design.marginal.steps) > 1
    effects = [effect_words(design, effect) | {"side": effect.side} for effect in design.effects]
    parts = [
        {
            "suffix": part.suffix, "title": part.title, "coefficient": part.coefficient,
            "hits": COUNT_NAMES[part.suffix][0], "trials": COUNT_NAMES[part.suffix][1],
            "predictor": predictor, "probability": probability, "stepped": len(part.steps) > 1,
            "spline": part.spline_name * bool(len(part.spline)), "rho_varies": len(part.rho) > 1,
            "nested": [words for words in effects if words["side"] == side and words["of_row"]],
            "any_hit": bool(part.hits.any()),
        }
        for side, (part, predictor, probability) in enumerate(
            zip(design.parts, ("eta", "zeta"), ("hazard" if stepped else "pi", "nu"), strict=True)
        )
    ]  # fmt: skip
    return {
        "version": __version__,
        "published": not design.method.tempered,
        "marginal_link": design.model.marginal_link,
        "floored": design.floored,
        "agreement_link": design.model.agreement_link,
        "rho_slope_sd": f"{RHO_SLOPE_SD:g}",
        "stepped": stepped,
        "parts": parts,
        "effects": effects,
    }
