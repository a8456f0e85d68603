"""Refusing work that would not fit in memory."""

import psutil


def fits_in_memory(n_bytes: float) -> bool:
    """Tell whether `n_bytes` more can be allocated now."""
    # Asking the system costs more than a small allocation does.
    return n_bytes < 2**26 or n_bytes <= psutil.virtual_memory().available


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise a MemoryError that names `what` and the `remedy` unless it fits."""
    if not fits_in_memory(n_bytes):
        free = psutil.virtual_memory().available
        raise MemoryError(
            f"{what} needs at least {n_bytes / 1e9:,.1f} GB, "
            f"and {free / 1e9:,.1f} GB are free. {remedy}"
        )
