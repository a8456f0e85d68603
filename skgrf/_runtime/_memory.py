"""Refusing work that would not fit in memory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

_OWN_CGROUPS = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")
# The files of the limit and the usage, and the prefix of the totals in memory.stat.
# cgroup v2 names no controller, and v1 mounts each in a folder of its name.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def available_memory() -> int:
    """Return the bytes that are free, within the limit of any container or job."""
    limits = *_free_in_cgroups(), *_free_addresses()
    return max(min([psutil.virtual_memory().available, *limits]), 0)


def fits_in_memory(n_bytes: float) -> bool:
    """Tell whether `n_bytes` more can be allocated now."""
    # Asking the system costs more than a small allocation does.
    return n_bytes < 2**26 or n_bytes <= available_memory()


def require_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Raise a MemoryError that names `what` and the `remedy` unless it fits."""
    if not fits_in_memory(n_bytes):
        raise MemoryError(
            f"{what} needs at least {n_bytes / 1e9:,.1f} GB, "
            f"and {available_memory() / 1e9:,.1f} GB are free. {remedy}"
        )


def _free_addresses() -> Iterator[int]:
    """Yield what ``ulimit -v`` leaves, as some clusters' schedulers set it."""
    if psutil.LINUX:
        process = psutil.Process()
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        if limit != psutil.RLIM_INFINITY:
            yield limit - process.memory_info().vms


def _free_in_cgroups() -> Iterator[int]:
    """Yield what is left in this process's cgroup and in each one above it.

    psutil reports the whole machine's memory, also inside a container.
    """
    if not _OWN_CGROUPS.exists():
        return
    for line in _OWN_CGROUPS.read_text().splitlines():
        _, controller, name = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        own = PurePosixPath(name.lstrip("/"))
        for group in own, *own.parents:
            folder = _CGROUP_ROOT / controller / group
            # A group may be hidden from a container, or have the limit "max".
            with suppress(OSError, ValueError):
                yield _free_in_cgroup(folder, *_CGROUP_FILES[controller])


def _free_in_cgroup(folder: Path, limit: str, usage: str, prefix: str) -> int:
    free = int((folder / limit).read_text()) - int((folder / usage).read_text())
    counts = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
    # The usage includes cached files, which the system drops before it runs out.
    cached = (counts.get(f"{prefix}{kind}_file", 0) for kind in ("active", "inactive"))
    return free + sum(map(int, cached))
