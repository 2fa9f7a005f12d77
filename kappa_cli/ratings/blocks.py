"""Delimited text parsed into blocks of columns: within the limits, and a long file on several cores."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from kappa_cli.cores import reading_threads
from kappa_cli.errors import InputError
from kappa_cli.ratings import codes
from kappa_cli.ratings.limits import MAX_RAGGED_ROWS, MAX_ROWS, MAX_TABLE_BYTES

LEAST_PIECE_BYTES = 8_000_000
LONGEST_LINE = 65_536
Block = dict[str, pa.Array]
"""Some rows, by the position of the column."""


@dataclass(frozen=True)
class Columns:
    """What is wanted of a file, with its columns named by their position."""

    encoding: str
    separator: str
    width: int
    kinds: dict[str, pa.DataType]
    """Strings become labels, and large strings stay text. The last column must be among them."""


@dataclass
class Parsed:
    blocks: list[Block] = field(default_factory=list)
    ragged: dict[int, str] = field(default_factory=dict)
    """The text of the records of another width, by their position among all, from 0."""
    rows: int = 0
    size: int = 0

    @property
    def records(self) -> int:
        return self.rows + len(self.ragged)

    def last_cell_has_break(self, width: int) -> bool:
        """As it has if a quote is left open there, and swallows the rest."""
        return (
            bool(self.blocks) and b"\n" in self.blocks[-1][str(width - 1)][-1:].cast(pa.binary())[0].as_py()
        )


def open_binary(path: Path) -> pa.NativeFile:
    """By its bytes: given text, Arrow takes a path as UTF-8 whatever the locale."""
    return pa.OSFile(os.fsencode(path))


def open_stream(path: Path) -> pa.NativeFile:
    return pa.input_stream(open_binary(path), compression="gzip" if _is_gzipped(path) else None)


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def too_large(name: object) -> InputError:
    return InputError(
        f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_TABLE_BYTES // 10**9} GB in the columns "
        "used. Export longer epochs, or fewer subjects."
    )


def parse(path: Path, columns: Columns, skip: int) -> Parsed:
    """The records after the first `skip` lines."""
    cuts = _cuts(path, columns.encoding)
    if len(cuts) > 2 and (whole := _parse_pieces(path, columns, skip, cuts)):
        return whole
    whole = Parsed()
    with open_stream(path) as stream:
        return _parse_into(whole, stream, path, columns, skip, [whole])


def _cuts(path: Path, encoding: str) -> list[int]:
    """The file's ends, and between them the start of a line for each further thread."""
    size = path.stat().st_size
    if size < 2 * LEAST_PIECE_BYTES or encoding != "utf-8" or _is_gzipped(path):
        return [0, size]
    pieces = min(reading_threads(), size // LEAST_PIECE_BYTES)
    cuts = {0, size}
    with path.open("rb") as file:
        for piece in range(1, pieces):
            file.seek(size * piece // pieces)
            if file.readline(LONGEST_LINE).endswith(b"\n"):
                cuts.add(file.tell())
    return sorted(cuts)


def _parse_pieces(path: Path, columns: Columns, skip: int, cuts: list[int]) -> Parsed | None:
    """None if a cut may have fallen inside a quoted cell."""
    whole, pieces = Parsed(), [Parsed() for _ in cuts[1:]]
    with open_binary(path) as file, ThreadPoolExecutor(len(pieces)) as pool:
        futures = [
            pool.submit(
                _parse_into,
                piece,
                file.get_stream(first, end - first),
                path,
                columns,
                0 if first else skip,
                pieces,
            )
            for piece, (first, end) in zip(pieces, pairwise(cuts), strict=True)
        ]
        for future in futures:
            if whole.records - 1 in whole.ragged or whole.last_cell_has_break(columns.width):
                return None
            piece = future.result()
            whole.ragged |= {whole.records + position: text for position, text in piece.ragged.items()}
            whole.blocks += piece.blocks
            whole.rows += piece.rows
    return whole


def _parse_into(
    piece: Parsed, stream: pa.NativeFile, path: Path, columns: Columns, skip: int, pieces: list[Parsed]
) -> Parsed:
    """The limits hold for all `pieces` together."""

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        piece.ragged[row.number - skip - 1] = row.text
        return "skip" if sum(len(one.ragged) for one in pieces) <= MAX_RAGGED_ROWS else "error"

    names, kinds = [str(at) for at in range(columns.width)], columns.kinds
    reader = pyarrow.csv.open_csv(
        stream,
        pyarrow.csv.ReadOptions(
            use_threads=False, skip_rows=skip, column_names=names, encoding=columns.encoding
        ),
        pyarrow.csv.ParseOptions(
            delimiter=columns.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        # `as_block` checks for UTF-8, once for each distinct label.
        pyarrow.csv.ConvertOptions(column_types=kinds, include_columns=list(kinds), check_utf8=False),
    )
    for batch in filter(len, reader):
        piece.blocks.append(block := as_block(batch))
        piece.rows += len(batch)
        piece.size += sum(column.nbytes for column in block.values())
        if sum(one.rows for one in pieces) > MAX_ROWS or sum(one.size for one in pieces) > MAX_TABLE_BYTES:
            raise too_large(path)
    return piece


def as_block(batch: pa.RecordBatch) -> Block:
    block = dict(zip(batch.schema.names, batch.columns, strict=True))
    for at, column in block.items():
        if column.type == pa.string():
            block[at] = codes.encode(column)
        elif np.frombuffer(column.buffers()[2] or b"", np.int8).min(initial=0) < 0:  # beyond ASCII
            column.validate(full=True)
    return block
