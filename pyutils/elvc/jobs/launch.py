"""Starting a script's jobs through any runner with Kaldi's interface."""

import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from elvc.errors import ElvcError
from elvc.jobs import gpus, nfs

LOG_TAIL_LINES = 15
LOCAL_RUNNERS = ("run.py", "run.pl")
# A library's own variable overrides OpenMP's, and clusters often export one.
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def launch_jobs(
    cmd: str,
    log_directory: Path,
    script: Path,
    arguments: Sequence[str],
    job_count: int = 1,
    poll: Callable[[], object] = lambda: None,
    threads: int = 1,
) -> tuple[bool, list[Path]]:
    """Run `script --job N arguments...` for each job. Return whether the runner succeeded, and the logs.

    `poll` is called twice a second and once at the end. A fixed number of threads avoids
    oversubscription, and makes the arithmetic the same however the work is split. If `cmd` has `--gpu N`,
    each job gets N of the GPUs that are visible to it, because Kaldi's run.pl assigns none.
    """
    stem = log_directory / script.stem
    logs = [Path(f"{stem}.{job}.log") for job in range(1, job_count + 1)]
    for log in logs:
        log.unlink(missing_ok=True)
    script_path = os.path.relpath(script)
    index_name = "JOB"
    while index_name in " ".join([str(stem), script_path, *arguments]):  # runners replace the name wherever it occurs
        index_name += "_"
    options = ["--num-threads", str(threads)] if threads > 1 else []
    thread_limits = [f"{variable}={threads}" for variable in THREAD_VARIABLES]
    gpu_count = _get_gpu_count(cmd)
    gpu_wrapper = ["python3", "-P", "-m", gpus.__name__, index_name, str(gpu_count)] if gpu_count else []
    job = ["env", *thread_limits, "HF_HUB_OFFLINE=1", *gpu_wrapper, "python3", script_path, "--job", index_name]
    command = [*shlex.split(cmd), *options, f"{index_name}=1:{job_count}", f"{stem}.{index_name}.log", *job, *arguments]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with subprocess.Popen(command, close_fds=False) as runner:  # jobs inherit the work directory's lock
        try:
            while runner.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    runner.wait(timeout=0.5)
                poll()
        finally:
            runner.terminate()
    return runner.returncode == 0, logs


def wait_for_shared_files(cmd: str, is_visible: Callable[[], bool]) -> bool:
    """Return whether the files of finished jobs are visible, polling for up to the NFS lag unless `cmd` is local."""
    names = (Path(argument).name for argument in shlex.split(cmd))
    runner = next((name for name in names if not re.fullmatch(r"(perl|python)[\d.]*", name)), None)
    return is_visible() if runner is None or runner in LOCAL_RUNNERS else nfs.wait_until_visible(is_visible)


def _get_gpu_count(cmd: str) -> int:
    """Get the value of the last `--gpu` in `cmd`, or 0."""
    counts = re.findall(r" --gpu (\d+)", " ".join(shlex.split(cmd)))
    return int(counts[-1]) if counts else 0


def encode_path(path: Path) -> str:
    """Percent-encode `path`, because runners pass a job's arguments through a shell."""
    return quote(str(path))


def decode_path(argument: str) -> Path:
    return Path(unquote(argument))


def build_job_error(message: str, log: Path) -> ElvcError:
    tail = log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:] if log.exists() else ["(it never started)"]
    return ElvcError("\n  ".join([f"{message}\nEnd of {log}:", *tail]))
