"""The report's line charts: DTW paths and training curves."""

import base64
import io
from collections.abc import Iterator, Sequence
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from elvc.grid import HOP_SAMPLES, RATE_HZ
from elvc.recipe.experiment import Experiment
from elvc.report.diagnostics import get_pair_alignments, rank_training_pairs

_MAX_CURVE_POINTS = 50


class Chart(NamedTuple):
    title: str
    url: str  # an SVG as a data URL, so that an exported page needs no other file


def build_alignment_charts(exp: Experiment) -> Iterator[Chart]:
    """Yield the DTW path of each suspect training pair, and of each speaker's worst."""
    for speaker, ranked in groupby(rank_training_pairs(exp), lambda pair: pair.key.partition("/")[0]):
        alignments = get_pair_alignments(exp, speaker)
        for rank, pair in enumerate(ranked):
            if pair.is_suspect or rank == 0:
                title = f"{pair.key}: {'suspect, ' if pair.is_suspect else ''}cost {pair.dtw_cost:.2f}"
                path_seconds = alignments[pair.key].read_array()[:, :2] * HOP_SAMPLES / RATE_HZ
                yield _draw_chart(title, "EL (s)", "NL (s)", [path_seconds])


def build_training_charts(exp: Experiment, systems: Sequence[str]) -> Iterator[Chart]:
    for system, split in product(systems, exp.splits):
        curve = exp.plans[system].get_training_curve(split)
        if curve and curve.output.is_up_to_date() and (lines := _read_losses(curve.output.path / "losses.tsv")):
            yield _draw_chart(f"{system}, {split.test[0].speaker}, {split.name}", "step", curve.loss_name, lines)


def _read_losses(path: Path) -> list[np.ndarray]:
    """Return (points, 2) of step and loss for each column that has values, averaged over blocks of steps."""
    rows = [line.split("\t") for line in path.read_text().replace("NA", "nan").splitlines()[1:]]
    if not rows:
        return []
    steps, *columns = np.array(rows, float).T
    lines = []
    for losses in columns:
        points = np.column_stack([steps, losses])[np.isfinite(losses)]
        if len(points):
            blocks = np.array_split(points, min(_MAX_CURVE_POINTS, len(points)))
            lines.append(np.array([block.mean(axis=0) for block in blocks]))
    return lines


def _draw_chart(title: str, x_label: str, y_label: str, lines: Sequence[np.ndarray]) -> Chart:
    """Plot each of `lines`, (points, 2)."""
    from matplotlib.figure import Figure

    figure = Figure((4.4, 2.8))
    axes = figure.add_axes((0.17, 0.18, 0.8, 0.78), xlabel=x_label, ylabel=y_label)
    for line in lines:
        axes.plot(*line.T)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg")
    return Chart(title, f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")
