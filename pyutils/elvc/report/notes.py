"""The notes under the tables: what qualifies their figures."""

import re
from collections.abc import Iterator

from elvc.corpus.schema import NL_VOICES, SIMULATED_NOTE
from elvc.metrics import summary
from elvc.pretrained import parse_model_name
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.base import SystemPlan
from elvc.report.results import Results
from elvc.specs import ExemplarSpec


def list_corpus_notes(exp: Experiment) -> Iterator[str]:
    """Yield the notes that apply to any figure from this run."""
    if exp.corpus.simulated:
        yield SIMULATED_NOTE
    if exp.config.split != "main":
        yield f"Development figures, from the split {exp.config.split}."
    if exp.config.train_pairs:
        yield f"Trained on at most {exp.config.train_pairs} pairs."
    speakers: dict[str, list[str]] = {}
    for speaker in exp.corpus.speakers:
        speakers.setdefault(exp.corpus.nl_voices.get(speaker, ""), []).append(speaker)
    for kind, names in speakers.items():
        scope = f" for {', '.join(names)}" if len(speakers) > 1 else ""
        yield f"The NL reference{scope} is {NL_VOICES.get(kind, 'of unstated origin; say which in the file nl_voice')}."


def list_table_notes(exp: Experiment, results: Results) -> Iterator[str]:
    """Yield the notes that go under every table of scores."""
    yield from list_corpus_notes(exp)
    if exp.config.note:
        yield exp.config.note
    lle = exp.config.get_spec("lle") if any(system == "lle" for system, _ in results) else None
    if isinstance(lle, ExemplarSpec) and lle.vocoder.type == "world":
        yield (
            f"lle is the LLE paper's method on other features ({parse_model_name(lle.match.model).short_name}) and "
            "another vocoder (WORLD), so its figures cannot be compared with the paper's."
        )
    yield f"MCD and F0 scores follow the {exp.config.metrics.preset} definition."
    utterances = [scores for rows in results.values() for scores in rows]
    yield from summary.describe_bandwidth(utterances)
    yield from summary.describe_loops(utterances)
    if exp.run.lang is None and any(pair.text for pair in exp.test_pairs):
        yield "CER is NA because no language was given: add --lang."
    for scorer in exp.cer_scorers:
        systems = dict.fromkeys(system for system, _ in results)
        sharing = ", ".join(system for system in systems if _shares_weights(exp, scorer.asr_model, system))
        note = f"{scorer.title} is measured with the ASR model {parse_model_name(scorer.asr_model).short_name}."
        if sharing:
            note += f" It shares its weights with the encoder of {sharing}, whose CER may be biased downwards."
        yield note


def list_run_notes(exp: Experiment, results: Results) -> Iterator[str]:
    """Yield the notes on single utterances."""
    for (system, speaker), utterances in results.items():
        if loops := [
            scores["id"]
            for scores in utterances
            if summary.count_loops([scores], "cer_pct") or summary.count_loops([scores], "second_cer_pct")
        ]:
            yield f"The ASR model seems to loop on {system}, {speaker}: {', '.join(loops)}."
    if repeats := sorted({pair.key for split in exp.splits for pair in split.repeats}):
        yield f"Left out of training, because a held-out sentence has the same words: {', '.join(repeats)}."
    if (against := exp.config.report.against) and against not in exp.config.systems:
        yield f"There are no paired intervals, because report.against names no system: {against}."
    yield from exp.corpus.notes


def describe_system(plan: SystemPlan) -> str:
    return f"buzz removed; {plan.describe_method()}" if plan.is_denoised else plan.describe_method()


def _shares_weights(exp: Experiment, asr_model: str, system: str) -> bool:
    """Return whether `system` uses the files of `asr_model`, or the same Whisper in its other format."""

    def list_identifiers(name: str) -> set[str]:
        size = re.search(r"whisper[-:]([\w.-]+?)(\.pt)?$", parse_model_name(name).short_name)
        return {exp.models[name].sha256, *([size[1]] if size else [])}

    spec = exp.config.get_spec(system)
    return bool(spec and any(list_identifiers(name) & list_identifiers(asr_model) for name in spec.pretrained))
