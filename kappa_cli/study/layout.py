"""The keys that say how a table is laid out, and how it writes its times."""

import codecs
import re
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Discriminator, Field, Tag

from kappa_cli.errors import did_you_mean
from kappa_cli.study.base import Section
from kappa_cli.study.units import Length, Text

DOTTED = {"%M.%S": 1, "%H.%M": 60}
"""Times that look like decimals, and the seconds for which the 1 in 0.01 stands."""


def _form(value: Any) -> str:
    return "<keyed>" if isinstance(value, dict | Section) else "<plain>"


# For a value with two forms, so that faults are reported for the form that was written.
PLAIN, KEYED, BY_FORM = Tag("<plain>"), Tag("<keyed>"), Discriminator(_form)


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"'{name}' is not an encoding. Try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(name).name


def _one_character(separator: str) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator.lower(), separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise ValueError("write one character in quotes, such as ';', or the word tab or space")
    return separator


def _known_zone(name: str) -> str:
    if re.fullmatch(r"(UTC)?[+-][01]\d:[0-5]\d", name):
        return name
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        zones = ["Europe/Amsterdam", "UTC", "+01:00", *sorted(available_timezones())]
        raise ValueError(f"'{name}' is not a time zone. {did_you_mean(name, zones)}") from None
    return name


def _usable_format(text: str) -> str:
    if text.lower() in ("serial", "unix", "elapsed"):
        return text.lower()
    if re.fullmatch(r"timecode [1-9]\d?(\.\d+)?", text):
        return text
    if "%" not in text:
        raise ValueError("write serial, unix, elapsed, timecode 25, or a pattern such as '%d/%m/%Y %H:%M:%S'")
    if "%d" in text and "%y" not in text.lower():
        raise ValueError("a day needs its year (%Y or %y). Add it to the data, or read the time of day alone")
    return text


class Layout(Section):
    """How a table is laid out in its file."""

    sheet: Text | None = None
    """The sheet of a workbook. Default: the one that holds the columns."""
    separator: Annotated[str, AfterValidator(_one_character)] | None = None
    """The character between cells, or tab or space. Default: found from the first lines."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only where numbers such as 1,234 can be read in two ways."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The text encoding. Default: whichever of UTF-8, UTF-16 and Windows-1252 the file is in."""
    header: bool = True
    """false if no line names the columns, which are then called 1, 2, 3 and so on."""
    skip_lines: Annotated[int, Field(ge=0, le=100_000)] = 0
    """Lines to pass over at the top. Lines above a header are passed over without this."""


Moment = Annotated[Annotated[Text, PLAIN] | Annotated[dict[Text, Text], KEYED], BY_FORM]
Moments = Annotated[Annotated[Text, PLAIN] | Annotated[dict[Text, Moment], KEYED], BY_FORM]
"""One time, one for each subject, or one for each recording of each subject."""
Zone = Annotated[str, AfterValidator(_known_zone)]


class TimeKeys(Layout):
    """How a table writes its times."""

    time_unit: Length | None = None
    """What 1 means where times are numbers, such as ms, min, or 30s for epoch numbers. Default: s."""
    time_format: Annotated[str, AfterValidator(_usable_format)] | None = None
    """serial (spreadsheet dates), unix, elapsed (a stopwatch), timecode 25, or a strptime pattern."""
    timezone: Annotated[Annotated[Zone, PLAIN] | Annotated[dict[Text, Zone], KEYED], BY_FORM] | None = None
    """The zone of timestamps that name none, such as Europe/Amsterdam or +01:00, or one for each observer."""

    @property
    def tick_s(self) -> float:
        """The least step of whole times: a frame, or a second."""
        return DOTTED.get(self.time_format or "") or self.time_unit or 1.0

    @property
    def zone(self) -> str | None:
        return self.timezone if isinstance(self.timezone, str) else None
