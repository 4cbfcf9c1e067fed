"""GPU assignment and NFS lag, under any job runner."""

import os
import re
import time

import pytest
from helpers import ROOT
from mock_programs import write_program

from elvc import ElvcError
from elvc.jobs import launch

# Kaldi's interface, with no device assignment. SCHEDULER_GPUS lists the devices that a scheduler gives each job.
MOCK_RUNNER = r"""
while [[ $1 = --* ]]; do shift 2; done
variable=${1%%=*} job_count=${1##*:} log=$2 allocations=(${SCHEDULER_GPUS:-})
shift 2
for job in $(seq "$job_count"); do
    [ -z "${SCHEDULER_GPUS:-}" ] || export CUDA_VISIBLE_DEVICES=${allocations[job - 1]}
    bash -c "${*//$variable/$job}" >"${log//$variable/$job}" 2>&1 || exit
done
"""


@pytest.mark.parametrize(
    ("cmd", "environment", "expected"),
    [
        ("run.pl --gpu 1", {}, ["0", "1", "2", "3"]),
        ("run.pl --gpu 1 --gpu 2", {}, ["0,1", "2,3"]),
        ("run.pl --gpu 1", {"CUDA_VISIBLE_DEVICES": "5,GPU-ab"}, ["5", "GPU-ab", "5"]),
        ("run.pl --gpu 1", {"CUDA_VISIBLE_DEVICES": ""}, ["", ""]),
        ("run.pl --gpu 1", {"CUDA_VISIBLE_DEVICES": "-1,2"}, ["-1,2", "-1,2"]),
        ("run.pl --gpu 1", {"SCHEDULER_GPUS": "3 3 1"}, ["3", "3", "1"]),
        ("run.pl --gpu 1", {"GPU_COUNT": "0"}, ["None", "None"]),
        ("run.pl --gpu 0", {}, ["None", "None"]),
        ("run.pl", {}, ["None", "None"]),
        (f"{ROOT}/utils/run.py --gpu 1", {"CUDA_VISIBLE_DEVICES": "4,6"}, ["4", "6"]),
    ],
)
def test_launch_assigns_visible_gpus(tmp_path, monkeypatch, cmd, environment, expected):
    write_program(tmp_path / "run.pl", MOCK_RUNNER)
    write_program(tmp_path / "nvidia-smi", 'seq -f "GPU %g: Mock" 0 $((${GPU_COUNT:-4} - 1))')
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    for name, value in (environment | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}).items():
        monkeypatch.setenv(name, value)
    (script := tmp_path / "job.py").write_text("import os; print(f'<{os.getenv('CUDA_VISIBLE_DEVICES')}>')")
    succeeded, logs = launch.launch_jobs(cmd, tmp_path, script, [], len(expected))
    assert succeeded
    assert [re.findall("<(.*)>", log.read_text())[0] for log in logs] == expected


@pytest.fixture
def sleeps(monkeypatch):
    """The durations passed to `time.sleep`, which advance a mock clock."""
    durations = []
    monkeypatch.delenv("ELVC_NFS_LAG_SECONDS", raising=False)
    monkeypatch.setattr(time, "sleep", durations.append)
    monkeypatch.setattr(time, "monotonic", lambda: sum(durations))
    return durations


@pytest.mark.parametrize(
    ("cmd", "lag", "expected_seconds"),
    [
        ("utils/slurm.py --mem 8G", "", 77),
        ("queue.pl --config run.pl", "3", 3),
        ("true", "0", 0),
        ("utils/run.py --gpu 1", "", 0),
        ("perl '/my kaldi/run.pl'", "", 0),
        ("", "", 0),
    ],
)
def test_wait_for_shared_files_times_out_after_the_lag(sleeps, monkeypatch, cmd, lag, expected_seconds):
    monkeypatch.setenv("ELVC_NFS_LAG_SECONDS", lag)
    assert launch.wait_for_shared_files(cmd, lambda: True) and not sleeps
    assert not launch.wait_for_shared_files(cmd, lambda: False)
    assert sum(sleeps) == expected_seconds


def test_wait_for_shared_files_returns_when_they_appear(sleeps):
    assert launch.wait_for_shared_files("slurm.pl", lambda: sum(sleeps) >= 70)
    assert sum(sleeps) == 70


@pytest.mark.parametrize("value", ["-1", "nan", "1 minute"])
def test_invalid_lag_is_rejected(monkeypatch, value):
    monkeypatch.setenv("ELVC_NFS_LAG_SECONDS", value)
    with pytest.raises(ElvcError, match=f"ELVC_NFS_LAG_SECONDS must be .* got '{value}'"):
        launch.wait_for_shared_files("slurm.pl", lambda: False)
