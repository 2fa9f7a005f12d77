"""kappa table"""

from pathlib import Path
from typing import Any

import click


@click.command("table")
@click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--format", "form", default="text", show_default=True,
    type=click.Choice(["text", "markdown", "latex", "html", "csv"], case_sensitive=False),
)  # fmt: skip
@click.option("--category", metavar="NAME", help="The table of this category against the rest.")
def command(runs: tuple[Path, ...], form: Any, category: str | None) -> None:
    """Print Table 1 from stored runs, side by side."""
    from dataclasses import replace

    from kappa_cli.present.tables.formats import table_text
    from kappa_cli.store.run_folder import load_run

    names = [folder.resolve().name for folder in runs]
    if len(set(names)) < len(names):
        names = list(map(str, runs))
    loaded = [replace(load_run(folder), name=name) for folder, name in zip(runs, names, strict=True)]
    if category is not None:
        loaded = [run.only(category) for run in loaded]
    click.echo(table_text(loaded, form), nl=False)
