"""Phone recognition with a bigram, for evaluating each acoustic model."""

from collections.abc import Callable, Sequence

import jiwer
import numpy as np

from elvc.systems.gmm.acoustic_model.graphs import SILENCE_ID, build_bigram_graph
from elvc.systems.gmm.acoustic_model.hmm import Hmm
from elvc.systems.gmm.acoustic_model.viterbi import extract_phone_sequence, find_viterbi_path

GMM_BIGRAM_WEIGHT = 7.0
TDNN_BIGRAM_WEIGHT = 3.0
BEAM_PER_WEIGHT = 16


class PhoneDecoder:
    def __init__(
        self, hmm: Hmm, training_paths: Sequence[np.ndarray], network: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> None:
        """Build the decoding graph. If given, `network` computes the log-likelihoods instead of the GMMs.

        The bigram is estimated from the training alignments, so it models silences too.
        """
        weight = TDNN_BIGRAM_WEIGHT if network else GMM_BIGRAM_WEIGHT
        self._graph = build_bigram_graph(list(map(extract_phone_sequence, training_paths)), len(hmm.tying), weight)
        self._arc_states, self._loop_probs = hmm.tying[tuple(self._graph.triphones.T)], hmm.loop_probs
        self._beam, states = BEAM_PER_WEIGHT * weight, np.arange(len(hmm.loop_probs))
        self._compute_scores = network or (lambda mfcc: hmm.compute_log_likelihoods(hmm.compute_features(mfcc), states))

    def decode(self, mfcc: np.ndarray) -> list[int]:
        """Return the phone ids recognised in (frames, dim) `mfcc`, without silences."""
        scores = self._compute_scores(mfcc)
        for beam in (self._beam, np.inf):  # the beam may have pruned every path that ends a phone
            if (path := find_viterbi_path(self._graph, self._arc_states, scores, self._loop_probs, beam)) is not None:
                return [phone for phone in extract_phone_sequence(path).tolist() if phone != SILENCE_ID]
        return []


def count_errors(references: Sequence[list[str]], hypotheses: Sequence[list[str]]) -> dict[str, int]:
    """Count the edit operations and the reference phones, over all utterances."""
    pairs = [(" ".join(ref), " ".join(hyp)) for ref, hyp in zip(references, hypotheses, strict=True) if ref]
    edits = [jiwer.process_words(ref, hyp) for ref, hyp in pairs]
    errors = sum(edit.substitutions + edit.deletions + edit.insertions for edit in edits)
    return {"errors": errors, "phones": sum(map(len, references))}
