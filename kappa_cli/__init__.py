"""Agreement between observers or devices over long recordings. docs/python.md describes this interface."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
__all__ = [
    "Agreement", "EngineError", "EventAgreement", "InputError", "Inspection", "KappaError", "Plan", "Run",
    "Study", "TotalAgreement", "agree", "agree_events", "agree_totals", "fit", "inspect", "load_run", "plan",
    "read_labels", "read_study", "report",
]  # fmt: skip

if TYPE_CHECKING:
    from kappa_cli.api.agreement import agree, agree_events, agree_totals
    from kappa_cli.api.plans import Plan, plan
    from kappa_cli.api.runs import Run, fit, load_run, report
    from kappa_cli.api.studies import Inspection, Study, inspect, read_labels, read_study
    from kappa_cli.errors import EngineError, InputError, KappaError
    from kappa_cli.present.shown import Agreement, EventAgreement, TotalAgreement


def __getattr__(name: str) -> Any:
    """Imported on first use, and the lightest first, so that the command line starts without NumPy."""
    for home in ("errors", "api.studies", "api.agreement", "api.runs", "api.plans") * (name in __all__):
        if found := getattr(importlib.import_module(f"kappa_cli.{home}"), name, None):
            return found
    raise AttributeError(f"module 'kappa_cli' has no attribute '{name}'")


def __dir__() -> list[str]:
    """For a notebook's completions."""
    return [*__all__, "__version__"]
