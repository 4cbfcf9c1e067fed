"""Test that no command destroys a user's file, leaks a path or a recording, or reports a stale result."""

import json
import shutil
import zipfile

import numpy as np
import pytest
import soundfile
from helpers import QUICK, QUICK_BEST, ROOT, make_vowel, make_vowel_corpus, read_tsv, write_config, write_wav
from in_process import run_recipe, run_step
from test_decoding import encode_audio

from elvc import cli
from elvc.io import tensors

pytestmark = pytest.mark.slow

STORED = ROOT / "tests/stored"
SETTINGS = QUICK | {"systems": QUICK["systems"] | {"best": QUICK_BEST}}


def call_elvc(*arguments):
    """Run a command in this process, and return its error message, if any."""
    try:
        cli.main(list(map(str, arguments)))
    except SystemExit as error:
        return str(error)
    return ""


def call_convert(*arguments):
    return call_elvc("convert", "--model", STORED / "lle_format_3", "--pretrained", STORED / "bands.py", *arguments)


def read_tree(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    """Return a finished run that contains its corpus, whose last test sentence has no NL recording."""
    workdir = tmp_path_factory.mktemp("user_data") / "work"
    corpus = make_vowel_corpus(workdir / "amy", [f"s{number}" for number in range(1, 9)])
    (corpus / "nl/s8.wav").unlink()
    run_recipe(
        workdir, corpus=corpus, conf=write_config(workdir / "quick.yaml", SETTINGS), export=workdir / "results.zip"
    )
    return workdir


@pytest.fixture
def workdir(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "copy")


def test_convert_replaces_only_its_own_output(tmp_path):
    corpus = make_vowel_corpus(tmp_path / "amy")
    original_files = read_tree(corpus)
    assert "el/s2.wav" in call_convert(corpus / "el/s1.wav", corpus / "el/s2.wav")
    assert all(f"nl/s{number}.wav" in call_convert(corpus / "el", corpus / "nl") for number in (1, 4))
    assert read_tree(corpus) == original_files

    for name in ("out.wav", "out.mp3"):
        assert call_convert(corpus / "el/s1.wav", tmp_path / name) == ""
        first = (tmp_path / name).read_bytes()
        assert call_convert(corpus / "el/s2.wav", tmp_path / name) == "" and (tmp_path / name).read_bytes() != first
    write_wav(tmp_path / "out.wav", soundfile.read(tmp_path / "out.wav")[0][:4000])  # the user has edited it
    assert "--overwrite" in call_convert(corpus / "el/s1.wav", tmp_path / "out.wav")
    assert call_convert("--overwrite", corpus / "el/s1.wav", tmp_path / "out.wav") == ""
    assert "somewhere else" in call_convert("--overwrite", corpus / "el", corpus / "el")


def test_convert_reads_every_recording_of_a_directory(tmp_path):
    write_wav(tmp_path / "day2/a.wav", make_vowel())
    encode_audio(tmp_path / "b.m4a", "ipod", "aac")
    encode_audio(tmp_path / "c.webm", "webm", "libopus", is_piped=True)
    (tmp_path / "d.pcm").write_bytes(bytes(100))
    for _ in range(2):  # the second time, the output is inside the input
        assert "d.pcm" in call_convert(tmp_path, tmp_path / "out")
        assert sorted(map(str, read_tree(tmp_path / "out"))) == ["b.wav", "c.wav", "day2/a.wav"]


def test_score_names_every_bad_file_and_keeps_the_users_details_file(tmp_path):
    corpus = make_vowel_corpus(tmp_path / "amy")
    command = "score", "--ref", corpus / "nl", "--hyp", corpus / "el", "--details"
    (tmp_path / "mine.tsv").write_text("mine")
    assert "mine.tsv" in call_elvc(*command, tmp_path / "mine.tsv") and (tmp_path / "mine.tsv").read_text() == "mine"
    assert call_elvc(*command, tmp_path / "new.tsv") == call_elvc(*command, tmp_path / "new.tsv") == ""
    write_wav(corpus / "el/s1.wav", make_vowel(0.01))
    write_wav(corpus / "nl/s3.wav", make_vowel(), 2000)
    message = call_elvc(*command, tmp_path / "new.tsv")
    assert all(part in message for part in ("el/s1.wav", "10 ms", "nl/s3.wav", "2000 Hz"))


def test_listening_results_and_vocoder_training_keep_the_users_files(tmp_path):
    shutil.copy(STORED / "listening_format_1/key.json", tmp_path)
    command = "listening-results", tmp_path, STORED / "listening_format_1/answers-01.json"
    assert call_elvc(*command) == call_elvc(*command) == ""
    (tmp_path / "results/scores.md").write_text("mine")
    assert "scores.md" in call_elvc(*command)
    (tmp_path / "generator.pt").write_text("mine")
    arguments = "--conf", "conf/hifigan.yaml", "--data", tmp_path, tmp_path
    assert f"- {tmp_path}/generator.pt" in run_step("steps/train_vocoder.py", *arguments, ok=False)
    assert (tmp_path / "results/scores.md").read_text() == (tmp_path / "generator.pt").read_text() == "mine"


@pytest.mark.parametrize("name", ["quick/RESULTS.md", "quick/results.tsv", "report.html"])
def test_report_keeps_a_user_summary_and_stops(workdir, name):
    (workdir / "exp" / name).write_text("mine")
    for _ in range(2):  # with and without a record of an earlier summary
        assert f"{name} was not made by this recipe" in run_step("steps/report.py", workdir / "exp/quick", ok=False)
        assert (workdir / "exp" / name).read_text() == "mine"
        summary_path = workdir / "exp" / name
        (summary_path.parent / ".records" / f"{summary_path.name}.json").unlink(missing_ok=True)


def test_report_backs_up_an_edited_table(workdir):
    (workdir / "exp/quick/tables/scores.tex").write_text("mine")
    run_step("steps/report.py", workdir / "exp/quick")
    assert (workdir / "exp/quick/tables/scores.tex.edited").read_text() == "mine"
    assert "tabular" in (workdir / "exp/quick/tables/scores.tex").read_text()


def test_export_contains_no_absolute_path(finished_run):
    with zipfile.ZipFile(finished_run / "results.zip") as archive:
        assert b"amy/s8 has no NL partner" in archive.read("RESULTS.md")
        for name in archive.namelist():
            assert not any(str(path).encode() in archive.read(name) for path in (finished_run.parents[1], ROOT))


def test_changed_corpus_removes_the_earlier_audio_and_backs_up_models(finished_run, workdir, tmp_path):
    run_recipe(workdir, corpus=make_vowel_corpus(tmp_path / "bob", seed=1), stop_stage=0)
    remaining_files = read_tree(workdir / "exp/quick")
    assert not [
        path
        for path in remaining_files
        if "amy" in path.parts or path.suffix in (".wav", ".png", ".html", ".safetensors")
    ]
    for system in ("lle", "best"):
        [model] = workdir.glob(f"backup/*/quick/{system}/amy/model")
        assert read_tree(model) == read_tree(finished_run / f"exp/quick/{system}/amy/model")


def test_deleted_recordings_leave_no_copy_and_no_unused_adapter(workdir):
    run_recipe(workdir, tag="other", systems="el")
    for path in [*workdir.glob("amy/*/s2.wav"), *workdir.glob("amy/*/s7.wav")]:
        path.unlink()
    run_recipe(workdir, tag="quick", stop_stage=3)
    assert not [
        path
        for subdirectory in ("dump", "exp")
        for path in (workdir / subdirectory).rglob("*")
        if path.name.startswith(("s2.", "s7."))
    ]
    assert not any("amy-s2" in path.read_text() for path in workdir.glob("dump/**/feats.scp"))
    assert len(list((workdir / "dump/adapters/amy").iterdir())) == 1
    assert len(list(workdir.glob("backup/*/quick/*/amy/model"))) == 2
    assert (workdir / "exp/other/el/amy/wav/s8.wav").exists()


def test_commands_that_read_a_run_verify_the_corpus(workdir, tmp_path):
    (workdir / "amy/exclude.list").write_text("s7\n")
    options = "--exp", workdir / "exp/quick", "--type", "ab", "--systems", "el lle", "--trials", 1
    assert "start from --stage 0" in call_elvc("listening-test", *options, tmp_path / "test")
    for step in ("steps/report.py", "steps/vocode.py"):
        assert "start from --stage 0" in run_step(step, workdir / "exp/quick", ok=False)


def test_moved_work_directory_uses_its_own_files(finished_run, workdir, tmp_path):
    run_step("steps/report.py", workdir / "exp/quick")
    workdir = workdir.rename(tmp_path / "renamed")
    options = "--exp", workdir / "exp/quick", "--type", "ab", "--systems", "el lle", "--trials", 1
    assert call_elvc("listening-test", *options, tmp_path / "test") == ""
    for path in [*workdir.rglob("*.scp"), *workdir.glob("exp/*/run.json"), workdir / "data/corpus.json"]:
        text = path.read_text()
        assert str(workdir) in text and str(finished_run) not in text and "/copy/" not in text, path


def test_report_is_removed_once_its_audio_changes(workdir):
    systems = SETTINGS["systems"] | {"lle": QUICK["systems"]["lle"] | {"k": 4}}
    write_config(workdir / "quick.yaml", SETTINGS | {"systems": systems})
    run_recipe(workdir, stage=3, stop_stage=5)
    assert not [path for path in workdir.glob("exp/**/*") if path.name in ("report.html", "RESULTS.md", "results.tsv")]


def test_report_lists_the_versions_that_computed_the_results(workdir):
    for path in workdir.glob("exp/quick/*/amy/.records/scores.json"):
        record = json.loads(path.read_bytes())
        assert f"numpy: {np.__version__}" in record["versions"]
        path.write_text(json.dumps(record | {"versions": ["torch: 1.2.3"]}))
    run_step("steps/report.py", workdir / "exp/quick")
    [line] = [
        line for line in (workdir / "exp/quick/RESULTS.md").read_text().splitlines() if line.startswith("| torch")
    ]
    assert line.split("|")[2].strip() == "1.2.3"


def test_digital_silence_in_a_training_pair_does_not_affect_other_sentences(workdir):
    samples = soundfile.read(workdir / "amy/nl/s1.wav")[0]
    write_wav(workdir / "amy/nl/s1.wav", np.concatenate([samples, np.zeros(16000)]))
    [before] = (row for row in read_tsv(workdir / "exp/quick/results.tsv") if row["system"] == "lle")
    run_recipe(workdir, systems="lle")
    [after] = read_tsv(workdir / "exp/quick/results.tsv")[-1:]
    assert tensors.load_tensors(workdir / "exp/quick/lle/amy/model")["target"][:, 0].min() > -8
    assert float(after["mcd_db"]) < float(before["mcd_db"]) + 0.1
