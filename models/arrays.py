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

# Every fast-math flag but the two that assume there is no NaN or infinity.
_FAST_MATH = {"arcp", "afn", "contract", "nsz", "reassoc"}

numba.config.CACHE_LOCATOR_CLASSES = (  # type: ignore[attr-defined]
    "models.kernel_cache.SourceLocator,InTreeCacheLocator,UserWideCacheLocator"
)


def kernel(function: Function, **options: Any) -> Function:
    """Compile with numba, cached on disk. It releases the GIL, so threads run kernels side by side."""
    compiled = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy", **options)
    return cast(Function, compiled(function))


def leaf(function: Function) -> Function:
    """A kernel that makes no array, and so can skip the reference counting that dominates a short one."""
    return kernel(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A kernel that is copied into its callers. Unlike a leaf, it may return a slice of an argument."""
    return kernel(function, inline="always")
