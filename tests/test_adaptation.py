"""Test encoder adaptation and its signal processing on signals with known properties."""

import shutil
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
import small_models
import torch
from helpers import LOG_MEL, ROOT, make_vowel
from hypothesis import given
from hypothesis import strategies as st

from elvc import grid, pretrained
from elvc.compute import training_loop
from elvc.dsp import audio, world
from elvc.dsp.denoise import cancel_buzz
from elvc.dsp.dtw import find_dtw_path, normalise_rows
from elvc.dsp.time_stretch import compute_vad_mask, interpolate_frames, stretch_time
from elvc.encoders import load_encoder
from elvc.io import files
from elvc.io.checkpoints import load_torch_file, save_torch_file
from elvc.specs import AdaptedSpec, AdaptSettings, Feature
from elvc.systems.adapted import augmentation, training
from elvc.systems.adapted.adapter import AdaptedEncoder
from elvc.systems.adapted.model import build_tensors
from elvc.systems.adapted.space import align_similarities
from elvc.systems.adapted.training import AdapterTrainer, Example

LOG_MEL_CLASS = LOG_MEL.replace("local", f"{ROOT}/local")
MINIMAL_SETTINGS = {"buzz": ["kept"], "tempo": 1, "rank": 4}


def build_encoder(model, layer=1):
    name = str(model)
    return load_encoder((Feature(model=name, layer=layer),), {name: pretrained.locate_model(name, download=True)})


def make_examples(model, count, first_seed=0):
    encoder = build_encoder(model)
    seeds = range(first_seed, first_seed + count)
    return [
        Example(make_vowel(0.4, 100, seed), [*encoder.encode(make_vowel(0.4, (150, 190), seed)).values()])
        for seed in seeds
    ]


def train_to_completion(trainer):
    while len(trainer.losses) < trainer.total_steps:
        trainer.step()
    return trainer


def compute_power_db(waveform):
    return 10 * np.log10(np.mean(np.square(waveform)))


def test_stretch_time_preserves_f0_and_level():
    original = make_vowel(2, 120)
    stretched, _ = stretch_time(original, 1.6)
    assert len(stretched) / len(original) == pytest.approx(1 / 1.6, abs=0.02)
    assert np.median(world.extract_f0_harvest(stretched)) == pytest.approx(120, abs=1)
    assert compute_power_db(stretched) == pytest.approx(compute_power_db(original), abs=0.5)


def test_stretch_time_removes_a_long_pause_and_maps_each_frame():
    pause = np.random.default_rng(0).normal(0, 1e-4, 32000)
    original = np.concatenate([make_vowel(1, 100, 0), pause, make_vowel(1, 200, 1)])
    stretched, frame_positions = stretch_time(original, 1.25)
    assert len(stretched) / 16000 == pytest.approx(2.4 / 1.25, abs=0.06)
    f0_hz = interpolate_frames(world.extract_f0_harvest(stretched, hop_ms=20)[:, None], frame_positions)[:, 0]
    np.testing.assert_allclose(f0_hz[5:44], 100, atol=3)
    np.testing.assert_allclose(f0_hz[155:194], 200, atol=3)


@given(st.integers(400, 3000), st.floats(1, 4), st.booleans())
def test_stretch_time_returns_at_least_one_frame(sample_count, tempo, is_silent):
    waveform = np.zeros(sample_count) if is_silent else np.random.default_rng(sample_count).normal(size=sample_count)
    stretched, frame_positions = stretch_time(waveform, tempo)
    assert grid.count_frames(len(stretched)) >= 1 and np.isfinite(stretched).all()
    assert len(frame_positions) == len(compute_vad_mask(waveform)) == grid.count_frames(sample_count)
    assert (np.diff(frame_positions) >= 0).all()


def test_cancel_buzz_removes_steady_leakage_and_keeps_a_quieter_burst_at_a_harmonic():
    time_s, rng = np.arange(48001) / 16000, np.random.default_rng(0)
    leak = sum(np.cos(2 * np.pi * (103.7 * harmonic * time_s + rng.random())) for harmonic in range(3, 60)) / 50
    burst = np.sin(2 * np.pi * 1037 * time_s) * np.exp(-(((time_s - 1.5) / 0.03) ** 2)) / 50
    cleaned = cancel_buzz(leak + burst)
    assert len(cleaned) == len(leak)
    assert compute_power_db((cleaned - burst)[12000:36000]) < compute_power_db(leak) - 20
    assert cleaned @ burst / (burst @ burst) == pytest.approx(1, abs=0.15)


def make_tone_sequence(tone_indices, frequencies_hz):
    """Return 0.1 s of each tone. Their periods divide the hop, so even a random network's features are steady."""
    time_s = np.arange(1600) / grid.RATE_HZ
    tones = [0.1 * np.sin(2 * np.pi * frequencies_hz[index] * time_s) for index in tone_indices]
    return np.concatenate(tones, dtype=np.float32)


@pytest.mark.parametrize("kind", ["whisper", "wavlm", "s3prl", "class"])
def test_adaptation_generalises_and_round_trips_through_tensors(tmp_path, monkeypatch, whisper_tiny, kind):
    model = tmp_path / "model"
    if kind == "whisper":
        small_models.save_whisper(model, whisper_tiny.path)
    elif kind == "wavlm":
        small_models.save_wav2vec2_model(model, depth=1)
    else:
        model = (
            LOG_MEL_CLASS
            if kind == "class"
            else f"s3prl:wavlm_local:{small_models.save_original_wavlm(tmp_path / 'w.pt')}"
        )
    # A random network is sensitive to phase, which resampling and time-stretching change.
    monkeypatch.setattr(augmentation, "PITCH_RANGE", 0)
    monkeypatch.setattr(augmentation, "stretch_time", lambda waveform, _tempo: (waveform, None))
    monkeypatch.setattr(training, "MAX_VALIDATIONS_WITHOUT_IMPROVEMENT", 100)
    # Each utterance has three tones with different targets, so a constant output has a loss of about 0.6 or more.
    [frames] = build_encoder(model).encode(make_vowel()).values()
    rng = np.random.default_rng(0)
    targets = rng.normal(frames.mean(axis=0), frames.std(), (3, frames.shape[1])).astype(np.float32)
    orders = [list(order) for order in permutations(range(3))]
    *pairs, held_out = (
        Example(make_tone_sequence(order, (100, 1000, 3000)), [targets[order].repeat(5, 0)]) for order in orders
    )
    settings = AdaptSettings(epochs=20, learning_rate=0.01, **MINIMAL_SETTINGS)
    trainer = AdapterTrainer(build_encoder(model), pairs, [held_out], settings)
    initial_loss = trainer.compute_validation_loss()
    final_loss = train_to_completion(trainer).compute_validation_loss()
    assert initial_loss > 0.7 and final_loss < 0.35

    adapted = AdaptedEncoder(build_encoder(model), settings, trainer.to_tensors())
    stretched, frame_positions = stretch_time(audio.normalise_rms(held_out.el), 1)
    [[trained]] = trainer._adapter([trainer._encoder.prepare(stretched)])
    expected = interpolate_frames(trained.detach().numpy(), frame_positions)
    [stored] = adapted.encode(held_out.el).values()
    [frozen] = build_encoder(model).encode(held_out.el).values()
    assert np.linalg.norm(stored - expected) < 0.02 * np.linalg.norm(frozen - expected)


@pytest.mark.parametrize("kind", ["whisper", "wavlm"])
def test_trainer_gives_the_same_losses_with_padded_batches_and_separate_windows(
    tmp_path, monkeypatch, whisper_tiny, kind
):
    monkeypatch.setattr(training, "trains_in_bfloat16", lambda _: False)
    model = whisper_tiny.path
    if kind == "wavlm":
        model = tmp_path
        small_models.save_wav2vec2_model(model, depth=1)
    pairs = [pair._replace(el=np.tile(pair.el, 1 + index)) for index, pair in enumerate(make_examples(model, 4))]
    separate, padded = build_encoder(model), build_encoder(model)
    padded.batch_size, padded.pads_to_fixed_lengths = 16, True  # as on a GPU
    settings = AdaptSettings(epochs=2, **MINIMAL_SETTINGS)
    trainers = [
        train_to_completion(AdapterTrainer(encoder, pairs, [], settings, batch_size=3))
        for encoder in (separate, padded)
    ]
    assert len(trainers[0].losses) == trainers[0].total_steps > 6
    separate_losses, padded_losses = ([loss for loss, _ in trainer.losses] for trainer in trainers)
    np.testing.assert_allclose(separate_losses, padded_losses, atol=1e-4)


@pytest.mark.parametrize(("step_count", "expected"), [(0, 1), (600, 1), (2400, 6), (100_000, 8)])
def test_batch_size_grows_with_the_steps_on_a_gpu_only(step_count, expected):
    assert [training.choose_batch_size(step_count, device) for device in ("cpu", "cuda")] == [1, expected]


def test_waveform_loader_gives_the_same_waveforms_with_prefetching():
    on_demand, prefetching = (
        augmentation.WaveformLoader([make_vowel(), make_vowel(seed=1)], AdaptSettings(), 1.2) for _ in range(2)
    )
    prefetching.prefetch_waveforms([(0, 0), (1, 1), (2, 0)])
    for request in (0, 0), (1, 1), (2, 1):
        np.testing.assert_array_equal(*(loader.load_training_waveform(request) for loader in (on_demand, prefetching)))


def test_align_similarities_gives_the_cosine_dtw_path():
    first, second = (normalise_rows(np.random.default_rng(length).normal(size=(length, 5))) for length in (150, 90))
    np.testing.assert_array_equal(align_similarities(first @ second.T), find_dtw_path(first, second, "cosine"))


@pytest.mark.parametrize(("save_s", "expected"), [(0, [4, 8, 12, 16, 20]), (0.5, [4, 16])])
def test_trainer_saves_slow_checkpoints_less_often(monkeypatch, save_s, expected):
    trainer = AdapterTrainer(
        build_encoder(LOG_MEL_CLASS), make_examples(LOG_MEL_CLASS, 4), [], AdaptSettings(epochs=5, **MINIMAL_SETTINGS)
    )
    saved_steps = []
    clock = SimpleNamespace(monotonic=lambda: len(trainer.losses) + save_s * len(saved_steps))  # a step takes 1 s
    monkeypatch.setattr(training_loop, "time", clock)
    trainer.train(lambda: saved_steps.append(len(trainer.losses)))
    assert saved_steps == expected


def test_trainer_resumes_exactly_and_leaves_the_pretrained_file_unchanged(tmp_path, whisper_tiny):
    model = shutil.copytree(whisper_tiny.path, tmp_path / "model")
    original_digest = files.compute_file_digest(model / "model.safetensors")
    pairs, settings = make_examples(model, 5), AdaptSettings(epochs=2, rank=4)
    uninterrupted, interrupted = (AdapterTrainer(build_encoder(model), pairs, [], settings) for _ in range(2))
    while not interrupted.step():
        pass
    save_torch_file(tmp_path / "state", interrupted.state_dict())
    torch.manual_seed(99)
    resumed = AdapterTrainer(build_encoder(model), pairs, [], settings)
    resumed.load_state_dict(load_torch_file(tmp_path / "state"))
    np.testing.assert_equal(train_to_completion(resumed).to_tensors(), train_to_completion(uninterrupted).to_tensors())
    assert files.compute_file_digest(model / "model.safetensors") == original_digest


def test_trainer_stops_early_on_rising_validation_loss_and_never_samples_dev_pairs(monkeypatch):
    pairs, dev = make_examples(LOG_MEL_CLASS, 4), make_examples(LOG_MEL_CLASS, 1, first_seed=9)
    trainer = AdapterTrainer(build_encoder(LOG_MEL_CLASS), pairs, dev, AdaptSettings(epochs=50, **MINIMAL_SETTINGS))
    validation_losses = iter([0.5, 0.4, 0.45, 0.41])
    monkeypatch.setattr(trainer, "compute_validation_loss", lambda: next(validation_losses))
    assert len(train_to_completion(trainer).losses) == round(16 / training.DECAY_START_RATIO)
    assert {trainer._sample_pair_index(step) for step in range(trainer.total_steps)} == {0, 1, 2, 3}


def test_trainer_samples_held_out_training_pairs_in_the_final_steps():
    trainer = AdapterTrainer(
        build_encoder(LOG_MEL_CLASS), make_examples(LOG_MEL_CLASS, 6), [], AdaptSettings(**MINIMAL_SETTINGS)
    )
    assert {trainer._sample_pair_index(step) for step in range(33)} == {0, 1, 2, 3, 5}
    assert {trainer._sample_pair_index(step) for step in range(33, 60)} == set(range(6))


@pytest.mark.parametrize(("el_ratio", "degrees"), [(0, 0), (0.5, 10), (1, 20)])
def test_build_tensors_interpolates_match_rows_between_nl_and_el_frames(el_ratio, degrees):
    """Use four NL frames on the unit circle. Each aligns to two EL frames, rotated by 15 and 25 degrees."""

    def make_unit_vectors(angles):
        return np.column_stack([np.cos(np.radians(angles)), np.sin(np.radians(angles))]).astype(np.float32)

    angles = np.arange(0, 360, 90)
    spec = AdaptedSpec(type="adapted", layers=[Feature(model="any")], el_share=el_ratio)
    el_frames = make_unit_vectors(np.add.outer(angles, [15, 25]).ravel())
    tensors = build_tensors(spec, [[make_unit_vectors(angles)]], [[el_frames]], np.eye(4))
    np.testing.assert_allclose(
        tensors["match"] @ tensors["projection"].T, make_unit_vectors(angles + degrees), atol=1e-5
    )
