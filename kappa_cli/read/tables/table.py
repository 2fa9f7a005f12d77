"""The one reader of tables: CSV, TSV, workbooks, Parquet and data frames, with cells kept as text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from kappa_cli.errors import InputError, did_you_mean
from kappa_cli.read.limits import check_size
from kappa_cli.read.tables import workbook
from kappa_cli.read.tables.categorical import categorical
from kappa_cli.read.tables.delimited import Delimited, find_encoding, not_text, open_stream, open_text
from kappa_cli.read.tables.header import (
    COMMENT,
    SAMPLE_ROWS,
    ColumnError,
    Lines,
    Wanted,
    find_header,
    matches,
    split_sample,
)
from kappa_cli.study.layout import Layout

SAMPLE_CHARACTERS = (32_768, 500_000, 8_000_000)
"""How much of a text is searched for its header: more only where less will not do."""
WORKBOOK_TOP = 20_000
TEXT = pd.StringDtype(na_value=np.nan)
Rows = slice | NDArray[np.intp]
Place = Callable[[int], str]
"""Names the file and line of the value at a position."""


def positions(rows: Rows) -> NDArray[np.intp]:
    return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows


@dataclass(frozen=True)
class Table:
    name: str
    frame: pd.DataFrame
    """Columns under the names asked for, as categorical text without outer spaces; "" is an empty cell.

    Columns asked for as `plain` are not categorical, and keep the numbers and times of typed files.
    The index is each row's number in the file.
    """
    header: tuple[str, ...] = ()
    """The names of all the file's columns."""
    dropped: dict[str, int] = field(default_factory=dict)
    """Rows that are not in `frame`, by reason."""
    first_row: int = 0
    """The number of the first row under the header, even if it was dropped."""
    first_empty: int | None = None
    """The number of the first row that was dropped as empty."""
    decimal: str | None = None
    row_word: str = "row"
    find_line: Callable[[int], int] = int

    def line(self, position: int | np.integer) -> str:
        """Such as 'line 12', for the row at this position in `frame`."""
        return f"{self.row_word} {self.find_line(int(self.frame.index[position]))}"

    def place(self, position: int | np.integer) -> str:
        """Such as 'ratings.csv, line 12'."""
        return f"{self.name}, {self.line(position)}"

    def among(self, rows: Rows) -> Place:
        return lambda row: self.place(positions(rows)[row])

    def without(self, unwanted: NDArray[np.bool_], reason: str) -> Self:
        if not (number := int(unwanted.sum())):
            return self
        frame = self.frame[~unwanted]
        for name, column in frame.select_dtypes("category").items():
            frame[name] = column.cat.remove_unused_categories()
        return replace(self, frame=frame, dropped=Counter(self.dropped) + Counter({reason: number}))

    def lookup(self, column: str, convert: Callable[[str], object], dtype: type) -> NDArray:
        """`convert` of every cell of a categorical column, called once for each distinct cell."""
        cells = self.frame[column].array
        return np.array([convert(text) for text in cells.categories], dtype)[cells.codes]


def read_table(
    file: Path | pd.DataFrame | Table,
    columns: Sequence[str] | None = None,
    layout: Layout | None = None,
    *,
    optional: Sequence[str] = (),
    plain: Collection[str] = (),
    keep_empty: bool = False,
    rest: bool = False,
) -> Table:
    """The named `columns` (default: all), and those of `optional` that it has; with `rest`, all others.

    Names match whatever their letter case and spacing. Lines above the header are passed over, and
    rows that are empty in all these columns, or repeat the header, are left out.
    """
    layout, wanted = layout or Layout(), Wanted(columns, optional, rest)
    try:
        if isinstance(file, Table):
            chosen = wanted.find(file.header, file.name)
            cells = {name: file.frame[file.header[at]].array for name, at in chosen.items()}
            table = replace(file, frame=pd.DataFrame(cells, file.frame.index, copy=False))
        elif isinstance(file, pd.DataFrame):
            table = _from_frame(file, wanted)
        elif (path := require_file(Path(file))).suffix.lower() in (".parquet", ".pq"):
            table = _read_parquet(path, wanted)
        elif path.suffix.lower() in workbook.SUFFIXES:
            table = _read_workbook(path, wanted, layout)
        else:
            table = _read_delimited(path, wanted, layout, plain)
    except MemoryError:
        raise  # Arrow's is an ArrowException too, but no fault of the file's
    except (UnicodeError, pa.ArrowException, OSError) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise not_text(file, layout.encoding) from None
        raise InputError(f"{file} cannot be read: {str(error)[:200]}. Export it again.") from None
    return _tidy(replace(table, decimal=layout.decimal), plain, keep_empty)


def _from_frame(frame: pd.DataFrame, wanted: Wanted) -> Table:
    """Its rows are numbered from 0, as by `iloc`."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    header = tuple(str(name).strip() for name in frame.columns)
    cells = {name: frame.iloc[:, at].array for name, at in wanted.find(header, "The data frame").items()}
    return Table("The data frame", pd.DataFrame(cells, copy=False), header)


def require_file(path: Path) -> Path:
    if path.is_file():
        return path
    if path.exists():
        raise InputError(f"{path} is a folder or a pipe. Give a file, or a pattern such as {{subject}}.csv.")
    names = sorted(entry.name for entry in path.parent.iterdir()) if path.parent.is_dir() else []
    hint = did_you_mean(path.name, names) if names else "In a study file, paths are relative to that file."
    raise InputError(f"{path}: there is no such file. {hint}")


class NoRows(InputError):
    def __init__(self, name: object) -> None:
        super().__init__(f"{name} holds no rows of data. Export it again.")
        self.args = (name,)


def _read_delimited(path: Path, wanted: Wanted, layout: Layout, plain: Collection[str]) -> Table:
    encoding = find_encoding(path, layout.encoding)
    for size in SAMPLE_CHARACTERS:
        with open_text(path, encoding) as file:
            text = file.read(size)
        separator, rows = split_sample(text, layout, wanted.sought)
        above, names, sure = find_header(rows, layout, wanted.sought, f"{path}, line")
        if sure or len(text) < size:
            break
    if not names:
        raise NoRows(path)
    chosen = _columns(wanted, names, rows[above:], f"{path}, line {above}" if layout.header else str(path))
    if above >= len(rows):
        raise NoRows(path)
    delimited = Delimited(
        path, encoding, separator, commented=bool(re.search(f"[\r\n]{COMMENT}", f"\n{text}"))
    )
    frame = delimited.columns(above, len(names), chosen, plain)
    comments = {"comment": int(frame.index[-1]) - above - len(frame)} if len(frame) else {}
    return Table(
        str(path), frame, tuple(names), +Counter(comments), row_word="line", find_line=delimited.line
    )


def _read_workbook(path: Path, wanted: Wanted, layout: Layout) -> Table:
    rows = workbook.read_sheet(path, layout.sheet, wanted.sought)
    above, names, _ = find_header(rows[:WORKBOOK_TOP], layout, wanted.sought, f"{path}, row")
    if not names:
        raise NoRows(path)
    chosen = _columns(wanted, names, rows[above:], f"{path}, row {above}" if layout.header else str(path))
    cells = {name: [row[at] for row in rows[above:]] for name, at in chosen.items()}
    return Table(str(path), pd.DataFrame(cells, range(above + 1, len(rows) + 1), dtype="str"), tuple(names))


def _columns(wanted: Wanted, names: Sequence[str], rows: Lines, place: str) -> dict[str, int]:
    try:
        return wanted.find(names, place)
    except ColumnError as error:
        for name, *cells in zip(
            names, *(row for row in rows[:SAMPLE_ROWS] if len(row) == len(names)), strict=True
        ):
            if len(error.absent) > 1 and matches(cells, error.absent) > 1:
                error.cure = (
                    f"Those are values in the column '{name}': the raters are in rows, not in columns."
                )
        raise


def _read_parquet(path: Path, wanted: Wanted) -> Table:
    import pyarrow.parquet

    with open_stream(path) as stream, pyarrow.parquet.ParquetFile(stream) as file:
        check_size(path, file.metadata.num_rows)
        names = file.schema_arrow.names
        chosen = wanted.find([name.strip() for name in names], str(path))
        cells = {
            name: file.read([names[at]], use_threads=False)[0].to_pandas(integer_object_nulls=True).array
            for name, at in chosen.items()
        }
        return Table(str(path), pd.DataFrame(cells, range(1, file.metadata.num_rows + 1)), tuple(names))


def _as_labels(cells: ExtensionArray, name: object) -> pd.Categorical:
    try:
        is_coded = isinstance(cells, pd.Categorical)
        codes, values = (cells.codes, cells.categories) if is_coded else cells.factorize()
    except TypeError:
        raise InputError(f"The column '{name}' holds lists. Give one value a cell.") from None
    # A missing value has the code -1, and so takes the last entry.
    texts = [_bare(workbook.cell_text(value)) for value in values.tolist()] + [""] * bool(codes.min() < 0)
    if len(set(texts)) == len(texts) == len(values):
        return categorical(codes, texts)
    recoded, labels = pd.factorize(np.array(texts, dtype=object))
    return categorical(recoded.astype(np.int32)[codes], labels)


def _bare(text: str) -> str:
    """A space after the separator leaves a cell's quotes in place."""
    bare = text.strip()
    return bare[1:-1].strip() if text.startswith(' "') and bare.endswith('"') else bare


def _as_plain(cells: ExtensionArray) -> ExtensionArray:
    if cells.dtype.kind in "iufmM":
        return cells
    return pd.array(pc.utf8_trim_whitespace(pa.array(cells.astype(TEXT)).fill_null("")), "str")


def _rows_equal(columns: Sequence[ExtensionArray], texts: Sequence[str]) -> NDArray[np.bool_]:
    """The rows whose cells are these texts. Categories rule most tables out without a pass over the rows."""
    pairs = list(zip(columns, texts, strict=True))
    if any(isinstance(cells, pd.Categorical) and text not in cells.categories for cells, text in pairs):
        return np.zeros(0, bool)
    same = [cells == text if cells.dtype.kind == "O" else cells.isna() & (not text) for cells, text in pairs]
    return np.logical_and.reduce(same)


def _tidy(table: Table, plain: Collection[str], keep_empty: bool) -> Table:
    if not len(table.frame):
        raise NoRows(table.name)
    columns = {
        name: _as_plain(cells.array) if name in plain else _as_labels(cells.array, name)
        for name, cells in table.frame.items()
    }
    frame = pd.DataFrame(columns, index=table.frame.index, copy=False)
    table = replace(table, frame=frame, first_row=int(frame.index[0]))
    if not keep_empty and (empty := _rows_equal(list(columns.values()), [""] * len(columns))).any():
        table = replace(table.without(empty, "empty row"), first_empty=int(frame.index[empty.argmax()]))
    # Only times or numbers prove that a row is no data: raters A and B may well give grades A and B.
    if set(plain) & set(table.frame) and len(table.frame) and table.header[0] != "1":
        chosen = Wanted(list(table.frame)).find(table.header, table.name)
        names = [table.header[chosen[name]] for name in chosen]
        table = table.without(
            _rows_equal([table.frame[name].array for name in chosen], names), "repeated header"
        )
    if not len(table.frame):
        raise NoRows(table.name)
    return table
