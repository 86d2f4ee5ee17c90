"""The decorator for the innermost kernels."""

from typing import cast

import numba

from models.arrays import Function


def leaf(function: Function) -> Function:
    """A kernel that allocates no array, so it can be inlined and need not count references to them.

    Those counts are atomic: in a hot loop they cost more than the work, and threads contend for them.
    """
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True, _nrt=False)
    return cast(Function, compiler(function))
