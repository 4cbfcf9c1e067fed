#!/usr/bin/env python3
"""Run jobs on this machine, as Kaldi's run.pl does; GPU jobs also get devices of their own."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from elvc.compute.threads import get_core_count
from elvc.errors import exit_on_error
from elvc.jobs.array import JobArray, parse_job_array
from elvc.jobs.gpus import partition_gpus


class Job(NamedTuple):
    array_index: int
    slot: dict[str, str]  # the environment that assigns its GPUs
    process: subprocess.Popen
    start_time: float


def build_slots(array: JobArray) -> list[dict[str, str]]:
    """Build the environment of each job that may run concurrently."""
    max_jobs_run, gpus_per_job = array.get_integer_option("max_jobs_run", 0), array.get_integer_option("gpu", 0)
    if gpus_per_job and (slots := partition_gpus(gpus_per_job)):
        return slots[: max_jobs_run or None]
    return [{}] * (max_jobs_run or max(1, get_core_count() // max(1, array.get_integer_option("num_threads", 1))))


def start_job(array: JobArray, array_index: int, slot: dict[str, str]) -> Job:
    array.get_log_path(array_index).parent.mkdir(parents=True, exist_ok=True)
    command = array.build_command(array_index)
    with array.get_log_path(array_index).open("w") as log:
        print(f"# {command}", f"# Started at {time.ctime()}", "#", sep="\n", file=log, flush=True)
        process = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | slot,
            close_fds=False,  # jobs hold the work directory's lock
        )
    return Job(array_index, slot, process, time.time())


def write_log_footer(array: JobArray, job: Job) -> None:
    exit_code = job.process.returncode if job.process.returncode >= 0 else 128 - job.process.returncode
    seconds = round(time.time() - job.start_time)
    with array.get_log_path(job.array_index).open("a") as log:
        print(f"# Accounting: time={seconds} threads=1", file=log)
        print(f"# Ended (code {exit_code}) at {time.ctime()}, elapsed time {seconds} seconds", file=log)


def main() -> None:
    array = parse_job_array(sys.argv[1:])
    pending_indices, slots = list(array.indices), build_slots(array)
    running: list[Job] = []
    failed_indices = []
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        while pending_indices or running:
            while pending_indices and slots:
                running.append(start_job(array, pending_indices.pop(0), slots.pop(0)))
            with suppress(subprocess.TimeoutExpired):
                running[0].process.wait(timeout=0.05)
            for job in [job for job in running if job.process.poll() is not None]:
                running.remove(job)
                slots.append(job.slot)
                write_log_footer(array, job)
                if job.process.returncode:
                    failed_indices.append(job.array_index)
    finally:
        for job in running:
            job.process.terminate()
    if failed_indices:
        raise array.build_failure_error(failed_indices)


if __name__ == "__main__":
    with exit_on_error():
        main()
