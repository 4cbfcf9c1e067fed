#!/usr/bin/env python3
"""Run jobs as a Slurm array, as Kaldi's slurm.pl does.

sbatch reports success for a task that was cancelled while pending, so only a status file that the task itself
writes counts. Each submission has a directory for them under q/, whose name is also the job's name.
"""

import re
import shlex
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from elvc.errors import ElvcError, exit_on_error
from elvc.jobs import nfs, slurm_client
from elvc.jobs.array import JobArray, parse_job_array
from elvc.jobs.queue_config import build_submit_command
from elvc.jobs.slurm_client import SlurmJob

MAX_QUERY_INTERVAL_SECONDS = 5
BLOCKED_TIMEOUT_VARIABLE = "ELVC_SLURM_BLOCKED_TIMEOUT_SECONDS"
DEFAULT_BLOCKED_TIMEOUT_SECONDS = 600

_SUBMISSION_FILE = re.compile(r"job\.sh|cluster|\d+\.(status|partial|out)")
_SCRIPT = """#!/usr/bin/env bash
cd {working_directory} || exit
case $SLURM_ARRAY_TASK_ID in
{cases}
esac
exec >"$log" 2>&1
printf '# %s\\n# Started at %s on %s\\n#\\n' "$command" "$(date)" "$(hostname)"
[ ! -f path.sh ] || . ./path.sh
bash -o pipefail -c "$command" </dev/null
status=$?
echo "# Accounting: time=$SECONDS threads={threads}"
echo "# Finished at $(date) with status $status"
echo $status >{directory}/"$SLURM_ARRAY_TASK_ID.partial" && mv {directory}/"$SLURM_ARRAY_TASK_ID".{{partial,status}}
exit $status
"""


def write_script(array: JobArray, directory: Path) -> Path:
    cases = []
    for index in array.indices:
        log_path, command = array.get_log_path(index), array.build_command(index)
        cases.append(f"{index}) log={shlex.quote(str(log_path))} command={shlex.quote(command)} ;;")
    text = _SCRIPT.format(
        working_directory=shlex.quote(str(Path.cwd())),
        cases="\n".join(cases),
        threads=array.get_integer_option("num_threads", 1),
        directory=shlex.quote(str(directory)),
    )
    script = directory / "job.sh"
    script.write_text(text, "utf-8")
    return script


def build_sbatch_command(array: JobArray) -> list[str]:
    options = {name: value for name, value in array.options.items() if name not in ("config", "max_jobs_run")}
    command = build_submit_command(Path(array.options.get("config", "conf/slurm.conf")), options)
    max_jobs_run = array.get_integer_option("max_jobs_run", 0)
    throttle = f"%{max_jobs_run}" if max_jobs_run else ""
    return [*command, *array.flags, "--parsable", f"--array={array.indices[0]}-{array.indices[-1]}{throttle}"]


def submit_array(array: JobArray, directory: Path, sbatch_command: list[str]) -> SlurmJob:
    script = write_script(array, directory)
    output_pattern = f"{str(directory).replace('%', '%%')}/%a.out"
    job = slurm_client.submit_job(
        [*sbatch_command, f"--job-name={directory.name}", f"--output={output_pattern}", str(script)]
    )
    (directory / "cluster").write_text(job.cluster)
    return job


def wait_for_tasks(array: JobArray, directory: Path, job: SlurmJob, blocked_timeout: float) -> str | None:
    """Wait until every task has a status file or has left the queue. If the job stays blocked, return the reason."""

    def is_complete() -> bool:
        return len(list(directory.glob("*.status"))) >= len(array.indices)

    def refresh_and_check() -> bool:
        tempfile.NamedTemporaryFile(dir=directory).close()  # a change to a directory invalidates its NFS cache
        return is_complete()

    label = f"Slurm job {job.id}" + (f" on cluster {job.cluster}" if job.cluster else "")
    reported_states: set[str] = set()
    query_interval = 0.5
    last_query = last_unblocked = time.monotonic()
    while not is_complete():
        time.sleep(0.2)
        if time.monotonic() - last_query < query_interval:
            continue
        states = slurm_client.query_states(job)
        last_query, query_interval = time.monotonic(), min(2 * query_interval, MAX_QUERY_INTERVAL_SECONDS)
        if not states:
            nfs.wait_until_visible(refresh_and_check)
            break
        for state in sorted(states - reported_states):
            if not slurm_client.is_ordinary_state(state):
                print(f"warning: {label} is waiting in state {state}", file=sys.stderr, flush=True)
        reported_states |= states
        if not all(map(slurm_client.is_blocked_state, states)):
            last_unblocked = last_query
        elif last_query - last_unblocked >= blocked_timeout:
            return (
                f"{label} was cancelled after {blocked_timeout:g} s in state {', '.join(sorted(states))}; "
                f"correct the Slurm config or cmd.sh, or increase {BLOCKED_TIMEOUT_VARIABLE}"
            )
    return None


def collect_failed_tasks(array: JobArray, directory: Path, blocked_reason: str | None) -> list[int]:
    """List the indices of failed tasks, and append Slurm's output to the log of each that has no status file."""
    reason = blocked_reason or "the task was killed, cancelled, or out of time or memory."
    failed_indices = []
    for index in array.indices:
        status_path, output_path = directory / f"{index}.status", directory / f"{index}.out"
        status = status_path.read_text().strip() if status_path.exists() else None
        if status is None:
            output = output_path.read_text(errors="replace") if output_path.exists() else ""
            with array.get_log_path(index).open("a") as log:
                print(f"{output}# No exit status: {reason}", file=log)
        if status != "0":
            failed_indices.append(index)
    return failed_indices


def is_submission_directory(directory: Path) -> bool:
    """Check for a job script that names `directory`, which a user's own directory or renamed copy lacks."""
    script = directory / "job.sh"
    if directory.is_symlink() or not script.is_file():
        return False
    status_path = rf"/{re.escape(directory.name)}'?/\"\$SLURM_ARRAY_TASK_ID\.partial"
    return bool(re.search(status_path, script.read_text("utf-8", "replace").replace("'\"'\"'", "'")))


def cancel_submission(directory: Path, requested_clusters: str) -> None:
    """Cancel on the cluster that accepted the job, or on `requested_clusters` if none was recorded."""
    cluster_path = directory / "cluster"
    try:
        slurm_client.cancel_job(
            directory.name, cluster_path.read_text() if cluster_path.exists() else requested_clusters
        )
    except ElvcError as error:
        raise ElvcError(f"{error}; retry, or delete {directory} if the job has ended") from error


def remove_submission_directory(directory: Path) -> None:
    """Remove the files that a submission writes, and `directory` if nothing else is in it."""
    with suppress(OSError):
        for path in directory.iterdir():
            if _SUBMISSION_FILE.fullmatch(path.name):
                path.unlink()
        directory.rmdir()


def main() -> None:
    array = parse_job_array(sys.argv[1:])
    sbatch_command = build_sbatch_command(array)
    requested_clusters = slurm_client.get_requested_clusters(sbatch_command)
    blocked_timeout = nfs.read_seconds(BLOCKED_TIMEOUT_VARIABLE, DEFAULT_BLOCKED_TIMEOUT_SECONDS)
    nfs.get_lag_seconds()  # rejects an invalid value before anything is submitted

    first_log = array.get_log_path(array.indices[0]).absolute()
    queue_directory = first_log.parent / "q"
    queue_directory.mkdir(parents=True, exist_ok=True)
    prefix = f"elvc.{first_log.stem}."
    for orphan in queue_directory.iterdir():  # left by a runner that was killed, with jobs that write the same logs
        if orphan.name.rpartition(".")[0] + "." == prefix and is_submission_directory(orphan):
            cancel_submission(orphan, requested_clusters)
            remove_submission_directory(orphan)
    for index in array.indices:
        array.get_log_path(index).parent.mkdir(parents=True, exist_ok=True)
        array.get_log_path(index).write_text("")

    directory = Path(tempfile.mkdtemp(prefix=prefix, dir=queue_directory))
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, lambda received, _: sys.exit(128 + received))
    try:
        blocked_reason = wait_for_tasks(
            array, directory, submit_array(array, directory, sbatch_command), blocked_timeout
        )
    except BaseException:
        for signal_number in (
            signal.SIGINT,
            signal.SIGTERM,
            signal.SIGHUP,
        ):  # a second signal must not interrupt scancel
            signal.signal(signal_number, signal.SIG_IGN)
        try:
            cancel_submission(directory, requested_clusters)
        except (ElvcError, OSError) as error:  # the original exception is the one to report
            print(f"warning: {error}", file=sys.stderr)
        raise
    if blocked_reason:
        cancel_submission(directory, requested_clusters)
    failed_indices = collect_failed_tasks(array, directory, blocked_reason)
    remove_submission_directory(directory)
    if failed_indices:
        raise ElvcError(blocked_reason) if blocked_reason else array.build_failure_error(failed_indices)


if __name__ == "__main__":
    with exit_on_error():
        main()
