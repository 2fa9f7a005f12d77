"""A presentation's tables for a paper: as LaTeX, as HTML, as CSV and for Word. Users' labels stay text."""

import io
import re
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from kappa_cli.messages import printable
from kappa_cli.present.csv import csv_text
from kappa_cli.present.reliability.layout import Presentation, ResultTable
from kappa_cli.present.tables.formats import html_templates
from kappa_cli.present.tables.latex import LATEX_FIT, LATEX_ROWS, latex_text

LATEX_ROOMY, LATEX_SIGNS = 90, 110
"""The signs that fit a line in legible type, and in the smallest. A wider table continues in another."""
WORD_TWIPS, SIGN_TWIPS = 9936, 90
"""The width of a page's text, and of an average sign, in twentieths of a point."""


def _captioned(presentation: Presentation) -> Iterator[tuple[str, ResultTable]]:
    for part in presentation.parts:
        for table in part.tables:
            yield ". ".join(filter(None, [part.title, table.title])), table


def table_csv(table: ResultTable) -> str:
    """The cells as they are shown."""
    frame = pd.DataFrame([list(row) for row in table.rows], columns=list(table.headings), dtype=object)
    if any(table.notes):
        frame.insert(len(table.headings), "Note", list(table.notes), allow_duplicates=True)
    return csv_text(frame)


def presentation_html(presentation: Presentation, page: bool = True) -> str:
    """A page of its own, or a fragment for a notebook."""
    return html_templates().get_template("report/tables.html.jinja").render(shown=presentation, page=page)


def presentation_latex(presentation: Presentation) -> str:
    """Floats for \\input, which need no package."""
    floats = [one for caption, table in _captioned(presentation) for one in _latex_floats(caption, table)]
    # LaTeX can hold only so many floats in waiting.
    floats = [one + "\\clearpage\n" * (position % 10 == 9) for position, one in enumerate(floats)]
    return "".join([*floats, *(f"{latex_text(remark)}\\par\n" for remark in presentation.remarks)])


type Cells = list[list[str]]
"""A row, with the lines of each cell."""


def _in_lines(
    headings: Sequence[str], body: list[list[str]], narrow: bool
) -> tuple[Cells, list[Cells], list[int]]:
    """The header, the rows and the columns' widths. Narrow, an interval goes under its estimate."""
    header = [textwrap.wrap(cell, 14 if narrow else 18) or [""] for cell in headings]
    rows = [
        [
            textwrap.wrap(name, 26 if narrow else 40) or [""],
            *(re.split(r" (?=\()", cell) if narrow else [cell] for cell in cells),
        ]
        for name, *cells in body
    ]
    columns = zip(header, *rows, strict=True)
    return header, rows, [max(len(line) for cell in column for line in cell) + 2 for column in columns]


def _latex_floats(caption: str, table: ResultTable) -> Iterator[str]:
    body, footnotes = table.marked()
    header, rows, widths = _in_lines(table.headings, body, narrow=False)
    if sum(widths) > LATEX_ROOMY:
        header, rows, widths = _in_lines(table.headings, body, narrow=True)
    blocks = [[0]]
    for column in range(1, len(widths)):
        if len(blocks[-1]) > 1 and sum(widths[at] for at in (*blocks[-1], column)) > LATEX_SIGNS:
            blocks.append([0])
        blocks[-1].append(column)
    step = max(1, LATEX_ROWS * len(rows) // max(1, sum(max(map(len, row)) for row in rows)))
    pieces = [(block, rows[first : first + step]) for block in blocks for first in range(0, len(rows), step)]
    for position, (block, own) in enumerate(pieces):
        lines = [
            " & ".join(_latex_cell(row[at], "r" if at else "l") for at in block) + r" \\"
            for row in (header, *own)
        ]
        yield "\n".join(
            [
                r"\begin{table}" + r"\addtocounter{table}{-1}" * bool(position),
                f"\\caption{{{latex_text(caption)}{' (continued)' * bool(position)}}}",
                r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}",
                r"\renewcommand{\arraystretch}{1.2}",
                f"\\def\\kappatable{{\\begin{{tabular}}{{l{'r' * (len(block) - 1)}}}",
                *(r"\hline", lines[0], r"\hline", *lines[1:], r"\hline", r"\end{tabular}}"),
                *LATEX_FIT,
                r"\smallskip\raggedright",
                *(latex_text(note) + r"\par" for note in footnotes),
                "\\end{table}\n",
            ]
        )


def _latex_cell(lines: list[str], side: str) -> str:
    text = r" \\ ".join(map(latex_text, lines))
    return text if len(lines) < 2 else rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def presentation_docx(*presentations: Presentation) -> bytes:
    import docx  # slow to load, and seldom wanted
    from docx.oxml import parse_xml
    from docx.shared import Inches, Pt, RGBColor

    document, template = docx.Document(), html_templates().get_template("report/word-table.xml.jinja")
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(0.8)
    text, caption = document.styles["Normal"], document.styles["Caption"]
    text.font.name, text.font.size, text.paragraph_format.space_after = "Times New Roman", Pt(9), Pt(2)
    caption.font.color.rgb = RGBColor(0, 0, 0)
    caption.paragraph_format.space_before, caption.paragraph_format.keep_with_next = Pt(14), True
    for presentation in presentations:
        for title, table in _captioned(presentation):
            body, footnotes = table.marked()
            rows = [list(map(printable, table.headings)), *body]
            # As XML, since python-docx cannot repeat a header row, and is slow to fill cells one by one.
            grid = parse_xml(template.render(rows=rows, widths=_word_widths(rows)))
            document.add_paragraph(printable(title), caption)._p.addnext(grid)
            for note in footnotes:
                document.add_paragraph(printable(note))
        for remark in presentation.remarks:
            document.add_paragraph(printable(remark))
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def _word_widths(rows: list[list[str]]) -> list[int]:
    """Across the page. Each column gets its longest word, and a share of the rest by what it would need."""
    columns = list(zip(*rows, strict=True))
    least = np.array([max(len(word) for cell in own for word in cell.split(" ")) + 2 for own in columns])
    wanted = np.array([max(map(len, own)) + 2 for own in columns]) - least
    room = WORD_TWIPS / SIGN_TWIPS
    signs = least + wanted * np.clip((room - least.sum()) / (wanted.sum() or 1), 0, 1)
    return (signs * WORD_TWIPS / signs.sum()).astype(int).tolist()
