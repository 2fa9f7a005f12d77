"""The keys that describe one rating file, or one pattern of files."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_serializer, model_validator

from kappa_cli.errors import InputError
from kappa_cli.study.base import Section
from kappa_cli.study.labels import name_key, strict_label
from kappa_cli.study.layout import BY_FORM, KEYED, PLAIN, Moments, TimeKeys
from kappa_cli.study.units import FilePath, Length, Text, Texts, as_list

MAX_CATEGORIES = 60
LAYOUT_KEYS = frozenset(
    {"shape", "time", "start", "end", "duration", "header", "skip_lines", "separator", "columns"}
)
"""A source with any of these is a plain table, unless it names a format."""
OVERLAP_RULES = ("shorter", "later", "earlier")


class Threshold(Section):
    """The numbers that count as positive. With two bounds, those between them."""

    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if all(bound is None for _, bound in self):
            raise ValueError("give at_least, above, at_most or below, such as {at_least: 100}")
        return self


class Window(Section):
    """When an observer of bouts was watching: `markers`, or a start and an end."""

    start: Text | None = None
    """A time, written as in the file."""
    end: Text | None = None
    """A time, written as in the file."""
    start_column: Text | None = None
    """The column that holds the start of each observation."""
    end_column: Text | None = None
    """The column that holds the end of each observation."""
    markers: Texts = ()
    """Labels of marker rows: the window runs from the start of the first to the start of the last."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if sorted(name.removesuffix("_column") for name, value in self if value) not in (
            ["markers"],
            ["end", "start"],
        ):
            raise ValueError("give start or start_column with end or end_column, or markers alone")
        return self


def _as_threshold(value: Any) -> Any:
    if isinstance(value, str | int | float):
        raise ValueError(f"say which side is positive: {{at_least: {value}}} or {{below: {value}}}")
    return value


def _as_categories(value: Any) -> Any:
    """A plain list names the labels themselves."""
    value = as_list(value)
    if not isinstance(value, list | tuple):
        return value
    if not all(isinstance(name, str | int | float) for name in value):
        raise ValueError(
            "write a list of labels, or a line such as 'Wake: [0]' for each category, with no dash"
        )
    if len(set(value)) < len(value):
        raise ValueError("one category is listed twice. List each once")
    return {name: [name] for name in value}


WindowRule = Annotated[Annotated[Literal["coded"], PLAIN] | Annotated[Window, KEYED], BY_FORM]
Categories = Annotated[
    dict[Text, Texts],
    Field(max_length=MAX_CATEGORIES),
    BeforeValidator(_as_categories, json_schema_input_type=dict[str, Texts] | Texts),
]


class Source(TimeKeys):
    """The keys that suit every shape. Each shape's own class adds the rest."""

    file: FilePath | None = None
    """The rating file, or a pattern with {subject}, {recording}, {observer} or *."""
    format: Text | None = None
    """The program's own format, where the file does not show it; table for a plain table."""
    shape: Literal["epochs", "sequence", "bouts", "counts"] = "epochs"
    """What a row is: a timed epoch, the next epoch of a sequence, a bout, or an interval's counts."""
    where: dict[Text, Texts] = Field(default_factory=dict)
    """For each column, the values of the rows to keep."""
    subject: Annotated[Texts, Field(min_length=1)] = ("subject",)
    """The column of subject ids, or several columns that together name a subject."""
    subject_name: Text | None = None
    """The subject of a file that holds only one."""
    recording: Texts = ()
    """The column, or columns, that tell a subject's recordings apart, such as its nights."""
    recording_name: Text | None = None
    """The recording of a file that holds only one."""
    observer: Text | None = None
    """The column of observers' names, in a long file."""
    observer_name: Text | None = None
    """The observer of a file that holds only one."""
    rating: Text | None = None
    """The column of labels. Left out for a wide file, which has a column for each observer."""
    epoch: Length | None = None
    """The length of an epoch. Default for timed epochs: the step between rows."""
    start_time: Moments | None = None
    """When a sequence starts, or when time 0 falls: one time, or one for each subject or recording."""
    date: Moments | None = None
    """The date of the first row, where times are times of day: one, or one for each subject or recording."""
    one_day: bool = False
    """true if a recording's times of day all lie in one day, whatever their order and their gaps."""
    categories: Categories = Field(default_factory=dict)
    """The labels of each category, in place of positive and negative. A list names the labels themselves."""
    positive: Texts = ()
    """The labels that count as positive."""
    negative: Texts = ()
    """The labels that count as negative: beside `categories`, as none of them."""
    missing: Texts = ()
    """Labels that mean 'not rated', besides empty cells, NA, N/A, NaN and null."""
    other_labels: Text | None = None
    """What labels in no list mean: negative, missing, a category, or for bouts ignore. Default: an error."""
    threshold: Annotated[Threshold, BeforeValidator(_as_threshold)] | None = None
    """Which numbers are positive, such as {at_least: 100}, in place of lists of labels."""

    def has_placeholder(self, name: str) -> bool:
        return f"{{{name}}}" in str(self.file)

    @property
    def wide(self) -> bool:
        return not (self.rating or self.observer or self.observer_name or self.has_placeholder("observer"))

    @property
    def unrated_rows(self) -> tuple[str, ...]:
        """The labels of rows that are no ratings."""
        return ()

    @property
    def listed(self) -> tuple[str, ...]:
        """Every label that is given a meaning."""
        grouped = (label for labels in self.categories.values() for label in labels)
        return (*grouped, *self.positive, *self.negative, *self.missing, *self.unrated_rows)

    def of_observer(self, *observers: str | None) -> Self:
        """With the time zone of that observer, or of those who share a wide file's times."""
        if not isinstance(self.timezone, dict):
            return self
        zones = {name_key(name): zone for name, zone in self.timezone.items()}
        own = {zones[key]: name for name in observers if (key := name_key(name or "")) in zones}
        if len(own) > 1:
            raise InputError(
                f"{' and '.join(map(str, own.values()))} have different zones, but share their rows' times.",
                place=str(self.file or ""),
                key="data.timezone",
                cure=f"Declare this file's one zone, as in timezone: '{next(iter(own))}'. If each column "
                "follows its own clock, give each observer a source, with 'rating' and 'observer_name'.",
            )
        return self.model_copy(update={"timezone": next(iter(own), None)})

    def label_faults(self, exclusive: bool) -> Iterator[str]:
        if self.threshold and (self.positive or self.negative or self.categories):
            yield "threshold replaces positive and negative, and categories. Keep one or the other"
        if self.categories and self.positive:
            yield "categories replace positive and negative. Keep one or the other"
        lists = {name: getattr(self, name, ()) for name in ("positive", "negative", "missing", "ignore")}
        seen: dict[str, str] = {}
        for name, labels in (*self.categories.items(), *lists.items()):
            for label in labels:
                key = label if label.lower() != label.upper() else strict_label(label)  # R and r may differ
                if (first := seen.setdefault(key, name)) != name and (exclusive or name in lists):
                    yield f"the label '{label}' is in both {first} and {name}. Keep it in one"

    def faults(self) -> Iterator[str]:
        """What is missing or contradictory for this shape, once inherited keys are filled in."""
        named = [self.observer, self.observer_name, self.has_placeholder("observer")]
        if sum(map(bool, named)) != 1 and (not self.wide or self.shape == "bouts"):
            yield (
                "say who rated in one way: 'observer' (a column), 'observer_name', or {observer} in the "
                "file's pattern"
            )
        if (self.rating or self.shape != "bouts") and not (
            self.positive or self.categories or self.threshold
        ):
            yield (
                "'positive' is missing. List the labels that count as positive, or give categories "
                "or a threshold"
            )


class EpochSource(Source):
    """Timed epochs, a sequence of epochs, or the counts of intervals."""

    time: Annotated[Texts, Field(min_length=1, max_length=2)] = ("time",)
    """The column of the time at which each epoch starts, or [date column, time column]."""
    columns: dict[Text, Text] = Field(default_factory=dict)
    """In a wide file, the column of each observer that is not named after it."""
    set_back: Literal["run_on", "later_wins"] | None = None
    """Where a clock was set back: run_on to go on from the rows before, later_wins to drop those repeated."""

    def faults(self) -> Iterator[str]:
        if self.shape != "epochs" and not self.epoch:
            yield f"shape: {self.shape} needs 'epoch', the length of one rating. Add it, such as 'epoch: 30s'"
        if self.shape == "counts":
            return
        yield from super().faults()
        if not (self.negative or self.other_labels or self.categories or self.threshold):
            yield (
                "'negative' is missing. List the labels that count as negative, or write "
                "'other_labels: negative'"
            )
        if not self.wide and not self.rating and self.header:
            yield "'rating' is missing. Add it: the column that holds the labels"


class BoutSource(Source):
    start: Annotated[Texts, Field(min_length=1, max_length=2)] = ("start",)
    """Bouts: the column of starts, or [date column, time column]; previous for the last one's end."""
    end: Annotated[Texts, Field(max_length=2)] = ()
    """Bouts: the column of ends, or [date column, time column]; next if each lasts until the next starts."""
    duration: Text | None = None
    """Bouts: the column of lengths, in place of `end`."""
    duration_unit: Length | None = None
    """Bouts: what 1 means in `duration`. Default: `time_unit` for elapsed times, otherwise s."""
    ending_checked: bool = False
    """Bouts: true if `end` or `duration` is as declared, though its values look like the other's."""
    start_stop: Text | None = None
    """Bouts: the column that says START or STOP, where each has a row. `start` holds their times."""
    end_inclusive: bool | None = None
    """Bouts: true if the end is a bout's last frame, so that it lasts one `time_unit` more."""
    uncoded: Text | None = None
    """Bouts: what time inside the window and outside every bout means: negative, missing, or a category."""
    window: WindowRule | None = None
    """Bouts: when the observer was watching. {start, end}, {markers}, or coded (first to last bout)."""
    absent: Literal["saw_nothing", "not_watched"] | None = None
    """Bouts: what it means when an observer has no row for a recording."""
    overlap: Texts = ()
    """Bouts: which of two overlapping ones wins: shorter, later, earlier, or a list with the winner first."""
    layer: Text | None = None
    """Bouts: a column of numbers, of which the higher wins an overlap."""
    point_events: Literal["keep", "refuse", "drop"] = "keep"
    """Bouts: what to do with rows that end when they start. Kept, they last one epoch."""
    ignore: Texts = ()
    """Bouts: labels whose rows are left out."""

    @property
    def markers(self) -> tuple[str, ...]:
        return self.window.markers if isinstance(self.window, Window) else ()

    @property
    def unrated_rows(self) -> tuple[str, ...]:
        return (*self.ignore, *self.markers)

    @property
    def fills_gaps(self) -> bool:
        """Whether time outside every bout counts as a rating."""
        return name_key(self.uncoded or "missing") != "missing"

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        endings = sum(map(bool, (self.end, self.duration, self.start_stop)))
        if endings > 1 or not (endings or "point_events" in self.model_fields_set):
            yield (
                "bouts need one of 'end', 'duration' and 'start_stop'. Name that column, or write 'end: "
                "next' if each lasts until the next, or 'point_events: keep' if none has a length"
            )
        if not self.rating and (self.positive or self.negative or self.threshold or self.categories):
            yield "'rating' is missing. Add it: the column that holds the labels"
        if not self.uncoded:
            yield (
                "'uncoded' is missing. Say whether time outside every bout is negative, missing or a category"
            )


class SourceKeys(EpochSource, BoutSource):
    """A source as the study file writes it, before its shape is known."""

    @model_serializer(mode="wrap")
    def _only_keys_given(self, dump: Any) -> dict[str, Any]:
        """A source inherits the keys that it leaves out, so a stored study must leave them out too."""
        return {name: value for name, value in dump(self).items() if name in self.model_fields_set}

    @property
    def may_be_export(self) -> bool:
        if self.format:
            return name_key(self.format) != "table"
        return not self.model_fields_set & LAYOUT_KEYS

    def unsuited(self, written: "SourceKeys") -> str | None:
        """A key among those written that this shape has no use for."""
        suited = (BoutSource if self.shape == "bouts" else EpochSource).model_fields
        return next(
            (key for key in SourceKeys.model_fields if key in written.model_fields_set - suited.keys()), None
        )

    def shaped(self) -> EpochSource | BoutSource:
        kind = BoutSource if self.shape == "bouts" else EpochSource
        return kind.model_construct(
            **{name: getattr(self, name) for name in self.model_fields_set & kind.model_fields.keys()}
        )
