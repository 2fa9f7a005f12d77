"""What `kappa inspect` reports, in a form that a run folder stores."""

from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import TypeAdapter

from kappa_cli.ratings.scale import BINARY, Scale
from kappa_cli.read.account import Account


@dataclass(frozen=True)
class Observed:
    """A pair's agreement over one recording's shared epochs, or over them all if `subject` is None."""

    pair: str
    subject: str | None
    epochs: int
    duration_s: float
    prevalence: tuple[float, float] | None
    """Of `category`, or of a binary scale's positive one."""
    agreement: float
    kappa: float | None
    """None where both observers gave one and the same rating throughout.

    Of codes that may overlap it is pooled over the codes, as `agreement` is, and serves only to check clocks.
    """
    recording: str = ""
    category: str = ""
    """The one that is set against the rest, if any."""


@dataclass(frozen=True)
class BoutLengths:
    observer: str
    state: str
    bouts: int
    quartiles_s: tuple[float, float, float]


@dataclass(frozen=True)
class Jump:
    at_s: float
    by_s: float


@dataclass(frozen=True)
class RecordingLag:
    """How late the second observer of a pair is: `lag_s` at the origin, plus `drift_s_per_h` each hour."""

    pair: str
    subject: str
    lag_s: float
    drift_s_per_h: float
    kappa_aligned: float | None
    convincing: bool
    """False for a lag that chance could have produced, and for no lag."""
    recording: str = ""
    jumps: tuple[Jump, ...] = ()
    """Timed from the origin."""
    testable: bool = True
    """False where there are too few transitions, or too little agreement, for a lag to have shown."""
    jump_testable: bool = False
    """Whether a fault was found, or else the first and the last quarter were each seen to be in step."""


@dataclass(frozen=True)
class LagProfile:
    """A pair's pooled kappa when the second observer's times are moved back by each lag."""

    pair: str
    lags_s: list[float]
    kappa: list[float | None]
    kappa_aligned: float | None
    """With every convincing lag, drift and jump corrected."""


@dataclass(frozen=True)
class Correction:
    """A line for `data.clocks`. It includes whatever the study already declares."""

    observer: str
    subject: str | None
    offset_s: float
    drift_s_per_h: float
    recording: str = ""
    jumps: tuple[Jump, ...] = ()
    """Timed from the observer's first row."""


@dataclass(frozen=True)
class Inspection:
    account: Account
    epoch_s: float
    pairs: list[tuple[str, str]]
    pooled: list[Observed]
    subjects: list[Observed]
    """By pair and recording."""
    warnings: list[str]
    """To be shown beside any result."""
    bouts: list[BoutLengths] = field(default_factory=list)
    """Empty for ready-made counts, as are `lags`, `profiles` and `corrections`."""
    suggested_interval_s: float | None = None
    lags: list[RecordingLag] = field(default_factory=list)
    profiles: list[LagProfile] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    scale: Scale = BINARY
    categories: list[Observed] = field(default_factory=list)
    """By pair and category. Empty for a binary scale."""

    def to_json(self) -> dict[str, Any]:
        return TypeAdapter(Inspection).dump_python(self, mode="json")

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return TypeAdapter(cls).validate_python(stored)
