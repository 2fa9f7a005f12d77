"""Numbers as spreadsheets of any country write them."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.read.tables.table import Place, Table
from kappa_cli.study.labels import BLANKS, normalise_label

EMPTY = pa.array(["", "NA"], pa.large_string())


def parse_numbers(texts: pd.Series, decimal: str | None, place: Place) -> NDArray[np.float64]:
    """With NaN for whatever is not a finite number."""
    if texts.dtype.kind in "iuf":
        numbers = texts.to_numpy(float, na_value=np.nan)
    elif (quick := quickly_cast(texts, pa.float64()) if decimal != "," else None) is not None:
        numbers = quick
    else:
        texts = texts.astype("str").str.normalize("NFKC").str.replace("−", "-")
        texts = texts.str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True)
        decimal = decimal or _decimal_mark(texts, place)
        group = "." if decimal == "," else ","
        grouped = texts.str.fullmatch(rf"[+-]?\d{{1,3}}(\{group}\d{{3}})+(\{decimal}\d*)?")
        texts = texts.where(grouped | ~texts.str.contains(group, regex=False), "")
        texts = texts.str.replace(group, "").str.replace(",", ".")
        numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)
    if decimal is None and texts.dtype.kind == "O":
        _refuse_grouping_points(texts, numbers, place)
    return numbers if np.isfinite(numbers).all() else np.where(np.isfinite(numbers), numbers, np.nan)


def quickly_cast(texts: pd.Series, kind: pa.DataType) -> NDArray | None:
    """None unless Arrow takes every cell as it stands."""
    try:
        return np.asarray(pa.array(texts).cast(kind))
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        return None


def _ambiguous(texts: pd.Series, position: int, place: Place) -> InputError:
    return InputError(
        f"the mark in '{texts.iloc[position]}' may set off decimals or thousands.",
        place=place(position),
        key="decimal",
        cure="""Declare the decimal mark: decimal: "." or decimal: "," (without a study file, --decimal).""",
    )


def _decimal_mark(texts: pd.Series, place: Place) -> str:
    has_comma = texts.str.fullmatch(r"[+-]?[\d.]*,[\d,.]+([eE][+-]?\d+)?")
    if not has_comma.any() or texts.str.fullmatch(r"[+-]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})").any():
        return "."
    if texts[has_comma].str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}").all():
        raise _ambiguous(texts, int(has_comma.argmax()), place)
    return ","


def _refuse_grouping_points(texts: pd.Series, numbers: NDArray[np.float64], place: Place) -> None:
    """998, 999, 1.000, 1.001: whole numbers below 1000, beside others that all have three 'decimals'."""
    if np.fmax.reduce(numbers, initial=0) >= 1000:
        return
    pointed = np.asarray(pc.match_substring(pa.array(texts), ".").fill_null(False))
    mixed = pointed.any() and (numbers[~pointed] >= 1).any()
    if mixed and texts[pointed].str.fullmatch(r"[+-]?[1-9]\d{0,2}\.\d{3}").all():
        raise _ambiguous(texts, int(pointed.argmax()), place)


def read_numbers(table: Table, column: str, missing: Collection[str] = BLANKS) -> NDArray[np.float64]:
    """A column's numbers, with NaN for the `missing` labels (normalised). Anything else is an error."""
    cells = table.frame[column]
    codes = cells.array.codes if cells.dtype == "category" else None
    texts = cells if codes is None else pd.Series(cells.array.categories)

    def place(position: int) -> str:
        return table.place(position if codes is None else np.argmax(codes == position))

    blank = np.array(pc.is_in(pa.array(texts), EMPTY) if texts.dtype.kind == "O" else texts.isna())
    filled = texts.mask(blank, "0") if blank.any() and texts.dtype.kind == "O" else texts
    numbers = parse_numbers(filled, table.decimal, place)
    if (odd := np.isnan(numbers) & ~blank).any():
        blank[odd] = texts[odd].isin([one for one in texts[odd].unique() if normalise_label(one) in missing])
    if (odd & ~blank).any():
        position = int((odd & ~blank).argmax())
        raise InputError(
            f"{place(position)}: '{str(texts.iloc[position])[:60]}' in the column '{column}' is not a "
            "number. Correct it, or leave the cell empty."
        )
    blank |= np.isin(numbers, pd.to_numeric(list(missing), errors="coerce"))
    numbers = np.where(blank, np.nan, numbers)
    return numbers if codes is None else numbers[codes]
