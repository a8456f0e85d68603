"""Threads, compilation, memory, progress and Ctrl-C."""

from skgrf._runtime._blocks import (
    Buffers,
    in_blocks,
    is_blocked,
    is_large,
    least_like,
    sample_of,
)
from skgrf._runtime._jit import HELPER, compiled_if_large, is_small, jit
from skgrf._runtime._memory import available_memory, fits_in_memory, require_memory
from skgrf._runtime._progress import (
    Abandoned,
    checkpoint,
    hidden,
    in_background,
    interrupts_deferred,
    progress,
)
from skgrf._runtime._threads import in_threads, n_threads, one_blas_thread
