"""Dividing the visible GPUs among jobs.

`python3 -m elvc.jobs.gpus JOB_INDEX GPU_COUNT COMMAND...` runs on the job's node, and executes COMMAND with
GPU_COUNT of the devices that are visible there. It never adds a device to CUDA_VISIBLE_DEVICES.
"""

import os
import subprocess
import sys


def list_visible_gpus() -> list[str]:
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        names = [name.strip() for name in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if name.strip()]
        return names[: names.index("-1")] if "-1" in names else names  # CUDA ignores the devices after -1
    listing = subprocess.run("nvidia-smi -L", shell=True, capture_output=True, text=True, check=False).stdout
    return [str(index) for index in range(sum(line.startswith("GPU ") for line in listing.splitlines()))]


def partition_gpus(gpus_per_job: int) -> list[dict[str, str]]:
    """Build one environment for each disjoint group of `gpus_per_job` visible devices; none if there is no GPU."""
    gpus = list_visible_gpus()
    starts = range(0, max(1, len(gpus) - gpus_per_job + 1), gpus_per_job) if gpus else []
    return [{"CUDA_VISIBLE_DEVICES": ",".join(gpus[start : start + gpus_per_job])} for start in starts]


def main() -> None:
    job_index, gpus_per_job, *command = sys.argv[1:]
    environments = partition_gpus(int(gpus_per_job)) or [{}]
    os.execvpe(command[0], command, os.environ | environments[(int(job_index) - 1) % len(environments)])


if __name__ == "__main__":
    main()
