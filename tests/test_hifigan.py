import os
import signal
import subprocess
import time

import numpy as np
import pytest
import small_models
import torch
import transformers
from helpers import LOG_MEL, ROOT, make_vowel, read_tsv, run_command, write_config, write_wav
from transformers.audio_utils import mel_filter_bank

from elvc import ElvcError
from elvc.dsp.mel import build_mel_filters
from elvc.io import kaldi
from elvc.vocoder_training import loop
from elvc.vocoder_training.data import plan_training
from elvc.vocoders import base
from elvc.vocoders.hifigan.discriminators import MultiPeriod, MultiScale, pad_by_reflection
from elvc.vocoders.hifigan.generator import Generator, HifiGanVocoder, export_state, load_generator
from elvc.vocoders.hifigan.inference import GraphedGenerator

FEATURES = np.random.default_rng(0).normal(size=(200, small_models.DIM)).astype(np.float32)


def test_generator_has_the_released_checkpoint_tensors():
    state = export_state(Generator(1024))
    assert (len(state), sum(tensor.numel() for tensor in state.values())) == (236, 16_533_506)
    assert state["ups.0.weight_v"].shape == (512, 256, 20) and state["ups.0.weight_g"].shape == (512, 1, 1)
    sizes = [sum(p.numel() for p in network.parameters()) / 1e6 for network in (MultiPeriod(), MultiScale())]
    assert sizes == pytest.approx([41.1, 29.6], abs=0.05)


def test_generator_equals_transformers(tmp_path):
    actual = load_generator(small_models.save_hifigan(tmp_path / "g.pt"))
    sizes = {"upsample_rates": [10, 8, 2, 2], "upsample_kernel_sizes": [20, 16, 4, 4], "upsample_initial_channel": 32}
    theirs = transformers.SpeechT5HifiGan(
        transformers.SpeechT5HifiGanConfig(model_in_dim=32, normalize_before=False, **sizes)
    )
    with torch.no_grad():
        for name, parameter in theirs.named_parameters():
            module, _, kind = name.replace("upsampler", "ups").rpartition(".")
            parameter.copy_(getattr(actual.get_submodule(module), kind))
        features = torch.tensor(FEATURES)[None]
        np.testing.assert_allclose(actual(features)[:, 0], theirs(actual.lin_pre(features)), atol=1e-6)


def test_windowed_synthesis_equals_unwindowed(tmp_path, monkeypatch):
    vocoder = HifiGanVocoder("cpu", small_models.save_hifigan(tmp_path / "g.pt"))
    whole = vocoder.synthesise(FEATURES, 64080)
    monkeypatch.setattr(base, "WINDOW_FRAMES", 80)
    np.testing.assert_allclose(vocoder.synthesise(FEATURES, 64080), whole, atol=1e-6)


@pytest.mark.parametrize("frame_count", [1, 32, 33, 38, 39, 70, 199])
def test_graphed_generator_equals_the_generator(tmp_path, frame_count):
    generator, features = (
        load_generator(small_models.save_hifigan(tmp_path / "g.pt")),
        torch.tensor(FEATURES[:frame_count]),
    )
    with torch.inference_mode():
        expected = generator(features[None])[0, 0]
        torch.testing.assert_close(GraphedGenerator(generator, torch.float32)(features), expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize("margins", [(0, 0), (0, 3), (8, 8)])
def test_pad_by_reflection_equals_torch(margins):
    waveforms = torch.arange(18.0).view(2, 1, 9)
    assert pad_by_reflection(waveforms, *margins).equal(torch.nn.functional.pad(waveforms, margins, "reflect"))


@pytest.mark.slow
def test_training_with_worker_processes_gives_the_same_weights(tmp_path):
    """The workers receive a pickled dataset, and an encoder with weight normalisation cannot be pickled."""
    for index in range(3):
        write_wav(tmp_path / "data" / f"u{index}.wav", make_vowel(0.5, 120, index))
    small_models.save_wav2vec2_model(tmp_path / "encoder", depth=1)
    settings = {"input": {"model": str(tmp_path / "encoder")}, "steps": 2, "segment_frames": 4, "held_out": 1}
    conf = write_config(
        tmp_path / "conf.yaml", settings | {"batch_size": 2, "channels": 32, "discriminator_width": 128}
    )
    weights = []
    for worker_count in (1, 0):
        (output_directory := tmp_path / f"workers{worker_count}").mkdir()
        loop.train_vocoder(plan_training(conf, tmp_path / "data", output_directory), "cpu", worker_count)
        weights.append(load_generator(output_directory / "generator.pt").state_dict())
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_vocoder_rejects_wrong_checkpoint_or_feature_dim(tmp_path):
    with pytest.raises(ElvcError, match=r"m\.pt: not a HiFi-GAN generator"):
        load_generator(small_models.save_mosa_net(tmp_path / "m.pt"))
    with pytest.raises(ElvcError, match="takes 80 dimensions, not 32"):
        HifiGanVocoder("cpu", small_models.save_hifigan(tmp_path / "g.pt", 80)).synthesise(FEATURES, 64080)


@pytest.mark.slow
def test_training_learns_and_a_killed_run_resumes_to_the_same_weights(tmp_path):
    for number in range(6):
        write_wav(tmp_path / "data" / f"u{number}.wav", make_vowel(0.5, 120, number))
    settings = {"input": LOG_MEL, "steps": 24, "save_every": 4, "batch_size": 2, "segment_frames": 6, "held_out": 1}
    settings |= {"channels": 32, "discriminator_width": 128, "learning_rate": 2e-3, "prematch": 2}
    conf = write_config(tmp_path / "conf.yaml", settings)

    def build_command(out):
        return [
            ROOT / "steps/train_vocoder.sh",
            "--ngpu",
            "0",
            "--conf",
            conf,
            "--data",
            tmp_path / "data",
            "--out",
            out,
        ]

    run_command(*build_command(tmp_path / "whole"))
    losses = [float(row["held_out_mel"]) for row in read_tsv(tmp_path / "whole/losses.tsv")]
    assert losses[-1] < 0.9 * losses[0]

    with subprocess.Popen(build_command(tmp_path / "killed"), start_new_session=True) as process:
        progress = tmp_path / "killed/losses.tsv"
        while process.poll() is None and not (progress.exists() and len(read_tsv(progress)) > 1):
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    assert int(read_tsv(progress)[-1]["step"]) < 24
    time.sleep(0.5)  # the job's lock goes with its process
    run_command(*build_command(tmp_path / "killed"))
    whole, resumed = (load_generator(tmp_path / name / "generator.pt").state_dict() for name in ("whole", "killed"))
    torch.testing.assert_close(resumed, whole)

    [own, *others] = (next(kaldi.read_ark(path))[1] for path in sorted((tmp_path / "whole/features").glob("*.ark")))
    pool = np.concatenate(others)
    neighbours = np.argsort(-(pool / np.linalg.norm(pool, axis=1, keepdims=True)) @ own[0].astype(float))[:2]
    [(_, prematched)] = kaldi.read_ark(tmp_path / "whole/prematched/u0.ark")
    np.testing.assert_allclose(prematched[0], pool[neighbours].mean(axis=0), atol=1e-4)

    write_config(conf, settings | {"batch_size": 3})
    assert "other data or settings" in run_command(*build_command(tmp_path / "whole"), ok=False)


def test_mel_filters_equal_transformers():
    expected = mel_filter_bank(513, 80, 0, 8000, 16000, "slaney", "slaney").T.astype(np.float32)
    np.testing.assert_array_equal(build_mel_filters(80, 1024), expected)
