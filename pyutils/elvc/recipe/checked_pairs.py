"""Which pairs stage 3 checks for mismatched sentences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from elvc.corpus.audio_info import AudioInfo
from elvc.corpus.schema import Corpus, Pair
from elvc.grid import RATE_HZ
from elvc.recipe.run_options import Run

MIN_CHECKED_PAIRS, MIN_CHECKED_SECONDS = 6, 1.0  # fewer or shorter utterances cannot be told apart reliably


def select_checked_pairs(run: Run, corpus: Corpus, audio_info: Mapping[str, AudioInfo]) -> dict[str, list[Pair]]:
    """Return the complete pairs of each speaker who is checked in this run."""
    if not _needs_pair_check(run):
        return {}
    by_speaker = defaultdict(list)
    for pair in corpus.pairs:
        if pair.nl:
            by_speaker[pair.speaker].append(pair)
    return {
        speaker: pairs
        for speaker, pairs in by_speaker.items()
        if len(pairs) >= MIN_CHECKED_PAIRS
        and np.median([audio_info[pair.el.digest].n_samples for pair in pairs]) >= MIN_CHECKED_SECONDS * RATE_HZ
    }


def describe_unchecked_speakers(run: Run, corpus: Corpus, audio_info: Mapping[str, AudioInfo]) -> Iterator[str]:
    checked = select_checked_pairs(run, corpus, audio_info)
    unchecked = [speaker for speaker in corpus.speakers if speaker not in checked]
    if unchecked and _needs_pair_check(run):
        yield (
            f"Mismatched pairs cannot be detected for {', '.join(unchecked)}: that needs {MIN_CHECKED_PAIRS} pairs, "
            f"with a median length of {MIN_CHECKED_SECONDS:g} s."
        )


def _needs_pair_check(run: Run) -> bool:
    return bool(run.config.pair_check) and run.has_trained_system
