"""Model code from the templates. Only fixed words and flags reach them, never a user's labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from kappa_cli import __version__
from kappa_cli.bayes.priors import spread_priors
from kappa_cli.bayes.structure import SPREADS, Design
from kappa_cli.errors import InputError
from kappa_cli.study.model import Method, ModelSpec

MAX_TEMPLATE_BYTES = 100_000
PART_WORDS: tuple[dict[str, Any], ...] = (
    {"suffix": "M", "title": "marginal", "hits": "c", "trials": "n", "probability": "pi",
     "coefficient": "alpha", "effect": "gamma", "spline": "c_s", "spline_tau2": "tau2_S"},
    {"suffix": "K", "title": "agreement", "hits": "u", "trials": "m", "probability": "nu",
     "coefficient": "beta", "effect": "delta", "spline": "c_sK", "spline_tau2": "tau2_SK"},
)  # fmt: skip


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


class _Sandbox(ImmutableSandboxedEnvironment):
    """Templates can come from colleagues: they get no Python objects, and no operator that fills memory."""

    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: jinja2.runtime.Context, operator: str, left: Any, right: Any) -> Any:
        raise jinja2.TemplateError(
            f"'{operator}' is not available between {{{{ and }}}}; write it in the model code"
        )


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
    name = f"{engine}/{'plain' if plain else 'whitened'}.{engine}.jinja"
    context = _context(design.model, design.method, [len(part.rho) > 1 for part in design.parts])
    context["any_disagreement"] = bool(design.agreement.hits.any())
    context |= {"engine": engine, "extension": extension.text if extension else ""}
    if extension is None:
        return Code(render_text(name, context), plain)
    try:
        module = _environment().from_string(extension.text).make_module(context | {"plain": name})
    except Exception as error:  # a template's expressions can raise anything
        line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise InputError(
            f"{extension.path}{line}: {error}. See docs/model-code.md for what a template may do."
        ) from None
    text, reported = str(module), getattr(module, "report", [])
    if "by_pattern_K" not in text:
        raise InputError(
            f"{extension.path}: a template must extend ours. Begin it with {{% extends plain %}}."
        )
    if "#include" in text:
        raise InputError(f"{extension.path}: #include is not allowed. Put the code in the template itself.")
    if not isinstance(reported, list) or not all(
        re.fullmatch(r"[A-Za-z]\w*", str(n), re.ASCII) for n in reported
    ):
        raise InputError(
            f"{extension.path}: `report` must be a list of parameter names, such as ['tau_slope']."
        )
    return Code(text, plain, extended=True, extra_parameters=tuple(reported))


def render_text(template: str, context: dict[str, Any]) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> jinja2.Environment:
    return _Sandbox(
        loader=jinja2.PackageLoader("kappa_templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def default_stan_code(method: Method) -> Code:
    """The program that every study with the default links and a constant rho shares."""
    return Code(render_text("stan/whitened.stan.jinja", _context(ModelSpec(), method, (False, False))))


def _context(model: ModelSpec, method: Method, rho_varies: Sequence[bool]) -> dict[str, Any]:
    parts = [
        words | {"knots": knots > 0, "rho_varies": varies}
        for words, knots, varies in zip(
            PART_WORDS, (model.knots, model.agreement_knots), rho_varies, strict=True
        )
    ]
    spreads = [
        {"name": name, "position": SPREADS.index(name) + 1, "uniform": prior.sd is None}
        for name, prior in spread_priors(model, method).items()
    ]
    return {
        "version": __version__,
        "published": method == "published",
        "marginal_link": model.marginal_link,
        "agreement_link": model.agreement_link,
        "parts": parts,
        "spreads": spreads,
    }
