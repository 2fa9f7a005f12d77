"""Columns of labels as categorical text."""

from collections.abc import Sequence
from functools import lru_cache

import pandas as pd
from numpy.typing import NDArray

FEW_LABELS = 100


def categorical(codes: NDArray, labels: Sequence[str]) -> pd.Categorical:
    """A small file takes less time to parse than its columns' types to make, so like files share those."""
    make = _dtype if len(labels) <= FEW_LABELS else _dtype.__wrapped__
    return pd.Categorical.from_codes(codes, dtype=make(tuple(labels)), validate=False)


@lru_cache(1024)
def _dtype(labels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(labels, dtype="str"))
