"""Table 1 as LaTeX that needs no package. Users' labels stay text."""

import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from kappa_cli.messages import printable
from kappa_cli.present.tables.table1 import COLUMNS, Line, Symbol, Table

LATEX_ROWS, LATEX_NOTES = 32, 4
"""The lines that fit a page, and the notes under them. A longer table continues in another."""
LATEX_FIT = (
    "% In the largest type that fits the line.",
    r"\sbox0{\kappatable}",
    r"\ifdim\wd0>\linewidth\sbox0{\scriptsize\setlength{\tabcolsep}{2pt}\kappatable}\fi",
    r"\ifdim\wd0>\linewidth\sbox0{\tiny\setlength{\tabcolsep}{1.5pt}\kappatable}\fi",
    r"{\centering\usebox0\par}",
)
LATEX_TEXT = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*-"},
    **{sign: f"$^{power}$" for power, sign in enumerate("²³⁴⁵", start=2)},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "×": r"$\times$",
    **{"−": "$-$", "–": "--", "“": "``", "”": "''"},
}


def latex_text(words: str) -> str:
    """pdfLaTeX stops at a character that it has no glyph for, so those beyond Latin-1 are named instead."""

    def sign(character: str) -> str:
        if character in LATEX_TEXT:
            return LATEX_TEXT[character]
        accented = len(parts := unicodedata.normalize("NFD", character)) == 2 and parts[0].isascii()
        safe = character.isascii() or character in "ßæÆøØœŒłŁ°" or (accented and ord(character) <= 0xFF)
        return character if safe else f"{{[}}U+{ord(character):04X}{{]}}"

    return "".join(map(sign, unicodedata.normalize("NFC", printable(words))))


def as_latex(table: Table) -> str:
    """Floats for \\input, which need no package."""
    lines = []
    parts = [page for part in table.page_wide_parts() for page in _pages(part)]
    for position, part in enumerate(parts):
        lines += [r"\begin{table}", *[r"\addtocounter{table}{-1}"] * bool(position)]
        lines += [f"\\caption{{{part.caption}}}", r"\smallskip\footnotesize\setlength{\tabcolsep}{3pt}"]
        lines += [
            r"\def\kappatable{\renewcommand{\arraystretch}{1.2}%",
            *_latex_tabular(part),
            "}",
            *LATEX_FIT,
            r"\smallskip\raggedright",
        ]
        lines += [*(latex_text(note) + r"\par" for note in part.notes), r"\end{table}"]
        # LaTeX can hold only so many floats in waiting.
        lines += [r"\clearpage"] * (position % 10 == 9)
    return "\n".join(lines) + "\n"


def _term_width(table: Table) -> int:
    return 16 if len(table.headings) > 1 else 40


def _pages(table: Table) -> Iterator[Table]:
    """The notes go on the last."""
    pages: list[dict[str, list[Line]]] = [{}]
    rows = [(title, line) for title, lines in table.sections.items() for line in lines]
    heights = [max(1, len(textwrap.wrap(line.term, _term_width(table)))) for _, line in rows]
    heights[-1] += sum(len(textwrap.wrap(note, 80)) for note in table.notes[LATEX_NOTES:])
    used = 0
    for (title, line), height in zip(rows, heights, strict=True):
        if (used := used + height) > LATEX_ROWS and pages[-1]:
            pages, used = [*pages, {}], height
        pages[-1].setdefault(title, []).append(line)
    for position, sections in enumerate(pages):
        caption = table.caption.removesuffix(" (continued)") + " (continued)" if position else table.caption
        yield replace(table, caption=caption, sections=sections, notes=table.notes * (sections is pages[-1]))


def _latex_tabular(table: Table) -> Iterator[str]:
    def symbol(sign: Symbol) -> str:
        return f"$\\{sign.letter}_{{{sign.subscript}}}{'^2' * sign.squared}$"

    def broken(words: str, width: int, side: str) -> str:
        """Users' labels are of any length, so long ones take several lines."""
        lines = [latex_text(line) for line in textwrap.wrap(words, width)]
        text = r" \\ ".join(lines)
        return text if len(lines) < 2 else rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"

    width = len(COLUMNS) * len(table.headings)
    headings = [f"\\multicolumn{{4}}{{c}}{{{broken(heading, 32, 'c')}}}" for heading in table.headings]
    yield f"\\begin{{tabular}}{{l{'r' * width}}}\n\\hline"
    yield " & ".join(["", *headings]) + r" \\"
    yield " & ".join(map(latex_text, ("Parameter", *COLUMNS * len(headings)))) + " \\\\\n\\hline"
    for title, section in table.sections.items():
        yield f"\\multicolumn{{{width + 1}}}{{l}}{{\\emph{{{title}}}}} \\\\"
        for line in section:
            label = line.label(
                lambda term: broken(term, _term_width(table), "l"),
                symbol,
                f"$\\times 10^{{{line.exponent}}}$",
            )
            yield " & ".join([label, *(cell.replace("-", "$-$") for cell in line.cells)]) + r" \\"
    yield "\\hline\n\\end{tabular}%"
