"""The table and the plot of one config key's values."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from elvc.io.tables import Table
from elvc.metrics import summary
from elvc.recipe.experiment import Experiment
from elvc.report.notes import list_corpus_notes
from elvc.report.results import INTERVAL_NOTE, Results, build_interval_rows, pool_utterances

Runs = Mapping[str, tuple[Experiment, Results]]  # by the key's value
PLOTTED = ("mcd_db", "f0_corr", "cer_pct")


def build_sweep_table(key: str, runs: Runs) -> Table:
    rows: list[Sequence[object]] = []
    for value, (exp, results) in runs.items():
        header, *body = build_interval_rows(results)
        counts = [len(split.train) for split in exp.splits]
        pairs = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else str(counts[0])
        rows = rows or [[key, "Training pairs", *header]]
        rows += [[value, pairs, *row] for row in body]
    notes = [set(list_corpus_notes(exp)) for exp, _ in runs.values()]
    return Table(f"Sweep of {key}", rows, [*sorted(set.intersection(*notes)), INTERVAL_NOTE])


def draw_sweep(path: Path, key: str, runs: Runs) -> None:
    """Draw a panel for each metric and a line for each system, with 95% intervals."""
    from matplotlib.figure import Figure

    systems = dict.fromkeys(system for _, results in runs.values() for system, _ in results)
    figure = Figure((11, 3.4), layout="constrained")
    utterances = [scores for _, results in runs.values() for rows in results.values() for scores in rows]
    for axes, name in zip(figure.subplots(1, len(PLOTTED)), PLOTTED, strict=True):
        metric = f"capped_{name}" if summary.count_loops(utterances, name) else name
        for system in systems:
            rows = [pool_utterances(results, system, exp.corpus.speakers) for exp, results in runs.values()]
            [line] = axes.plot([summary.compute_mean(row, metric).value for row in rows], "o-", label=system)
            for index, row in enumerate(rows):
                if estimate := summary.compute_bootstrap_interval(row, metric):
                    axes.vlines(index, *estimate[1:], color=line.get_color(), alpha=0.4, linewidth=4)
        axes.set_xticks(range(len(runs)), list(runs), parse_math=False)
        axes.set(xlabel=key, ylabel=summary.COLUMNS[metric].title + ("" if metric == name else ", loops capped"))
    simulated = any(exp.corpus.simulated for exp, _ in runs.values())
    figure.suptitle("Development sentences" + (", simulated EL speech" if simulated else ""), fontsize=10)
    figure.axes[0].legend()
    figure.savefig(path, dpi=150)
