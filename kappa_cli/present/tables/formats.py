"""Table 1 as text, Markdown, HTML and CSV. Users' labels stay text in each."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Literal, get_args

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.messages import printable
from kappa_cli.present.csv import csv_text
from kappa_cli.present.tables.latex import as_latex
from kappa_cli.present.tables.table1 import COLUMNS, Line, Symbol, Table, build_table
from kappa_cli.present.text.columns import wrapped
from kappa_cli.results.run import Run

GREEK = {"alpha": "α", "beta": "β", "rho": "ρ", "tau": "τ"}
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def unicode_label(line: Line, text: Callable[[str], str]) -> str:
    def symbol(sign: Symbol) -> str:
        return GREEK[sign.letter] + "²" * sign.squared + sign.subscript

    return line.label(text, symbol, "×10" + str(line.exponent).translate(SUPERSCRIPTS))


def as_text(table: Table) -> str:
    body = {
        title: [(unicode_label(line, printable), *line.cells) for line in lines]
        for title, lines in table.sections.items()
    }
    header = ("Parameter", *COLUMNS * len(table.headings))
    widths = [
        max(map(len, column)) + 2
        for column in zip(header, *(r for rs in body.values() for r in rs), strict=True)
    ]
    top = " " * widths[0]
    for block, heading in enumerate(table.headings):
        first = 1 + block * len(COLUMNS)
        widths[first] += 2 + max(0, len(heading) + 2 - sum(widths[first : first + len(COLUMNS)]))
        top += "    " + printable(heading).center(sum(widths[first : first + len(COLUMNS)]) - 4)

    def aligned(cells: tuple[str, ...]) -> str:
        return (cells[0].ljust(widths[0]) + "".join(map(str.rjust, cells[1:], widths[1:]))).rstrip()

    rule = "-" * sum(widths)
    lines = [table.caption, rule, top.rstrip(), aligned(header), rule]
    for title, rows in body.items():
        lines += [title, *map(aligned, rows)]
    return "\n".join([*lines, rule, *map(wrapped, table.notes)]) + "\n"


def as_markdown(table: Table) -> str:
    def text(words: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", printable(words))

    def rows() -> Iterator[list[str]]:
        yield ["", *(cell for heading in table.headings for cell in (text(heading), "", "", ""))]
        yield [":--", *["--:"] * len(COLUMNS) * len(table.headings)]
        yield ["Parameter", *COLUMNS * len(table.headings)]
        for title, lines in table.sections.items():
            yield [f"**{title}**", *[""] * len(COLUMNS) * len(table.headings)]
            yield from ([unicode_label(line, text), *line.cells] for line in lines)

    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows())
    return "\n\n".join([table.caption, grid, *map(text, table.notes)]) + "\n"


@cache
def html_templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("kappa_templates", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def html_fragment(table: Table) -> Markup:
    """Styled by table/table1.css."""

    def symbol(sign: Symbol) -> str:
        return (
            f"<i>{GREEK[sign.letter]}</i>{'<sup>2</sup>' * sign.squared}<sub>{escape(sign.subscript)}</sub>"
        )

    def label(line: Line) -> Markup:
        return Markup(line.label(lambda term: str(escape(term)), symbol, f"×10<sup>−{-line.exponent}</sup>"))

    template = html_templates().get_template("table/table1.html.jinja")
    return Markup(template.render(table=table, parts=table.page_wide_parts(), columns=COLUMNS, label=label))


def as_html(table: Table) -> str:
    return html_templates().get_template("table/page.html.jinja").render(fragment=html_fragment(table))


def as_csv(runs: Sequence[Run]) -> str:
    """The columns of posterior.csv, with each row's run and whether its analysis converged."""
    blocks = [
        analysis.posterior.assign(run=run.name, engine=analysis.engine, converged=not analysis.problems)
        for run in runs
        for analysis in run.analyses
    ]
    return csv_text(pd.concat(blocks))


FORMATS = {
    "text": (as_text, "txt"),
    "markdown": (as_markdown, "md"),
    "latex": (as_latex, "tex"),
    "html": (as_html, "html"),
}
"""Each format's function and file ending."""
TableFormat = Literal["text", "markdown", "latex", "html", "csv"]


def table_text(runs: Sequence[Run], form: TableFormat) -> str:
    if form not in get_args(TableFormat):
        raise InputError(f"there is no format '{form}'.", cure=did_you_mean(form, get_args(TableFormat)))
    return as_csv(runs) if form == "csv" else FORMATS[form][0](build_table(runs))
