"""`kappa inspect`: what was read, and whether the clocks agree."""

import json
from pathlib import Path

import click

from kappa_cli.cli import options


@click.command("inspect")
@click.argument("study_file", metavar="STUDY", type=click.Path(path_type=Path))
@options.overrides
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json"], case_sensitive=False),
    default="text", show_default=True,
)  # fmt: skip
def command(study_file: Path, overrides: tuple[str, ...], output_format: str) -> None:
    """Account for every row, and check the clocks.

    Shows what was read and what was dropped, each subject's observed agreement, lag and drift, and the
    lengths of bouts. Nothing is fitted or written.
    """
    from kappa_cli.api.studies import inspect

    inspection = inspect(study_file, overrides=overrides)
    if output_format == "json":
        click.echo(json.dumps(inspection.to_json(), indent=2))
    else:
        click.echo(inspection, nl=False)
