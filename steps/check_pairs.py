#!/usr/bin/env python3
"""Stage 3, before any training: stop the run if a pair's two recordings are of different sentences."""

from collections.abc import Iterator
from functools import partial

from elvc.errors import raise_errors
from elvc.recipe.experiment import Experiment
from elvc.recipe.features import load_pair_check_features
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for speaker in exp.checked_pairs:
        yield Task([exp.get_pair_check(speaker)], partial(check_speaker, exp, speaker))


def check_speaker(exp: Experiment, speaker: str) -> None:
    from elvc.corpus.pair_matching import find_mismatches

    result = find_mismatches(*load_pair_check_features(exp, speaker))
    exp.get_pair_check(speaker).write_json(result._asdict() | {"is_conclusive": result.is_conclusive})


def report_mismatches(exp: Experiment) -> str:
    """Raise an error that names each mismatched pair that the user has not confirmed; otherwise return notes."""
    problems, notes = [], []
    for speaker, pairs in exp.checked_pairs.items():
        result = exp.get_pair_check(speaker).read_json()
        if not result["is_conclusive"]:
            notes.append(f"note: {speaker}'s utterances cannot be told apart, so a mismatched pair may go unnoticed.\n")
        for pair_index, _, partner_index in result["mismatches"]:
            pair, partner = pairs[pair_index], None if partner_index is None else pairs[partner_index].nl
            if pair.nl and not pair.is_confirmed:
                advice = (
                    f"its likely partner is {partner.label}" if partner else "no other NL recording clearly matches"
                )
                problems.append(f"{speaker}/{pair.name}: {pair.el.label} does not match {pair.nl.label}; {advice}")
    raise_errors(
        f"{len(problems)} pairs seem to hold two different sentences. Correct the file names or pairs.tsv, or put "
        "each in exclude.list; if you have listened and a pair is right, put it in confirmed.list. Then start from "
        "--stage 0:",
        problems,
    )
    return "".join(notes)


if __name__ == "__main__":
    run_step(list_tasks, summarise=report_mismatches)
