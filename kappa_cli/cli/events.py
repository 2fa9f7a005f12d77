"""`kappa events`: agreement on events."""

from pathlib import Path
from typing import Any

import click

from kappa_cli.cli import results


@click.command("events")
@results.of_study("every disagreement, with its time,")
@results.output("A plot of sensitivity, precision and F1")
def command(
    study_file: Path, listing: Path | None, overrides: list[str], level: float, **output: Any
) -> None:
    """Agreement on events: matched, missed and extra, and their timing.

    The first observer of each pair is the reference. The study's `events` section sets the rules.

    \b
      kappa events study.yaml --set events.tolerance=2s --list disagreements.csv
    """
    from kappa_cli.api.agreement import agree_events
    from kappa_cli.api.studies import read_study
    from kappa_cli.pipeline.output import save_table

    study = read_study(study_file, overrides=overrides)
    result = agree_events(study, level=level)
    if listing:
        save_table(study.disagreements(), listing)
    results.show(result, result.notes, **output)
