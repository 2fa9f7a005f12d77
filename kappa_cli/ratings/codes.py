"""Columns of labels as small whole numbers. On long files, memory touched is most of the cost."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def code_type(labels: int) -> np.dtype:
    """The one that pandas would choose for so many categories."""
    return np.min_scalar_type(-labels - 2)


def take(values: NDArray, codes: NDArray | pa.Array) -> NDArray:
    """`values[codes]`, for codes known to be in range. NumPy takes five times as long, to widen them."""
    return pc.take(values, codes, boundscheck=False).to_numpy(zero_copy_only=False)


def encode(cells: pa.StringArray) -> pa.DictionaryArray:
    """One whole block of a column, never a slice, with a dictionary of its own."""
    if (characters := _single_characters(cells)) is not None:
        signs = np.frombuffer(characters, np.uint8)
        found = bytes(code for code in range(signs.min(), signs.max() + 1) if code in characters)
        ranks = characters.translate(bytes.maketrans(found, bytes(range(len(found)))))
        labels = [chr(code) if code else "" for code in found]
        return pa.DictionaryArray.from_arrays(np.frombuffer(ranks, np.int8), labels, safe=False)
    encoded = cells.dictionary_encode()
    encoded.dictionary.validate(full=True)
    codes = encoded.indices.to_numpy().astype(code_type(len(encoded.dictionary)))
    return pa.DictionaryArray.from_arrays(codes, encoded.dictionary, safe=False)


def _single_characters(cells: pa.StringArray) -> bytes | None:
    """Most ratings are one ASCII character, and need no hashing. An empty cell is given as 0."""
    if not len(cells) or (lengths := np.asarray(pc.binary_length(cells))).max() != 1:
        return None
    filled = lengths == 1
    text = np.frombuffer(cells.buffers()[2], np.int8, np.count_nonzero(filled))
    if text.min() <= 0:
        return None
    if len(text) == len(cells):
        return text.tobytes()
    characters = np.zeros(len(cells), np.int8)
    characters[filled] = text
    return characters.tobytes()


def join(blocks: Sequence[pa.DictionaryArray]) -> pd.Categorical:
    labels = pa.concat_arrays([block.dictionary for block in blocks]).dictionary_encode()
    recoded = labels.indices.to_numpy().astype(code_type(len(labels.dictionary)))
    codes = np.empty(sum(map(len, blocks)), recoded.dtype)
    label = row = 0
    for block in blocks:
        codes[row : row + len(block)] = take(recoded[label:], block.indices)
        label, row = label + len(block.dictionary), row + len(block)
    return pd.Categorical.from_codes(codes, labels.dictionary.to_pandas(), validate=False)
