"""Test the real run.sh with real Whisper weights, and the commands that use its output."""

import shutil

import numpy as np
import pytest
import soundfile
import yaml
from helpers import count_pending_tasks, read_tsv, write_config
from in_process import run_elvc, run_recipe

import elvc
from elvc.io import kaldi

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def exp(corpus, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("work")
    tiny = "openai/whisper-tiny"
    features = {"content": {"model": tiny, "layer": 3}, "acoustic": {"model": tiny, "layer": 2}}
    systems = {"best": {"layers": ["acoustic", "content"], "adapt": {"threads": 1}}}
    settings = {"include": "default.yaml", "features": features, "pair_check": "content", "systems": systems}
    conf = write_config(workdir / "tiny.yaml", settings)
    run_recipe(workdir, corpus=corpus, lang="en", conf=conf, nj=2)
    return workdir / "exp/tiny"


def test_converted_speech_scores_between_resynthesis_and_el_speech(exp):
    rows = {row["system"]: row for row in read_tsv(exp / "results.tsv")}
    assert list(rows) == ["el", "nl", "resynthesis", "baseline", "knn", "lle", "best"]
    assert " ".join(rows["lle"]).startswith("system speaker n mcd_db f0_rmse_hz f0_corr vde gpe cer_pct")
    assert (rows["lle"]["speaker"], rows["lle"]["n"], rows["lle"]["simulated"]) == ("amy", "2", "1")
    mcd = {system: float(row["mcd_db"]) for system, row in rows.items()}
    for system in ("lle", "best"):  # two simulated test sentences are too few to rank these two
        assert mcd["nl"] == 0 < mcd["resynthesis"] < mcd[system] < mcd["el"] - 4
    assert float(rows["nl"]["cer_pct"]) < 10 < float(rows["el"]["cer_pct"])


def test_adaptation_lowers_the_held_out_loss(exp):
    [path] = exp.parents[1].glob("dump/adapters/amy/*/adapter/losses.tsv")
    losses = [float(row["development"]) for row in read_tsv(path) if row["development"] != "NA"]
    assert losses[-1] < losses[0]


def test_report_describes_the_data_and_the_metrics(exp):
    report = (exp / "RESULTS.md").read_text()
    for phrase in ("Simulated EL", "exact DTW", "wav2vec2-base-960h", "Differences from", "torch"):
        assert phrase in report
    assert "shares its weights" not in report
    assert "BREAD" in read_tsv(exp / "nl/amy/scores/utterances.tsv")[0]["heard"]


def test_features_are_kaldi_archives(exp, corpus):
    [scp] = (exp.parents[1] / "dump/features").glob("whisper-tiny.3.*/amy/el/feats.scp")
    entries = kaldi.read_scp(scp)
    assert list(entries) == [f"amy-d0{number}" for number in range(1, 9)]
    frame_count = (soundfile.info(corpus / "el/d01.wav").frames - 400) // 320 + 1
    assert kaldi.read_entry(*entries["amy-d01"]).shape == (frame_count, 384)


def test_rerun_has_no_pending_tasks(exp):
    assert count_pending_tasks(run_recipe(exp.parents[1])) == {}


def test_model_matches_the_recipe_output_after_a_move(exp, corpus, tmp_path):
    model = shutil.copytree(exp / "lle/amy/model", tmp_path / "模型 1")
    assert sorted(path.name for path in model.iterdir()) == ["model.yaml", "tensors.safetensors"]
    assert " /" not in (model / "model.yaml").read_text()
    (tmp_path / "in").mkdir()
    shutil.copy(corpus / "el/d08.wav", tmp_path / "in")
    (tmp_path / "in/broken.wav").write_text("not audio")
    assert "broken.wav" in run_elvc("convert", "--model", model, tmp_path / "in", tmp_path / "out", ok=False)
    expected, rate = soundfile.read(exp / "lle/amy/wav/d08.wav")
    assert rate == 16000
    np.testing.assert_allclose(soundfile.read(tmp_path / "out/d08.wav")[0], expected, atol=1e-4)
    actual = elvc.Converter.load(model).convert(*soundfile.read(corpus / "el/d08.wav"))
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_convert_never_overwrites_its_input(exp, corpus):
    for source in (corpus / "el", corpus / "el/d01.wav"):
        output = run_elvc("convert", "--model", exp / "lle/amy/model", source, corpus / "el", ok=False)
        assert "somewhere else" in output


def test_elvc_score_matches_the_results_table(exp, corpus):
    directory_options = "--ref", corpus / "nl", "--hyp", exp / "lle/amy/wav"
    header, row = run_elvc("score", *directory_options, "--text", corpus / "text", "--lang", "en").splitlines()[-2:]
    scores = dict(zip(header.split("\t"), row.split("\t"), strict=True))
    assert scores.items() <= read_tsv(exp / "results.tsv")[-2].items()


def test_converter_rejects_an_invalid_model_directory(exp, tmp_path):
    model = shutil.copytree(exp / "knn/amy/model", tmp_path / "model")
    manifest = yaml.safe_load((model / "model.yaml").read_text())
    manifest["pretrained"]["openai/whisper-tiny"]["sha256"] = "a" * 64
    write_config(model / "model.yaml", manifest)
    with pytest.raises(elvc.ElvcError, match="built with another openai/whisper-tiny"):
        elvc.Converter.load(model)
    (model / "tensors.safetensors").write_bytes(b"cut")
    with pytest.raises(elvc.ElvcError, match="damaged"):
        elvc.Converter.load(model)
    write_config(model / "model.yaml", manifest | {"format": 99})
    with pytest.raises(elvc.ElvcError, match="upgrade elvc"):
        elvc.Converter.load(model)


def test_swapped_pairs_have_the_worst_alignment_cost_and_can_be_excluded(exp, corpus, tmp_path):
    swapped = shutil.copytree(corpus, tmp_path / "amy")
    for first, second in [("d02", "d05"), ("d05", "d02")]:
        shutil.copy(corpus / f"nl/{first}.wav", swapped / f"nl/{second}.wav")
    (swapped / "test.list").write_text("d08\n")
    (swapped / "confirmed.list").write_text("d02\nd05\n")
    output = run_recipe(tmp_path, corpus=swapped, conf=exp.parents[1] / "tiny.yaml", systems="lle", nj=2)
    assert {row["Pair"] for row in read_tsv(tmp_path / "exp/tiny/tables/pairs.tsv")[:2]} == {"amy/d02", "amy/d05"}
    assert "align unusually badly" in output and "align unusually badly" not in (exp / "RESULTS.md").read_text()
    (swapped / "exclude.list").write_text("amy/d02\nd05\n")
    assert "5 training and 1 test pairs" in run_recipe(tmp_path, stop_stage=0)
