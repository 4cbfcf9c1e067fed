"""Tables about the recordings themselves: each speaker's device, and the pairs that align badly."""

from collections.abc import Iterator, Sequence

import numpy as np

from elvc.corpus.pair_ranking import RankedPair, rank_pairs
from elvc.io.tables import Rows
from elvc.recipe.artifact import Artifact
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.exemplar import ExemplarPlan

BUZZ_DEFINITION = "Buzz is the steady sound's power, relative to all sound while the device is on. Both are medians."


def build_buzz_rows(exp: Experiment) -> Rows:
    """Build the medians over each speaker's recordings. There is only a header if no system removed the buzz."""
    rows: list[Sequence[object]] = [["Speaker", "Device pitch (Hz)", "Buzz (dB)"]]
    for speaker in exp.corpus.speakers:
        outputs = [exp.get_buzz(pair) for pair in exp.corpus.pairs if pair.speaker == speaker]
        if all(output.is_up_to_date() for output in outputs):
            medians = np.median([list(output.read_json().values()) for output in outputs], axis=0)
            rows.append([speaker, *(f"{value:.1f}" for value in medians)])
    return rows


def get_pair_alignments(exp: Experiment, speaker: str) -> dict[str, Artifact]:
    """Return the alignments of a speaker's training pairs by `lle`, or else by the last exemplar system."""
    if not (plans := exp.select_plans(ExemplarPlan)):
        return {}
    plan = next((plan for plan in plans if plan.name == "lle"), plans[-1])
    pairs = [pair for split in exp.splits for pair in split.train if pair.speaker == speaker]
    return {f"{speaker}/{pair.name}": plan.get_alignment(pair) for pair in pairs}


def rank_training_pairs(exp: Experiment) -> list[RankedPair]:
    """Rank each speaker's training pairs, worst first."""
    ranked = []
    for outputs in (get_pair_alignments(exp, speaker) for speaker in exp.corpus.speakers):
        if outputs and all(output.is_up_to_date() for output in outputs.values()):
            ranked += rank_pairs(list(outputs), [output.read_array() for output in outputs.values()])
    return ranked


def build_pair_rows(ranked: Sequence[RankedPair]) -> Rows:
    cells = ([pair.key, *(f"{value:.3f}" for value in pair[1:]), "yes" if pair.is_suspect else "no"] for pair in ranked)
    return [["Pair", "DTW cost", "EL/NL length", "Deviations", "Suspect"], *cells]


def list_suspect_notes(ranked: Sequence[RankedPair]) -> Iterator[str]:
    if suspects := [pair.key for pair in ranked if pair.is_suspect]:
        yield f"These pairs align unusually badly; put any that were misread in exclude.list: {', '.join(suspects)}."
