"""Monophone and triphone HMM-GMMs, trained by Viterbi re-estimation on Kaldi's schedules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from elvc.dsp.mfcc import add_deltas
from elvc.errors import ElvcError
from elvc.io.tensors import Tensors
from elvc.systems.gmm.acoustic_model import gaussians, tree
from elvc.systems.gmm.acoustic_model.gaussians import Gaussians
from elvc.systems.gmm.acoustic_model.graphs import SILENCE_ID, Graph, Transcript, build_transcript_graph
from elvc.systems.gmm.acoustic_model.viterbi import STATES, find_viterbi_path

_MONO_REALIGN_ITERATIONS = {*range(1, 11), 12, 14, 16, 18, 20, 23, 26, 29, 32, 35, 38}
_TRI_REALIGN_ITERATIONS = {10, 20, 30}


@dataclass(frozen=True)
class Hmm:
    tying: np.ndarray  # the tied state of each (left, centre, right, position)
    loop_probs: np.ndarray  # (tied states,)
    densities: Gaussians
    scaling: np.ndarray  # (2, 39): the speaker's feature mean and deviation

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> "Hmm":
        densities = Gaussians(*(tensors[name] for name in Gaussians._fields))
        return cls(tensors["tying"], tensors["loop_probs"], densities, tensors["scaling"])

    def to_tensors(self) -> Tensors:
        return {"tying": self.tying, "loop_probs": self.loop_probs, "scaling": self.scaling, **self.densities._asdict()}

    def compute_features(self, mfcc: np.ndarray) -> np.ndarray:
        """Return the standardised (frames, 39) MFCCs with deltas."""
        return ((add_deltas(mfcc) - self.scaling[0]) / self.scaling[1]).astype(np.float32)

    def get_tied_states(self, path: np.ndarray) -> np.ndarray:
        """Return the tied state of each frame of a (frames, 4) Viterbi `path`."""
        return self.tying[tuple(path.T)]

    def compute_log_likelihoods(self, features: np.ndarray, states: np.ndarray) -> np.ndarray:
        return gaussians.compute_log_likelihoods(self._linear_form, self.densities.starts, features, states)

    def align(self, features: np.ndarray, graph: Graph) -> np.ndarray:
        """Return the (frames, 4) Viterbi path through a transcript's `graph`; the utterance must pass `can_align`."""
        used_states, arc_states = np.unique(self.tying[tuple(graph.triphones.T)], return_inverse=True)
        scores = self.compute_log_likelihoods(features, used_states)
        path = find_viterbi_path(graph, arc_states.reshape(-1, STATES), scores, self.loop_probs[used_states])
        assert path is not None
        return path

    @cached_property
    def _linear_form(self) -> np.ndarray:
        return self.densities.compute_linear_form()


def can_align(frame_count: int, words: Transcript) -> bool:
    return bool(words) and frame_count >= STATES * sum(map(len, words))


def train_monophones(
    mfccs: Sequence[np.ndarray], transcripts: Sequence[Transcript], phone_count: int, gaussian_count: int
) -> tuple[Hmm, list[np.ndarray]]:
    """Train from a flat start. Return the model and its alignments; every utterance must pass `can_align`."""
    if not mfccs:
        raise ElvcError("no training utterance has a transcript that fits its audio; check `text`")
    sample = np.concatenate([add_deltas(mfcc) for mfcc in mfccs[:: 1 + len(mfccs) // 500]])
    scaling = np.stack([sample.mean(axis=0), sample.std(axis=0) + 1e-6])
    start = _build_flat_start(tree.build_monophone_tying(phone_count), scaling)
    paths = [_build_uniform_alignment(len(mfcc), words) for mfcc, words in zip(mfccs, transcripts, strict=True)]
    return _run_viterbi_training(
        start,
        list(map(start.compute_features, mfccs)),
        transcripts,
        paths,
        gaussian_count,
        40,
        _MONO_REALIGN_ITERATIONS,
    )


def train_triphones(
    mono: Hmm,
    mfccs: Sequence[np.ndarray],
    transcripts: Sequence[Transcript],
    paths: list[np.ndarray],
    leaf_count: int,
    gaussian_count: int,
) -> tuple[Hmm, list[np.ndarray]]:
    """Train from the monophone alignments `paths`. Return the model and its alignments."""
    features = list(map(mono.compute_features, mfccs))
    tying = tree.build_triphone_tying(zip(features, paths, strict=True), len(mono.tying), leaf_count)
    return _run_viterbi_training(
        _build_flat_start(tying, mono.scaling),
        features,
        transcripts,
        paths,
        gaussian_count,
        35,
        _TRI_REALIGN_ITERATIONS,
    )


def _build_flat_start(tying: np.ndarray, scaling: np.ndarray) -> Hmm:
    state_count = tying.max() + 1
    return Hmm(tying, np.full(state_count, 0.75), Gaussians.build_flat_start(state_count, scaling.shape[1]), scaling)


def _run_viterbi_training(
    model: Hmm,
    features: list[np.ndarray],
    transcripts: Sequence[Transcript],
    paths: list[np.ndarray],
    gaussian_count: int,
    iterations: int,
    realign_iterations: Collection[int],
) -> tuple[Hmm, list[np.ndarray]]:
    """Re-estimate `model`. The number of Gaussians grows linearly until ten iterations before the end."""
    graphs = list(map(build_transcript_graph, transcripts))
    rng = np.random.default_rng(0)
    state_count = len(model.loop_probs)

    for iteration in range(iterations):
        if iteration in realign_iterations:
            paths = list(map(model.align, features, graphs))
        states = list(map(model.get_tied_states, paths))
        densities, counts = gaussians.reestimate_gaussians(model.densities, zip(features, states, strict=True))
        if 0 < iteration <= iterations - 10:
            target_count = state_count + (gaussian_count - state_count) * iteration // (iterations - 10)
            densities = gaussians.split_gaussians(densities, counts, target_count, rng)
        model = replace(model, densities=densities, loop_probs=_estimate_loop_probs(states, state_count))
    return model, list(map(model.align, features, graphs))


def _estimate_loop_probs(states: list[np.ndarray], state_count: int) -> np.ndarray:
    frames = np.concatenate(states)
    loops = np.bincount(frames[1:][frames[1:] == frames[:-1]], minlength=state_count)
    return (loops + 3) / (np.bincount(frames, minlength=state_count) + 4)


def _build_uniform_alignment(frame_count: int, words: Transcript) -> np.ndarray:
    """Build a (frames, 4) path in which all states have equal duration, with a silence at each end."""
    phones = np.pad([phone for word in words for phone in word], 1, constant_values=SILENCE_ID)
    index, position = np.divmod(np.arange(frame_count) * STATES * len(phones) // frame_count, STATES)
    return np.column_stack([phones[index]] * 3 + [position])
