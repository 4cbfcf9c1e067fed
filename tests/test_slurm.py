"""utils/slurm.py on a real Slurm. `tests/one_node_slurm.sh tests/run.sh tests/test_slurm.py` starts one."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import (
    ALL_STAGES,
    QUICK,
    ROOT,
    make_recipe_copy,
    make_transcribed_corpus,
    make_vowel_corpus,
    run_command,
    start_recipe,
    write_config,
)

from elvc import ElvcError
from elvc.jobs.queue_config import build_submit_command

RUNNER = ROOT / "utils/slurm.py"
BLOCKING_ENCODER_SOURCE = """
import pathlib, sys, time
sys.path.append("local")
from log_mel import LogMel
class BlockingEncoder(LogMel):
    def normalise(self, waveform):
        directory = pathlib.Path("{directory}")
        (directory / "blocked").touch()
        while sys.argv[2] == "1" and not (directory / "pending").exists():
            if (directory / "fails").exists():
                sys.exit(1)
            time.sleep(0.1)
        return super().normalise(waveform)
"""
requires_slurm = pytest.mark.skipif("ELVC_SLURM_DIR" not in os.environ, reason="needs tests/one_node_slurm.sh")


@pytest.fixture(autouse=True)
def _short_nfs_lag(monkeypatch):
    monkeypatch.setenv("ELVC_NFS_LAG_SECONDS", "1")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return value


def list_queued_jobs(*options):
    return run_command("squeue", "--noheader", "--format=%F", *options).split()


def start_runner(*words):
    return subprocess.Popen([RUNNER, *words], cwd=ROOT, stderr=subprocess.PIPE, text=True)


def test_queue_config_maps_options_to_flags(tmp_path):
    (conf := tmp_path / "slurm.conf").write_bytes(
        b"\xef\xbb\xbf# site\r\ncommand sbatch -A 'my lab' # fixed\r\n\r\noption gpu=* -p gpu --gres=gpu:$0\r\n"
        b"option gpu=0 -p cpu\r\ndefault gpu=0\r\noption num_threads=* -c $0\r\noption num_threads=1\r\n"
    )
    assert build_submit_command(conf, {"num_threads": "1"}) == ["sbatch", "-A", "my lab", "-p", "cpu"]
    assert build_submit_command(conf, {"gpu": "2", "num_threads": "4"})[3:] == ["-p", "gpu", "--gres=gpu:2", "-c", "4"]
    with pytest.raises(ElvcError, match="--mem 4G"):
        build_submit_command(conf, {"mem": "4G"})
    conf.write_text("command sbatch\noptoin mem=* --mem $0\n")
    with pytest.raises(ElvcError, match="line 2"):
        build_submit_command(conf, {})


@requires_slurm
def test_recipe_on_slurm_matches_local_results(tmp_path):
    options = {"corpus": make_transcribed_corpus(tmp_path / "amy"), "lang": "en", "nj": 2}
    options["conf"] = write_config(tmp_path / "all.yaml", ALL_STAGES)
    root = make_recipe_copy(tmp_path / "recipe")
    (root / "cmd.sh").write_text((root / "cmd.sh").read_text().replace("cmd_backend=local", "cmd_backend=slurm"))
    start_recipe(tmp_path / "on slurm %j", root=root, **options)
    start_recipe(tmp_path / "local", **options)
    assert "with status 0" in (tmp_path / "on slurm %j/exp/all/log/train_tdnn.1.log").read_text()
    assert len({(tmp_path / name / "exp/all/results.tsv").read_text() for name in ("on slurm %j", "local")}) == 1


@requires_slurm
def test_failed_task_names_its_log_and_others_continue(tmp_path):
    output = run_command(
        RUNNER, "JOB=1:3", tmp_path / "x.JOB.log", "echo", "it's $HOME JOB", ";", "test", "JOB", "!=", "2", ok=False
    )
    assert f"1 / 3 failed, log is in {tmp_path}/x.2.log" in output
    assert "\nit's $HOME 3\n# Accounting" in (tmp_path / "x.3.log").read_text()
    assert "Slurm rejected" in run_command(RUNNER, "-p", "nowhere", tmp_path / "y.log", "true", ok=False)


@requires_slurm
@pytest.mark.parametrize(
    ("failure_mode", "expected_message"), [("fails", "status 1"), ("killed", "No exit"), ("pending", "No exit")]
)
def test_lost_task_stops_run_and_prints_its_log(tmp_path, failure_mode, expected_message):
    """Task 1 of 2 blocks until the test has acted, so task 2 is still pending."""
    (tmp_path / "blocking.py").write_text(BLOCKING_ENCODER_SOURCE.format(directory=tmp_path))
    conf = write_config(
        tmp_path / "c.yaml", QUICK | {"features": {"mel": f"class:{tmp_path}/blocking.py:BlockingEncoder"}}
    )
    start_recipe(tmp_path, corpus=make_vowel_corpus(tmp_path / "amy"), conf=conf, stop_stage=1)
    root = make_recipe_copy(tmp_path / "recipe", train_cmd="utils/slurm.py --max-jobs-run 1")
    with ThreadPoolExecutor() as pool:
        output = pool.submit(start_recipe, tmp_path, root=root, stage=2, nj=2, ok=False)
        wait_until((tmp_path / "blocked").exists)
        [job] = list_queued_jobs("--states=RUNNING")
        if failure_mode != "fails":
            run_command(
                "scancel", *([f"{job}_2"] if failure_mode == "pending" else ["--signal=KILL", "--full", f"{job}_1"])
            )
        (tmp_path / failure_mode).touch()
    log = tmp_path / f"exp/c/log/extract_features.{2 if failure_mode == 'pending' else 1}.log"
    assert (
        f"End of {log}" in output.result()
        and expected_message in output.result()
        and "not done: amy-s" in output.result()
    )
    assert "Stage 3" not in output.result()


@requires_slurm
@pytest.mark.parametrize("stop_method", ["terminate", "kill"])
def test_interrupted_runner_leaves_no_queued_job(tmp_path, stop_method):
    with start_runner("JOB=1:3", tmp_path / "x.JOB.log", "sleep", "300") as runner:
        wait_until(lambda: list_queued_jobs("--states=RUNNING"))
        getattr(runner, stop_method)()
    if stop_method == "kill":  # SIGKILL cannot be handled, so the rerun cancels the job
        run_command(RUNNER, "JOB=1:3", tmp_path / "x.JOB.log", "true")
    wait_until(lambda: not list_queued_jobs())


@requires_slurm
def test_held_job_is_reported_and_cancelled(tmp_path):
    (config := tmp_path / "slurm.conf").write_text("command sbatch --export=PATH --hold\n")
    environment = {"ELVC_SLURM_BLOCKED_TIMEOUT_SECONDS": "1", "SQUEUE_STATES": "RUNNING"}
    output = run_command(
        RUNNER, "--config", config, "JOB=1:2", tmp_path / "x.JOB.log", "true", ok=False, env=environment
    )
    assert "cancelled after 1 s in state PENDING (JobHeldUser)" in output
    wait_until(lambda: not list_queued_jobs())
