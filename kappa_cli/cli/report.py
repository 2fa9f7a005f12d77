"""kappa report"""

import gc
from pathlib import Path

import click

from kappa_cli.cli import options


@click.command("report")
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("others", metavar="[--compare RUN...]", nargs=-1, type=click.Path(path_type=Path))
@click.option("--compare", is_flag=True, help="Show how the results move in the runs that follow.")
@click.option(
    "--subject", "subjects", multiple=True, metavar="ID",
    help="Draw this subject's ratings. May be repeated.  [default: a recording of middling kappa]",
)  # fmt: skip
@click.option(
    "--analysis", metavar="NAME",
    help="Describe this analysis, such as published-60s.  [default: the first, robust before published]",
)  # fmt: skip
@click.option("--out", type=options.FOLDER, help="Write here, not into the run folder.")
@options.cores
def command(
    run: Path,
    others: tuple[Path, ...],
    compare: bool,
    subjects: tuple[str, ...],
    analysis: str | None,
    out: Path | None,
    cores: int | None,
) -> None:
    """Write report.html, its figures and its tables from a stored run.

    If RUN is a folder of runs, each gets a report, compared with the others on the same data.
    """
    if compare != bool(others):
        raise click.UsageError(
            "name one run, and any others after --compare: kappa report RUN --compare RUN..."
        )

    from threadpoolctl import threadpool_limits

    from kappa_cli.pipeline.report import Choices, write_reports

    gc.freeze()  # drawing makes much garbage, and each collection would walk through all the libraries
    with threadpool_limits(cores):
        for page in write_reports(run, others, Choices(subjects, analysis, cores), out):
            click.echo(page)
