"""Names for the array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# These two tell the reader what an array holds. NumPy's own types lose track of that through arithmetic.
Floats = NDArray[Any]
Ints = NDArray[Any]
Mask = NDArray[np.bool_]
