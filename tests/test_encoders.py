import shutil
import sys

import numpy as np
import pytest
import small_models
import torch
import transformers
from helpers import LOG_MEL, ROOT, make_vowel, run_command

from elvc import ElvcError, pretrained
from elvc.dsp import audio
from elvc.encoders import base, load_encoder
from elvc.specs import Feature


def build_encoder(model, *layers, **options):
    features = tuple(Feature(model=str(model), layer=layer, **options) for layer in layers or ["last"])
    return load_encoder(features, {str(model): pretrained.locate_model(str(model), download=True)})


def encode_layers(model, waveform, *layers, **options):
    return list(build_encoder(model, *layers, **options).encode(waveform).values())


@pytest.mark.parametrize(("kind", "large"), [("WavLM", True), ("Hubert", True), ("Hubert", False), ("Wav2Vec2", False)])
def test_truncated_encoder_equals_the_full_model(tmp_path, kind, large):
    whole = small_models.save_wav2vec2_model(tmp_path, kind, large)
    waveform = make_vowel()
    prepared = transformers.Wav2Vec2FeatureExtractor.from_pretrained(tmp_path)(waveform, return_tensors="pt")
    with torch.no_grad():
        raw = whole(torch.tensor(waveform)[None], output_hidden_states=True)
        standard = whole(prepared.input_values)
    shallow = build_encoder(tmp_path, 6, normalise=False)
    assert len(shallow.model.encoder.layers) == 6
    np.testing.assert_allclose(*shallow.encode(waveform).values(), raw.hidden_states[6][0], atol=1e-4)
    np.testing.assert_allclose(*encode_layers(tmp_path, waveform), standard.last_hidden_state[0], atol=1e-3)


def test_whisper_with_the_full_window_equals_transformers(whisper_tiny, speech):
    mel = transformers.WhisperFeatureExtractor()(audio.normalise_rms(speech)[200:], return_tensors="pt").input_features
    with torch.no_grad():
        reference_output = transformers.WhisperModel.from_pretrained(whisper_tiny.path).encoder(
            mel, output_hidden_states=True
        )
    second, last = encode_layers("openai/whisper-tiny", speech, 2, "last", window="full")
    np.testing.assert_allclose(second, reference_output.hidden_states[2][0, : len(second)], atol=1e-4)
    np.testing.assert_allclose(last, reference_output.last_hidden_state[0, : len(last)], atol=1e-4)


@pytest.mark.parametrize("model", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h", "WavLM"])
@pytest.mark.parametrize(("batch_size", "pads_to_fixed_lengths"), [(3, False), (3, True), (1, True)])
@pytest.mark.slow
def test_batched_features_equal_unbatched(tmp_path, speech, model, batch_size, pads_to_fixed_lengths):
    if model == "WavLM":
        small_models.save_wav2vec2_model(model := tmp_path)
    loaded = build_encoder(model, 2, "last")
    waveforms = [speech, speech[:9000], speech[5000:25000]]
    singly = [loaded.encode(waveform) for waveform in waveforms]
    loaded.batch_size, loaded.pads_to_fixed_lengths = batch_size, pads_to_fixed_lengths
    for batched, single in zip(loaded.encode_batch(waveforms), singly, strict=True):
        for feature in loaded.features:
            assert np.abs(batched[feature] - single[feature]).max() < 1e-4 * np.abs(single[feature]).max()


@pytest.mark.parametrize(("seconds", "frames"), [(0.025, 1), (1, 49), (5, 249), (35, 1749)])
def test_encoders_share_the_frame_grid(tmp_path, seconds, frames):
    small_models.save_wav2vec2_model(tmp_path, depth=1)
    waveform = np.resize(make_vowel(), round(seconds * 16000))
    for model in (tmp_path, "openai/whisper-tiny", LOG_MEL.replace("local", f"{ROOT}/local")):
        assert len(encode_layers(model, waveform, 1)[0]) == frames


def test_windowed_features_equal_unwindowed():
    waveform = np.random.default_rng(0).normal(size=70 * 16000).astype(np.float32)
    log_mel = build_encoder(LOG_MEL.replace("local", f"{ROOT}/local"), normalise=False)
    np.testing.assert_allclose(*log_mel.encode(waveform).values(), log_mel.log_mel(waveform), atol=1e-5)


@pytest.mark.slow
def test_encoder_memory_is_bounded_for_long_audio(tmp_path):
    small_models.save_wav2vec2_model(tmp_path, depth=1)
    script = f"""
import resource, numpy as np
from elvc import pretrained
from elvc.encoders import load_encoder
from elvc.specs import Feature
feature = Feature(model="m")
encoder = load_encoder((feature,), {{"m": pretrained.locate_model({str(tmp_path)!r}, download=False)}})
for minutes in (1, 10):
    frames = encoder.encode(np.random.default_rng(0).random(minutes * 960000, np.float32))[feature]
    print(len(frames), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    _, one_minute, frames, ten_minutes = map(int, run_command(sys.executable, "-c", script).split()[-4:])
    assert frames == 29999 and ten_minutes < 2 * one_minute


def test_whisper_features_do_not_depend_on_the_recording_level(speech):
    loud, quiet = (encode_layers("openai/whisper-tiny", gain * speech, 2)[0] for gain in (1, 0.125))
    np.testing.assert_allclose(loud, quiet, atol=1e-4)


@pytest.mark.parametrize("normalise", [True, False])
def test_s3prl_and_transformers_agree_on_an_original_wavlm_file(tmp_path, normalise):
    path = small_models.save_original_wavlm(tmp_path / "WavLM.pt")
    actual = encode_layers(path, make_vowel(), 6, 14, "last", normalise=normalise)
    reference = encode_layers(f"s3prl:wavlm_local:{path}", make_vowel(), 6, 14, "last", normalise=normalise)
    np.testing.assert_allclose(actual, reference, atol=1e-4)
    assert np.abs(actual[1] - actual[2]).max() > 0.1  # only `last` has the final norm


def test_s3prl_and_transformers_agree_on_a_hubert_directory(tmp_path):
    small_models.save_wav2vec2_model(tmp_path, "Hubert", depth=3)
    reference = encode_layers(f"s3prl:hf_hubert_custom:{tmp_path}", make_vowel(), 2, "last")
    np.testing.assert_allclose(encode_layers(tmp_path, make_vowel(), 2, "last"), reference, atol=1e-4)


def test_s3prl_upstream_loads_from_its_cache(tmp_path, monkeypatch):
    from s3prl.upstream.wavlm import hubconf

    path = small_models.save_original_wavlm(tmp_path / "WavLM.pt")
    monkeypatch.setattr(hubconf, "_urls_to_filepaths", lambda *_, **__: str(path))
    np.testing.assert_allclose(
        encode_layers("s3prl:wavlm_large", make_vowel(), 6), encode_layers(path, make_vowel(), 6), atol=1e-4
    )
    with pytest.raises(ElvcError, match="no upstream hubert_huge"):
        build_encoder("s3prl:hubert_huge")


def test_frame_count_mismatch_above_two_is_rejected():
    assert base.trim_or_pad_frames(np.arange(8.0)[:, None], 10, "x")[:, 0].tolist() == [*range(8), 7, 7]
    with pytest.raises(ElvcError, match="20 ms hop"):
        base.trim_or_pad_frames(np.zeros((7, 1)), 10, "x")


def test_invalid_models_are_rejected(tmp_path):
    small_models.save_wav2vec2_model(tmp_path / "deep", depth=3)
    small_models.save_wav2vec2_model(tmp_path / "shallow", depth=2)
    with pytest.raises(ElvcError, match="no layer 4; choose 1 to 3"):
        build_encoder(tmp_path / "deep", 4)
    shutil.copy(tmp_path / "shallow/model.safetensors", tmp_path / "deep")
    with pytest.raises(ElvcError, match=r"no weights for encoder\.layers\.2"):
        build_encoder(tmp_path / "deep")
    torch.save({"cfg": small_models.RunsCode(tmp_path / "ran")}, tmp_path / "bad.pt")
    with pytest.raises(ElvcError, match="plain tensors"):
        build_encoder(tmp_path / "bad.pt")
    assert not (tmp_path / "ran").exists()
