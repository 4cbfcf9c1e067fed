"""Ranking training pairs by how likely they are to be misread or mismatched, from their alignments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

SUSPECT_DEVIATIONS = 3.0


class RankedPair(NamedTuple):
    key: str
    dtw_cost: float  # the mean cosine distance along the path
    length_ratio: float  # EL over NL
    deviations: float  # the larger robust z-score of those two, within this speaker

    @property
    def is_suspect(self) -> bool:
        return self.deviations > SUSPECT_DEVIATIONS


def rank_pairs(keys: Sequence[str], alignments: Sequence[np.ndarray]) -> list[RankedPair]:
    """Rank one speaker's pairs by their (steps, 3) `alignments`, the largest outlier first."""
    costs = np.array([alignment[:, 2].mean() for alignment in alignments], float)
    ratios = np.array([(alignment[-1, 0] + 1) / (alignment[-1, 1] + 1) for alignment in alignments], float)
    # The minimum deviations prevent false positives in a corpus with very low variance.
    cost_z_scores = _compute_robust_z_scores(costs, min(0.02, 0.15 * float(np.median(costs))))
    deviations = np.maximum(cost_z_scores, np.abs(_compute_robust_z_scores(np.log(ratios), 0.1)))
    ranked = map(RankedPair, keys, costs.tolist(), ratios.tolist(), deviations.tolist())
    return sorted(ranked, key=lambda pair: -pair.deviations)


def _compute_robust_z_scores(values: np.ndarray, min_deviation: float) -> np.ndarray:
    offsets = values - np.median(values)
    return offsets / max(1.4826 * np.median(np.abs(offsets)), min_deviation, 1e-9)
