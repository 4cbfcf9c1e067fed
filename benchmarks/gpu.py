#!/usr/bin/env python3
"""Measure speed and precision on a GPU. Full-size models have random weights; precision uses a real Whisper."""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, cycle, islice
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import soxr
import torch
import transformers
from lle import REG, K, convert_with_cholesky
from threadpoolctl import threadpool_limits

import elvc
from elvc import grid, pretrained
from elvc.compute.devices import PRECISION_VARIABLE, check_device
from elvc.dsp import audio
from elvc.dsp.audio_search import find_audio
from elvc.dsp.time_stretch import compute_vad_mask
from elvc.encoders import Encoder, load_encoder
from elvc.io.checkpoints import save_torch_file
from elvc.specs import AdaptSettings, ExemplarSpec, Feature, VocoderSpec
from elvc.systems import model_directory
from elvc.systems.adapted import training
from elvc.systems.adapted.training import AdapterTrainer, Example
from elvc.systems.exemplar.lle import Exemplars
from elvc.vocoders.hifigan.generator import Generator, HifiGanVocoder, export_state
from elvc.vocoders.hifigan.training import Trainer

DEVICE = "cuda"
EXEMPLAR_COUNT, DIM, QUERY_COUNT = 42_194, 1024, 8192
SENTENCE_SAMPLES = 52_800  # 3.3 s, the mean of the LLE paper's EL sentences
PRECISIONS = "mixed", "float32"


class Corpus(NamedTuple):
    """Hold the waveforms of a corpus. Every fourth pair is a test pair."""

    train_el: list[np.ndarray]
    train_nl: list[np.ndarray]
    test_el: list[np.ndarray]
    test_nl: list[np.ndarray]


def read_corpus(directory: Path) -> Corpus:
    el, nl = ([audio.read_waveform(path) for path in find_audio(directory / side).values()] for side in ("el", "nl"))
    train_el, train_nl = ([waveform for index, waveform in enumerate(side) if index % 4 != 3] for side in (el, nl))
    return Corpus(train_el, train_nl, el[3::4], nl[3::4])


def build_encoder(model: str, layers: Sequence[int], device: str = DEVICE) -> Encoder:
    features = tuple(Feature(model=model, layer=layer) for layer in layers)
    return load_encoder(features, {model: pretrained.locate_model(model, download=True)}, device)


def measure_seconds(function: Callable[[], object], repeats: int = 1) -> float:
    """Return the median wall time. Every timed function returns host data, so the GPU has finished."""
    durations = []
    for _ in range(repeats):
        start_s = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_s)
    return statistics.median(durations)


def extract_frames(encoder: Encoder, waveforms: Sequence[np.ndarray], frame_count: int) -> np.ndarray:
    """Return (`frame_count`, total dim) features of `waveforms`, resampled to as many speeds as that takes."""
    parts: list[np.ndarray] = []
    for index in count():
        speed = 1 + 0.04 * index * (-1) ** index
        encoded = encoder.encode_batch([soxr.resample(waveform, speed, 1) for waveform in waveforms])
        parts += [np.hstack(list(features.values())) for features in encoded]
        if sum(map(len, parts)) >= frame_count:
            break
    return np.concatenate(parts)[:frame_count]


def describe_errors(actual: np.ndarray, expected: np.ndarray) -> str:
    errors = np.linalg.norm(actual - expected, axis=1) / np.linalg.norm(expected, axis=1)
    return "relative error: median {:.1e}, 99th percentile {:.1e}, maximum {:.1e}".format(
        *np.percentile(errors, [50, 99, 100])
    )


def benchmark_lle(corpus: Corpus, whisper: str, _directory: Path) -> Iterator[str]:
    """Time `Exemplars.convert`, from and to host arrays, on 1,024 columns of Whisper's first four layers."""
    encoder = build_encoder(whisper, [1, 2, 3, 4])
    el = extract_frames(encoder, corpus.train_el, EXEMPLAR_COUNT)
    queries = extract_frames(encoder, corpus.test_el, QUERY_COUNT)
    target_set = extract_frames(encoder, corpus.train_nl, EXEMPLAR_COUNT)[:, :DIM].copy()
    match_query, match_set = (frames[:, -DIM:].copy() for frames in (queries, el))
    weight_query, weight_set = (frames[:, :DIM].copy() for frames in (queries, el))
    expected = convert_with_cholesky(
        (match_query[::16], weight_query[::16], match_set, weight_set, target_set), torch.float64
    )
    for precision in PRECISIONS:
        os.environ[PRECISION_VARIABLE] = precision
        exemplars = Exemplars(match_set, weight_set, target_set, DEVICE)
        output = exemplars.convert(match_query, weight_query, K, REG)
        yield f"{precision}, against float64: {describe_errors(output[::16], expected)}"
        for frame_count, reg in (QUERY_COUNT, REG), (165, REG), (QUERY_COUNT, 1e-4), (1024, 1e-6):
            convert = partial(exemplars.convert, match_query[:frame_count], weight_query[:frame_count], K, reg)
            frame_us = 1e6 * measure_seconds(convert, 5) / frame_count
            yield f"{precision}, {frame_count} frames a call, reg {reg:g}: {frame_us:.1f} microseconds a frame"


def save_paper_model(corpus: Corpus, directory: Path) -> ExemplarSpec:
    """Save the `lle` system of conf/paper_lle.yaml, with random weights, as `directory`/model."""
    sizes = {"hidden_size": DIM, "num_attention_heads": 16, "intermediate_size": 4 * DIM}
    options = sizes | {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}
    for name, depth in ("Hubert", 24), ("WavLM", 6):
        config = getattr(transformers, f"{name}Config")(num_hidden_layers=depth, **options)
        with torch.device(DEVICE):
            transformers.AutoModel.from_config(config).half().save_pretrained(directory / name)
    save_torch_file(directory / "generator.pt", {"generator": export_state(Generator(DIM))})
    match = Feature(model=str(directory / "Hubert"))
    weight = Feature(model=str(directory / "WavLM"), layer=6, normalise=False)
    vocoder = VocoderSpec(type="hifigan", model=str(directory / "generator.pt"), features=weight)
    spec = ExemplarSpec(match=match, weight=weight, vocoder=vocoder, k=K, reg=REG, rows="frame")
    models = {name: pretrained.locate_model(name, download=False) for name in spec.pretrained}
    match_encoder, weight_encoder = (load_encoder((feature,), models, DEVICE) for feature in (match, weight))
    sets = {
        "match": extract_frames(match_encoder, corpus.train_el, EXEMPLAR_COUNT),
        "weight": extract_frames(weight_encoder, corpus.train_el, EXEMPLAR_COUNT),
        "target": extract_frames(weight_encoder, corpus.train_nl, EXEMPLAR_COUNT),
    }
    model_directory.save_model(directory / "model", spec, sets, models)
    return spec


def convert_waveforms(converter: elvc.Converter, waveforms: Sequence[np.ndarray]) -> None:
    for waveform in waveforms:
        converter.convert(waveform, grid.RATE_HZ)


def benchmark_conversion(corpus: Corpus, _whisper: str, directory: Path) -> Iterator[str]:
    """Time `Converter.convert` on the paper's system, one waveform a call."""
    spec = save_paper_model(corpus, directory)
    recording = np.concatenate(corpus.test_el)
    inputs = {
        "test sentences": corpus.test_el,
        "3.3 s excerpts": np.array_split(recording, len(recording) // SENTENCE_SAMPLES),
        "one recording": [recording],
    }
    for precision in PRECISIONS:
        os.environ[PRECISION_VARIABLE] = precision
        converter = elvc.Converter.load(directory / "model", DEVICE, spec.pretrained)
        for name, waveforms in inputs.items():
            audio_s = sum(map(len, waveforms)) / grid.RATE_HZ
            first_s, later_s = (
                measure_seconds(partial(convert_waveforms, converter, waveforms), repeats) for repeats in (1, 5)
            )
            yield (
                f"{precision}, {name} ({len(waveforms)}, {audio_s:.0f} s in all): "
                f"{audio_s / later_s:.0f} times real time; the first pass takes {first_s:.2f} s"
            )


def build_examples(encoder: Encoder, el: Sequence[np.ndarray], nl: Sequence[np.ndarray]) -> list[Example]:
    return [
        Example(source, [frames[compute_vad_mask(target)] for frames in features.values()])
        for source, target, features in zip(el, nl, encoder.encode_batch(nl), strict=True)
    ]


def benchmark_adaptation(corpus: Corpus, _whisper: str, directory: Path) -> Iterator[str]:
    """Time ten epochs over 240 pairs, on all 32 blocks of an encoder of the size of Whisper large-v3-turbo."""
    sizes = {"d_model": 1280, "encoder_layers": 32, "encoder_attention_heads": 20, "encoder_ffn_dim": 5120}
    config = transformers.WhisperConfig(num_mel_bins=128, decoder_layers=0, decoder_attention_heads=20, **sizes)
    with torch.device(DEVICE):
        transformers.WhisperModel(config).half().save_pretrained(directory)
    el, nl = (list(islice(cycle(side), 240)) for side in (corpus.train_el, corpus.train_nl))
    pairs = build_examples(build_encoder(str(directory), [24, 32]), el, nl)
    settings = AdaptSettings(max_steps=2400)
    torch.set_num_threads(settings.threads)
    start_s = time.perf_counter()
    with patch.object(training, "MAX_VALIDATIONS_WITHOUT_IMPROVEMENT", 1000), threadpool_limits(1, "blas"):
        trainer = AdapterTrainer(build_encoder(str(directory), [24, 32]), pairs, [], settings)
        trainer.train(lambda: save_torch_file(directory / "checkpoint", trainer.state_dict()))
        trainer.to_tensors()
    yield (
        f"{len(trainer.losses)} steps in batches of {trainer.batch_size}, without early stopping: "
        f"{time.perf_counter() - start_s:.0f} s, with loading, denoising, validation and checkpoints; "
        f"peak GPU memory {torch.cuda.max_memory_allocated() / 1e9:.0f} GB"
    )


def compute_test_loss(corpus: Corpus, whisper: str, precision: str, batch_size: int, epochs: int, seed: int) -> float:
    """Adapt Whisper to the training pairs, and return its float32 loss on the test pairs."""
    torch.set_num_threads(1)
    threadpool_limits(1)
    os.environ[PRECISION_VARIABLE] = "float32"
    encoder, settings = build_encoder(whisper, [2, 3]), AdaptSettings(epochs=epochs, max_steps=10_000, seed=seed)
    pairs = build_examples(encoder, corpus.train_el, corpus.train_nl)
    evaluator = AdapterTrainer(encoder, pairs, build_examples(encoder, corpus.test_el, corpus.test_nl), settings)
    os.environ[PRECISION_VARIABLE] = precision
    trainer = AdapterTrainer(build_encoder(whisper, [2, 3]), pairs, [], settings, batch_size)
    trainer.train(lambda: None)
    evaluator.load_state_dict(trainer.state_dict())
    with patch.object(training, "MAX_VALIDATION_PAIRS", len(corpus.test_el)):
        return evaluator.compute_validation_loss()


def benchmark_adaptation_quality(corpus: Corpus, whisper: str, _directory: Path) -> Iterator[str]:
    """Compare precisions and batch sizes by the test loss, with three seeds each."""
    variants = [("float32", 1, 57), ("mixed", 6, 57), ("float32", 1, 0), ("float32", 1, 10)]
    variants += [("mixed", batch_size, 10) for batch_size in (1, 2, 4, 8)]
    with ProcessPoolExecutor(12, get_context("spawn")) as executor:
        runs = {
            variant: [executor.submit(compute_test_loss, corpus, whisper, *variant, seed) for seed in range(3)]
            for variant in variants
        }
        for (precision, batch_size, epochs), futures in runs.items():
            losses = ", ".join(f"{future.result():.4f}" for future in futures)
            yield f"{precision}, batch size {batch_size}, {epochs} epochs: test loss {losses}"


def benchmark_feature_precision(corpus: Corpus, whisper: str, _directory: Path) -> Iterator[str]:
    """Compare the features of Whisper's layer 4 with the CPU's."""

    def encode_test_sentences(device: str) -> np.ndarray:
        encoded = build_encoder(whisper, [4], device).encode_batch(corpus.test_el)
        return np.concatenate([frames for features in encoded for frames in features.values()])

    expected = encode_test_sentences("cpu")
    for precision in PRECISIONS:
        os.environ[PRECISION_VARIABLE] = precision
        yield f"{precision}, against the CPU: {describe_errors(encode_test_sentences(DEVICE), expected)}"


def benchmark_vocoder(corpus: Corpus, whisper: str, directory: Path) -> Iterator[str]:
    """Train a full-size HiFi-GAN briefly on Whisper's layer 2, then compare its float16 and float32 waveforms."""
    encoder, segment_frames, step_count = build_encoder(whisper, [2]), 22, 200
    speech = np.concatenate(corpus.train_nl)
    [features] = (torch.tensor(frames, device=DEVICE) for frames in encoder.encode(speech).values())
    samples = torch.tensor(speech[: len(features) * grid.HOP_SAMPLES], device=DEVICE).view(len(features), -1)
    trainer = Trainer(Generator(features.shape[1]), 1024, DEVICE)

    def run_step() -> None:
        frames = torch.randint(len(features) - segment_frames, (16, 1)) + torch.arange(segment_frames)
        trainer.step(features[frames], samples[frames].flatten(1)[:, None], 2e-4)

    yield f"training, batch size 16: {1e3 * measure_seconds(run_step, step_count):.0f} ms a step"
    save_torch_file(directory / "generator.pt", {"generator": export_state(trainer.generator)})
    [frames] = encoder.encode(corpus.test_nl[0]).values()
    actual, expected = (
        HifiGanVocoder(device, directory / "generator.pt").synthesise_window(frames) for device in (DEVICE, "cpu")
    )
    snr_db = 10 * np.log10(expected.var() / np.mean(np.square(actual - expected)))
    yield f"mixed, against the CPU, after {step_count} steps: signal-to-error ratio {snr_db:.0f} dB"


BENCHMARKS = {
    "features": benchmark_feature_precision,
    "lle": benchmark_lle,
    "conversion": benchmark_conversion,
    "adaptation": benchmark_adaptation,
    "adaptation-quality": benchmark_adaptation_quality,
    "vocoder": benchmark_vocoder,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a directory with el/ and nl/, of about 50 pairs")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--whisper", default="openai/whisper-tiny")
    args = parser.parse_args()
    print(f"{torch.cuda.get_device_name(check_device(DEVICE))}, torch {torch.__version__}")
    transformers.logging.disable_progress_bar()
    corpus = read_corpus(args.corpus)
    for name in args.only:
        os.environ[PRECISION_VARIABLE] = "mixed"
        torch.manual_seed(0)
        torch.cuda.reset_peak_memory_stats()
        with TemporaryDirectory() as directory:
            for line in BENCHMARKS[name](corpus, args.whisper, Path(directory)):
                print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
