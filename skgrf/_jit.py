"""Compiling kernels with numba, and caching them on disk safely."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit

Result = TypeVar("Result")


def jit(**options: Any) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Compile as ``numba.njit(cache=True, **options)`` does, with two differences.

    numba compiles the functions and constants that a kernel uses into it, but checks
    only the kernel's own file for changes. Here a change to any file of its folder
    compiles it again, so a kernel must use nothing from another subpackage.

    Where no cache folder is writable, numba raises at import. Here each process then
    compiles for itself.
    """

    def decorate(function: Any) -> Any:
        # numba names the cache's files after the qualified name.
        function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)).parent)
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            return njit(**options)(function)

    return decorate


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("[!.]*.py")))
    return hashlib.sha256(sources).hexdigest()[:10]
