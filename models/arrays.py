"""Names for the arrays that pass between modules, and the decorator for compiled kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Times = NDArray[np.float64]
Indices = NDArray[np.int32]
Keys = NDArray[np.int64]
Flags = NDArray[np.bool_]
Records = NDArray[Any]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk. It releases the GIL, so threads run kernels side by side."""
    # Every fast-math flag but the two that assume there is no NaN or infinity.
    fast = {"arcp", "afn", "contract", "nsz", "reassoc"}
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=fast, error_model="numpy")(function))
