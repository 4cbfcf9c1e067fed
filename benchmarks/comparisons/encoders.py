"""Benchmark feature extraction and ASR. Models are loaded and warmed up before timing starts."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import transformers

from comparisons.timing import WHISPER, BenchmarkInputs, BenchmarkResult, compute_relative_error, time_call
from elvc import pretrained
from elvc.compute.threads import get_thread_count, map_in_threads
from elvc.dsp import audio
from elvc.dsp.dtw import normalise_rows
from elvc.encoders import load_encoder
from elvc.metrics.asr import load_asr_model
from elvc.specs import Feature
from elvc.text.normalisation import normalise_transcript

_WAVLM_LARGE = {
    "encoder_layers": 24,
    "encoder_embed_dim": 1024,
    "encoder_ffn_embed_dim": 4096,
    "encoder_attention_heads": 16,
    "extractor_mode": "layer_norm",
    "layer_norm_first": True,
    "normalize": True,
    "max_distance": 800,
    "relative_position_embedding": True,
    "gru_rel_pos": True,
}


class TransformersWhisper:
    """Extract blocks 6 and 9 with unmodified transformers, which runs the whole encoder on a 30 s window."""

    def __init__(self) -> None:
        self._encoder = transformers.WhisperModel.from_pretrained(WHISPER).encoder
        self._extractor = transformers.WhisperFeatureExtractor()

    @torch.inference_mode()
    def __call__(self, waveform: np.ndarray) -> list[np.ndarray]:
        mel = self._extractor(
            audio.normalise_rms(waveform)[200:], sampling_rate=16000, return_tensors="pt"
        ).input_features
        states = self._encoder(mel, output_hidden_states=True).hidden_states
        return [states[layer][0, : (len(waveform) - 80) // 320].numpy() for layer in (6, 9)]


def benchmark_whisper_features(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    def build_encoder(window: Any) -> Any:
        features = tuple(Feature(model=WHISPER, layer=layer, window=window) for layer in (6, 9))
        return load_encoder(features, {WHISPER: pretrained.locate_model(WHISPER, download=True)})

    waveforms = inputs.read_test_waveforms("el", 4)
    elvc_encoder, peer_encoder = build_encoder("utterance"), TransformersWhisper()
    error = compute_relative_error([*build_encoder("full").encode(waveforms[0]).values()], peer_encoder(waveforms[0]))
    elvc_s, actual = time_call(
        lambda: [[*elvc_encoder.encode(waveform).values()][1] for waveform in waveforms], repeats=2
    )
    peer_s, expected = time_call(lambda: [peer_encoder(waveform)[1] for waveform in waveforms])
    cosine = (normalise_rows(np.concatenate(actual)) * normalise_rows(np.concatenate(expected))).sum(axis=1).mean()
    agreement = f"mean cosine {cosine:.2f}; error {error:.0e} with `window: full`"
    yield BenchmarkResult("Whisper features", "transformers", elvc_s, peer_s, 4, agreement)


def benchmark_wavlm_features(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    from s3prl.upstream.wavlm.expert import UpstreamExpert
    from s3prl.upstream.wavlm.WavLM import WavLM, WavLMConfig

    config, path = WavLMConfig(_WAVLM_LARGE), str(inputs.temporary_directory / "random.pt")
    torch.save({"cfg": vars(config), "model": WavLM(config).state_dict()}, path)
    elvc_encoder = load_encoder((Feature(model=path, layer=6),), {path: pretrained.locate_model(path, download=False)})
    upstream, waveforms = UpstreamExpert(path).eval(), inputs.read_test_waveforms("el", 3)

    @torch.inference_mode()
    def encode_with_s3prl(waveform: np.ndarray) -> np.ndarray:
        return upstream([torch.tensor(waveform)])["hidden_states"][6][0].numpy()

    encode_with_s3prl(waveforms[0][:8000])
    elvc_s, actual = time_call(
        lambda: [frames for waveform in waveforms for frames in elvc_encoder.encode(waveform).values()], repeats=2
    )
    peer_s, expected = time_call(lambda: list(map(encode_with_s3prl, waveforms)), repeats=2)
    error = compute_relative_error(actual, expected)
    yield BenchmarkResult("WavLM-Large layer 6, random weights", "s3prl", elvc_s, peer_s, 2.5, f"error {error:.0e}")


def benchmark_asr(inputs: BenchmarkInputs) -> Iterator[BenchmarkResult]:
    """Time transcription. elvc decodes one sentence on each core, as in stage 7."""
    import whisper
    from small_models import save_openai_whisper

    directory, lang = pretrained.locate_model(WHISPER, download=True).path, str(inputs.exp.run.lang)
    asr_model = load_asr_model(directory, lang)
    peer = whisper.load_model(str(save_openai_whisper(inputs.temporary_directory / "whisper.pt", directory)), "cpu")
    options = {"language": lang, "temperature": 0.0, "without_timestamps": True, "fp16": False}  # its fastest
    waveforms = [
        audio.normalise_rms(audio.read_waveform(inputs.exp.plans["best"].get_waveform(pair).path))
        for pair in inputs.exp.test_pairs[:8]
    ]
    # By default `transcribe` pads the spectrogram with zeros, which differs from the spectrogram of silence.
    peer_s, expected = time_call(
        lambda: [peer.transcribe(whisper.pad_or_trim(waveform), **options)["text"] for waveform in waveforms]
    )
    torch.set_num_threads(1)
    elvc_s, actual = time_call(map_in_threads, asr_model.transcribe, waveforms)
    torch.set_num_threads(get_thread_count())
    match_count = sum(
        normalise_transcript(elvc_text, lang) == normalise_transcript(peer_text, lang)
        for elvc_text, peer_text in zip(actual, expected, strict=True)
    )
    yield BenchmarkResult(
        "CER by Whisper-small", "openai-whisper", elvc_s, peer_s, 2, f"same text on {match_count} of {len(waveforms)}"
    )
