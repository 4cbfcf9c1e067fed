"""Input at the edges of speech: none at all, extreme pitch, a narrow band and digital silence."""

import numpy as np
import pytest
import soxr
from helpers import ROOT, make_vowel
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import elvc
from elvc import ElvcError
from elvc.dsp import audio, world
from elvc.encoders import load_encoder
from elvc.metrics import acoustic
from elvc.specs import WORLD_FEATURE, VocoderSpec
from elvc.vocoders import Vocoder, load_vocoder

STORED = ROOT / "tests/stored"
TIMES_S = np.arange(48000) / 16000


def compute_level_db(waveform):
    return 10 * np.log10(np.mean(np.square(waveform)) + 1e-20)


def make_noise(level_db, pole=0.0, seed=0):
    noise = lfilter([1], [1, -pole], np.random.default_rng(seed).normal(size=len(TIMES_S)))
    return noise / noise.std() * 10 ** (level_db / 20)


def compute_scores(reference, hypothesis):
    return acoustic.compare_analyses(acoustic.analyse_waveform(reference), acoustic.analyse_waveform(hypothesis))


def extract_world_features(waveform):
    return load_encoder((WORLD_FEATURE,), {}).encode(waveform)[WORLD_FEATURE]


def resynthesise_waveform(waveform):
    return load_vocoder(VocoderSpec(), {}).synthesise(extract_world_features(waveform), len(waveform))


@pytest.fixture(scope="module", params=["lle_format_3", "lora_format_3", "lppp_format_3"])
def converter(request):
    return elvc.Converter.load(STORED / request.param, pretrained=[STORED / "bands.py", STORED / "whisper"])


@given(st.integers(-90, -25), st.sampled_from([0, 0.9, 0.995]), st.integers(0, 99))
def test_noise_converts_to_silence(converter, level_db, pole, seed):
    assert compute_level_db(converter.convert(make_noise(level_db, pole, seed), 16000)) < -60


def test_hum_tone_and_digital_silence_convert_to_silence(converter):
    hum = sum(np.sin(2 * np.pi * 50 * harmonic * TIMES_S) / harmonic for harmonic in range(1, 30)) / 200
    for waveform in (hum + make_noise(-80), 0.1 * np.sin(2 * np.pi * 1000 * TIMES_S) + make_noise(-80), 0 * hum):
        assert compute_level_db(converter.convert(waveform, 16000)) < -60


@pytest.mark.parametrize(("gain", "noise_db"), [(1, -70), (1, -40), (0.02, -80)])
def test_pause_is_silent_and_the_speech_around_it_is_not(converter, gain, noise_db):
    utterance = gain * audio.read_waveform(STORED / "input.flac")
    converted = converter.convert(np.concatenate([utterance, make_noise(noise_db), utterance]), 16000)
    assert compute_level_db(converted[len(utterance) + 8000 : -len(utterance) - 8000]) < -60
    assert min(compute_level_db(converted[: len(utterance)]), compute_level_db(converted[-len(utterance) :])) > -40


@pytest.mark.parametrize("f0_hz", [40, 48, 55, 120, 550, 800])
def test_f0_analysis_follows_the_speaker(f0_hz):
    scores = compute_scores(make_vowel(1, f0_hz), make_vowel(1, 1.05 * f0_hz))
    assert scores["gpe"] < 0.02 and scores["f0_rmse_hz"] == pytest.approx(0.05 * f0_hz, rel=0.3)
    assert np.median(world.extract_f0_harvest(resynthesise_waveform(make_vowel(1, f0_hz)))) == pytest.approx(
        f0_hz, rel=0.02
    )


@pytest.mark.parametrize("f0_hz", [100, 173])
def test_flat_f0_has_no_correlation(f0_hz):
    moving, flat = make_vowel(1, (120, 200)), make_vowel(1, f0_hz)
    assert compute_scores(moving, flat)["f0_corr"] is compute_scores(flat, moving)["f0_corr"] is None


@pytest.mark.parametrize("rate_hz", [8000, 11025])
@pytest.mark.slow
def test_band_limited_speech_is_scored_over_its_band(speech, rate_hz):
    def round_to_16_bits(waveform):
        return np.round(waveform * 32768) / 32768

    narrow = audio.convert_to_mono_16k(soxr.resample(speech, 16000, rate_hz), rate_hz)
    full, limited = (
        compute_scores(waveform, round_to_16_bits(resynthesise_waveform(waveform))) for waveform in (speech, narrow)
    )
    assert limited["mcd_db"] < full["mcd_db"] + 1 and limited["f0_corr"] > 0.8
    assert "bandwidth_hz" not in full and 0.85 * rate_hz / 2 <= limited["bandwidth_hz"] <= rate_hz / 2


def test_filtering_the_hypothesis_does_not_narrow_the_scored_band(speech):
    assert compute_scores(speech, audio.convert_to_mono_16k(soxr.resample(speech, 16000, 8000), 8000))["mcd_db"] > 5


def test_digital_silence_gives_no_outlying_target_frames(speech):
    interrupted = np.concatenate([speech[:20000], np.zeros(16000, np.float32), speech[20000:]])
    assert extract_world_features(interrupted)[:, 0].min() > -11


@pytest.mark.parametrize(("hop_samples", "extra_samples"), [(480, 0), (256, 0), (330, 0), (320, 5000)])
def test_vocoder_must_give_320_samples_a_frame(hop_samples, extra_samples):
    class Tone(Vocoder):
        def synthesise_window(self, features):
            return np.sin(np.arange(hop_samples * len(features) + extra_samples) / 10)

    if hop_samples == 320:
        assert len(Tone("cpu").synthesise(np.ones((49, 2)), 16000)) == 16000
    else:
        with pytest.raises(ElvcError, match=f"{hop_samples} samples a frame.*expected 320"):
            Tone("cpu").synthesise(np.ones((49, 2)), 16000)
