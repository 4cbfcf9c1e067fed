"""GMM1, which converts the spectrum, and a GMM for the excitation, which the paper does not specify.

All frames here are 5 ms WORLD frames in the columns of `elvc.dsp.world_features`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from elvc.dsp.dtw import find_dtw_path
from elvc.dsp.world_features import APERIODICITY_DB, VOICED
from elvc.io import tensors
from elvc.io.tensors import Tensors
from elvc.specs import GmmSettings
from elvc.systems.gmm.mapping import GmmMapping, build_joint_frames, train_mapping
from elvc.systems.gmm.mlpg import append_deltas

ORDER = 24
ALIGNMENT_ITERATIONS = 10  # a mixture that only serves the next DTW pass need not converge
CEPSTRA, WITH_ENERGY = slice(1, ORDER + 1), slice(ORDER + 1)
EXCITATION = [0, APERIODICITY_DB, VOICED]  # c0 is the energy

FramePair = Callable[[], tuple[np.ndarray, np.ndarray]]  # reads a pair's EL and NL frames; hours do not fit in memory


def train_spectrum(
    pairs: Sequence[FramePair], settings: GmmSettings, device: str = "cpu"
) -> tuple[Tensors, list[np.ndarray]]:
    """Return both GMMs and each pair's final DTW path. Each pass aligns the previous pass's conversion."""

    def generate_joint_frames(source: slice, target: slice | list[int]) -> Iterator[np.ndarray]:
        for load_pair, path in zip(pairs, paths, strict=True):
            el, nl = load_pair()
            yield build_joint_frames(el[:, source], nl[:, target], path)

    alignment_settings = settings.model_copy(update={"iterations": min(settings.iterations, ALIGNMENT_ITERATIONS)})
    spectrum: Tensors = {}
    mapping = None
    for pass_settings in [alignment_settings] * (settings.dtw_passes - 1) + [settings]:
        paths = [align_frames(*load_pair(), mapping) for load_pair in pairs]
        spectrum = train_mapping(
            generate_joint_frames(CEPSTRA, CEPSTRA), pass_settings, device, initial_tensors=spectrum
        )
        mapping = GmmMapping(spectrum, ORDER)
    assert mapping
    loaded_pairs = (load_pair() for load_pair in pairs)
    variances = np.mean(
        [(nl[:, CEPSTRA].var(axis=0), mapping(el[:, CEPSTRA]).var(axis=0)) for el, nl in loaded_pairs], axis=0
    )
    trained = tensors.nest_tensors(
        spectrum=spectrum, excitation=train_mapping(generate_joint_frames(WITH_ENERGY, EXCITATION), settings, device)
    )
    return trained | {"variance_gain": np.sqrt(variances[0] / variances[1].clip(min=1e-10))}, paths


class SpectrumModel:
    def __init__(self, trained: Mapping[str, np.ndarray]) -> None:
        self._cepstra = GmmMapping(tensors.select_tensors(trained, "spectrum"), ORDER)
        self._excitation = GmmMapping(tensors.select_tensors(trained, "excitation"), len(EXCITATION))
        self._variance_gain = trained["variance_gain"]

    def convert_cepstra(self, el: np.ndarray) -> np.ndarray:
        """Return the converted c1 to c24, (frames, 24), which the paper calls CVMCC."""
        return self._cepstra(el[:, CEPSTRA])

    def convert_excitation(self, el: np.ndarray) -> np.ndarray:
        """Return the converted `EXCITATION` columns, (frames, 3)."""
        return self._excitation(el[:, WITH_ENERGY])

    def apply_gv_postfilter(self, cepstra: np.ndarray) -> np.ndarray:
        """Apply the global-variance postfilter to (frames, 24) `cepstra`. It reduces over-smoothing and raises MCD."""
        return cepstra.mean(axis=0) + self._variance_gain * (cepstra - cepstra.mean(axis=0))


def align_frames(el: np.ndarray, nl: np.ndarray, mapping: GmmMapping | None) -> np.ndarray:
    """Return the (steps, 2) DTW path of `el` and `nl`.

    Energy is included so that pauses align. Without `mapping`, the cepstra are mean-normalised.
    """

    def build_alignment_features(frames: np.ndarray, cepstra: np.ndarray) -> np.ndarray:
        energy = (frames[:, :1] - frames[:, 0].mean()) / (frames[:, 0].std() + 1e-6)
        return append_deltas(np.hstack([energy, cepstra if mapping else cepstra - cepstra.mean(axis=0)]))

    source = mapping(el[:, CEPSTRA]) if mapping else el[:, CEPSTRA]
    return find_dtw_path(
        build_alignment_features(el, source), build_alignment_features(nl, nl[:, CEPSTRA]), "euclidean"
    ).astype(np.int32)
