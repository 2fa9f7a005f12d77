"""Programs' own formats. Each module of the folders here defines a `FORMAT`, and is found by that alone."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.read.formats.format import Format, Sample
from kappa_cli.read.formats.unread import refuse_unread
from kappa_cli.study.labels import name_key


@cache
def formats() -> list[Format]:
    """Those that a file names in itself come before those that are known by their looks."""
    modules = (importlib.import_module(one.name) for one in pkgutil.walk_packages(__path__, f"{__name__}."))
    return sorted((one.FORMAT for one in modules if hasattr(one, "FORMAT")), key=lambda one: one.by_looks)


def find_format(path: Path, declared: str | None = None) -> Format | None:
    """None for a plain table."""
    named = [one for one in formats() if not declared or name_key(one.name) == name_key(declared)]
    if not named:
        names = dict.fromkeys(["table", *(one.name for one in formats())])
        raise InputError(
            f"'{declared}' is not a format.", key="data.format", cure=did_you_mean(declared or "", names)
        )
    sample = Sample(path)
    if found := next((one for one in named if one.recognises(sample)), None):
        return found
    refuse_unread(sample)
    return named[-1] if declared else None
