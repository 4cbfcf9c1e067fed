"""Tables I and III of the LLE paper, with its published figures beside ours."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from elvc.io.tables import Rows
from elvc.metrics import summary
from elvc.pretrained.labels import format_feature_label, format_vocoder_label
from elvc.recipe.config import select_for_language
from elvc.recipe.experiment import Experiment
from elvc.report.results import Results, format_mean, get_column_titles, pool_utterances
from elvc.specs import ExemplarSpec

KEYS = ("mcd_db", "f0_rmse_hz", "f0_corr", "cer_pct", "speechbertscore", "mosa_i", "mosa_q")
# What each row matches on, as part of the model's usual name, and the layer.
_CONTENT = {
    "WavLM": ("wavlm-large", "last"),
    "HuBERT": ("hubert-large", "last"),
    "Chinese-HuBERT": ("chinese-hubert-large", "last"),
    "ContentVec": ("content", "last"),
    "Whisper": ("whisper-large-v3", "last"),
    "Baseline": ("wavlm-large", 6),
}


def build_table_rows(exp: Experiment, results: Results, groups: Mapping[str, Sequence[str]]) -> Rows:
    """Build Table I for the one group `all`, and Table III for the groups of speakers."""
    with (Path(__file__).parent / "published/lle_paper.tsv").open() as file:
        published = {(row["row"], row["group"]): row for row in csv.DictReader(file, delimiter="\t")}
    rows: list[Sequence[object]] = [["System", "Group", "Source", *get_column_titles(KEYS)]]
    for system, paper_row in exp.config.report.lle_paper.items():
        for group, speakers in groups.items():
            if utterances := pool_utterances(results, system, speakers):
                rows.append([system, group, "ours", *(format_mean(utterances, key) for key in KEYS)])
                if figures := published.get((paper_row, group)):
                    rows.append([paper_row, group, "published", *(figures[key] for key in KEYS)])
    return rows


def group_speakers(exp: Experiment, results: Results) -> Mapping[str, Sequence[str]]:
    """Return the configured groups, or else split the speakers 1:4:1 by EL CER, as the paper does."""
    if exp.config.report.groups:
        return exp.config.report.groups
    cers = {
        speaker: summary.compute_mean(pool_utterances(results, "el", [speaker]), "capped_cer_pct").value
        for speaker in exp.corpus.speakers
    }
    if len(cers) < 2 or None in cers.values():
        return {}
    ranked, edge = sorted(cers, key=lambda speaker: cers[speaker] or 0), max(1, len(cers) // 6)
    groups = {"Easy": ranked[:edge], "Moderate": ranked[edge:-edge], "Difficult": ranked[-edge:]}
    return {name: speakers for name, speakers in groups.items() if speakers}


def list_differences(exp: Experiment, results: Results) -> Iterator[str]:
    """Yield the ways in which this run's set-up differs from the paper's."""
    sizes = sorted({f"{len(split.train)}/{len(split.test)}" for split in exp.splits})
    yield (
        "The paper has 6 speakers with 240/80 Mandarin TMHINT pairs, which are not public. This run has "
        f"{len(exp.corpus.speakers)}, with {' or '.join(sizes)} pairs in the language {exp.run.lang or 'not given'}."
    )
    vocoders = set()
    for system, paper_row in exp.config.report.lle_paper.items():
        if (
            paper_row in _CONTENT
            and pool_utterances(results, system, exp.corpus.speakers)
            and isinstance(spec := exp.config.get_spec(system), ExemplarSpec)
        ):
            vocoders.add(format_vocoder_label(spec.vocoder))
            expected = {"matches": (spec.match, _CONTENT[paper_row]), "weights": (spec.weight, _CONTENT["Baseline"])}
            changes = [
                f"{role} on {format_feature_label(feature) if feature else 'nothing'}"
                for role, (feature, (name, layer)) in expected.items()
                if not feature or name not in feature.model.lower().replace("_", "-") or feature.layer != layer
            ]
            if spec.k != 512:
                changes.append(f"has k = {spec.k}")
            if spec.rows != "frame":
                changes.append("has a row per DTW step")
            if changes:
                yield f"Unlike the paper's {paper_row} row, {system} {', '.join(changes)}."
    if vocoders:
        used = ", ".join(sorted(vocoders))
        yield f"The paper's HiFi-GAN, trained on LibriSpeech and COSPRO, is not public. This run uses {used}."
    if "large-v3" not in (select_for_language(exp.config.recogniser, exp.run.lang) or ""):
        yield "The paper's CER is measured with Whisper large-v3."
    yield (
        "The paper does not state its distance, regulariser, DTW steps, cepstral order, F0 tracker, level meter, "
        "text normalisation or SpeechBERTScore setting, so ours may differ."
    )
