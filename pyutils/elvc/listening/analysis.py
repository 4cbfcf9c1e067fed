"""The tables and plots of a listening test's answers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from elvc.corpus.schema import SIMULATED_NOTE
from elvc.io.tables import NumericText, Table
from elvc.listening.answers import Opinion
from elvc.listening.design import Key, Trial
from elvc.listening.statistics import Estimate, apply_holm_correction, compute_sign_flip_p, estimate_mean
from elvc.metrics.cer import count_character_errors

SAME = "(same)"  # no system's name has brackets
METHOD = (
    "Each figure is the mean of the listeners' own means, with its 95% Student interval over listeners. p is from a "
    "two-sided sign-flip test on the listeners' differences, with Holm's correction over this test's comparisons. "
    "The sentences and speakers are taken as given."
)


class Scale(NamedTuple):
    row: str  # the title of the table's first column
    unit: str
    limits: tuple[float, float]
    decimals: int


SCALES = {
    "ab": Scale("Group", "Preferred (%)", (0, 100), 1),
    "mos": Scale("Question", "Mean opinion score", (1, 5), 2),
    "transcribe": Scale("Group", "CER (%)", (0, np.inf), 1),
}
Means = dict[str, dict[str, dict[str, float]]]  # by row, system and listener


def compute_listener_means(key: Key, answers: Mapping[str, Sequence[Any]]) -> Means:
    """Return each listener's weighted mean answer, by table row and system."""
    observations = defaultdict(list)
    for listener, listener_answers in answers.items():
        for trial, answer in zip(key.trials[listener], listener_answers, strict=False):
            for row, system, value, weight in _list_observations(key, trial, answer):
                observations[row, system, listener].append((value, weight))
    groups = {row for row, _, _ in observations} - {"all", *Opinion.model_fields}
    rows = [*sorted(groups), "all"]
    means: Means = {}
    for row in Opinion.model_fields if key.kind == "mos" else rows:
        for system in [*key.systems, SAME]:
            for listener in answers:
                if values := observations.get((row, system, listener)):
                    mean = np.average([value for value, _ in values], weights=[weight for _, weight in values])
                    means.setdefault(row, {}).setdefault(system, {})[listener] = float(mean)
    return means


def build_tables(key: Key, answers: Mapping[str, Sequence[Any]]) -> dict[str, Table]:
    """Build the `scores` table and the table of pairwise `comparisons`."""
    means, scale = compute_listener_means(key, answers), SCALES[key.kind]
    columns = [*key.systems, SAME] if key.kind == "ab" else list(key.systems)
    rows: list[Sequence[object]] = [[scale.row, "Listeners", *columns]]
    for row, by_system in means.items():
        cells = (
            _format_estimate(estimate_mean(by_system[name].values(), scale.limits), scale)
            if name in by_system
            else "NA"
            for name in columns
        )
        rows.append([row, len(set().union(*by_system.values())), *cells])

    differences = {}
    for row, by_system in means.items():
        for first, second in combinations((name for name in key.systems if name in by_system), 2):
            if common_listeners := [listener for listener in by_system[first] if listener in by_system[second]]:
                values = [by_system[first][listener] - by_system[second][listener] for listener in common_listeners]
                differences[row, f"{first} less {second}"] = values
    p_values = apply_holm_correction([compute_sign_flip_p(values) for values in differences.values()])
    comparisons: list[Sequence[object]] = [[scale.row, "Comparison", "Listeners", "Difference", "p"]]
    for (names, values), p_value in zip(differences.items(), p_values, strict=True):
        comparisons.append([*names, len(values), _format_estimate(estimate_mean(values), scale, "+"), f"{p_value:.3g}"])

    unfinished = [name for name, listener_answers in answers.items() if len(listener_answers) < len(key.trials[name])]
    notes = [f"{len(answers)} of {len(key.trials)} listeners gave {sum(map(len, answers.values()))} answers."]
    if unfinished:
        notes.append(f"These did not finish, and their answers count: {', '.join(unfinished)}.")
    return {
        "scores": Table(scale.unit, rows, [*notes, *key.notes]),
        "comparisons": Table("Differences", comparisons, [METHOD, *key.notes]),
    }


def draw_scores(path: Path, key: Key, answers: Mapping[str, Sequence[Any]]) -> None:
    """Draw a bar chart with 95% intervals, with one group of bars for each row of the `scores` table."""
    from matplotlib.figure import Figure

    means, scale = compute_listener_means(key, answers), SCALES[key.kind]
    columns = list(dict.fromkeys(name for by_system in means.values() for name in by_system))
    figure = Figure((3.5 + 1.4 * len(means), 3.6), layout="constrained")
    axes = figure.subplots()
    width = 0.8 / max(1, len(columns))
    bars = {}
    for row_index, by_system in enumerate(means.values()):
        for name, values in by_system.items():
            mean, low, high = estimate_mean(values.values(), scale.limits)
            centre = row_index - 0.4 + width * (columns.index(name) + 0.5)
            bars[name] = axes.bar(
                centre, mean, 0.92 * width, color="0.7" if name == SAME else f"C{columns.index(name)}"
            )
            if low is not None and high is not None:
                axes.errorbar(centre, mean, [[mean - low], [high - mean]], color="black", capsize=3)
    axes.set_xticks(range(len(means)), list(means), parse_math=False)
    axes.set(ylabel=scale.unit, ylim=(scale.limits[0], None if np.isinf(scale.limits[1]) else scale.limits[1]))
    axes.set_title("Simulated EL speech" if SIMULATED_NOTE in key.notes else "", fontsize=10)
    figure.legend([bar[0] for bar in bars.values()], list(bars), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=150)


def _list_observations(key: Key, trial: Trial, answer: Any) -> Iterator[tuple[str, str, float, float]]:
    """Yield (table row, system, value, weight) for one answer."""
    if key.kind == "mos":
        yield from ((question, trial.systems[0], score, 1) for question, score in answer)
        return
    for row in {trial.item.group, "all"}:
        if key.kind == "ab":
            sides = zip(("A", "B", "same"), (*trial.systems, SAME), strict=True)
            yield from ((row, system, 100 * (answer.choice == side), 1) for side, system in sides)
        else:
            errors: Any = count_character_errors(str(trial.item.text), answer.heard, str(key.lang))
            if "cer_pct" in errors:  # a transcript may hold nothing but non-speech tags
                yield row, trial.systems[0], errors["cer_pct"], errors["characters"]


def _format_estimate(value: Estimate, scale: Scale, sign: str = "") -> str:
    mean, low, high = (f"{number or 0:{sign}z.{scale.decimals}f}" for number in value)
    return NumericText(mean if value.low is None else f"{mean} ({low} to {high})")
