"""From per-utterance scores to means and intervals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from elvc.metrics.scorers import SCORERS

Scores = Mapping[str, Any]
RESAMPLE_COUNT = 10_000


_RUNAWAY_RATE_PCT = 200
_MEASURED_COLUMNS = {key: column for scorer in SCORERS for key, column in scorer.columns.items()}
COLUMNS = dict(sorted(_MEASURED_COLUMNS.items(), key=lambda item: item[1].position))
# An ASR model that loops can give one utterance an error rate of thousands. These rates also have a capped form.
_LOOP_FLAGS = {key: column.loop_flag for key, column in COLUMNS.items() if column.loop_flag}
COLUMNS |= {f"capped_{key}": COLUMNS[key]._replace(is_always_shown=False) for key in _LOOP_FLAGS}


class Mean(NamedTuple):
    value: float | None
    utterance_count: int  # on which the metric is defined


def list_columns(utterances: Iterable[Scores]) -> list[str]:
    """Return the fixed columns, the others that were measured, and the capped form of any rate with a loop."""
    rows = list(utterances)
    measured = {key for scores in rows for key in scores}
    measured |= {f"capped_{key}" for key in _LOOP_FLAGS if count_loops(rows, key)}
    return [key for key, column in COLUMNS.items() if column.is_always_shown or key in measured]


def get_score(scores: Scores, key: str) -> Any:
    """Return an utterance's score, or None. A capped error rate is at most 100%."""
    value = scores.get(key.removeprefix("capped_"))
    return min(value, 100.0) if value is not None and key.startswith("capped_") else value


def count_loops(utterances: Iterable[Scores], key: str) -> int:
    """Count the utterances whose transcript repeats itself or runs on, if `key` is an error rate."""
    if key not in _LOOP_FLAGS:
        return 0
    return sum(
        bool(scores.get(_LOOP_FLAGS[key])) or (scores.get(key) or 0) >= _RUNAWAY_RATE_PCT for scores in utterances
    )


def describe_loops(utterances: Sequence[Scores]) -> Iterator[str]:
    if any(count_loops(utterances, key) for key in _LOOP_FLAGS):
        yield (
            "The ASR model loops or runs on in some transcripts, which can dominate an error rate. The capped rate "
            "counts each utterance as at most 100%."
        )


def describe_bandwidth(utterances: Sequence[Scores]) -> Iterator[str]:
    if bandwidths_hz := [scores["bandwidth_hz"] for scores in utterances if scores.get("bandwidth_hz")]:
        yield (
            "Some references are band-limited, so MCD covers only their band (median 0 to "
            f"{np.median(bandwidths_hz):.0f} Hz) and cannot be compared with full-band figures."
        )


def compute_mean(utterances: Sequence[Scores], key: str) -> Mean:
    """Average over the utterances on which the metric is defined."""
    totals = [_compute_totals(scores, key) for scores in utterances if get_score(scores, key) is not None]
    return Mean(float(np.divide(*np.sum(totals, axis=0))) if totals else None, len(totals))


def compute_bootstrap_interval(
    utterances: Sequence[Scores], key: str, baseline: Sequence[Scores] | None = None
) -> list[float] | None:
    """Return the mean, or its paired difference from `baseline`, then the ends of its 95% interval.

    Sentences are resampled, with all their speakers and takes, because those are not independent.
    Both systems list the same utterances in the same order; those that either lacks are dropped.
    """
    systems = [utterances] if baseline is None else [utterances, baseline]
    shared = [rows for rows in zip(*systems, strict=True) if all(get_score(scores, key) is not None for scores in rows)]
    by_sentence: dict[str, Any] = {}
    for rows in shared:
        sentence = rows[0].get("sentence", rows[0]["id"])
        by_sentence[sentence] = by_sentence.get(sentence, 0) + np.array([_compute_totals(row, key) for row in rows])
    if (n := len(by_sentence)) < 2:
        return None
    counts = np.vstack([np.ones(n), np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), RESAMPLE_COUNT)])
    totals = np.tensordot(counts, np.array(list(by_sentence.values())), 1)  # (draws, systems, 2)
    draws = (totals[..., 0] / totals[..., 1]) @ [1, -1][: len(systems)]
    return [float(draws[0]), *map(float, np.percentile(draws[1:], [2.5, 97.5]))]


def _compute_totals(scores: Scores, key: str) -> tuple[float, float]:
    """Return an utterance's terms of the mean's numerator and denominator."""
    weight = scores[count] if (count := COLUMNS[key].pooled_by) else 1
    return weight * get_score(scores, key), weight
