"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compiles on the first call and keeps the result on disk. Kernels release the GIL and start no threads.

    numba notices changes only in a kernel's own file, so what a kernel calls or reads belongs in that file.
    """
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # There is no folder that numba may write to.
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
    return cast(Callable[Arguments, Result], compiled)
