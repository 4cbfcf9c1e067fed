#!/usr/bin/env python3
"""Stage 7: count character errors, and gather each system's per-utterance scores for each speaker."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from elvc.corpus.schema import Pair
from elvc.io import files
from elvc.io.tables import format_tsv
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.base import SystemPlan
from elvc.recipe.step import Task, run_step
from elvc.report.results import build_utterance_rows


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for plan, speaker in product(exp.selected_plans, exp.corpus.speakers):
        yield Task([exp.get_scores(plan, speaker)], partial(collect_speaker_scores, exp, plan, speaker))


def collect_speaker_scores(exp: Experiment, plan: SystemPlan, speaker: str) -> None:
    utterances = [collect_utterance_scores(exp, plan, pair) for pair in plan.test_pairs if pair.speaker == speaker]
    with exp.get_scores(plan, speaker).write_atomically() as directory:
        files.write_json(directory / "utterances.json", utterances)
        files.write_text(directory / "utterances.tsv", format_tsv(build_utterance_rows(utterances)))


def collect_utterance_scores(exp: Experiment, plan: SystemPlan, pair: Pair) -> dict[str, object]:
    scores: dict[str, object] = {"id": pair.name}
    for scorer in exp.scorers:
        if measurement := exp.get_measurement(scorer, plan, pair):
            scores |= scorer.compute_scores(measurement.read_json(), pair.text)
    return scores | {"text": pair.text} | ({"sentence": pair.sentence} if pair.take else {})


if __name__ == "__main__":
    run_step(list_tasks)
