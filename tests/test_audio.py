import numpy as np
import pysptk
import pytest
from helpers import make_vowel, write_wav
from hypothesis import given
from hypothesis import strategies as st

from elvc import ElvcError, grid
from elvc.dsp import audio, world
from elvc.dsp.simulate import Electrolarynx
from elvc.encoders import load_encoder
from elvc.metrics import acoustic
from elvc.specs import WORLD_FEATURE, VocoderSpec
from elvc.vocoders import base, load_vocoder


def extract_world_features(waveform):
    return load_encoder((WORLD_FEATURE,), {}).encode(waveform)[WORLD_FEATURE]


def test_downmix_of_equal_channels_equals_mono(tmp_path):
    mono = write_wav(tmp_path / "mono.wav", make_vowel(2))
    stereo = write_wav(tmp_path / "stereo.wav", np.column_stack([make_vowel(2)] * 2))
    np.testing.assert_array_equal(audio.read_waveform(stereo), audio.read_waveform(mono))


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000])
@pytest.mark.parametrize("name", ["a.wav", "語音 1.FLAC", "a.mp3"])
def test_read_waveform_is_independent_of_rate_and_format(tmp_path, rate, name):
    def make_tone(rate_hz):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate_hz) / rate_hz)

    waveform = audio.read_waveform(write_wav(tmp_path / name, make_tone(rate), rate))
    assert grid.count_frames(len(waveform)) == 49
    np.testing.assert_allclose(waveform[2000:14000], make_tone(16000)[2000:14000], atol=0.1 if "mp3" in name else 1e-3)


def test_integer_samples_are_scaled():
    np.testing.assert_allclose(
        audio.convert_to_mono_16k((make_vowel() * 32768).astype(np.int16), 16000), make_vowel(), atol=1e-4
    )


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros(16000), "silent"),
        (np.full(16000, 0.2), "silent"),
        (np.zeros(0), "empty"),
        (make_vowel()[:399], "shorter"),
        (np.append(make_vowel(), np.nan), "NaN"),
        (np.stack([make_vowel()] * 2), r"\(samples, channels\)"),
    ],
)
def test_invalid_samples_are_rejected(samples, message):
    with pytest.raises(ElvcError, match=message):
        audio.check_not_silent(audio.convert_to_mono_16k(samples, 16000))


def test_read_waveform_rejects_excess_duration(tmp_path):
    with pytest.raises(ElvcError, match=r"long\.wav.*3 s and the limit is 2 s"):
        audio.read_waveform(write_wav(tmp_path / "long.wav", make_vowel(3)), max_seconds=2)


def test_normalisation_reaches_target_rms_without_clipping():
    assert 20 * np.log10(np.sqrt(np.mean(audio.normalise_rms(make_vowel()) ** 2))) == pytest.approx(-24)
    assert np.abs(audio.normalise_for_playback(np.eye(1, 16000, dtype=np.float32)[0])).max() <= 0.9901


def test_long_audio_is_split_at_pauses():
    waveform = np.tile(np.append(make_vowel(1.5), np.zeros(4000, np.float32)), 5)
    pieces = list(audio.split_at_pauses(waveform, max_seconds=3))
    np.testing.assert_array_equal(np.concatenate(pieces), waveform)
    assert all(len(piece) <= 48000 and piece[-1] == 0 for piece in pieces)


@given(st.integers(1, 3000), st.integers(30, 500), st.integers(0, 10))
def test_windows_cover_every_frame_once(n_frames, size, context):
    windows = list(grid.split_windows(n_frames, size, context))
    assert [frame for start, stop, keep in windows for frame in range(start, stop)[keep]] == list(range(n_frames))
    assert max(stop - start for start, stop, _ in windows) <= size


def test_mel_cepstra_agree_with_sptk():
    envelope = world.extract_envelope(make_vowel(), world.extract_f0_harvest(make_vowel()))
    cepstra = world.compute_mel_cepstra(envelope, 40)
    np.testing.assert_allclose(cepstra, pysptk.sp2mc(envelope, 40, 0.41), atol=1e-9)
    np.testing.assert_allclose(world.compute_power_spectrum(cepstra), pysptk.mc2sp(cepstra, 0.41, 1024), rtol=1e-9)


@pytest.mark.parametrize("window_frames", [1500, 70])
def test_world_resynthesis_keeps_pitch_spectrum_and_length(monkeypatch, window_frames):
    monkeypatch.setattr(base, "WINDOW_FRAMES", window_frames)
    source = make_vowel(2, (120, 200))
    output = load_vocoder(VocoderSpec(), {}).synthesise(extract_world_features(source), len(source))
    scores = acoustic.compare_analyses(acoustic.analyse_waveform(source), acoustic.analyse_waveform(output))
    assert len(output) == len(source) and scores["mcd_db"] < 2.5 and scores["f0_corr"] > 0.9
    np.testing.assert_allclose(
        world.extract_f0_harvest(output)[20:-20], world.extract_f0_harvest(source)[20:-20], rtol=0.08
    )


@pytest.mark.parametrize("shape", [lambda t: np.sin(2 * np.pi * 440 * t), lambda t: (100 * t) % 1 - 0.5])
def test_world_features_of_tones_are_finite(shape):
    features = extract_world_features(audio.convert_to_mono_16k(shape(np.arange(44100) / 44100), 44100))
    assert np.isfinite(features).all()
    assert np.isfinite(load_vocoder(VocoderSpec(), {}).synthesise(features, 16000)).all()


def test_non_finite_aperiodicity_is_replaced_and_logged(monkeypatch, caplog):
    monkeypatch.setattr(world.pyworld, "code_aperiodicity", lambda *_: np.array([[np.nan], [-3.0], [-np.inf]]))
    assert world.extract_aperiodicity_db(make_vowel(), np.full(3, 120.0)).tolist() == [0, -3, 0]
    assert "2 frames" in caplog.text


def test_simulated_speech_is_flat_voiced_slow_and_weak_in_the_bass(speech):
    def compute_bass_ratio(waveform):
        power = np.abs(np.fft.rfft(waveform)) ** 2
        return power[: len(power) * 400 // 8000].sum() / power.sum()

    simulated = Electrolarynx(f0_hz=90).simulate_speech(speech, np.random.default_rng(0))
    middle_f0_hz = world.extract_f0_harvest(simulated)[80:-80]
    assert np.mean(np.abs(middle_f0_hz - 90) < 3) > 0.95
    assert len(simulated) / len(speech) == pytest.approx(1.3, abs=0.01)
    assert compute_bass_ratio(simulated) < compute_bass_ratio(speech) / 2
