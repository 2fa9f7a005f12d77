"""`kappa totals`: agreement on each recording's totals."""

from pathlib import Path
from typing import Any

import click

from kappa_cli.cli import results


@click.command("totals")
@results.of_study("each recording's totals")
@results.output("Bland-Altman plots")
def command(study_file: Path, listing: Path | None, **given: Any) -> None:
    """Agreement on each recording's totals: bias, limits of agreement and ICC.

    The totals are each category's duration, bouts, mean bout and latency, and the measures of a night.

    \b
      kappa totals study.yaml --set totals.sleep.wake=Wake --plot bland-altman.png
    """
    from kappa_cli.api.agreement import agree_totals
    from kappa_cli.pipeline.output import save_table

    result = agree_totals(study_file, overrides=given.pop("overrides"), level=given.pop("level"))
    if listing:
        save_table(result.recordings, listing)
    results.show(result, result.notes, **given)
