"""`kappa agree`: classical and cluster-adjusted statistics."""

import itertools
from pathlib import Path
from typing import Any

import click

from kappa_cli.cli import options, results

SEPARATOR = "\0"  # no argument can hold it


class Words(click.ParamType):
    name = "words"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> list[str]:
        return value.split(SEPARATOR)


WORDS = Words()


class ListCommand(click.Command):
    """An option of type WORDS takes every word up to the next option, which click cannot do by itself."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = {name for option in self.params if option.type is WORDS for name in option.opts}
        joined, rest = [], list(args)
        while rest:
            name, equals, first = (word := rest.pop(0)).partition("=")
            if name not in lists:
                joined.append(word)
                continue
            words = list(itertools.takewhile(lambda each: not each.startswith("--") and each != "-h", rest))
            del rest[: len(words)]
            if not (words or equals):
                ctx.fail(f"Option '{name}' needs one or more values.")
            joined += [name, SEPARATOR.join([first, *words] if equals else words)]
        try:
            return super().parse_args(ctx, joined)
        except click.MissingParameter:
            ctx.fail("Name the FILE first, as in: kappa agree ratings.csv --raters A B")


def _flattened(ctx: click.Context, param: click.Parameter, lists: tuple[list[str], ...]) -> list[str]:
    return [word for words in lists for word in words]


def _list_option(name: str, metavar: str, help: str) -> Any:
    return click.option(name, type=WORDS, multiple=True, callback=_flattened, metavar=metavar, help=help)


@click.command("agree", cls=ListCommand)
@click.argument("file", type=click.Path(path_type=Path))
@_list_option("--raters", "A B...", "The columns of ratings. Gives every pair, and all raters together.")
@click.option(
    "--panel", "panels", type=WORDS, multiple=True, metavar="A B...",
    help="A pair or larger set of raters, in place of --raters. Repeat it to compare sets.",
)  # fmt: skip
@click.option("--cluster", metavar="COL", help="The column of subjects, schools or other clusters.")
@click.option("--group", metavar="COL", help="Also estimate within each group, and compare the groups.")
@click.option(
    "--id-case", type=click.Choice(["keep", "ignore"]),
    help="Whether clusters, groups or strata that differ only in letter case are two, or one.",
)  # fmt: skip
@click.option("--by-cluster", is_flag=True, help="Also estimate within each cluster.")
@click.option("--reference", metavar="RATER", help="The rater to take as true, for sensitivity and the like.")
@_list_option("--positive", "LABEL...", "The positive labels, unless they are 1, yes or true.")
@_list_option("--negative", "LABEL...", "With --positive: merge all labels into these two categories.")
@_list_option("--order", "LABEL...", "All categories from low to high. Adds weighted coefficients.")
@_list_option("--categories", "LABEL...", "All categories of a scale that has no order.")
@_list_option("--missing", "LABEL...", "More labels that mean no rating.")
@click.option("--frequency", metavar="COL", help="The column that says how many items each row stands for.")
@_list_option("--item", "COL...", "In a long table, with a row for each rating: what tells the items apart.")
@click.option("--rater-column", metavar="COL", help="In a long table: the column of the raters' names.")
@click.option("--rating", metavar="COL", help="In a long table: the column of ratings.")
@click.option("--weight", metavar="COL", help="The column of survey sampling weights.")
@click.option("--stratum", metavar="COL", help="The column of survey strata.")
@click.option("--sheet", help="The sheet of a workbook. Default: the one that holds the columns.")
@click.option("--encoding", help="The text encoding of the table, if it is an unusual one.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, for weights such as 1,234.")
@options.overrides
@results.level
@click.option(
    "--interval", type=click.Choice(["bounded", "normal"]), default="bounded", show_default=True,
    help="bounded stays in the coefficient's range and allows for few clusters; normal is estimate ± z SE.",
)  # fmt: skip
@click.option("--bootstrap", default=0, metavar="N", help="Add intervals from N resamples of the clusters.")
@click.option("--seed", default=1, show_default=True, help="The seed of the bootstrap.")
@results.output("A forest plot")
@click.option(
    "--matrix", type=click.Path(path_type=Path), help="Draw the matrix of the pairs' kappas, likewise."
)
def command(
    file: Path,
    output_format: str | None,
    out: Path | None,
    plot: Path | None,
    matrix: Path | None,
    **settings: Any,
) -> None:
    """Classical and cluster-adjusted agreement statistics.

    FILE is a table with a row for each item and a column for each rater, or a study file, whose
    subjects are the clusters.

    \b
      kappa agree lesions.csv --raters biopsy scan --cluster patient
      kappa agree study.yaml --reference video --plot kappa.png
    """
    from kappa_cli.api.agreement import agree
    from kappa_cli.pipeline.output import save_figure

    agreement = agree(file, **settings)
    if matrix:
        save_figure(agreement.matrix_figure(), matrix)
    dropped = [f"Rows dropped for {name}: {rows:,}." for name, rows in agreement.dropped.items() if rows]
    results.show(agreement, [*dropped, *agreement.notes], output_format, out, plot)
