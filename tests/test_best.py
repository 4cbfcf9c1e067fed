"""Test the adapted system, sweeps and a synthetic NL voice through the command line."""

import os
import shutil
from itertools import batched
from unittest.mock import patch

import numpy as np
import pytest
import soundfile
from helpers import (
    LOG_MEL,
    QUICK,
    QUICK_BEST,
    ROOT,
    count_pending_tasks,
    make_vowel_corpus,
    read_tsv,
    run_command,
    write_config,
)
from in_process import run_recipe, run_step

import elvc
from elvc.recipe.config import Config
from elvc.recipe.config_loader import load_settings

pytestmark = pytest.mark.slow

SETTINGS_WITH_BEST = QUICK | {"systems": QUICK["systems"] | {"best": QUICK_BEST}}


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("work")
    corpus = make_vowel_corpus(tmp_path_factory.mktemp("corpus") / "amy", [f"s{index}" for index in range(12)])
    (corpus / "nl_voice").write_bytes(b"\xef\xbb\xbfDonor\r\n")
    run_recipe(workdir, corpus=corpus, conf=write_config(workdir / "quick.yaml", SETTINGS_WITH_BEST))
    return workdir


def test_adapted_model_matches_the_recipe_output_after_a_move(workdir, tmp_path):
    model = shutil.copytree(workdir / "exp/quick/best/amy/model", tmp_path / "moved")
    assert str(ROOT) not in (model / "model.yaml").read_text()
    converter = elvc.Converter.load(model, pretrained=[ROOT / "local/log_mel.py"])
    source = soundfile.read(workdir / "dump/audio/amy/el/s9.wav")[0]
    expected = soundfile.read(workdir / "exp/quick/best/amy/wav/s9.wav")[0]
    np.testing.assert_allclose(converter.convert(source, 16000), expected, atol=1e-4)
    assert [len(converter.convert(np.resize(source, length), 16000)) for length in (400, 31 * 16000)] == [
        400,
        31 * 16000,
    ]


def test_adaptation_job_gives_the_same_adapter_as_in_process_training(workdir):
    [path] = workdir.glob("dump/adapters/amy/*/adapter/tensors.safetensors")
    expected = path.read_bytes()
    path.unlink()
    run_command("steps/adapt_encoder.py", "--cmd", "utils/run.py", workdir / "exp/quick")
    assert path.read_bytes() == expected


def test_tables_name_the_reference_voice(workdir):
    assert "The NL reference is a donor's voice." in (workdir / "exp/quick/tables/scores.md").read_text()


def test_sweep_reuses_the_adapter_excludes_test_sentences_and_keeps_the_saved_options(workdir):
    def call_recipe(command, env):
        options = {name.removeprefix("--"): value for name, value in batched(command[1:], 2)}
        with patch.dict(os.environ, env):
            print(run_recipe(**options))
        return 0

    with patch("subprocess.call", call_recipe):
        output = run_step(
            "steps/sweep.py", "systems.best.k", 4, 64, "--systems", "best", "--workdir", workdir, "--nj", 1
        )
    first, second = map(count_pending_tasks, output.split("####")[1:])
    assert first["adapt_encoder"] == 1 and not second.keys() & {"extract_features", "adapt_encoder", "extract_adapted"}
    sweep_directory = workdir / "exp/sweep.quick.systems.best.k"
    rows = read_tsv(sweep_directory / "sweep.tsv")
    assert [(row["systems.best.k"], row["Training pairs"], row["n"]) for row in rows] == [
        ("4", "7", "2"),
        ("64", "7", "2"),
    ]
    assert rows[0]["MCD (dB)"] != rows[1]["MCD (dB)"] and "Development figures" in rows[0]["Notes"]
    assert (sweep_directory / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert {path.stem for path in workdir.glob("exp/sweep*/best/amy/wav/*.wav")} == {"s3", "s7"}
    assert f"{workdir}/exp/quick/RESULTS.md" in run_recipe(workdir, stage=8)


@pytest.mark.parametrize(
    ("key", "value", "message"), [("systems.lle.kk", 4, "kk: unknown key"), ("train_pairs", "[", "YAML")]
)
def test_sweep_rejects_invalid_arguments_before_any_run(workdir, key, value, message):
    output = run_command("steps/sweep.py", key, 2, value, "--workdir", workdir, ok=False)
    assert message in output and "Stage" not in output


def test_train_pairs_selects_nested_subsets(workdir, tmp_path):
    training_sets = []
    for count in (3, 6):
        conf = write_config(tmp_path / "few.yaml", QUICK | {"train_pairs": count})
        run_recipe(tmp_path, corpus=next(workdir.parent.glob("corpus*/amy/nl_voice")).parent, conf=conf, stop_stage=0)
        training_sets.append(set((tmp_path / "data/main/train.list").read_text().split()))
    assert training_sets[0] < training_sets[1] and list(map(len, training_sets)) == [3, 6]


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([LOG_MEL, "world"], "one encoder"),
        (["scp:feats.scp"], "no encoder to adapt"),
        (["nothing"], "names no feature"),
    ],
)
def test_config_rejects_layers_that_cannot_be_adapted(tmp_path, layers, message):
    with pytest.raises(elvc.ElvcError, match=message):
        load_settings(write_config(tmp_path / "c.yaml", {"systems": {"best": QUICK_BEST | {"layers": layers}}}), Config)


def test_adapted_system_uses_the_configured_vocoder(tmp_path):
    settings = SETTINGS_WITH_BEST | {
        "vocoder": {"type": "hifigan", "model": "release:g_02500000.pt", "features": "mel"}
    }
    config = load_settings(write_config(tmp_path / "c.yaml", settings), Config)
    assert config.get_vocoder("best") == config.get_vocoder("lle") == config.vocoder


def test_synthesise_nl_builds_the_nl_side_from_transcripts(corpus, tmp_path):
    source = tmp_path / "patient/el"
    source.mkdir(parents=True)
    shutil.copy(corpus / "el/d01.wav", source)
    (source.parent / "text").write_text("d01 ...\n")
    assert "no words" in run_command("local/synthesise_nl.py", source.parent, tmp_path / "new", ok=False)
    shutil.copy(corpus / "text", source.parent)
    run_command("local/synthesise_nl.py", source.parent, tmp_path / "new")
    assert (tmp_path / "new/nl_voice").read_text() == "synthetic\n"
    np.testing.assert_array_equal(*(soundfile.read(root / "nl/d01.wav")[0] for root in (tmp_path / "new", corpus)))
