"""Table 1 of the F0 paper, and its phone error rates, with the published figures beside ours."""

import json
from collections.abc import Iterable, Iterator, Sequence

from elvc.io.tables import Rows
from elvc.metrics import summary
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.gmm import GmmPlan
from elvc.recipe.plans.gmm_artifacts import ACOUSTIC_MODELS
from elvc.report.results import INTERVAL_NOTE, Results, format_interval, get_column_titles, pool_utterances

KEYS = ("mcd_db", "vde", "gpe", "f0_corr")
PUBLISHED = {
    "EL": ("11.56", "", "", "0.0088"),
    "LPPP": ("8.0", "0.1225", "0.6514", "0.606"),
    "CVMCC": ("8.0", "0.1219", "0.8045", "0.4606"),
}
PUBLISHED_TDNN_PER = "18.01"
_SCORED_ON = {"predicted_": "predicted features", "": "waveform"}


def build_table_rows(exp: Experiment, results: Results) -> Rows:
    rows: list[Sequence[object]] = [["System", "Source", "Scored on", *get_column_titles(KEYS)]]
    by_row = {}
    for system, paper_row in exp.config.report.f0_paper.items():
        if utterances := pool_utterances(results, system, exp.corpus.speakers):
            by_row[paper_row] = system, utterances
            rows += _build_score_rows(system, utterances)
            rows.append([paper_row, "published", "features", *PUBLISHED[paper_row]])
    if {"LPPP", "CVMCC"} <= by_row.keys() and len(by_row["LPPP"][1]) == len(by_row["CVMCC"][1]):
        rows += _build_score_rows(
            f"{by_row['LPPP'][0]} less {by_row['CVMCC'][0]}", by_row["LPPP"][1], by_row["CVMCC"][1]
        )
    return rows


def list_converted_systems(exp: Experiment) -> list[str]:
    return [system for system, paper_row in exp.config.report.f0_paper.items() if paper_row != "EL"]


def list_differences(exp: Experiment, results: Results) -> Iterator[str]:
    yield INTERVAL_NOTE
    for system, paper_row in exp.config.report.f0_paper.items():
        is_scored = pool_utterances(results, system, exp.corpus.speakers)
        if paper_row == "EL" and is_scored and not exp.plans[system].is_denoised:
            yield f"The paper's EL row is denoised speech, and {system} is not; a system with `denoise: true` is."
    sizes = " or ".join(sorted({f"{len(split.train)}/{len(split.test)}" for split in exp.splits}))
    yield (
        "The paper has one Mandarin speaker with 2,669/310 pairs, which are not public. This run has "
        f"{len(exp.corpus.speakers)}, with {sizes} pairs in the language {exp.run.lang or 'not given'}."
    )
    yield (
        "The paper denoises with a commercial editor, and does not state its TDNN's contexts and objective, how it "
        "aligns frames for scoring, or how it makes voicing, energy and aperiodicity, so ours may differ."
    )


def build_phone_error_rows(exp: Experiment, results: Iterable[tuple[str, str]]) -> Rows:
    """Build a row for each speaker of each system that has an acoustic model."""
    rows: list[Sequence[object]] = [["System", "Speaker", "Phones", "Monophone (%)", "Triphone (%)", "TDNN (%)"]]
    for system, speaker in results:
        if isinstance(plan := exp.plans[system], GmmPlan) and plan.spec.uses_posteriors:
            folds = [plan.get_artifacts(split) for split in exp.splits if split.test[0].speaker == speaker]
            cells, phones = [], 0
            for outputs in ([artifacts.get_decoding(name) for artifacts in folds] for name in ACOUSTIC_MODELS):
                counts = [json.loads((out.path / "errors.json").read_bytes()) for out in outputs if out.is_up_to_date()]
                total = sum(count["phones"] for count in counts) if len(counts) == len(outputs) else 0
                cells.append(f"{100 * sum(count['errors'] for count in counts) / total:.1f}" if total else "NA")
                phones = max(phones, total)
            rows.append([system, speaker, phones, *cells])
    return [*rows, ["LPPP", "published", "", "", "", PUBLISHED_TDNN_PER]] if rows[1:] else rows


def _build_score_rows(
    name: str, utterances: list[summary.Scores], baseline: list[summary.Scores] | None = None
) -> Rows:
    return [
        [name, "ours", scored_on] + [format_interval(utterances, prefix + key, baseline) or "NA" for key in KEYS]
        for prefix, scored_on in _SCORED_ON.items()
        if any(prefix + KEYS[0] in scores for scores in utterances)
    ]
