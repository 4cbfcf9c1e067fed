"""utils/slurm.py against mock clients, for what a one-node Slurm cannot show: other clusters, NFS lag and outages."""

import os
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import ROOT
from mock_programs import write_program

from elvc import ElvcError

RUNNER = ROOT / "utils/slurm.py"
# The job exists on cluster `remote` only. `state` holds its line of squeue output while it is queued.
SBATCH = """
printf '%s\\n' "$@" | sed -n 's/^--job-name=//p' >name
cp "${@: -1}" submitted.sh
if [ -e start ]; then SLURM_ARRAY_TASK_ID=1 bash submitted.sh; fi
if [ -e interrupt ]; then kill -TERM $PPID; exec sleep 5; fi
printf '%s\\n' 'Account balance: 100' '42;remote' 'Maintenance on day 7'
"""
SQUEUE = """
if [ -e outage ]; then echo 'Unable to contact slurm controller' >&2; exit 1; fi
if [ -e kill ]; then kill -KILL $PPID; fi
[[ $* = *--clusters=remote* && $* = *42* ]] || { echo 'Invalid job id specified' >&2; exit 1; }
echo 'CLUSTER: remote'
cat state
"""
SCANCEL = """
if [ -e outage ]; then echo 'Unable to contact slurm controller' >&2; exit 1; fi
[[ $* != *--clusters=*remote* ]] || echo "${*##*=}" | awk '{ print $NF }' >>cancelled
"""


@pytest.fixture(autouse=True)
def _mock_slurm(tmp_path, monkeypatch):
    for name, body in {"sbatch": SBATCH, "squeue": SQUEUE, "scancel": SCANCEL}.items():
        write_program(tmp_path / "bin" / name, body)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    for variable in ("ELVC_NFS_LAG_SECONDS", "ELVC_SLURM_BLOCKED_TIMEOUT_SECONDS"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.chdir(tmp_path)
    Path("slurm.conf").write_text("command sbatch -M local,remote\n")
    Path("state").write_text("")


@pytest.fixture
def run_with_mock_clock(monkeypatch):
    """A function that runs the runner in this process; its task starts once the clock reaches `start_seconds`."""

    def run_runner(start_seconds):
        now = 0

        def advance_clock(_):
            nonlocal now
            now += 10
            assert now < 2000, "the runner never returned"
            if now == start_seconds:
                subprocess.run(["bash", "submitted.sh"], env=os.environ | {"SLURM_ARRAY_TASK_ID": "1"})

        with monkeypatch.context() as patch:
            patch.setattr(time, "sleep", advance_clock)
            patch.setattr(time, "monotonic", lambda: now)
            patch.setattr("signal.signal", lambda *_: None)
            patch.setattr(sys, "argv", [RUNNER, "--config", "slurm.conf", "log/x.log", "true"])
            runpy.run_path(str(RUNNER))["main"]()

    return run_runner


def run_runner_process(*triggers):
    """Run with the mocks' trigger files in effect. Return the result and the job name."""
    for trigger in triggers:
        Path(trigger).touch()
    command = [RUNNER, "--config", "slurm.conf", "log/x.log", "true"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    for trigger in triggers:
        Path(trigger).unlink()
    return result, Path("name").read_text().strip()


def list_cancelled_jobs():
    return Path("cancelled").read_text().split() if Path("cancelled").exists() else []


def test_job_on_another_cluster_is_awaited(run_with_mock_clock, capsys):
    Path("state").write_text("RUNNING (None)\n")
    run_with_mock_clock(start_seconds=200)
    assert not capsys.readouterr().err and not list(Path("log/q").iterdir())


def test_status_file_may_lag_by_70_seconds(run_with_mock_clock):
    run_with_mock_clock(start_seconds=80)


def test_job_that_left_the_queue_fails_after_the_lag(run_with_mock_clock):
    with pytest.raises(ElvcError, match="1 / 1 failed"):
        run_with_mock_clock(start_seconds=100)


@pytest.mark.parametrize(
    "reason",
    ["JobHeldAdmin", "launch failed requeued held", "DependencyNeverSatisfied", "QOSMaxWallDurationPerJobLimit"],
)
def test_blocked_job_is_reported_and_cancelled(run_with_mock_clock, capsys, reason):
    Path("state").write_text(f"PENDING ({reason})\n")
    with pytest.raises(ElvcError, match=f"job 42 on cluster remote was cancelled after 600 s .*{reason}"):
        run_with_mock_clock(start_seconds=None)
    assert capsys.readouterr().err.count(reason) == 1
    assert reason in Path("log/x.log").read_text()
    assert list_cancelled_jobs() == Path("name").read_text().split()


@pytest.mark.parametrize(
    "state",
    ["PENDING (QOSUsageThreshold)", "PENDING (ReqNodeNotAvail)", "PENDING (JobHeldUser)\nRUNNING (None)"],
)
def test_job_that_can_still_progress_is_reported_and_awaited(run_with_mock_clock, capsys, state):
    Path("state").write_text(state)
    run_with_mock_clock(start_seconds=700)
    assert capsys.readouterr().err.endswith(f"is waiting in state {state.splitlines()[0]}\n")


def test_controller_outage_is_reported_and_awaited(run_with_mock_clock, capsys):
    Path("outage").touch()
    run_with_mock_clock(start_seconds=700)
    assert capsys.readouterr().err.count("Unable to contact slurm controller") == 1


def test_job_is_cancelled_if_interrupted_before_its_id_is_known():
    result, name = run_runner_process("interrupt")
    assert (result.returncode, list_cancelled_jobs()) == (143, [name])


def test_orphan_is_cancelled_on_its_own_cluster():
    _, orphan = run_runner_process("kill")
    Path("slurm.conf").write_text("command sbatch\n")
    result, _ = run_runner_process("outage", "start")
    assert result.returncode == 1 and f"scancel failed for the job named {orphan}" in result.stderr
    result, _ = run_runner_process("start")
    assert (result.returncode, list_cancelled_jobs()) == (0, [orphan])
    assert not list(Path("log/q").iterdir())


def test_cleanup_keeps_files_of_the_user():
    _, orphan = run_runner_process("kill")
    backup = shutil.copytree(f"log/q/{orphan}", Path("log/q/elvc.x.backup"))
    paths = [Path("log/q", name) for name in (f"{orphan}/notes.txt", "elvc.x.mine/job.sh", "elvc.x.txt")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("user data")
    result, _ = run_runner_process("start")
    assert result.returncode == 0
    assert [path.read_text() for path in paths] == ["user data"] * 3 and (backup / "job.sh").exists()
    assert list_cancelled_jobs() == [orphan]
