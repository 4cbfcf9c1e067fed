import json
import subprocess
import sys

import pytest
from helpers import ROOT, run_command
from hypothesis import given
from hypothesis import strategies as st

from elvc.jobs.array import parse_job_array
from elvc.jobs.launch import decode_path, encode_path, launch_jobs

RUNNER = ROOT / "utils/run.py"
PRINT_WORDS = [sys.executable, "-c", "import sys, json; print(json.dumps(sys.argv[1:]))"]
SHELL_METACHARACTER_TEXT = st.text(st.sampled_from(list("ab $`\\'\"*;|&(){}<>#~!%\n\t語-=")), max_size=8)


def run_option_parser(*words, ok=True):
    script = 'stop_stage=1 flag=false cmd=run name=mine; . utils/parse_options.sh stop_stage flag cmd -- "$@"'
    script += '; printf "%s\\0" "$stop_stage" "$flag" "$name" "${positional[@]}"'
    return run_command("bash", "-euc", script, "script", *words, ok=ok)


def parse_options(*words):
    return run_option_parser(*words).split("\0")[:-1]


@given(SHELL_METACHARACTER_TEXT)
def test_parse_options_never_evaluates_values(value):
    assert parse_options("--stop-stage", "0", "--stop_stage", value, "word", "--flag") == [
        value,
        "false",
        "mine",
        "word",
        "--flag",
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--PATH", "x"], "unknown option --PATH"),
        (["--name", "x"], "unknown option --name"),
        (["--stop-stage=3"], "write '--stop-stage 3', with a space"),
        (["--stop-stage"], "--stop-stage requires a value"),
        (["--flag", "yes"], "--flag must be true or false, got 'yes'"),
        (["--cmd", ""], "--cmd cannot be empty"),
    ],
)
def test_parse_options_rejects_invalid_options(words, message):
    assert run_option_parser(*words, ok=False) == f"error: {message} (see script --help)\n"


def test_parse_options_overrides_config_file(tmp_path):
    (tmp_path / "options").write_text("stop_stage=5\nflag=true\n")
    assert parse_options("--stop-stage", "3", "--config", tmp_path / "options")[:2] == ["3", "true"]


def test_run_sh_prints_help_and_rejects_invalid_arguments(tmp_path):
    text = run_command(ROOT / "run.sh", "--help", cwd=tmp_path)
    assert "--stop-stage" in text and "stage 7: score" in text
    assert subprocess.run([ROOT / "run.sh", "stray"], capture_output=True).returncode == 2
    assert "--stage must be an integer" in run_command(ROOT / "run.sh", "--stage", "x[$(id)]", ok=False)


def test_path_sh_is_self_contained_and_idempotent():
    script = '. ./path.sh && . ./path.sh && cd / && elvc --version && python3 -c "import elvc.converter"'
    assert "elvc 0." in run_command("bash", "-euc", script, env={"PYTHONPATH": ""})


@given(st.lists(SHELL_METACHARACTER_TEXT.map(lambda word: f" {word}") | st.just(""), max_size=4))
def test_job_command_preserves_arguments_with_spaces(words):
    command = parse_job_array(["log", *PRINT_WORDS, *words]).build_command(1)
    assert json.loads(run_command("bash", "-c", command)) == words


@given(SHELL_METACHARACTER_TEXT)
def test_encoded_path_is_unchanged_by_shell(name):
    path = ROOT / f"x{name}"
    assert decode_path(run_command("bash", "-c", f"printf %s {encode_path(path)}")) == path


def test_runner_writes_kaldi_logs_and_continues_after_failure(tmp_path):
    log = tmp_path / "my logs/x.JOB.log"
    output = run_command(
        RUNNER,
        "--mem",
        "4G",
        "JOB=1:3",
        "--max-jobs-run",
        "1",
        log,
        "echo",
        "nJOB",
        ";",
        "test",
        "JOB",
        "!=",
        "2",
        ok=False,
    )
    assert "1 / 3 failed" in output and "x.2.log" in output
    for job, code in [(1, 0), (2, 1), (3, 0)]:
        lines = (log.parent / f"x.{job}.log").read_text().splitlines()
        assert lines[0].startswith("# echo") and lines[3] == f"n{job}"
        assert lines[-2].startswith("# Accounting: time=") and lines[-1].startswith(f"# Ended (code {code})")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["JOB=1:2", "one.log", "true"], "the log path one.log is the same for 2 jobs"),
        (["JOB=0:2", "JOB.log", "true"], "the job range must be START:END with 1 <= START <= END, got JOB=0:2"),
        (["a.log", "false", "|", "cat"], "1 / 1 failed, log is in a.log"),
        (["a.log"], "usage:"),
    ],
)
def test_runner_reports_errors(tmp_path, words, message):
    assert f"error: {message}" in run_command(RUNNER, *words, ok=False, cwd=tmp_path)


def test_runner_partitions_gpus_among_jobs(tmp_path):
    run_command(
        RUNNER,
        "--gpu",
        "1",
        "JOB=1:2",
        "JOB.log",
        "printenv",
        "CUDA_VISIBLE_DEVICES",
        cwd=tmp_path,
        env={"CUDA_VISIBLE_DEVICES": "4,6"},
    )
    assert [(tmp_path / f"{job}.log").read_text().splitlines()[3] for job in (1, 2)] == ["4", "6"]


def test_job_uses_one_thread_regardless_of_environment(tmp_path, monkeypatch):
    for library in ("OMP", "MKL", "OPENBLAS"):
        monkeypatch.setenv(f"{library}_NUM_THREADS", "2")
    script = tmp_path / "count.py"
    script.write_text(
        "import numpy, threadpoolctl, torch\n"
        "print('threads', max(torch.get_num_threads(), *(x['num_threads'] for x in threadpoolctl.threadpool_info())))"
    )
    succeeded, [log] = launch_jobs(str(RUNNER), tmp_path, script, [])
    assert succeeded and "threads 1\n" in log.read_text()
