"""Compare every CUDA code path with its CPU result. The module is skipped without a GPU."""

import numpy as np
import pytest
import small_models
import torch
from helpers import LOG_MEL, ROOT, make_vowel, read_tsv, write_config, write_wav
from lle_reference import compute_max_row_error, compute_reference_lle, make_lle_inputs

import elvc
from elvc import pretrained
from elvc.compute.devices import PRECISION_VARIABLE, check_device
from elvc.encoders import load_encoder
from elvc.io.checkpoints import load_torch_file, save_torch_file
from elvc.metrics.asr import load_asr_model
from elvc.metrics.mosa_net import MosaPredictor
from elvc.specs import AdaptSettings, ExemplarSpec, Feature, PhoneticSettings, VocoderSpec
from elvc.systems import model_directory
from elvc.systems.adapted.adapter import AdaptedEncoder
from elvc.systems.adapted.training import AdapterTrainer, Example
from elvc.systems.exemplar import batched
from elvc.systems.exemplar.lle import Exemplars
from elvc.systems.gmm import mixture
from elvc.systems.gmm.acoustic_model.posteriors import fit_pca
from elvc.systems.gmm.acoustic_model.tdnn import Tdnn, TdnnTrainer
from elvc.vocoder_training import loop
from elvc.vocoder_training.data import plan_training
from elvc.vocoders.hifigan.generator import HifiGanVocoder

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="requires a CUDA GPU")

GPU = "cuda"
DEVICES = GPU, "cpu"
LOG_MEL_CLASS = LOG_MEL.replace("local", f"{ROOT}/local")
STORED = ROOT / "tests/stored"
PRETRAINED = [STORED / "bands.py", STORED / "whisper"]


@pytest.fixture(autouse=True)
def _default_precision(monkeypatch):
    monkeypatch.setenv(PRECISION_VARIABLE, "mixed")


@pytest.fixture(params=["float32", "mixed"])
def precision(request, monkeypatch, _default_precision):
    monkeypatch.setenv(PRECISION_VARIABLE, request.param)
    return request.param


@pytest.fixture
def model(request, tmp_path, whisper_tiny):
    """Return the name of an encoder of the kind `request.param`. Only Whisper has real weights."""
    if request.param == "s3prl":
        return f"s3prl:wavlm_local:{small_models.save_original_wavlm(tmp_path / 'wavlm.pt')}"
    if request.param in ("whisper", "class"):
        return str(whisper_tiny.path) if request.param == "whisper" else LOG_MEL_CLASS
    kind, size = request.param.split("-")
    small_models.save_wav2vec2_model(tmp_path / "model", kind, large=size == "large", depth=2)
    return str(tmp_path / "model")


def build_encoder(model, device, **options):
    features = tuple(Feature(model=model, layer=layer, **options) for layer in (1, 2))
    return load_encoder(features, {model: pretrained.locate_model(model, download=False)}, device)


def make_utterance(vowel_count, f0_hz=(110, 150), seed=0):
    return np.concatenate([make_vowel(0.23, f0_hz, 100 * seed + index) for index in range(vowel_count)])


def make_examples(model, count):
    encoder = build_encoder(model, "cpu")
    sizes = {seed: 3 + seed % 4 for seed in range(count)}
    return [
        Example(make_utterance(size, 100, seed), [*encoder.encode(make_utterance(size, seed=seed)).values()])
        for seed, size in sizes.items()
    ]


def compute_relative_error(actual, expected):
    assert actual.shape == expected.shape and actual.dtype == expected.dtype
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def test_float32_products_and_convolutions_do_not_use_tf32():
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = True
    check_device(GPU)
    signal, kernel = torch.randn(2, 256, 256, 64, generator=torch.Generator().manual_seed(0))
    for operator, right in (torch.conv1d, kernel[:, :, :3]), (torch.matmul, kernel.mT):
        expected = operator(signal.double(), right.double())
        assert (operator(signal.to(GPU), right.to(GPU)).cpu() - expected).norm() < 1e-5 * expected.norm()


@pytest.mark.parametrize(
    "model", ["whisper", "WavLM-large", "Hubert-large", "Hubert-base", "Wav2Vec2-base", "s3prl"], indirect=True
)
def test_features_match_the_cpu_singly_and_in_batches(model, precision):
    waveforms = [
        make_utterance(9),
        make_utterance(9, seed=1),
        make_utterance(3),
        make_vowel(0.025),
        make_utterance(140),
    ]
    gpu_encoder, cpu_encoder = (build_encoder(model, device) for device in DEVICES)
    for waveform, from_batch in zip(waveforms, gpu_encoder.encode_batch(waveforms), strict=True):
        single = gpu_encoder.encode(waveform)
        for feature, expected in cpu_encoder.encode(waveform).items():
            errors = [compute_relative_error(actual[feature], expected) for actual in (single, from_batch)]
            assert max(errors) < (1e-4 if precision == "float32" else 1e-2)


@pytest.mark.parametrize("model", ["whisper", "WavLM-large"], indirect=True)
def test_features_do_not_depend_on_earlier_inputs(model):
    encoder, waveform = build_encoder(model, GPU), make_utterance(5)
    expected = build_encoder(model, GPU).encode(waveform)
    for vowel_count in (5, 9, 2):
        encoder.encode(make_utterance(vowel_count, seed=1))
    np.testing.assert_equal(encoder.encode(waveform), expected)


@pytest.mark.parametrize("model", ["whisper"], indirect=True)
def test_features_that_overflow_float16_are_computed_in_float32(model):
    encoders = [build_encoder(model, device) for device in DEVICES]
    for encoder in encoders:
        encoder.network.layers[1].fc2.bias.data += 1e6
    (_, actual), (_, expected) = (encoder.encode(make_utterance(4)).values() for encoder in encoders)
    assert compute_relative_error(actual, expected) < 1e-6


@pytest.mark.parametrize("model", ["whisper", "WavLM-large", "s3prl", "class"], indirect=True)
def test_adaptation_matches_the_cpu(model, precision):
    pairs, settings = make_examples(model, 6), AdaptSettings(epochs=3, rank=8, buzz=["kept"], learning_rate=3e-3)
    losses = []
    for device in DEVICES:
        trainer = AdapterTrainer(build_encoder(model, device), pairs, pairs[:2], settings, batch_size=3)
        trainer.train(lambda: None)
        losses.append([loss for loss, _ in trainer.losses])
    np.testing.assert_allclose(*losses, atol=2e-3 if precision == "float32" else 3e-2)

    encoders = [build_encoder(model, device) for device in DEVICES]
    encoders[0].encode(pairs[0].el)  # fills the caches that merging the adapter must clear
    actual, expected = (
        AdaptedEncoder(encoder, settings, trainer.to_tensors()).encode(pairs[0].el) for encoder in encoders
    )
    for feature in expected:
        assert compute_relative_error(actual[feature], expected[feature]) < (1e-4 if precision == "float32" else 1e-2)


@pytest.mark.parametrize("batch_size", [1, 3])
@pytest.mark.parametrize("model", ["whisper", "WavLM-large", "class"], indirect=True)
def test_adaptation_repeats_and_resumes_exactly(tmp_path, model, batch_size, precision):
    pairs, settings = make_examples(model, 6), AdaptSettings(epochs=3, rank=8)
    pairs[0] = pairs[0]._replace(el=np.tile(pairs[0].el, 20))  # long enough for attention to split its reductions
    uninterrupted, interrupted, resumed = (
        AdapterTrainer(build_encoder(model, GPU), pairs, [], settings, batch_size) for _ in range(3)
    )
    while not interrupted.step():
        pass
    save_torch_file(tmp_path / "state", interrupted.state_dict())
    resumed.load_state_dict(load_torch_file(tmp_path / "state"))
    for trainer in uninterrupted, resumed:
        trainer.train(lambda: None)
    assert resumed.losses == uninterrupted.losses
    torch.testing.assert_close(resumed.state_dict()["adapter"], uninterrupted.state_dict()["adapter"], rtol=0, atol=0)
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("reg", [1e-1, 1e-3, 1e-4, 1e-5, 1e-8])
@pytest.mark.parametrize(("dim", "k"), [(1024, 512), (8, 512), (80, 100), (80, 1), (96, 1100)])
def test_lle_matches_a_float64_solve(dim, k, reg, precision):
    arrays = make_lle_inputs(rows=1200, dim=dim, frames=8)
    output = elvc.lle_convert(*arrays, k=k, reg=reg, device=GPU)
    assert compute_max_row_error(output, compute_reference_lle(*arrays, k, reg)) < 1e-3


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_lle_needs_no_direct_solve_at_any_scale_and_repeats_exactly(monkeypatch, scale):
    monkeypatch.delattr(batched, "_solve_directly")
    arrays = [scale * array for array in make_lle_inputs(dim=1024, frames=300)]
    output = elvc.lle_convert(*arrays, device=GPU)
    assert compute_max_row_error(output, elvc.lle_convert(*arrays)) < 1e-3
    np.testing.assert_array_equal(elvc.lle_convert(*arrays, device=GPU), output)


@pytest.mark.parametrize("scale", [1e-5, 1e4])
def test_lle_solves_frames_outside_the_range_of_float16(scale):
    match_query, weight_query, match_set, weight_set, target_set = make_lle_inputs(rows=1400)
    match_set[:700, 0] += 100
    match_query[::2, 0] += 100
    weight_set[:700] *= min(scale, 1)
    weight_query[::2] *= scale
    arrays = match_query, weight_query, match_set, weight_set, target_set
    output = elvc.lle_convert(*arrays, k=700, device=GPU)
    assert compute_max_row_error(output, elvc.lle_convert(*arrays, k=700)) < 1e-3


@pytest.mark.parametrize("row_count", [600, 40_000])
def test_lle_ties_go_to_earlier_rows(row_count, precision):
    match_set, query = np.ones((row_count, 16)), np.ones((3, 16))
    output = elvc.lle_convert(query, query, match_set, match_set, np.eye(row_count, 600), device=GPU)
    np.testing.assert_allclose(output, [[1 / 512] * 512 + [0] * 88] * 3, atol=1e-6)


def test_knn_matches_the_cpu_across_batches(monkeypatch, precision):
    monkeypatch.setattr(batched, "_BATCH_BYTES", 20_000)
    match_query, _, match_set, _, target_set = make_lle_inputs()
    solvers = [Exemplars(match_set, None, target_set, device) for device in DEVICES]
    np.testing.assert_allclose(*(solver.convert(match_query, None, 8, 1) for solver in solvers), atol=1e-5)
    assert solvers[0].convert(match_query[:0], None, 8, 1).shape == (0, 30)


def test_gmm_training_matches_the_cpu_and_repeats_exactly():
    rng = np.random.default_rng(0)
    clusters = (rng.normal(size=(10_000, 24)) @ rng.normal(size=(24, 24)) + 5 * index for index in range(5))
    blocks = mixture.group_into_blocks(clusters)
    initial = mixture.initialise_mixture(blocks, 5, seed=0)
    actual, expected, repeated = (
        list(mixture.fit_mixture(blocks, initial, 4, 50, device))[-1] for device in (*DEVICES, GPU)
    )
    assert actual[1] == pytest.approx(expected[1], abs=1e-3)
    assert max(map(compute_relative_error, actual[0], expected[0])) < 1e-4
    np.testing.assert_equal(repeated, actual)


def build_tdnn_trainer(device):
    rng = np.random.default_rng(0)
    states = [np.repeat(rng.integers(6, size=30), 10) for _ in range(8)]
    mfccs = [(np.eye(40)[np.repeat(labels, 2)] + rng.normal(0, 0.3, (600, 40))).astype(np.float32) for labels in states]
    return TdnnTrainer(mfccs, states, 6, PhoneticSettings(tdnn_units=128), device), mfccs


def run_steps(trainer, step_count):
    for _ in range(step_count):
        trainer.step()
    return trainer.losses


def test_tdnn_training_and_posteriors_match_the_cpu(monkeypatch):
    # The two devices have different random number generators.
    monkeypatch.setattr("elvc.systems.gmm.acoustic_model.tdnn.DROPOUT", 0)
    (gpu_trainer, mfccs), (cpu_trainer, _) = map(build_tdnn_trainer, DEVICES)
    losses = (run_steps(trainer, 5) for trainer in (gpu_trainer, cpu_trainer))
    np.testing.assert_allclose(*losses, rtol=1e-2)

    tensors = cpu_trainer.network.to_tensors()
    networks = [Tdnn.from_tensors(tensors, PhoneticSettings(tdnn_units=128), device) for device in DEVICES]
    assert compute_relative_error(*(network.compute_log_likelihoods(mfccs[0]) for network in networks)) < 1e-5
    assert compute_relative_error(*(fit_pca(network, mfccs, 3)["mean"] for network in networks)) < 1e-5


def test_tdnn_training_repeats_and_resumes_exactly(tmp_path):
    uninterrupted, interrupted, resumed = (build_tdnn_trainer(GPU)[0] for _ in range(3))
    run_steps(interrupted, 4)
    save_torch_file(tmp_path / "state", interrupted.state_dict())
    resumed.load_state_dict(load_torch_file(tmp_path / "state"))
    assert run_steps(resumed, 8) == run_steps(uninterrupted, 12)
    np.testing.assert_equal(resumed.network.to_tensors(), uninterrupted.network.to_tensors())


def test_hifigan_matches_the_cpu(tmp_path, precision):
    path = small_models.save_hifigan(tmp_path / "generator.pt", humming_steps=10)
    vocoders = [HifiGanVocoder(device, path) for device in DEVICES]
    for frame_count in (1, 20, 150, 151, 1700):
        features = np.random.default_rng(frame_count).normal(0, 3, (frame_count, small_models.DIM)).astype(np.float32)
        error = compute_relative_error(*(vocoder.synthesise(features, 320 * frame_count) for vocoder in vocoders))
        assert error < (1e-4 if precision == "float32" else 1e-2)


def test_hifigan_input_that_overflows_float16_is_computed_in_float32(tmp_path):
    path = small_models.save_hifigan(tmp_path / "generator.pt")
    features = np.random.default_rng(0).normal(size=(100, small_models.DIM)).astype(np.float32)
    features[50] = 1e5
    waveforms = (HifiGanVocoder(device, path).synthesise(features, 32_000) for device in DEVICES)
    assert compute_relative_error(*waveforms) < 1e-3


def test_vocoder_training_matches_the_cpu_and_resumes_exactly(tmp_path):
    for index in range(6):
        write_wav(tmp_path / "data" / f"u{index}.wav", make_vowel(0.5, 120, index))
    settings = {"input": LOG_MEL_CLASS, "save_every": 2, "batch_size": 2, "segment_frames": 6, "held_out": 1}
    settings |= {"channels": 32, "discriminator_width": 128, "prematch": 2}

    def train_vocoder(name, device, steps, worker_count=0):
        (tmp_path / name).mkdir(exist_ok=True)
        conf = write_config(tmp_path / "conf.yaml", settings | {"steps": steps})
        loop.train_vocoder(plan_training(conf, tmp_path / "data", tmp_path / name), device, worker_count)
        return load_torch_file(tmp_path / name / "generator.pt")

    uninterrupted = train_vocoder("gpu", GPU, 6, worker_count=None)
    train_vocoder("resumed", GPU, 2)
    torch.testing.assert_close(train_vocoder("resumed", GPU, 6), uninterrupted, rtol=0, atol=0)
    train_vocoder("cpu", "cpu", 6)
    losses = ([*map(float, read_tsv(tmp_path / name / "losses.tsv")[-1].values())] for name in ("gpu", "cpu"))
    np.testing.assert_allclose(*losses, rtol=1e-2)


@pytest.mark.parametrize("kind", ["ctc", "whisper", "openai-whisper"])
def test_asr_matches_the_cpu(tmp_path, whisper_tiny, kind):
    path = tmp_path / "model"
    if kind == "ctc":
        small_models.save_ctc_model(path)
    else:
        small_models.save_whisper(path, whisper_tiny.path, stops_early=False)
    if kind == "openai-whisper":
        path = small_models.save_openai_whisper(tmp_path / "model.pt", path)
    actual, expected = (load_asr_model(path, "en", device).transcribe(make_utterance(8)) for device in DEVICES)
    assert actual == expected and len(set(expected)) > 5


def test_mosa_matches_the_cpu(tmp_path, whisper_tiny):
    small_models.save_whisper(tmp_path / "whisper", whisper_tiny.path)
    path = small_models.save_mosa_net(tmp_path / "mosa.pt")
    actual, expected = (
        MosaPredictor(path, tmp_path / "whisper", device).predict_scores(make_utterance(4)) for device in DEVICES
    )
    assert actual == pytest.approx(expected, abs=1e-4)


def compute_log_spectral_distance_db(actual, expected):
    """Compare log-mel spectra. WORLD's phase accumulates F0, so a negligible change in F0 shifts its pulses."""
    encoder = build_encoder(LOG_MEL_CLASS, "cpu")
    actual_spectra, expected_spectra = (
        next(iter(encoder.encode(waveform).values())) for waveform in (actual, expected)
    )
    return 10 / np.log(10) * np.abs(actual_spectra - expected_spectra).mean()


@pytest.mark.parametrize("name", ["lle_format_1", "correction_format_3", "lppp_format_1"])
def test_converter_matches_the_cpu_on_stored_models(name, precision):
    converters = [elvc.Converter.load(STORED / name, device, PRETRAINED) for device in DEVICES]
    waveforms = [converter.convert(make_vowel(0.5, 100), 16000) for converter in converters]
    assert compute_log_spectral_distance_db(*waveforms) < 0.1


@pytest.mark.parametrize("model", ["whisper"], indirect=True)
def test_converter_matches_the_cpu_with_an_encoder_and_hifigan(tmp_path, model, precision):
    generator = str(small_models.save_hifigan(tmp_path / "generator.pt", dim=384))
    frames = build_encoder(model, "cpu").encode(make_utterance(60, seed=1))
    (weight, weight_set), (match, match_set) = frames.items()
    vocoder = VocoderSpec(type="hifigan", model=generator, features=weight)
    spec = ExemplarSpec(match=match, weight=weight, vocoder=vocoder, k=512, reg=1e-3, rows="frame")
    models = {name: pretrained.locate_model(name, download=False) for name in spec.pretrained}
    model_directory.save_model(
        tmp_path / "lle", spec, {"match": match_set, "weight": weight_set, "target": weight_set}, models
    )
    converters = [elvc.Converter.load(tmp_path / "lle", device, spec.pretrained) for device in ("cuda:0", "cpu")]
    error = compute_relative_error(*(converter.convert(make_utterance(8), 16000) for converter in converters))
    assert error < (1e-4 if precision == "float32" else 1e-2)
