"""A whole system of the F0 paper: EL features to the WORLD vocoder's."""

from collections.abc import Iterator, Mapping

import numpy as np

from elvc.dsp.mfcc import compute_centred_mfcc
from elvc.dsp.world_features import LOG_F0, stack_frames, unstack_frames
from elvc.errors import ElvcError
from elvc.io import tensors
from elvc.specs import GmmSpec
from elvc.systems.base import ConversionModel
from elvc.systems.gmm.acoustic_model.posteriors import PosteriorModel
from elvc.systems.gmm.pitch import PitchModel
from elvc.systems.gmm.spectrum import CEPSTRA, EXCITATION, SpectrumModel


class GmmModel(ConversionModel[GmmSpec]):
    def __init__(self, spec: GmmSpec, trained: Mapping[str, np.ndarray], device: str = "cpu") -> None:
        super().__init__(spec, device)
        try:
            self._spectrum = SpectrumModel(trained)
            self._pitch = PitchModel(tensors.select_tensors(trained, "pitch"))
            self._posteriors = PosteriorModel(trained, spec.phonetic, device) if spec.uses_posteriors else None
        except (KeyError, RuntimeError, ValueError) as error:
            raise ElvcError(f"the model's tensors do not fit its settings ({error}); build it again") from error

    def extract_features(self, waveform: np.ndarray) -> Iterator[list[np.ndarray]]:
        """Yield the whole utterance as one window, because parameter generation couples its frames."""
        waveform = self._denoise_waveform(waveform)
        mfcc = [compute_centred_mfcc(waveform, "mfcc_hires")] if self.spec.uses_posteriors else []
        yield [*self.encoders[0].encode(waveform).values(), *mfcc]

    def convert(self, *features: np.ndarray) -> np.ndarray:
        """Convert rows of WORLD features. A system that uses posteriors also takes high-resolution MFCCs."""
        el = unstack_frames(features[0])
        cepstra = self._spectrum.convert_cepstra(el)
        source = self._posteriors.compute_lppp(features[1])[: len(el)] if self._posteriors else cepstra
        frames = np.zeros_like(el)
        frames[:, CEPSTRA] = self._spectrum.apply_gv_postfilter(cepstra) if self.spec.global_variance else cepstra
        frames[:, EXCITATION] = self._spectrum.convert_excitation(el)
        frames[:, LOG_F0] = np.log(self._pitch.predict_f0_hz(source))
        return stack_frames(frames, len(features[0]))
