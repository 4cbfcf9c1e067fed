"""EL speech in, natural speech out, from a model directory."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from elvc.compute.devices import check_device
from elvc.dsp import audio
from elvc.dsp.vad import detect_speech, gate_pauses
from elvc.errors import add_error_context
from elvc.systems import load_model, model_directory
from elvc.vocoders import load_vocoder


class Converter:
    """The recipe's path from a test recording to converted speech, in memory."""

    def __init__(self, model: model_directory.StoredModel, device: str, supplied: Sequence[Path] = ()) -> None:
        with add_error_context(model.directory):
            self._model = load_model(model.spec, model.tensors, device)
        pretrained = model.locate_pretrained(supplied)
        with add_error_context(model.directory):
            self._model.load_encoders(pretrained)
        self._vocoder = load_vocoder(model.spec.vocoder, pretrained, device)

    @classmethod
    def load(
        cls, model_dir: str | PathLike[str], device: str = "cpu", pretrained: Sequence[str | PathLike[str]] = ()
    ) -> "Converter":
        """Open a model directory, downloading the published models that it names unless they are cached.

        `pretrained` gives the paths of any others: local weights from another machine, or a class's file.
        """
        return cls(
            model_directory.read_model(Path(model_dir)), check_device(device), [Path(path) for path in pretrained]
        )

    def convert(self, waveform: ArrayLike, rate: float) -> np.ndarray:
        """Convert (samples,) or (samples, channels) at `rate` Hz to float32 (samples,) at 16 kHz, equally long."""
        source = audio.convert_to_mono_16k(waveform, rate)
        is_speech = detect_speech(source)
        if not is_speech.any():
            return np.zeros_like(source)
        converted = [self._model.convert(*features) for features in self._model.extract_features(source)]
        return gate_pauses(self._vocoder.synthesise(np.concatenate(converted), len(source)), is_speech)
