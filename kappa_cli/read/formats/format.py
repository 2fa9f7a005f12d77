"""What a format is, and the start of a file, by which its format is known."""

import csv
import re
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kappa_cli.errors import InputError
from kappa_cli.read.export import Export
from kappa_cli.read.formats.documents import read_start
from kappa_cli.read.tables import workbook
from kappa_cli.read.tables.table import require_file
from kappa_cli.study.labels import name_key

SAMPLE_LINES = 100
DAMAGE = (
    ValueError,
    LookupError,
    ArithmeticError,
    OSError,
    EOFError,
    csv.Error,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Sample:
    path: Path

    @property
    def suffix(self) -> str:
        """In lower case, and without .gz."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def text(self) -> str:
        """Of a workbook, its first rows with tabs between the cells."""
        if require_file(self.path).suffix.lower() in workbook.SUFFIXES:
            return "\n".join(map("\t".join, workbook.read_sheet(self.path, None, ())[:SAMPLE_LINES])) + "\n"
        return read_start(self.path)

    @cached_property
    def lines(self) -> list[str]:
        """Those that are not empty."""
        return [line for line in self.text.splitlines() if line.strip()][:SAMPLE_LINES]

    @cached_property
    def rows(self) -> list[list[str]]:
        return [[cell.strip(' "') for cell in re.split(r"[\t;,|]", line)] for line in self.lines]

    def has_columns(self, *names: str) -> bool:
        """Whether a line names them all."""
        if not all(re.sub(r"[\W_].*", "", name).lower() in self._folded for name in names):
            return False
        return any(set(map(name_key, row)) >= set(map(name_key, names)) for row in self.rows)

    @cached_property
    def _folded(self) -> str:
        return self.text.lower()

    def has_root(self, *tags: str) -> bool:
        """Whether it is XML with one of these at its root."""
        opening = rf"<(!DOCTYPE )?({'|'.join(tags)})[\s>/]"
        return self.text.lstrip().startswith("<") and bool(re.search(opening, self.text))


class Preference(NamedTuple):
    """The rows to propose, where a file has others too: those whose cell starts so."""

    column: str
    start: str
    reason: str


@dataclass(frozen=True)
class Format:
    name: str
    """For the key `format`. A program's several kinds of file share one."""
    title: str
    recognises: Callable[[Sample], object]
    parse: Callable[[Path], Export]
    meanings: Mapping[str, str] = field(default_factory=dict)
    """Words for the labels that the format fixes as codes."""
    prefers: Preference | None = None
    by_looks: bool = False

    def read(self, path: Path) -> Export:
        try:
            return self.parse(path)
        except DAMAGE as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
            cause = cause if path.stat().st_size else "it is empty"
            raise InputError(
                f"this cannot be read as {self.title} ({cause}).",
                place=str(path),
                cure="If it was cut short or edited, export it again. If it is a plain table, add "
                "'format: table'.",
            ) from None
