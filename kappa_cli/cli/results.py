"""The options and the output that `agree`, `events` and `totals` share."""

import sys
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kappa_cli.cli import options
from kappa_cli.errors import InputError
from kappa_cli.messages import say

if TYPE_CHECKING:
    from kappa_cli.present.shown import Tabled

ENDINGS = {".txt": "text", ".csv": "csv", ".json": "json", ".tex": "latex", ".html": "html", ".docx": "docx"}

level = click.option("--level", default=0.95, show_default=True, help="The confidence level.")
FILE = click.Path(dir_okay=False, path_type=Path)


def _together(*decorators: Any) -> Any:
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


def of_study(listed: str) -> Any:
    return _together(
        click.argument("study_file", metavar="STUDY", type=click.Path(path_type=Path)),
        click.option("--list", "listing", type=FILE, help=f"Write {listed} to this CSV file."),
        options.overrides,
        level,
    )


def output(drawn: str) -> Any:
    """The options that `show` takes."""
    return _together(
        click.option(
            "--format", "output_format", type=click.Choice(list(ENDINGS.values()), case_sensitive=False),
            help="docx is for Word.  [default: what --out ends in, or text]",
        ),
        click.option("--out", type=FILE, help="Write the tables to this file, and print nothing."),
        click.option("--plot", type=click.Path(path_type=Path), help=f"{drawn}: a .png, .svg or .pdf file."),
    )  # fmt: skip


def show(
    result: "Tabled", notes: Sequence[str], output_format: str | None, out: Path | None, plot: Path | None
) -> None:
    from kappa_cli.pipeline.output import save, save_figure

    chosen: Any = output_format or (ENDINGS.get(out.suffix.lower()) if out else "text")
    if not chosen:
        raise InputError("its ending names no format.", key="--out", cure=f"End it in {', '.join(ENDINGS)}.")
    if chosen == "docx" and not out and sys.stdout.isatty():
        raise InputError("a terminal cannot show a Word document.", cure="Add --out tables.docx.")
    if plot:
        save_figure(result.figure(), plot)
    content = result.to_docx() if chosen == "docx" else result.to_text(chosen)
    if out:
        save(content, out)
    else:
        click.echo(content, nl=False)
    for note in notes if chosen == "csv" or out else ():  # otherwise they have just been printed
        say(f"Note: {note}")
