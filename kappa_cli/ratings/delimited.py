"""CSV and TSV, gzipped or not, as columns of text."""

import csv
import io
import os
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.api.extensions import ExtensionArray

from kappa_cli.errors import InputError
from kappa_cli.ratings import codes
from kappa_cli.ratings.limits import MAX_ROWS, MAX_TABLE_BYTES

SAMPLE_CHARACTERS = 65_536
BLOCKS_AHEAD = 4
MAX_RAGGED_ROWS = 2_000_000
Block = dict[str, pa.Array]
"""Some rows, by the position of the column."""


def open_binary(path: Path) -> pa.NativeFile:
    """By its bytes: given text, Arrow takes a path as UTF-8 whatever the locale."""
    return pa.OSFile(os.fsencode(path))


def _open(path: Path) -> pa.NativeFile:
    return pa.input_stream(open_binary(path), compression="gzip" if path.suffix.lower() == ".gz" else None)


@contextmanager
def _open_text(path: Path, encoding: str) -> Iterator[io.TextIOWrapper]:
    with _open(path) as stream:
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


def too_large(name: object) -> InputError:
    return InputError(
        f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_TABLE_BYTES // 10**9} GB in the columns "
        "used. Export longer epochs, or fewer subjects."
    )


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
    last = str(width - 1)
    kinds = {last: pa.binary()} | {str(at): pa.string() for at in positions.values()}
    kinds |= {str(at): pa.large_string() for name, at in positions.items() if name in plain}
    # Arrow skips physical lines, and numbers the records after them.
    lines_above = physical_line(path, encoding, separator, above + 1) - 1
    blocks, ragged = _parse(path, encoding, separator, lines_above, width, kinds)
    index = pd.RangeIndex(above + 1, above + 1 + sum(len(block[last]) for block in blocks) + len(ragged))
    if blocks and b"\n" in blocks[-1][last][-1:].cast(pa.binary())[0].as_py():
        _check_quotes(path, encoding, separator)
    records = {number - lines_above + above: text for number, text in ragged.items()}
    rows = [_even_row(text, separator, width) for text in records.values()]
    if None in rows:
        line = physical_line(path, encoding, separator, list(records)[rows.index(None)])
        raise InputError(
            f"{path}, line {line}: this row has more cells than the {width} of the others, or a quote "
            "that never closes. Put quotes round cells that hold the separator."
        )
    mended = {at: [row[int(at)] for row in rows if row] for at in kinds}
    blocks.append(_encode(pa.record_batch(mended, pa.schema(kinds))))
    columns = {name: _join([block[str(at)] for block in blocks]) for name, at in positions.items()}
    frame = pd.DataFrame(columns, copy=False)
    if records:
        numbers = np.concatenate([index.difference(list(records)), list(records)])
        frame = frame.take(np.argsort(numbers, kind="stable"))
    return frame.set_axis(index)


def _parse(
    path: Path, encoding: str, separator: str, skip: int, width: int, kinds: dict
) -> tuple[list[Block], dict[int, str]]:
    """The rows of this width, and the text of the others by their number."""
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip" if len(ragged) <= MAX_RAGGED_ROWS else "error"

    names = [str(at) for at in range(width)]
    with _open(path) as stream:
        reader = pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(use_threads=False, skip_rows=skip, column_names=names, encoding=encoding),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            # `_encode` checks for UTF-8, once for each distinct label.
            pyarrow.csv.ConvertOptions(column_types=kinds, include_columns=list(kinds), check_utf8=False),
        )
        return _within_limits(reader, path), ragged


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


def _within_limits(reader: pyarrow.csv.CSVStreamingReader, path: Path) -> list[Block]:
    """A second thread encodes the labels of one block while this one parses the next."""
    blocks: list[Future[Block]] = []
    rows = size = 0
    with ThreadPoolExecutor(1) as encoder:
        for batch in filter(len, reader):
            if len(blocks) > BLOCKS_AHEAD:
                size += sum(column.nbytes for column in blocks[-BLOCKS_AHEAD].result().values())
            if (rows := rows + len(batch)) > MAX_ROWS or size > MAX_TABLE_BYTES:
                raise too_large(path)
            blocks.append(encoder.submit(_encode, batch))
    return [block.result() for block in blocks]


def _encode(batch: pa.RecordBatch) -> Block:
    block = dict(zip(batch.schema.names, batch.columns, strict=True))
    for at, column in block.items():
        if column.type == pa.string():
            block[at] = codes.encode(column)
        else:
            column.validate(full=True)
    return block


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
