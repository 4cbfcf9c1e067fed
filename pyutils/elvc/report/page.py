"""`report.html`: the tables, and every test sentence to look at and listen to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from elvc.corpus.schema import Pair
from elvc.io.html import render_template
from elvc.io.tables import Table
from elvc.metrics.cer import align_tokens
from elvc.metrics.summary import COLUMNS, Scores
from elvc.recipe.artifact import Artifact
from elvc.recipe.experiment import Experiment
from elvc.report import charts, media
from elvc.report.results import Results

WORST_UTTERANCE_COUNT = 5
_PLAYER_COLUMNS = ("mcd_db", "f0_corr", "cer_pct")


def render_report(exp: Experiment, results: Results, tables: Sequence[Table], with_voice: bool = True) -> str:
    """Render the page. Unless `with_voice`, omit audio and spectrograms, from which a voice could be rebuilt."""
    scores = {(system, speaker, row["id"]): row for (system, speaker), rows in results.items() for row in rows}
    anchors = {(pair.speaker, pair.name): f"s{number}" for number, pair in enumerate(exp.test_pairs, start=1)}
    systems = list(dict.fromkeys(system for system, _ in results))
    figures = media.list_paper_figures(exp, results) if with_voice else ()
    return render_template(
        "report.html",
        tag=exp.run.tag,
        with_voice=with_voice,
        tables=tables,
        worst=list(
            _list_worst_utterances(
                exp, [system for system in systems if not exp.plans[system].needs_nl], scores, anchors
            )
        ),
        sentences=[
            _build_sentence_section(exp, results, pair, scores) | {"anchor": anchors[pair.speaker, pair.name]}
            for pair in exp.test_pairs
        ],
        alignments=list(charts.build_alignment_charts(exp)),
        curves=list(charts.build_training_charts(exp, systems)),
        figures=[(figure.title, _build_link(exp, figure.output)) for figure in figures],
    )


def mark_errors(reference: str, hypothesis: str, lang: str) -> Iterator[tuple[str, str]]:
    """Yield runs of words with their HTML tags: none if correct, `del` if deleted and `ins` if inserted."""
    for ref_run, hyp_run in align_tokens(reference, hypothesis, lang):
        runs = {"": ref_run} if ref_run == hyp_run else {"del": ref_run, "ins": hyp_run}
        yield from ((tag, run.strip()) for tag, run in runs.items() if run)


def _build_sentence_section(
    exp: Experiment, results: Results, pair: Pair, scores: Mapping[tuple, Scores]
) -> dict[str, Any]:
    samples = []
    for sample in media.list_audio_samples(exp, results, pair):
        own = scores.get((sample.system, pair.speaker, pair.name), {})
        shown = [
            f"{COLUMNS[key].title} {_format_score(own, key)}" for key in _PLAYER_COLUMNS if own.get(key) is not None
        ]
        marked = mark_errors(str(pair.text), own["heard"], str(exp.run.lang)) if "heard" in own else ()
        links = {"audio": _build_link(exp, sample.audio), "picture": _build_link(exp, sample.picture)}
        samples.append({"name": sample.name, "scores": ", ".join(shown), "hypothesis": list(marked), **links})
    return {"name": _format_utterance_name(exp, pair.speaker, pair.name), "text": pair.text or "", "samples": samples}


def _list_worst_utterances(
    exp: Experiment, systems: Sequence[str], scores: Mapping[tuple, Scores], anchors: Mapping[tuple[str, str], str]
) -> Iterator[tuple[str, str, list[tuple[str, str, str]]]]:
    for system in systems:
        for key in ("cer_pct", "mcd_db"):
            own = {item[1:]: row for item, row in scores.items() if item[0] == system and row.get(key) is not None}
            if ranked := sorted(own, key=lambda item: -own[item][key])[:WORST_UTTERANCE_COUNT]:
                yield (
                    system,
                    COLUMNS[key].title,
                    [(anchors[i], _format_utterance_name(exp, *i), _format_score(own[i], key)) for i in ranked],
                )


def _format_utterance_name(exp: Experiment, speaker: str, sentence: str) -> str:
    return sentence if exp.test_pairs[0].speaker == exp.test_pairs[-1].speaker else f"{speaker}/{sentence}"


def _format_score(scores: Scores, key: str) -> str:
    return f"{scores[key]:.{COLUMNS[key].decimals}f}"


def _build_link(exp: Experiment, output: Artifact) -> str:
    return quote(output.path.relative_to(exp.run.exp_dir).as_posix())
