"""Finding pairs whose two recordings are of different sentences, at a cost linear in the number of pairs.

Each EL utterance is aligned with its own NL utterance and with a fixed number of others. Some utterances align well
with everything, so each cost is taken relative to its row's and its column's medians, and divided by the robust
deviation of all costs. That score is near 0 for different sentences, and about -10 for the same sentence.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from elvc.dsp.dtw import find_dtw_path, normalise_rows

COHORT_SIZE = 24  # NL utterances that each EL utterance is compared with
SHORTLIST_SIZE = 12  # additional NL utterances for a suspect pair, chosen by their mean features
CLEAR_MATCH_SCORE = -4.5
_SUSPECT_SCORE = -6.0
_MISMATCH_RATIO = 0.3  # of the typical score; the worst correct pair of real speech has about 0.4
_BETTER_MARGIN = 3.0  # by which another utterance must beat a suspect pair's own
_TYPICAL_MARGIN = 5.5  # with no better utterance, a pair must be this much worse than the speaker's typical match
_SUMMARY_PARTS = 3


class Mismatch(NamedTuple):
    pair_index: int
    score: float
    partner_index: int | None  # the pair whose NL utterance clearly matches this EL utterance


class PairCheck(NamedTuple):
    typical_score: float  # the median of each EL utterance's best score
    mismatches: list[Mismatch]

    @property
    def is_conclusive(self) -> bool:
        return self.typical_score < CLEAR_MATCH_SCORE


def standardise_utterances(utterances: Iterable[np.ndarray]) -> list[np.ndarray]:
    """Return every second frame of each (frames, dim), standardised over all of them and of length 1, in float16."""
    subsampled = [frames[::2].astype(np.float16) for frames in utterances]
    sample = np.concatenate(subsampled[:: 1 + len(subsampled) // 200], dtype=np.float32)
    mean, deviation = sample.mean(axis=0), sample.std(axis=0) + 1e-6
    return [normalise_rows((frames - mean) / deviation).astype(np.float16) for frames in subsampled]


def compute_dtw_cost(el_frames: np.ndarray, nl_frames: np.ndarray) -> float:
    """Return the mean cosine distance along the DTW path."""
    path = find_dtw_path(el_frames, nl_frames, "cosine")
    return float(
        1 - np.vdot(el_frames[path[:, 0]].astype(np.float32), nl_frames[path[:, 1]].astype(np.float32)) / len(path)
    )


def find_mismatches(
    el: Sequence[np.ndarray],
    nl: Sequence[np.ndarray],
    compute_cost: Callable[[np.ndarray, np.ndarray], float] = compute_dtw_cost,
) -> PairCheck:
    """Check pair i, which is `el[i]` with `nl[i]`. Both lists come from `standardise_utterances`."""
    pair_count = len(el)
    rows = np.arange(pair_count)[:, None]
    columns = (rows + _choose_offsets(pair_count)) % pair_count  # the first is each pair's own
    costs = np.array([[compute_cost(el[row], nl[column]) for column in columns[row]] for row in range(pair_count)])
    row_effects, column_effects = _fit_effects(costs, columns)
    residuals = costs - row_effects[:, None] - column_effects[columns]
    deviation = max(1.4826 * np.median(np.abs(residuals)), 0.5 * residuals[:, 1:].std(), 1e-6)
    scores = [
        dict(zip(*row, strict=True)) for row in zip(columns.tolist(), (residuals / deviation).tolist(), strict=True)
    ]

    suspect_rows = [row for row in range(pair_count) if scores[row][row] > _SUSPECT_SCORE]
    nl_summaries = np.stack([_summarise_utterance(frames) for frames in nl])
    for row in suspect_rows:
        for column in np.argsort(-nl_summaries @ _summarise_utterance(el[row]))[:SHORTLIST_SIZE].tolist():
            if column not in scores[row]:
                residual = compute_cost(el[row], nl[column]) - row_effects[row] - column_effects[column]
                scores[row][column] = float(residual / deviation)

    typical_score = float(np.median([min(row_scores.values()) for row_scores in scores]))
    mismatches = []
    for row in suspect_rows:
        score, (best_score, best_column) = scores[row][row], min((value, key) for key, value in scores[row].items())
        has_partner = best_score < min(CLEAR_MATCH_SCORE, score - _BETTER_MARGIN)
        # If that NL utterance matches its own EL utterance too, the sentence may simply be repeated.
        is_displaced = has_partner and scores[best_column][best_column] > best_score + _BETTER_MARGIN
        if is_displaced or score > max(_MISMATCH_RATIO * typical_score, typical_score + _TYPICAL_MARGIN):
            mismatches.append(Mismatch(row, score, best_column if has_partner else None))
    return PairCheck(typical_score, mismatches)


def _choose_offsets(pair_count: int) -> np.ndarray:
    """Return 0, the nearest neighbours, where a shifted list puts the partner, and an even spread of the rest."""
    if pair_count <= COHORT_SIZE:
        return np.arange(pair_count)
    return np.array([0, 1, 2, -1, -2, *np.linspace(3, pair_count - 3, COHORT_SIZE - 5).round()], np.int64)


def _fit_effects(costs: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fit a cost for each EL and each NL utterance by median polish. Every column occurs equally often."""
    by_column = np.argsort(columns, axis=None, kind="stable").reshape(costs.shape)
    column_effects = np.zeros(len(costs))
    for _ in range(3):
        row_effects = np.median(costs - column_effects[columns], axis=1)
        column_effects = np.median((costs - row_effects[:, None]).ravel()[by_column], axis=1)
    return row_effects, column_effects


def _summarise_utterance(frames: np.ndarray) -> np.ndarray:
    """Return the mean features of the beginning, the middle and the end, as one vector of length 1."""
    parts = np.array_split(frames.astype(np.float32), _SUMMARY_PARTS)
    return normalise_rows(np.concatenate([part.sum(axis=0) for part in parts])[None])[0]
