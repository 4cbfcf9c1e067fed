"""GMM2, which predicts F0 from any frame-level feature of the EL speech."""

from collections.abc import Iterable, Mapping

import numpy as np

from elvc.dsp.world_features import LOG_F0, VOICED
from elvc.errors import ElvcError
from elvc.io.tensors import Tensors
from elvc.specs import GmmSettings
from elvc.systems.gmm.mapping import GmmMapping, build_joint_frames, train_mapping


def estimate_f0_range_hz(utterances: Iterable[np.ndarray]) -> np.ndarray:
    """Return the F0s in Hz that are scaled to 0 and 1: the 1st and 99th percentiles, which exclude octave errors."""
    voiced_f0_hz = np.concatenate([np.exp(frames[frames[:, VOICED] > 0, LOG_F0]) for frames in utterances])
    if not len(voiced_f0_hz):
        raise ElvcError("the NL speech has no voiced frame; check the recordings")
    low_hz, high_hz = np.percentile(voiced_f0_hz, [1, 99])
    return np.array([low_hz, max(high_hz, low_hz + 1)])


def train_pitch(
    pairs: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]], range_hz: np.ndarray, settings: GmmSettings, device: str
) -> Tensors:
    """Train GMM2 on the voiced frames of `pairs`: (frames, dim) source features, NL WORLD frames and their DTW path."""

    def build_voiced_joint_frames(source: np.ndarray, nl: np.ndarray, path: np.ndarray) -> np.ndarray:
        scaled = np.interp(np.exp(nl[:, LOG_F0]), range_hz, [0, 1])[:, None]
        return build_joint_frames(source, scaled, path[nl[path[:, 1], VOICED] > 0])

    return train_mapping((build_voiced_joint_frames(*pair) for pair in pairs), settings, device) | {
        "range_hz": range_hz
    }


class PitchModel:
    def __init__(self, trained: Mapping[str, np.ndarray]) -> None:
        self._mapping, self._range_hz = GmmMapping(trained, 1), trained["range_hz"]

    def predict_f0_hz(self, source: np.ndarray) -> np.ndarray:
        """Predict F0 in Hz, (frames,), from (frames, dim) `source`. Unvoiced frames get a value too."""
        return np.interp(self._mapping(source)[:, 0], [0, 1], self._range_hz)
