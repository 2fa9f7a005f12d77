"""CSV and TSV, gzipped or not, as columns of text."""

import codecs
import csv
import io
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.api.extensions import ExtensionArray
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions

from kappa_cli.errors import InputError
from kappa_cli.read.limits import MAX_RAGGED_ROWS, check_size
from kappa_cli.read.tables.categorical import categorical
from kappa_cli.read.tables.header import COMMENT

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SHORT_BYTES, SNIFFED_BYTES = 1_000_000, 32_000_000
LABELS = pa.dictionary(pa.int32(), pa.string())


def open_stream(path: Path) -> pa.NativeFile:
    """By its bytes: given text, Arrow takes a path as UTF-8 whatever the locale."""
    file = pa.OSFile(os.fsencode(path))
    return pa.input_stream(file, compression="gzip" if path.suffix.lower() == ".gz" else None)


def find_encoding(path: Path, declared: str | None = None) -> str:
    if declared:
        return declared
    with open_stream(path) as stream:
        head = stream.read(
            SNIFFED_BYTES if path.suffix.lower() == ".gz" else min(SNIFFED_BYTES, path.stat().st_size)
        )
    return _detect_short(head) if len(head) < SHORT_BYTES else _detect(head)


def _detect(head: bytes) -> str:
    found = chardet.detect(head, max_bytes=SNIFFED_BYTES, include_encodings=ENCODINGS, no_match_encoding=None)
    name = codecs.lookup(found["encoding"] or "utf-8").name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


_detect_short = lru_cache(1)(_detect)  # a file is recognised, and then read


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    with open_stream(path) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def not_text(path: object, encoding: str | None) -> InputError:
    return InputError(
        f"this is not text in {f'the encoding {encoding}' if encoding else 'one encoding throughout'}.",
        place=str(path),
        cure="Save it as CSV in UTF-8, or declare 'encoding: cp1252' (without a study file, --encoding).",
    )


def _as_pandas(column: pa.ChunkedArray) -> ExtensionArray:
    if column.type != LABELS:
        return pd.array(column, "str")
    cells = column.combine_chunks()
    return categorical(cells.indices.to_numpy(), cells.dictionary.to_pylist())


@dataclass(frozen=True)
class Delimited:
    path: Path
    encoding: str
    separator: str
    commented: bool = False
    """Whether lines that start with # were seen."""

    def line(self, record: int) -> int:
        """The line on which a record starts: beyond its number if quoted cells hold line breaks."""
        try:
            with open_text(self.path, self.encoding) as text:
                reader = csv.reader(text, delimiter=self.separator)
                next(islice(reader, record - 1, record - 1), None)
                return reader.line_num + 1
        except (csv.Error, UnicodeError):
            return record

    def columns(
        self, above: int, width: int, positions: Mapping[str, int], plain: Collection[str]
    ) -> pd.DataFrame:
        """The records after the first `above`, indexed by their number in the file."""
        # The last column is always read, since a quote left open there swallows the rest of the file.
        kinds = {str(width - 1): pa.binary()} | ({"0": pa.large_string()} if self.commented else {})
        kinds |= {str(at): pa.large_string() if name in plain else LABELS for name, at in positions.items()}
        table, ragged = self._parse(self.line(above + 1) - 1, width, kinds)
        if len(table) and any(b"\n" in cell.as_py() for cell in table[0][-1:].cast(pa.binary())):
            self._check_quotes()
        if ragged:
            rows = [self._even_row(above + 1 + at, text, width) for at, text in ragged.items()]
            mended = pa.table({at: [row[int(at)] for row in rows] for at in kinds}, table.schema)
            even = np.delete(np.arange(len(table) + len(rows)), list(ragged))
            table = pa.concat_tables([table, mended]).take(np.argsort(np.append(even, list(ragged))))
        cells = {name: _as_pandas(table[str(at)]) for name, at in positions.items()}
        frame = pd.DataFrame(cells, range(above + 1, above + 1 + len(table)), copy=False)
        if self.commented:
            frame = frame[~table["0"].to_pandas().astype("str").str.match(COMMENT).to_numpy()]
        return frame

    def _parse(self, skip: int, width: int, kinds: dict[str, pa.DataType]) -> tuple[pa.Table, dict[int, str]]:
        """The records of this width, and by their position the text of the others.

        On one thread, because only then does Arrow number those others.
        """
        ragged: dict[int, str] = {}

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged[row.number - skip - 1] = row.text
            return "skip" if len(ragged) <= MAX_RAGGED_ROWS else "error"

        names, batches, rows, size = [str(at) for at in range(width)], [], 0, 0
        reading = ReadOptions(use_threads=False, skip_rows=skip, column_names=names, encoding=self.encoding)
        parsing = ParseOptions(delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False)
        parsing.invalid_row_handler = set_aside
        converting = ConvertOptions(column_types=kinds, include_columns=list(kinds))
        with open_stream(self.path) as stream:
            reader = pyarrow.csv.open_csv(stream, reading, parsing, converting)
            for batch in reader:
                batches.append(batch)
                check_size(self.path, rows := rows + len(batch), size := size + batch.nbytes)
        return pa.Table.from_batches(batches, reader.schema), ragged

    def _check_quotes(self) -> None:
        with open_text(self.path, self.encoding) as text:
            reader, line = csv.reader(text, delimiter=self.separator, strict=True), 0
            try:
                for _ in reader:
                    line = reader.line_num
            except csv.Error:
                place = f"{self.path}, line {line + 1}"
                raise InputError(
                    "a quote never closes.", place=place, cure="Close it, or remove it."
                ) from None

    def _even_row(self, record: int, text: str, width: int) -> list[str]:
        """A short row ends in empty cells, and a comment holds nothing."""
        if re.match(COMMENT, text) or (text.lstrip().startswith("#") and self.separator not in text):
            return ["#" if self.commented else "", *[""] * width]
        if not (text.count('"') % 2 and "\n" in text.strip()) and len(text) < csv.field_size_limit():
            reader = csv.reader([text], delimiter=self.separator, skipinitialspace=self.separator != " ")
            if not "".join((cells := next(reader, []))[width:]).strip():
                return cells + [""] * width
        raise InputError(
            f"this row has more cells than the {width} of the others, or a quote that never closes.",
            place=f"{self.path}, line {self.line(record)}",
            cure="Put quotes round cells that hold the separator.",
        )
