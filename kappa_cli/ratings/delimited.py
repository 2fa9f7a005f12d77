"""CSV and TSV, gzipped or not, as columns of text."""

import csv
import io
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from kappa_cli.errors import InputError
from kappa_cli.ratings import codes
from kappa_cli.ratings.blocks import Columns, as_block, open_stream, parse

SAMPLE_CHARACTERS = 65_536


@contextmanager
def _open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    with open_stream(path) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding, newline="")


def read_sample(path: Path, encoding: str) -> str:
    with _open_text(path, encoding) as text:
        return text.read(SAMPLE_CHARACTERS)


def physical_line(path: Path, encoding: str, separator: str, record: int) -> int:
    """The line on which a record starts: further down than its number if quoted cells hold line breaks."""
    try:
        with _open_text(path, encoding) as text:
            reader = csv.reader(text, delimiter=separator)
            next(islice(reader, record - 1, record - 1), None)
            return reader.line_num + 1
    except (csv.Error, UnicodeError):
        return record


def read_columns(
    path: Path,
    encoding: str,
    separator: str,
    above: int,
    width: int,
    positions: Mapping[str, int],
    plain: Collection[str],
) -> pd.DataFrame:
    """The records after the first `above`, indexed by their number in the file."""
    # The last column is always read, since a quote left open there swallows the rest of the file.
    kinds = {str(width - 1): pa.binary()} | {str(at): pa.string() for at in positions.values()}
    kinds |= {str(at): pa.large_string() for name, at in positions.items() if name in plain}
    lines_above = physical_line(path, encoding, separator, above + 1) - 1
    parsed = parse(path, Columns(encoding, separator, width, kinds), lines_above)
    index = pd.RangeIndex(above + 1, above + 1 + parsed.records)
    if parsed.last_cell_has_break(width):
        _check_quotes(path, encoding, separator)
    records = {above + 1 + position: text for position, text in parsed.ragged.items()}
    rows = [_even_row(text, separator, width) for text in records.values()]
    if None in rows:
        line = physical_line(path, encoding, separator, list(records)[rows.index(None)])
        raise InputError(
            f"{path}, line {line}: this row has more cells than the {width} of the others, or a quote "
            "that never closes. Put quotes round cells that hold the separator."
        )
    mended = {at: [row[int(at)] for row in rows if row] for at in kinds}
    blocks = [*parsed.blocks, as_block(pa.record_batch(mended, pa.schema(kinds)))]
    columns = {name: _join([block[str(at)] for block in blocks]) for name, at in positions.items()}
    frame = pd.DataFrame(columns, copy=False)
    if records:
        numbers = np.concatenate([index.difference(list(records)), list(records)])
        frame = frame.take(np.argsort(numbers, kind="stable"))
    return frame.set_axis(index)


def _check_quotes(path: Path, encoding: str, separator: str) -> None:
    with _open_text(path, encoding) as text:
        reader, line = csv.reader(text, delimiter=separator, strict=True), 0
        try:
            for _ in reader:
                line = reader.line_num
        except csv.Error:
            raise InputError(
                f"{path}, line {line + 1}: a quote never closes. Close it, or remove it."
            ) from None


def _join(blocks: list[pa.Array]) -> ExtensionArray:
    if pa.types.is_dictionary(blocks[0].type):
        return codes.join(blocks)
    return pa.chunked_array(blocks).to_pandas().array


def _even_row(text: str, separator: str, width: int) -> list[str] | None:
    """A short row ends in empty cells, and a comment is an empty row. None if cells would be lost."""
    try:
        cells = [] if text.lstrip().startswith("#") and separator not in text else _cells(text, separator)
    except csv.Error:
        return None
    if "".join(cells[width:]).strip() or (text.count('"') % 2 and "\n" in text.strip()):
        return None
    return (cells + [""] * width)[:width]


def _cells(text: str, separator: str) -> list[str]:
    return next(csv.reader([text], delimiter=separator, skipinitialspace=separator != " "), [])
