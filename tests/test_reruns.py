"""Test that a rerun rebuilds stale artifacts, skips up-to-date ones, and preserves the user's files."""

import fcntl
import shutil

import pytest
from helpers import (
    QUICK,
    count_pending_tasks,
    make_recipe_copy,
    make_vowel,
    make_vowel_corpus,
    read_tsv,
    run_command,
    start_recipe,
    write_config,
    write_wav,
)
from in_process import run_recipe

pytestmark = pytest.mark.slow

DOWNSTREAM_TASKS = {"convert": 1, "vocode": 1, "score_acoustics": 1, "collect_scores": 1, "draw_speech": 1}


def build_lle_settings(**overrides):
    return QUICK | {"systems": QUICK["systems"] | {"lle": QUICK["systems"]["lle"] | overrides}}


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    """Return a snapshot of a finished run, with its corpus and config."""
    workdir = tmp_path_factory.mktemp("reruns") / "work"
    run_recipe(workdir, corpus=make_vowel_corpus(workdir / "amy"), conf=write_config(workdir / "quick.yaml", QUICK))
    return shutil.copytree(workdir, workdir.with_name("finished"))


@pytest.fixture
def workdir(finished_run):
    """Restore the snapshot to its original path."""
    shutil.rmtree(finished_run.with_name("work"))
    return shutil.copytree(finished_run, finished_run.with_name("work"))


def read_results(workdir):
    return (workdir / "exp/quick/results.tsv").read_text()


def test_rerun_skips_everything_in_a_moved_work_directory(finished_run, tmp_path):
    workdir = shutil.copytree(finished_run, tmp_path / "moved", copy_function=shutil.copy)
    assert count_pending_tasks(run_recipe(workdir)) == {}
    assert read_results(workdir) == read_results(finished_run)
    assert (workdir / "data/main/train.list").read_text() == "s1\ns2\ns3\n"


def test_changed_recording_blocks_later_stages_and_rebuilds_only_its_dependants(finished_run, workdir):
    write_wav(workdir / "amy/nl/s2.wav", make_vowel(0.4, 220, seed=50))
    assert "start from --stage 0" in run_recipe(workdir, stage=7, ok=False)
    rebuilt_steps = ["resample", "analyse_world", "extract_features", "align", "build_dictionary"]
    assert count_pending_tasks(run_recipe(workdir)) == DOWNSTREAM_TASKS | dict.fromkeys(rebuilt_steps, 1)
    tensors_path = "exp/quick/lle/amy/model/tensors.safetensors"
    assert (workdir / tensors_path).read_bytes() != (finished_run / tensors_path).read_bytes()


def test_changed_setting_blocks_later_stages_and_rebuilds_only_its_dependants(workdir):
    write_config(workdir / "quick.yaml", build_lle_settings(k=4))
    assert "start from --stage 3" in run_recipe(workdir, stage=7, ok=False)
    assert "start from --stage 3" in run_recipe(workdir, stage=8, ok=False)
    (workdir / "exp/quick/lle/amy/model/notes.txt").write_text("mine")
    assert count_pending_tasks(run_recipe(workdir, stage=3)) == DOWNSTREAM_TASKS | {"build_dictionary": 1}
    assert (workdir / "exp/quick/lle/amy/model/notes.txt").read_text() == "mine"


def test_changed_split_removes_the_old_test_audio(workdir):
    (workdir / "amy/test.list").write_text("s1\n")
    (workdir / "exp/quick/lle/amy/wav/mine.wav").write_text("mine")
    assert "resample" not in count_pending_tasks(run_recipe(workdir))
    assert sorted(path.name for path in (workdir / "exp/quick/lle/amy/wav").glob("*.wav")) == ["mine.wav", "s1.wav"]


def test_rerun_rebuilds_an_edited_output(finished_run, workdir):
    path = workdir / "exp/quick/lle/amy/wav/s4.wav"
    path.write_bytes(path.read_bytes()[:-8] + b"tampered")
    assert count_pending_tasks(run_recipe(workdir)) == {"vocode": 1}
    assert path.read_bytes() == (finished_run / path.relative_to(workdir)).read_bytes()


def test_tables_keep_other_systems_only_while_they_are_up_to_date(finished_run, workdir):
    run_recipe(workdir, systems="el")
    assert read_results(workdir) == read_results(finished_run)
    write_config(workdir / "quick.yaml", build_lle_settings(reg=0.1))
    run_recipe(workdir, stage=8)
    assert [row["system"] for row in read_tsv(workdir / "exp/quick/results.tsv")] == ["el"]


def test_new_tag_reuses_features_and_new_corpus_backs_up_models(finished_run, workdir, tmp_path):
    assert "extract_features" not in count_pending_tasks(run_recipe(workdir, tag="other", stop_stage=2))
    run_recipe(workdir, corpus=make_vowel_corpus(tmp_path / "new/amy", seed=1), tag="quick", stop_stage=3)
    [backup] = workdir.glob("backup/*/quick/lle/amy/model/tensors.safetensors")
    assert backup.read_bytes() == (finished_run / "exp/quick/lle/amy/model/tensors.safetensors").read_bytes()


def test_scores_do_not_depend_on_special_characters_in_paths_or_on_nj(finished_run, tmp_path):
    name = "語 $(touch ran);'JOB'|%41"
    corpus = shutil.copytree(finished_run / "amy", tmp_path / name)
    workdir = tmp_path / f"w {name}"
    start_recipe(workdir, corpus=corpus, conf=finished_run / "quick.yaml", nj=5)
    assert read_results(workdir).replace(name, "amy") == read_results(finished_run)
    assert r"\$(touch ran);'JOB'\|%41" in (workdir / "exp/quick/RESULTS.md").read_text()


def test_sentence_without_nl_is_converted_and_scored_na(workdir):
    (workdir / "amy/nl/s4.wav").unlink()
    run_recipe(workdir)
    assert [row["mcd_db"] for row in read_tsv(workdir / "exp/quick/results.tsv")] == ["NA", "NA"]


def test_cross_validation_tests_every_sentence(workdir):
    run_recipe(workdir, conf=write_config(workdir / "cv.yaml", QUICK | {"split": "cv2"}))
    assert [row["n"] for row in read_tsv(workdir / "exp/cv/results.tsv")] == ["4", "4"]
    assert "Development figures" in (workdir / "exp/cv/RESULTS.md").read_text()


def test_run_rejects_a_locked_work_directory(workdir):
    with (workdir / "exp/.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is using" in start_recipe(workdir, ok=False)


def test_run_never_overwrites_user_files(finished_run, tmp_path):
    (tmp_path / "data/main").mkdir(parents=True)
    output = run_recipe(tmp_path, corpus=finished_run / "amy", conf=finished_run / "quick.yaml", ok=False)
    assert "not made by this recipe" in output
    corpus = shutil.copytree(finished_run / "amy", tmp_path / "amy")
    assert "inside the corpus" in run_recipe(corpus, corpus=corpus, ok=False)
    assert sorted(path.name for path in corpus.iterdir()) == ["el", "nl"]


def test_killed_job_stops_the_run_and_only_its_tasks_are_rerun(finished_run, tmp_path):
    (tmp_path / "crashing.py").write_text(
        "import os, sys\nsys.path.append('local')\nfrom log_mel import LogMel\n"
        "class Crashing(LogMel):\n    def normalise(self, waveform):\n"
        "        if os.environ.get('CRASH') and sys.argv[2] == '2':\n"
        "            print('final log line', flush=True)\n            os.kill(os.getpid(), 9)\n"
        "        return super().normalise(waveform)\n"
    )
    conf = write_config(
        tmp_path / "quick.yaml", QUICK | {"features": {"mel": f"class:{tmp_path}/crashing.py:Crashing"}}
    )
    output = start_recipe(tmp_path, corpus=finished_run / "amy", conf=conf, nj=3, env={"CRASH": "1"}, ok=False)
    assert all(part in output for part in ("2 tasks are not done: amy-s", "extract_features.2.log", "final log line"))
    assert "Stage 3" not in output
    assert count_pending_tasks(run_recipe(tmp_path, stage=2))["extract_features"] == 2
    assert read_results(tmp_path) == read_results(finished_run)


def test_run_detects_a_runner_that_succeeds_without_running_jobs(finished_run, tmp_path):
    root = make_recipe_copy(tmp_path / "recipe", train_cmd="true")
    output = start_recipe(
        tmp_path,
        root=root,
        corpus=finished_run / "amy",
        conf=finished_run / "quick.yaml",
        env={"ELVC_NFS_LAG_SECONDS": "0"},
        ok=False,
    )
    assert "8 tasks are not done" in output and "never started" in output


def test_rerun_completes_after_a_full_disk(finished_run, tmp_path):
    options = "--workdir", tmp_path, "--corpus", finished_run / "amy", "--conf", finished_run / "quick.yaml"
    output = run_command("bash", "-c", 'ulimit -f 40 && ./run.sh "$@"', "bash", *options, ok=False)
    assert "File too large" in output and "build_dictionary" in output
    assert "extract_features" not in count_pending_tasks(run_recipe(tmp_path))
    assert read_results(tmp_path) == read_results(finished_run)
