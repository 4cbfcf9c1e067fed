"""The tables of a row per system and speaker, and of paired differences between systems."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import chain

from elvc.errors import ElvcError
from elvc.io.tables import NumericText, Rows
from elvc.metrics import summary
from elvc.metrics.summary import COLUMNS, Scores
from elvc.recipe.artifact import require_up_to_date
from elvc.recipe.experiment import Experiment

Results = Mapping[tuple[str, str], Sequence[Scores]]  # per-utterance scores by system and speaker
INTERVAL_NOTE = "Brackets hold 95% bootstrap intervals, from resampling the test sentences with all their speakers."


def load_current_results(exp: Experiment) -> Results:
    """Read the scores of the selected systems, which must be up to date, and of any other system whose scores are."""
    require_up_to_date(exp.get_scores(plan, speaker) for plan in exp.selected_plans for speaker in exp.corpus.speakers)
    results = {}
    for speaker in exp.corpus.speakers:
        for plan in exp.plans.values():
            with suppress(ElvcError):  # a system that was not selected may lack its external files
                if (output := exp.get_scores(plan, speaker)).is_up_to_date():
                    results[plan.name, speaker] = json.loads((output.path / "utterances.json").read_bytes())
    return results


def build_results_rows(results: Results, simulated: Collection[str], preset: str) -> Rows:
    keys = summary.list_columns(chain(*results.values()))
    rows: list[Sequence[object]] = [["system", "speaker", "n", *keys, "simulated", "preset"]]
    for (system, speaker), utterances in results.items():
        means = [summary.compute_mean(utterances, key).value for key in keys]
        rows.append([system, speaker, len(utterances), *means, int(speaker in simulated), preset])
    return rows


def build_display_rows(results: Results, simulated: Collection[str]) -> Rows:
    keys = _list_waveform_columns(results)
    rows: list[Sequence[object]] = [["System", "Speaker", "n", *get_column_titles(keys)]]
    for (system, speaker), utterances in results.items():
        label = f"{speaker} (simulated)" if speaker in simulated else speaker
        rows.append([system, label, len(utterances), *(format_mean(utterances, key) for key in keys)])
    return rows


def build_interval_rows(results: Results) -> Rows:
    """Build a row for each system over all speakers. A single sentence has no interval."""
    keys, speakers = _list_waveform_columns(results), dict.fromkeys(speaker for _, speaker in results)
    rows: list[Sequence[object]] = [["System", "n", *get_column_titles(keys)]]
    for system in dict.fromkeys(system for system, _ in results):
        own = pool_utterances(results, system, speakers)
        cells = (format_interval(own, key) or format_mean(own, key) for key in keys)
        rows.append([system, len(own), *cells])
    return rows


def build_difference_rows(results: Results, against: str) -> Rows:
    """Build each system's paired difference from `against`, over all speakers, with 95% intervals."""
    keys = _list_waveform_columns(results)
    by_system: dict[str, dict[tuple[str, str], Scores]] = {}
    for (system, speaker), utterances in results.items():
        by_system.setdefault(system, {}).update({(speaker, scores["id"]): scores for scores in utterances})
    base = by_system.pop(against)
    rows: list[Sequence[object]] = [["System", *get_column_titles(keys)]]
    for system, own in by_system.items():
        shared, shared_base = ([side[item] for item in own if item in base] for side in (own, base))
        rows.append([system, *(format_interval(shared, key, shared_base) or "NA" for key in keys)])
    return rows


def build_utterance_rows(utterances: Sequence[Scores]) -> Rows:
    keys = list(dict.fromkeys(["id", *summary.list_columns(utterances), *chain(*utterances)]))
    return [keys, *([summary.get_score(scores, key) for key in keys] for scores in utterances)]


def pool_utterances(results: Results, system: str, speakers: Collection[str]) -> list[Scores]:
    return [scores for speaker in speakers for scores in results.get((system, speaker), ())]


def get_column_titles(keys: Sequence[str]) -> list[str]:
    return [COLUMNS[key].title for key in keys]


def format_mean(utterances: Sequence[Scores], key: str) -> str:
    """Format a mean, marking it if it covers fewer than all the utterances or includes a loop."""
    value, count = summary.compute_mean(utterances, key)
    if value is None:
        return "NA"
    cell = f"{value:.{COLUMNS[key].decimals}f}"
    if count < len(utterances):
        cell += f" ({count} of {len(utterances)})"
    if summary.count_loops(utterances, key):
        cell += f"; loop, capped {format_mean(utterances, f'capped_{key}')}"
    return NumericText(cell)


def format_interval(utterances: Sequence[Scores], key: str, baseline: Sequence[Scores] | None = None) -> str | None:
    """Format a mean, or its paired difference from `baseline`, with its interval. Return None if it has none."""
    if not (estimate := summary.compute_bootstrap_interval(utterances, key, baseline)):
        return None
    sign = "" if baseline is None else "+"
    cell = "{} ({} to {})".format(*(f"{value:{sign}z.{COLUMNS[key].decimals}f}" for value in estimate))
    if summary.count_loops([*utterances, *(baseline or ())], key):
        cell += f"; loop, capped {format_interval(utterances, f'capped_{key}', baseline)}"
    return NumericText(cell)


def _list_waveform_columns(results: Results) -> list[str]:
    return [
        key for key in summary.list_columns(chain(*results.values())) if not key.startswith(("predicted_", "capped_"))
    ]
