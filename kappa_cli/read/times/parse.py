"""Times as files write them, to whole microseconds."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from kappa_cli.errors import InputError
from kappa_cli.read.tables.numbers import parse_numbers, quickly_cast
from kappa_cli.read.tables.table import Place, Table
from kappa_cli.study.layout import DOTTED, TimeKeys
from kappa_cli.study.units import parse_duration

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
SERIAL_OF_1970 = 25_569
LARGEST_SECONDS = 1e11
Kind = Literal["elapsed", "clock", "local", "utc"]
KIND_NAMES = {
    "elapsed": "elapsed times",
    "clock": "times of day",
    "local": "timestamps with no time zone",
    "utc": "timestamps with a time zone",
}
CLOCK = r"(?i)^(?P<h>\d{1,6}):(?P<m>[0-5]?\d):(?P<s>[0-5]?\d(?:[.,]\d+)?)\s*(?P<half>(?:[ap]m)?)$"
YEAR_FIRST = r"\d{4}([-/.]\d\d?[-/.]\d\d?|\d{4}T)"
ZONE = r"(?i)\d:\d\d(?:[.,]\d+)?\s*(?:z|utc|[+-]\d\d(?::?\d\d)?)$"


class Times(NamedTuple):
    us: NDArray[np.int64]
    kind: Kind


class UnclearTime(InputError):
    """Times that can be read in several ways, until `key` is set to one of the `choices`."""

    def __init__(self, problem: str, place: str, key: str, *choices: str) -> None:
        cure = f"Declare {key}: {' or '.join(map(repr, choices))}."
        super().__init__(problem, place=place, key=key, cure=cure)
        self.choices = choices


def time_texts(table: Table, columns: Sequence[str]) -> pd.Series:
    """One column as it is, or a date and a time of day joined."""
    if len(columns) == 1:
        cells = table.frame[columns[0]]
        return cells.astype("str") if cells.dtype == "category" else cells
    date, time = (table.frame[name].astype("str").fillna("") for name in columns)
    joined = date.str.replace(r"[ T]00:00:00$", "", regex=True) + " " + time.str.removeprefix("0 days ")
    return joined.where((date != "") & (time != ""), "")


def parse_times(texts: pd.Series, source: TimeKeys, place: Place) -> Times:
    """The first value decides the form in which all are read."""
    if texts.dtype.kind in "mM":
        _require(texts.notna(), texts, place)
        zoned = getattr(texts.dtype, "tz", None) is not None
        kind: Kind = "elapsed" if texts.dtype.kind == "m" else "utc" if zoned else "local"
        return Times(texts.array.as_unit("us").asi8, kind)
    if texts.dtype.kind in "iuf" and re.fullmatch("(%[YymdHMS])+", pattern := source.time_format or ""):
        # Held as a number, a time such as 001500 has lost its zeros.
        digits = len(pattern) + 2 * pattern.count("Y")
        texts = texts.astype("str").str.removesuffix(".0").str.zfill(digits).fillna("")
    first = str(texts.iloc[0])
    if source.time_format in DOTTED:
        return _dotted(texts, source, place)
    if (source.time_format or "").startswith("timecode"):
        return _timecodes(texts.astype("str"), float(str(source.time_format).split()[1]), place)
    if source.time_format == "%M:%S" and texts.dtype.kind == "O":  # unlike strptime's, these minutes pass 59
        return Times(_clock_times(texts, place, minutes_only=True), "elapsed")
    if texts.dtype.kind == "O" and "%" in (source.time_format or ""):
        return _by_pattern(texts, source.time_format or "", place)
    if re.match(CLOCK, first):
        us = _clock_times(texts, place)
        return Times(us, "elapsed" if source.time_format == "elapsed" or us.max() > DAY else "clock")
    if twelve := re.fullmatch(r"(?i)\d{4}([-/.])\S+ \d+:\d\d(:[\d.]+)?( ?)[ap]m", first):
        mark, seconds, space = twelve.groups()
        return _by_pattern(texts, f"%Y{mark}%m{mark}%d %I:%M{':%S' if seconds else ''}{space}%p", place)
    if re.match(YEAR_FIRST, first):
        return _timestamps(texts, place)
    if named := _named_month_pattern(first):
        return _by_pattern(texts, named, place)
    _refuse_ambiguous(first, place)
    return _from_numbers(texts, source, place)


def parse_lengths(texts: pd.Series, unit: float, source: TimeKeys, place: Place) -> NDArray[np.int64]:
    """Durations as numbers or h:m:s."""
    clocked = (
        source.time_format and "%d" not in source.time_format and str(texts.iloc[0]).count(":") in (1, 3)
    )
    rule = TimeKeys(
        time_unit=unit, time_format=source.time_format if clocked else "elapsed", decimal=source.decimal
    )
    lengths = parse_times(texts, rule, place)
    _require(
        np.full(len(texts), lengths.kind in ("elapsed", "clock")),
        texts,
        place,
        "A duration is a number or h:m:s. If these are ends, name the column in 'end', not in 'duration'",
    )
    return lengths.us


def parse_dotted_lengths(texts: pd.Series, source: TimeKeys, place: Place) -> NDArray[np.int64]:
    """Durations beside times such as 1.30: written like those, unless they are whole numbers or h:m:s."""
    if ":" in str(texts.iloc[0]):
        return parse_lengths(texts, 1, TimeKeys(), place)
    if not (parse_numbers(texts, source.decimal, place) % 1).any():
        raise UnclearTime("these durations may be seconds or minutes.", place(0), "duration_unit", "s", "min")
    return _dotted(texts, source, place).us


def parse_moment(text: str, source: TimeKeys, place: str) -> Times:
    """A time from the study file: as the data write it, or 5min, 22:30 or an ISO timestamp."""
    if re.fullmatch(r"\d\d?:\d\d", text) and source.time_format != "%M:%S":
        text += ":00"
    if re.fullmatch(r"[+-]?[\d.]+ ?[a-zA-Z][\w. ]*", text):
        try:
            return Times(np.array([round(parse_duration(text) * SECOND)]), "elapsed")
        except ValueError:
            pass  # a date such as 7 March 2016
    if source.time_format in DOTTED and re.fullmatch(r"\d+([.,]\d+)?", text):
        if source.time_format == "%M.%S" and text.isdecimal() and int(text):
            cure = f"Write {text}min or {text}s."
            raise InputError(f"'{text}' may be minutes or seconds.", place=place, cure=cure)
        return _dotted(pd.Series([text], dtype="str"), source, lambda _: place)
    if re.fullmatch(r"\d{1,9}(\.\d+)?", text) and source.time_format not in ("serial", "unix"):
        return Times(np.array([round(float(text) * (source.time_unit or 1) * SECOND)]), "elapsed")
    if re.match(CLOCK, text) or re.fullmatch(r"[\d.]+", text):
        plain = source.time_format if source.time_format in ("serial", "unix", "elapsed") else None
        source = TimeKeys(time_unit=source.time_unit or 1, time_format=plain, decimal=".")
    elif re.match(r"\d{4}-\d\d-\d\d", text):
        source = TimeKeys()
    return parse_times(pd.Series([text], dtype="str"), source, lambda _: place)


def _require(good: NDArray[np.bool_] | pd.Series, texts: pd.Series, place: Place, cure: str = "") -> None:
    if good.all():
        return
    position = int(np.argmin(good))
    if pd.isna(text := texts.iloc[position]) or text == "":
        raise InputError(f"{place(position)}: the time is empty. Fill it in, or delete the row.")
    cure = cure or "Correct it, or declare the form of the times in time_format"
    raise InputError(f"{place(position)}: '{str(text)[:60]}' cannot be read as a time. {cure}.")


def _refuse_ambiguous(first: str, place: Place) -> None:
    if date := re.match(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)(?!\d)(.*)", first):
        mark, year = date[1], "%Y" if len(date[2]) == 4 else "%y"
        time = " %H:%M" + ":%S" * (date[3].count(":") > 1) if date[3] else ""
        time = time.replace("%H", "%I") + " %p" if date[3].lower().endswith("m") else time
        orders = zip((f"%d{mark}%m", f"%m{mark}%d"), first.split(mark)[1::-1], strict=True)
        patterns = [f"{order}{mark}{year}{time}" for order, month in orders if int(month) <= 12]
        problem = f"the date in '{first[:60]}' may have the day or the month first."
        if len(patterns) < 2:
            problem = f"the order of day and month, as in '{first[:60]}', is never guessed."
        raise UnclearTime(problem, place(0), "time_format", *patterns or ["%d/%m/%Y"])
    if half := re.fullmatch(r"\d+:\d\d( ?)[apAP][mM]", first):
        raise UnclearTime(f"'{first}' has no seconds.", place(0), "time_format", f"%I:%M{half[1]}%p")
    if re.fullmatch(r"\d+:\d\d([.,]\d+)?", first):
        problem = f"'{first}' may be hours and minutes, or minutes and seconds."
        raise UnclearTime(problem, place(0), "time_format", "%H:%M", "%M:%S")
    if re.fullmatch(r"\d+:\d\d:\d\d:\d{3}", first):
        raise UnclearTime(f"'{first}' has four parts.", place(0), "time_format", "%H:%M:%S:%f")
    if re.fullmatch(r"\d+:\d\d:\d\d[:;]\d\d", first):
        problem = f"the last part of '{first}' may count frames (give their rate) or hundredths of a second."
        raise UnclearTime(problem, place(0), "time_format", "timecode 25", "%H:%M:%S:%f")


def _from_numbers(texts: pd.Series, source: TimeKeys, place: Place) -> Times:
    numbers = parse_numbers(texts, source.decimal, place)
    low, high = numbers.min(), numbers.max()
    if np.isnan(low):
        _require(~np.isnan(numbers), texts, place)
    serial = source.time_format == "serial"
    unit = 86_400.0 if serial else source.time_unit or 1.0
    if max(-low, high) * unit > LARGEST_SECONDS:
        row = int(np.argmax(np.abs(numbers) * unit > LARGEST_SECONDS))
        problem = f"'{texts.iloc[row]}' is mistyped, or too large for seconds."
        raise UnclearTime(problem, place(row), "time_unit", "ms")
    if serial:  # spreadsheets keep milliseconds; the digits beyond are rounding
        return Times(np.rint((numbers - SERIAL_OF_1970) * (DAY // 1000)).astype(np.int64) * 1000, "local")
    if not (source.time_unit or source.time_format) and _look_like_serials(numbers, low, high):
        problem = f"'{texts.iloc[0]}' may be a spreadsheet's date (serial) or a number of seconds (elapsed)."
        raise UnclearTime(problem, place(0), "time_format", "serial", "elapsed")
    us = np.rint(numbers * (unit * SECOND)).astype(np.int64)
    return Times(us, "utc" if source.time_format == "unix" else "elapsed")


def _dotted(texts: pd.Series, source: TimeKeys, place: Place) -> Times:
    """Read as numbers, since a spreadsheet makes 1.3 of 1.30, and 2 of 2.00."""
    numbers = parse_numbers(texts, source.decimal, place)
    whole, sixtieths = np.divmod(np.round(numbers * 100, 6), 100)
    cure = f"Correct it, or time_format ('{source.time_format}')"
    _require((whole >= 0) & (whole < 1e6) & (sixtieths < 60), texts, place, cure)
    if texts.dtype.kind == "O" and texts.astype("str").str.contains(r"[.,]\d0$").any():
        short = texts.astype("str").str.contains(r"[.,][1-9]$")  # no spreadsheet's doing: 05, or 50?
        _require(~short, texts, place, "Write two digits after the mark")
    us = np.rint((whole * 60 + sixtieths) * source.tick_s * SECOND).astype(np.int64)
    return Times(us, "clock" if source.time_format == "%H.%M" and us.max() <= DAY else "elapsed")


def _look_like_serials(numbers: NDArray[np.float64], low: float, high: float) -> bool:
    """Dates from 1990 to 2050, in finer parts than milliseconds would be."""
    return 32_874 < low <= high < 54_789 and bool((np.abs(numbers - numbers.round(3)) > 1e-7).any())


def _clock_times(texts: pd.Series, place: Place, minutes_only: bool = False) -> NDArray[np.int64]:
    codes, distinct = pd.factorize(texts)
    form = CLOCK.replace(r"(?P<m>[0-5]?\d)", r"(?P<m>\d{1,7})") if minutes_only else CLOCK
    parts = pc.extract_regex(pa.array("0:" + distinct if minutes_only else distinct), form)
    _require(np.asarray(parts.is_valid())[codes], texts, place)
    hours, minutes, seconds = (
        np.asarray(pc.replace_substring(pc.struct_field(parts, name), ",", ".").cast(pa.float64()))
        for name in "hms"
    )
    half = pc.utf8_lower(pc.struct_field(parts, "half")).to_numpy(zero_copy_only=False)
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    return np.rint((hours * 3600 + minutes * 60 + seconds) * SECOND).astype(np.int64)[codes]


def _timecodes(texts: pd.Series, rate: float, place: Place) -> Times:
    parts = texts.str.extract(r"^(\d{1,3}):(\d\d):(\d\d):(\d\d)$").astype(float).to_numpy()
    _require(parts[:, 3] < rate, texts, place, "Correct it, or the frame rate in time_format")
    frames = parts[:, :3] @ [3600, 60, 1] * np.ceil(rate) + parts[:, 3]  # at 29.97, a 'second' has 30 frames
    return Times(np.rint(frames / rate * SECOND).astype(np.int64), "elapsed")


def _timestamps(texts: pd.Series, place: Place) -> Times:
    zoned = bool(re.search(ZONE, texts.iloc[0]))
    kind: Kind = "utc" if zoned else "local"
    if (stamps := quickly_cast(texts, pa.timestamp("us", "UTC" if zoned else None))) is not None:
        return Times(stamps.view(np.int64), kind)  # Arrow takes strict ISO 8601 alone
    _require(texts.str.match(YEAR_FIRST), texts, place)
    _require(texts.str.contains(ZONE) == zoned, texts, place, "Give every time a zone, or none of them")
    tidy = texts.str.replace(",", ".").str.replace(r"(?i)\s*utc$", "Z", regex=True)
    parsed = pd.to_datetime(tidy, format="ISO8601", utc=True, errors="coerce")
    _require(parsed.notna(), texts, place, "Correct it, or declare time_format")
    return Times(parsed.array.as_unit("us").asi8, kind)


def _named_month_pattern(first: str) -> str | None:
    """A month's name and a year in full leave no doubt about a date."""
    if re.search(r"[A-Za-z]{3}", first) and re.search(r"\d{4}", first) and len(first) < 60:
        pattern = pd.tseries.api.guess_datetime_format(first)
        return pattern if pattern and "%b" in pattern.lower() else None
    return None


def _by_pattern(texts: pd.Series, pattern: str, place: Place) -> Times:
    """Exports drop a fraction or a time of day that is zero, and spreadsheets make some dates ISO."""
    dated = bool(re.search("%[dj]", pattern))
    attempts = [pattern, re.sub(".%f", "", pattern) if "%f" in pattern else pattern.replace("%S", "%S.%f")]
    attempts += [pattern.replace("%b", "%B") if "%b" in pattern else pattern.replace("%B", "%b")]
    if dated and not re.search("%[zZ]", pattern):
        attempts += ["%Y-%m-%d %H:%M:%S", pattern.partition(" %H")[0]]
    us = np.zeros(len(texts), np.int64)
    read = np.zeros(len(texts), bool)
    for attempt in dict.fromkeys(attempts):
        try:
            parsed = pd.to_datetime(texts[~read], format=attempt, utc=True, errors="coerce")
        except (ValueError, re.error) as error:
            raise InputError(f"data.time_format: {error}. Write it as '%d/%m/%Y %H:%M:%S'.") from None
        us[~read] = parsed.array.as_unit("us").asi8
        read[~read] = parsed.notna().to_numpy()
    _require(read, texts, place, f"Correct it, or time_format ('{pattern}')")
    if dated:
        return Times(us, "utc" if re.search("%[zZ]", pattern) else "local")
    return Times(us % DAY, "clock" if re.search("%[HI]", pattern) else "elapsed")
