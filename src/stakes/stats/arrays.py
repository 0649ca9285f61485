"""Names for the array types that the statistics use, and their precision."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

ROUNDING = 1e-12  # two figures that are closer than this are equal
