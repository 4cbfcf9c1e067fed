"""The assignment of sentences and systems to listeners. The key records it, and is hidden from listeners."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Literal

from elvc.errors import ElvcError
from elvc.io.text import normalise_sentence
from elvc.specs import Spec

FORMAT = 1  # of the key and of answer files
Kind = Literal["ab", "mos", "transcribe"]


class Item(Spec):
    """A test utterance that every system has."""

    speaker: str
    sentence: str
    text: str | None
    group: str

    @property
    def words(self) -> str:
        """Equal for items that a listener would recognise as the same sentence."""
        return normalise_sentence(self.text) or self.sentence


class Trial(Spec):
    item: Item
    systems: tuple[str, ...]  # A then B, or the one to rate or transcribe


class Key(Spec):
    format: int = FORMAT
    test: str  # random, so that answers to another test are detected
    kind: Kind
    systems: tuple[str, ...]
    lang: str | None  # of the speech
    notes: tuple[str, ...]
    trials: dict[str, tuple[Trial, ...]]  # by listener, in order


def assign_trials(
    kind: Kind, items: Sequence[Item], systems: Sequence[str], listeners: int, trials: int, seed: int
) -> dict[str, tuple[Trial, ...]]:
    """Assign each listener's trials, in random order.

    Systems, A/B order and speakers are balanced by round robin, and sentences are balanced across listeners.
    """
    sentence_count = min(len({item.words for item in items}), len({item.sentence for item in items}))
    if trials > sentence_count:
        raise ElvcError(
            f"--trials {trials} exceeds the {sentence_count} distinct test sentences; "
            f"use --trials {sentence_count} or fewer"
        )
    conditions = [tuple(systems), tuple(systems[::-1])] if kind == "ab" else [(system,) for system in systems]
    if kind != "ab" and trials < len(conditions):
        raise ElvcError(
            f"--trials {trials} is fewer than the {len(conditions)} systems that each listener must hear; "
            f"use --trials {len(conditions)} or more"
        )
    speakers = list(dict.fromkeys(item.speaker for item in items))
    # Any slice is balanced in conditions, and nearly so in speakers; one cycle has each combination once.
    schedule = cycle(
        (condition, speakers[(offset + index) % len(speakers)])
        for offset in range(len(speakers))
        for index, condition in enumerate(conditions)
    )
    rng = random.Random(seed)
    presentation_counts = Counter[tuple]()
    assignments = {}
    for listener in range(1, listeners + 1):
        available, listener_trials = rng.sample(list(items), len(items)), []
        for condition, speaker in islice(schedule, trials):
            if not available:
                raise ElvcError(
                    f"--trials {trials} would repeat a sentence, because the speakers' sentences overlap; "
                    "use fewer trials"
                )
            costs = [
                (item.speaker != speaker, presentation_counts[item, condition], presentation_counts[item,])
                for item in available
            ]
            selected = available[costs.index(min(costs))]
            presentation_counts.update([(selected, condition), (selected,)])
            available = [
                item for item in available if item.words != selected.words and item.sentence != selected.sentence
            ]
            listener_trials.append(Trial(item=selected, systems=condition))
        assignments[f"{listener:02}"] = tuple(rng.sample(listener_trials, len(listener_trials)))
    return assignments
