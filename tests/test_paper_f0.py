"""Test conf/paper_f0.yaml end to end, at a small size."""

import os
import shutil
import signal
import subprocess
import time

import jiwer
import numpy as np
import pytest
import soundfile
from helpers import QUICK, ROOT, count_pending_tasks, make_vowel_corpus, read_tsv, write_config
from in_process import run_recipe, run_step

import elvc
from elvc.io import kaldi
from elvc.io.text import read_table
from elvc.text.lexicon import look_up_pronunciations

pytestmark = pytest.mark.slow

SMALL_GMM = {"spectrum": {"mixtures": 2, "iterations": 4, "dtw_passes": 2}, "f0_mixtures": 2}
SMALL_GMM["phonetic"] = {"mono_gaussians": 100, "leaves": 110, "tdnn_units": 32, "tdnn_epochs": 60, "pca_dim": 6}


@pytest.fixture(scope="module")
def exp(corpus, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("f0")
    shutil.copytree(corpus, workdir / "amy")
    text = (workdir / "amy/text").read_text()
    (workdir / "amy/text").write_text(text.replace("plum", "plumm"))
    systems = {
        "lppp": SMALL_GMM,
        "cvmcc": SMALL_GMM | {"global_variance": True},
    }
    systems["lle"] = QUICK["systems"]["lle"] | {"denoise": True}
    settings = {
        "include": "paper_f0.yaml",
        "recogniser": None,
        "pair_check": False,
        "features": QUICK["features"],
        "systems": systems,
    }
    output = run_recipe(
        workdir, corpus=workdir / "amy", lang="en", conf=write_config(workdir / "small.yaml", settings), nj=2
    )
    assert "lexicon.txt: plumm" in output and count_pending_tasks(output)["train_spectrum"] == 1
    return workdir / "exp/small"


def test_table_1_scores_waveforms_and_features_alongside_the_published_figures(exp):
    rows = {(row["System"], row["Scored on"]): row for row in read_tsv(exp / "tables/f0_table_1.tsv")}
    assert rows["LPPP", "features"]["F0 CORR"] == "0.606"
    mcd = {key: float(row["MCD (dB)"].split()[0]) for key, row in rows.items()}
    assert max(mcd["lppp", "waveform"], mcd["lppp", "predicted features"]) < mcd["el_denoised", "waveform"] - 2
    assert mcd["lppp less cvmcc", "predicted features"] < 0  # the global-variance filter increases MCD
    assert all(" to " in rows["cvmcc", "waveform"][title] for title in ("VDE", "GPE", "F0 CORR"))


def test_report_gives_phone_error_rates_device_f0_and_model_sizes(exp):
    measured, _ = read_tsv(exp / "tables/phone_errors.tsv")
    transcripts = read_table(exp.parents[1] / "amy/text")
    for name, title in {"mono": "Monophone (%)", "tri": "Triphone (%)", "tdnn": "TDNN (%)"}.items():
        [path] = exp.parents[1].glob(f"dump/gmm/amy/main/decode_{name}.*/text")
        hypotheses = read_table(path)
        words = [look_up_pronunciations(transcripts[key.removeprefix("amy-")], "en", {}) for key in hypotheses]
        references = [" ".join(phone for word in sentence for phone in word.phones) for sentence in words]
        expected_pct = 100 * jiwer.wer(references, list(hypotheses.values()))
        assert float(measured[title]) == pytest.approx(expected_pct, abs=0.05)
    assert float(measured["Triphone (%)"]) < 90  # an empty hypothesis gives 100
    assert float(read_tsv(exp / "tables/buzz.tsv")[0]["Device pitch (Hz)"]) == pytest.approx(100, abs=1)
    assert "spectrum by 2 mixtures, F0 by 2 from LPPP of 6 dimensions" in (exp / "RESULTS.md").read_text()


@pytest.mark.parametrize("system", ["lppp", "cvmcc", "lle"])
def test_stored_model_matches_the_recipe_output(exp, corpus, system):
    converter = elvc.Converter.load(exp / system / "amy/model", pretrained=[ROOT / "local/log_mel.py"])
    converted = converter.convert(*soundfile.read(corpus / "el/d07.wav"))
    expected = soundfile.read(exp / system / "amy/wav/d07.wav")[0]
    assert np.corrcoef(converted, expected)[0, 1] > 0.999


def test_tdnn_training_resumes_exactly_after_a_kill(exp):
    [directory] = (exp.parents[1] / "dump/gmm/amy/main").glob("tdnn.*")
    weights = (directory / "tensors.safetensors").read_bytes()
    shutil.rmtree(directory)
    command = ["steps/gmm/train_tdnn.py", exp]
    with subprocess.Popen(command, cwd=ROOT, start_new_session=True) as process:
        while process.poll() is None and not directory.with_name(f"{directory.name}.checkpoint").exists():
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    assert "resuming after step" in run_step(*command)
    assert (directory / "tensors.safetensors").read_bytes() == weights


def test_posteriors_are_a_kaldi_archive(exp):
    [scp] = (exp.parents[1] / "dump/gmm/amy/main").glob("posteriors.*/feats.scp")
    assert kaldi.read_entry(*kaldi.read_scp(scp)["amy-d03"]).shape[1] == 6


def test_changed_test_transcript_reruns_only_scoring(exp):
    text_path = exp.parents[1] / "amy/text"
    text_path.write_text(text_path.read_text().replace("cheese", "butter"))
    assert count_pending_tasks(run_recipe(exp.parents[1])) == {"decode": 3, "collect_scores": 5}


def test_stage_0_reports_the_missing_inputs_of_lppp(tmp_path):
    output = run_recipe(tmp_path, corpus=make_vowel_corpus(tmp_path / "amy"), lang="de", systems="lppp", ok=False)
    assert "lexicon.txt" in output and "needs transcripts" in output
