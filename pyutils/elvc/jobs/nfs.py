"""Waiting for files that another node wrote, which NFS attribute caching can hide for a while."""

import os
import re
import time
from collections.abc import Callable

from elvc.errors import ElvcError

LAG_VARIABLE = "ELVC_NFS_LAG_SECONDS"
DEFAULT_LAG_SECONDS = 77  # as in Kaldi's slurm.pl
POLL_INTERVAL_SECONDS = 0.5


def read_seconds(variable: str, default: float) -> float:
    """Read a duration from the environment variable `variable`."""
    value = os.environ.get(variable) or str(default)
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", value):
        raise ElvcError(f"{variable} must be a non-negative number of seconds, got {value!r}")
    return float(value)


def get_lag_seconds() -> float:
    return read_seconds(LAG_VARIABLE, DEFAULT_LAG_SECONDS)


def wait_until_visible(is_visible: Callable[[], bool]) -> bool:
    """Poll `is_visible` for up to the NFS lag, and return its last result."""
    deadline = time.monotonic() + get_lag_seconds()
    while not is_visible():
        if time.monotonic() >= deadline:
            return False
        time.sleep(POLL_INTERVAL_SECONDS)
    return True
