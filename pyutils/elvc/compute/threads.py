"""Thread pools for work that releases the GIL."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor


def get_thread_count() -> int:
    """Get `OMP_NUM_THREADS`, which the recipe sets in its jobs, or else the core count."""
    if requested := os.environ.get("OMP_NUM_THREADS"):
        return int(requested.split(",")[0])
    return get_core_count()


def get_core_count() -> int:
    """Get the number of CPU cores that this process may use."""
    if sys.version_info >= (3, 13):
        return os.process_cpu_count() or 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map `function` over `items` in a thread pool, with single-threaded BLAS to avoid oversubscription."""
    from threadpoolctl import threadpool_limits  # the job runner imports this module with no packages

    if get_thread_count() == 1:
        return list(map(function, items))
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(get_thread_count()) as pool:
        return list(pool.map(function, items))
