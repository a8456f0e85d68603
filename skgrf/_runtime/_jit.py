"""Compiling kernels with numba, and caching them on disk safely."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from numba import njit

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable)

# Up to this many nodes, even a dense factor takes about as long as loading the cached
# kernels does, and a hundredth as long as compiling them.
SMALL = 2000
# For functions that only kernels call, and that make no array. With no wrapper and no
# counting of references, they compile and run faster.
HELPER: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}


def jit(**options: Any) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Compile as ``numba.njit(cache=True, **options)`` does, with two differences.

    numba compiles the functions and constants that a kernel uses into it, but checks
    only the kernel's own file for changes. Here a change to any file of its folder
    compiles it again, so a kernel must use nothing from another subpackage.

    Where no cache folder is writable, numba raises at import. Here each process then
    compiles for itself.
    """
    options["no_cfunc_wrapper"] = True  # no kernel is passed as a value

    def decorate(function: Any) -> Any:
        # numba names the cache's files after the qualified name.
        function.__qualname__ += "_" + _digest(Path(inspect.getfile(function)).parent)
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:
            return njit(**options)(function)

    return decorate


def largest_small() -> int:
    """Return the most nodes that a small graph has."""
    return SMALL


def is_small(n_nodes: int) -> bool:
    """Tell whether a graph is too small to gain from kernels."""
    return n_nodes <= SMALL


def compiled_if_large(kernel: Callable) -> Callable[[Function], Function]:
    """Have `kernel` stand in for a function of numpy's, unless the graph is small.

    The last axis of the first argument must run over the graph's nodes.
    """

    def decorate(function: Any) -> Any:
        @wraps(function)
        def call(first: Any, *others: Any) -> Any:
            return (function if is_small(first.shape[-1]) else kernel)(first, *others)

        return call

    return decorate


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("[!.]*.py")))
    return hashlib.sha256(sources).hexdigest()[:10]
