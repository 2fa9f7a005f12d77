"""Names for the arrays that the model's stages exchange."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Values = dict[str, Floats]
"""Parameters under the names that the model code gives them. Draws lead with the axes (chain, draw)."""
