"""Test conf/paper_lle.yaml end to end, with small randomly initialised models in place of the large ones."""

import shutil
from unittest.mock import patch

import numpy as np
import pytest
import small_models
import soundfile
from helpers import make_vowel_corpus, read_tsv, run_command, start_recipe, write_config
from in_process import run_recipe

import elvc
from elvc.io.tables import NumericText, Table

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def exp(tmp_path_factory, whisper_tiny):
    workdir = tmp_path_factory.mktemp("paper")
    small_models.save_wav2vec2_model(workdir / "wavlm-large")
    small_models.save_wav2vec2_model(workdir / "hubert", "Hubert", depth=2, seed=1)
    small_models.save_wav2vec2_model(workdir / "chinese", "Hubert", depth=2, seed=2)
    small_models.save_wav2vec2_model(workdir / "contentvec", "Hubert", large=False, depth=2)
    whisper = workdir / "whisper-small"
    small_models.save_whisper(whisper, whisper_tiny.path)
    models = dict.fromkeys(["wavlm6", "wavlm", "wavlm14"], "wavlm-large")
    models |= {"hubert": "hubert", "chinese_hubert": "chinese", "contentvec": "contentvec", "whisper": whisper}
    systems = ["baseline", "lle", "lle_wavlm", "lle_hubert", "lle_contentvec", "lle_whisper"]
    settings = {
        "include": "paper_lle.yaml",
        "features": {name: {"model": str(workdir / directory)} for name, directory in models.items()},
        "vocoder": {"model": str(small_models.save_hifigan(workdir / "g.pt", humming_steps=80))},
        "recogniser": str(whisper),
        "second_recogniser": f"openai-whisper:{small_models.save_openai_whisper(workdir / 'small.pt', whisper)}",
        "metrics": {"mosa": {"model": str(small_models.save_mosa_net(workdir / "mosa")), "whisper": str(whisper)}},
        "systems": {name: {"k": 32} for name in systems},
    }
    for seed, speaker in enumerate(["EL01", "EL02", "EL03"]):
        make_vowel_corpus(workdir / "corpus" / speaker, seed=seed)
    (workdir / "corpus/text").write_text("s1 一\ns2 二\ns3 今天很好\ns4 我有書\n")
    (workdir / "corpus/test.list").write_text("s3\ns4\n")
    run_recipe(
        workdir, corpus=workdir / "corpus", lang="zh", conf=write_config(workdir / "small.yaml", settings), stop_stage=0
    )
    error = SystemExit("a stage after stage 0 used the network")
    with patch("socket.socket.connect", side_effect=error), patch("socket.getaddrinfo", side_effect=error):
        run_recipe(workdir, stage=1)
    return workdir / "exp/small"


@pytest.mark.parametrize(("name", "groups"), [("I", ["all"]), ("III", ["Easy", "Moderate", "Difficult"])])
def test_paper_tables_have_seven_metrics_alongside_the_published_figures(exp, name, groups):
    rows = read_tsv(exp / "tables" / f"lle_table_{name}.tsv")
    assert [row["Source"] for row in rows] == ["ours", "published"] * 8 * len(groups)
    assert list(dict.fromkeys(row["Group"] for row in rows)) == groups
    for row in rows:
        cells = dict(list(row.items())[3:-1])
        undefined = {title for title, cell in cells.items() if cell == "NA"}
        has_constant_f0 = row["Source"] == "ours" and row["System"] != "nl"  # the EL vowels and the small vocoder
        allowed_undefined = {"F0 CORR"} if has_constant_f0 else set()
        assert len(cells) == 7 and undefined <= allowed_undefined, row
    published = {(row["System"], row["Group"]): row["CER (%)"] for row in rows}
    assert published["Chinese-HuBERT", groups[-1]] == {"I": "50.8", "III": "58.1"}[name]
    for suffix in ("md", "tex", "tsv"):
        text = (exp / "tables" / f"lle_table_{name}.{suffix}").read_text()
        for note in ("elvc definition", "shares its weights", "COSPRO", "k = 32", "has 3, with 2/2"):
            assert note in text


def test_report_detects_shared_whisper_weights_across_checkpoint_formats(exp):
    report = (exp / "RESULTS.md").read_text()
    assert "openai-whisper:small.pt. It shares its weights with the encoder of lle_whisper" in report
    assert {"second_cer_pct", "syllable_error_pct", "tone_error_pct"} <= read_tsv(exp / "results.tsv")[0].keys()


def test_systems_share_their_layer_6_features(exp):
    assert len(list((exp.parents[1] / "dump/features").iterdir())) == 6


def test_report_uses_the_configured_groups_and_baseline(exp):
    workdir = exp.parents[1]
    report = {"against": "lle", "groups": {"Easy": ["EL03"], "Rest": ["EL01", "EL02"]}}
    conf = write_config(workdir / "regrouped.yaml", {"include": "small.yaml", "report": report})
    run_recipe(workdir, conf=conf, tag="small", stage=8)
    assert "Easy: EL03. Rest: EL01, EL02." in (exp / "tables/lle_table_III.md").read_text()
    assert "lle" not in [row["System"] for row in read_tsv(exp / "tables/differences.tsv")]


def test_model_loads_from_the_cache_or_from_supplied_weights(exp, tmp_path, monkeypatch):
    workdir, model = exp.parents[1], shutil.copytree(exp / "lle/EL02/model", tmp_path / "model")
    assert str(workdir) not in (model / "model.yaml").read_text()
    source, expected = soundfile.read(workdir / "corpus/EL02/el/s4.wav"), soundfile.read(exp / "lle/EL02/wav/s4.wav")[0]
    np.testing.assert_allclose(elvc.Converter.load(model).convert(*source), expected, atol=1e-4)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))
    with pytest.raises(elvc.ElvcError, match="--pretrained"):
        elvc.Converter.load(model)
    assert elvc.Converter.load(model, pretrained=[workdir / "wavlm-large", workdir / "chinese", workdir / "g.pt"])


def test_stage_0_names_every_missing_model(tmp_path):
    settings = {
        "include": "paper_lle.yaml",
        "vocoder": {"model": "./gone.pt"},
        "metrics": {"mosa": {"model": "./no_mosa"}},
    }
    corpus = make_vowel_corpus(tmp_path / "amy", [f"s{number}" for number in range(32)])
    env = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    output = start_recipe(tmp_path, corpus=corpus, conf=write_config(tmp_path / "c.yaml", settings), env=env, ok=False)
    names = [
        "gone.pt",
        "no_mosa",
        "wavlm-large",
        "hubert-large-ll60k",
        "chinese-hubert",
        "content-vec",
        "whisper-large-v3",
    ]
    assert all(name in output.split("error:")[1] for name in names) and "Stage 1" not in output


def test_gpu_check_runs_through_the_job_runner(tmp_path):
    run_command(
        "steps/check_gpu.py", "--cmd", "utils/run.py --gpu 1", tmp_path, ok=False, env={"CUDA_VISIBLE_DEVICES": ""}
    )
    assert "sees no GPU" in (tmp_path / "log/check_gpu.1.log").read_text()


def test_table_escapes_user_text_in_every_format():
    table = Table("a_b", [["name"], ["=1+1"], ["[x] 50% <b>|\\input"], [NumericText("-0.50 (-1.00 to +0.10)")]], [])
    assert r"\[x\] 50% \<b\>\|\\input" in table.to_markdown()
    assert r"{[}x] 50\% \textless{}b\textgreater{}\textbar{}\textbackslash{}input" in table.to_latex()
    assert "\n'=1+1\t" in table.to_tsv() and "\n-0.50 (" in table.to_tsv()
