"""Binary ratings on one grid of epochs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from kappa_cli.ratings.account import Account

POSITIVE, NEGATIVE, MISSING = 1, 0, -1


@dataclass(frozen=True)
class Ratings:
    """One row for each subject's epoch, sorted by subject and then by time. Gaps have no rows."""

    subjects: tuple[str, ...]
    observers: tuple[str, ...]
    epoch_s: float
    bounds: NDArray[np.intp]
    """Subject i has the rows from bounds[i] up to bounds[i + 1]."""
    time: NDArray[np.int64]
    """Whole epochs from the subject's origin. Epochs within `skip_s` have no rows."""
    values: NDArray[np.int8]
    """By row and observer: POSITIVE, NEGATIVE or MISSING."""
    covariates: pd.DataFrame
    """By row: floats, or categorical text."""
    skip_s: float = 0.0
    account: Account = field(default_factory=Account)
    clock_starts_s: Mapping[tuple[str, str], float] = field(default_factory=dict)
    """By subject and observer: seconds from the origin to its first row, from which drift is counted."""

    @property
    def subject(self) -> NDArray[np.intp]:
        """Each row's position in `subjects`."""
        return np.repeat(np.arange(len(self.subjects)), np.diff(self.bounds))

    def by_subject(self) -> Iterator[tuple[str, slice]]:
        for name, first, end in zip(self.subjects, self.bounds[:-1], self.bounds[1:], strict=True):
            yield name, slice(first, end)

    @classmethod
    def from_arrays(
        cls,
        values: Mapping[str, ArrayLike],
        epoch_s: float = 1.0,
        subjects: Sequence[str] | None = None,
        covariates: Mapping[str, ArrayLike] | None = None,
    ) -> Self:
        """From each observer's array of 1, 0 and -1 by subject and epoch. Covariates are by subject."""
        arrays = [np.asarray(array, dtype=np.int8) for array in values.values()]
        size, epochs = arrays[0].shape
        by_subject = pd.DataFrame(dict(covariates or {}), index=range(size))
        kinds = {
            name: float if kind.kind in "iuf" else "category" for name, kind in by_subject.dtypes.items()
        }
        by_row = pd.DataFrame(index=range(size * epochs))
        if kinds:
            by_row = by_subject.astype(kinds).take(np.repeat(np.arange(size), epochs)).reset_index(drop=True)
        return cls(
            subjects=tuple(subjects or (str(number + 1) for number in range(size))),
            observers=tuple(values),
            epoch_s=epoch_s,
            bounds=np.arange(size + 1) * epochs,
            time=np.tile(np.arange(epochs), size),
            values=np.stack([array.ravel() for array in arrays]).T,
            covariates=by_row,
        )
