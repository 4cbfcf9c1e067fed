"""The interface of a trained system. It takes and returns arrays, and knows nothing of directories or stages."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

import numpy as np

from elvc.encoders import Encoder, group_by_encoder, load_encoder
from elvc.pretrained import Pretrained
from elvc.specs import SystemSpec


class ConversionModel[SpecType: SystemSpec](ABC):
    """A subclass's constructor takes `(spec, tensors, device)`."""

    def __init__(self, spec: SpecType, device: str) -> None:
        self.spec, self.device = spec, device
        self.encoders: list[Encoder] = []

    def load_encoders(self, models: Mapping[str, Pretrained]) -> None:
        """Prepare for `extract_features`. The recipe converts stored features, and so does not call this."""
        groups = group_by_encoder(self.spec.source_features)
        self.encoders = [load_encoder(group, models, self.device) for group in groups]

    def extract_features(self, waveform: np.ndarray) -> Iterator[list[np.ndarray]]:
        """Yield the arguments of `convert` for consecutive windows of an EL waveform, which bounds the memory."""
        waveform = self._denoise_waveform(waveform)
        for outputs in zip(*(encoder.stream([waveform]) for encoder in self.encoders), strict=True):
            window = {feature: frames for _, features in outputs for feature, frames in features.items()}
            yield [window[feature] for feature in self.spec.source_features]

    @abstractmethod
    def convert(self, *features: np.ndarray) -> np.ndarray:
        """Map an EL utterance's (frames, dim) features to the vocoder's (frames, dim) features."""

    def _denoise_waveform(self, waveform: np.ndarray) -> np.ndarray:
        if not self.spec.denoise:
            return waveform
        from elvc.dsp.spectral_subtraction import remove_buzz

        return remove_buzz(waveform)[0]
