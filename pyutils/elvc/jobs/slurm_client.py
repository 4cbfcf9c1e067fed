"""Calls to sbatch, squeue and scancel, on the local cluster or another."""

import os
import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from elvc.errors import ElvcError

_ORDINARY_STATE = re.compile(
    r"(RUNNING|COMPLETING|CONFIGURING) .*"
    r"|PENDING \((None|Priority|Resources|JobArrayTaskLimit|WaitingForScheduling|Prolog|Cleaning)\)"
)
# A hold, or a request that the partition, QOS or account can never satisfy.
_BLOCKED_STATE = re.compile(
    r"[Hh]eld|Hold|_HOLD|SPECIAL_EXIT|NeverSatisfied|BadConstraints|Invalid(Account|QOS)|NotAllowed"
    r"|Partition(TimeLimit|Config)|Max\w*Per(Job|Node)|QOSMin|MaxMemPerLimit"
)


class SlurmJob(NamedTuple):
    id: str
    cluster: str  # empty for the local cluster


def get_requested_clusters(sbatch_command: Sequence[str]) -> str:
    """Get the value of --clusters from the command or the environment; empty if it is not set."""
    values = re.findall(r" (?:-M ?|--clusters?[= ])(\S+)", " ".join(sbatch_command))
    return values[-1] if values else os.environ.get("SBATCH_CLUSTERS", "")


def submit_job(sbatch_command: Sequence[str]) -> SlurmJob:
    """Run a command that has --parsable, which prints `id` or `id;cluster`."""
    result = subprocess.run(sbatch_command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ElvcError(f"Slurm rejected the job; correct the Slurm config or cmd.sh: {result.stderr.strip()}")
    pattern = r"^(?:Submitted batch job )?(\d+)(?:(?:;| on cluster )(\S+))?\s*$"  # site wrappers print other lines too
    matches = re.findall(pattern, result.stdout, re.MULTILINE)
    if not matches:
        raise ElvcError(f"{sbatch_command[0]} printed {result.stdout!r}, expected `id` or `id;cluster`")
    return SlurmJob(*matches[-1])


def query_states(job: SlurmJob) -> set[str]:
    """Get `STATE (reason)` of each queued task. The set is empty only if Slurm confirms that there is none."""
    result = _run_client("squeue", job.cluster, "--noheader", "--format=%T (%r)", f"--jobs={job.id}")
    if result.returncode and "Invalid job id" not in result.stderr:
        return {f"UNKNOWN (squeue failed: {result.stderr.strip()})"}
    lines = (line.strip() for line in result.stdout.splitlines())
    return {line for line in lines if line and not line.startswith("CLUSTER:")}  # printed despite --noheader


def is_ordinary_state(state: str) -> bool:
    return bool(_ORDINARY_STATE.fullmatch(state))


def is_blocked_state(state: str) -> bool:
    """Check whether a task in `state` cannot start unless a person intervenes."""
    return not is_ordinary_state(state) and bool(_BLOCKED_STATE.search(state))


def cancel_job(job_name: str, clusters: str) -> None:
    """Cancel by name, which is unique to a submission and is known before its id."""
    result = _run_client("scancel", clusters, "--quiet", f"--name={job_name}")
    if result.returncode:
        raise ElvcError(f"scancel failed for the job named {job_name}, which may still run: {result.stderr.strip()}")


def _run_client(program: str, clusters: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    # A user's default filters, such as SQUEUE_PARTITION, would hide the job.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_"))}
    command = [program, *([f"--clusters={clusters}"] if clusters else []), *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
