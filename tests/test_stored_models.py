"""Test that models of every kind and released format convert as they did in the release that wrote them.

Each was trained on synthetic vowels by that release, which also wrote its `converted.npy`. Never regenerate them.
"""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from helpers import ROOT

import elvc
from elvc.systems import model_directory
from elvc.vocoders.world import WorldVocoder

STORED = ROOT / "tests/stored"
PRETRAINED = [STORED / "bands.py", STORED / "whisper"]
MODELS = sorted(path.parent.name for path in STORED.glob("*/model.yaml"))
TOLERANCE = 2e-3
UNUSED_IN_CONVERSION = ("tdnn.log_priors", "num_batches_tracked")
UNUSED_BY_KIND = {"cvmcc": ("variance_gain",), "lora": ("adapter.dims",)}


@pytest.fixture
def compute_error(monkeypatch):
    """Return a function that gives the maximum difference between a converter's vocoder input and `converted.npy`."""
    captured = []

    def capture_features(_vocoder, features, length):
        captured.append(features)
        return np.zeros(length)

    monkeypatch.setattr(WorldVocoder, "synthesise", capture_features)

    def compute_max_error(converter, name):
        converter.convert(*soundfile.read(STORED / "input.flac"))
        return np.abs(captured.pop() - np.load(STORED / name / "converted.npy")).max()

    return compute_max_error


def test_stored_models_cover_every_format():
    assert {int(name[-1]) for name in MODELS} == set(range(1, model_directory.FORMAT + 1))


@pytest.mark.parametrize("name", MODELS)
def test_stored_model_gives_its_stored_features(compute_error, name):
    assert compute_error(elvc.Converter.load(STORED / name, pretrained=PRETRAINED), name) < TOLERANCE


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_stored_model_output_depends_on_every_tensor(compute_error, name):
    model, rng = model_directory.read_model(STORED / name), np.random.default_rng(0)
    unused = UNUSED_IN_CONVERSION + UNUSED_BY_KIND.get(name.partition("_")[0], ())
    undetected = []
    for key, tensor in model.tensors.items():
        if key.endswith(unused):
            continue
        noise = (np.exp(3 * rng.normal(size=tensor.shape)).clip(max=50) + 1e-3).astype(tensor.dtype)
        if key.endswith(".weights"):  # mixture weights have little effect unless they are extreme
            noise = 10.0 ** -rng.uniform(0, 300, tensor.shape)
        try:
            converter = elvc.Converter(replace(model, tensors=model.tensors | {key: noise}), "cpu", PRETRAINED)
            error = compute_error(converter, name)
        except (ValueError, RuntimeError):
            continue
        if error < TOLERANCE:
            undetected.append(key)
    assert undetected == []
