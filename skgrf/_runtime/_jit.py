"""Compiling kernels with numba, and caching them on disk safely."""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, wraps
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache, NullCache

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable)

# Up to this many nodes, even a dense factor takes about as long as loading the cached
# kernels does, and a hundredth as long as compiling them.
SMALL = 2000
# For functions that only kernels call, and that make no array. With no wrapper and no
# counting of references, they compile and run faster.
HELPER: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False}


def jit(**options: Any) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Compile as ``numba.njit(cache=True, **options)`` does, but see `_Cache`."""
    options["no_cfunc_wrapper"] = True  # no kernel is passed as a value

    def decorate(function: Any) -> Any:
        kernel = njit(**options)(function)
        kernel._cache, kernel._options = _Cache(kernel), options
        return kernel

    return decorate


def largest_small() -> int:
    """Return the most nodes that a small graph has."""
    return SMALL


def is_small(n_nodes: int) -> bool:
    """Tell whether a graph is too small to gain from kernels."""
    return n_nodes <= SMALL


def compiled_if_large(kernel: Callable) -> Callable[[Function], Function]:
    """Call `kernel` in place of the decorated numpy code, unless the graph is small.

    The last axis of the first argument must run over the graph's nodes.
    """

    def decorate(function: Any) -> Any:
        @wraps(function)
        def call(first: Any, *others: Any) -> Any:
            return (function if is_small(first.shape[-1]) else kernel)(first, *others)

        return call

    return decorate


class _Cache(NullCache):
    """numba's cache on disk, with two differences.

    numba compiles the functions and constants that a kernel uses into it, but checks
    only the kernel's own file for changes. Here a change to any of them counts.

    numba raises if it cannot write. Here each process then compiles for itself.
    """

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    @cached_property
    def _files(self) -> Any:
        """Open the cache at the first call, when all that the kernel uses exists."""
        # numba names the files after the qualified name.
        self._kernel.py_func.__qualname__ += "_" + _digest(self._kernel)
        try:
            return FunctionCache(self._kernel.py_func)
        except (OSError, RuntimeError):  # no folder is writable
            return NullCache()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return self._files.load_overload(sig, target_context)

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(OSError):
            self._files.save_overload(sig, cres)


def _digest(kernel: Any) -> str:
    """Hash a kernel's bytecode and options, and the functions and constants it uses."""
    package, digest = kernel.__module__.split(".")[0], hashlib.sha256()
    seen: set[object] = set()

    def add(value: Any, scope: dict[str, Any], names: tuple[str, ...] = ()) -> None:
        parts: Any = ()
        own: Any
        if isinstance(value, CodeType):
            names, own = value.co_names, (value.co_code, value.co_names)
            parts = *value.co_consts, *map(scope.get, names)
        elif isinstance(value, tuple):
            parts, own = value, (len(value), getattr(value, "_fields", ()))
        elif isinstance(value, set | frozenset):  # whose order varies by process
            parts, own = sorted(value, key=repr), "set"
        elif isinstance(value, np.ndarray):
            own = value.dtype, value.shape, value.tobytes()
        elif isinstance(value, ModuleType):
            own = value.__name__
            if own.split(".")[0] == package and (value, names) not in seen:
                seen.add((value, names))
                parts = map(vars(value).get, names)
        elif isinstance(value, type) and value.__module__.split(".")[0] == package:
            # A named tuple, or a type of numba's whose file defines its operators.
            own = value, Path(inspect.getfile(value)).read_bytes()
        elif isinstance(function := inspect.unwrap(value), FunctionType):
            own = function.__name__
            if function.__module__.split(".")[0] == package and function not in seen:
                seen.add(function)
                scope = function.__globals__
                cells = [cell.cell_contents for cell in function.__closure__ or ()]
                options = getattr(value, "_options", {}).items()
                parts = function.__code__, function.__defaults__, *cells, *options
                parts += tuple(function.__annotations__.values())
        else:
            own = value
        digest.update(repr(own).encode())
        for part in parts:
            add(part, scope, names)

    add(kernel, {})
    return digest.hexdigest()[:10]
