"""`elvc score`: the recipe's scorers on any two directories."""

import sys
from pathlib import Path
from typing import Any

from tqdm import tqdm

from elvc import pretrained
from elvc.compute.devices import check_device
from elvc.compute.threads import map_in_threads
from elvc.dsp import audio
from elvc.dsp.audio_search import find_audio
from elvc.errors import ElvcError, raise_errors
from elvc.io.ownership import check_replaceable, write_owned_text
from elvc.io.tables import format_tsv
from elvc.io.text import read_table
from elvc.metrics import summary
from elvc.metrics.definitions import PresetName
from elvc.metrics.scorers import Scorer, ScoringOptions, build_scorers
from elvc.metrics.settings import Metrics
from elvc.report.results import build_utterance_rows
from elvc.specs import Feature
from elvc.text.languages import check_language, get_default_asr_model


def main(
    ref: Path,
    hyp: Path,
    text: Path | None,
    lang: str | None,
    recogniser: str | None,
    preset: PresetName,
    speechbertscore: str | None,
    layer: int,
    details: Path | None,
    device: str,
    overwrite: bool,
) -> None:
    if details and not overwrite:
        check_replaceable([details], "name another --details file, or give --overwrite")
    references, hypotheses = find_audio(ref), find_audio(hyp)
    if not (paired := [key for key in hypotheses if key in references]):
        raise ElvcError(f"no audio file of {hyp} has a partner in {ref}; give both the same names")
    for directory, lacking in ((ref, hypotheses.keys() - references), (hyp, references.keys() - hypotheses)):
        if lacking:
            print(f"note: {directory} lacks {len(lacking)} ids: {' '.join(sorted(lacking))}", file=sys.stderr)

    limits = dict.fromkeys(hypotheses.values() if text else (), audio.MAX_SECONDS)
    _check_audio(limits | {side[key]: audio.MAX_PAIRED_SECONDS for key in paired for side in (references, hypotheses)})

    feature = None
    if speechbertscore:
        feature = Feature(model=pretrained.resolve_model_name(speechbertscore), layer=layer, normalise=False)
    options, transcripts = ScoringOptions(Metrics(preset=preset, speechbertscore=feature)), {}
    if text:
        if not lang:
            raise ElvcError("--text needs --lang, such as en or zh")
        lang, transcripts = check_language(lang), _read_transcripts(text, hypotheses)
        asr_model = pretrained.resolve_model_name(recogniser or get_default_asr_model(lang))
        options = options._replace(lang=lang, asr_model=asr_model)

    utterances: dict[str, dict[str, Any]] = {key: {"id": key} for key in hypotheses}
    for scorer in reversed(build_scorers(options)):  # those with models first, so that their errors appear early
        for key, scores in _run_scorer(scorer, references, hypotheses, transcripts, device).items():
            utterances[key] |= scores

    rows = list(utterances.values())
    if details:
        write_owned_text(details, format_tsv(build_utterance_rows(rows)))
    means = {key: summary.compute_mean(rows, key) for key in summary.list_columns(rows)}
    for key, mean in means.items():
        if 0 < mean.utterance_count < len(rows):
            print(f"note: {key} is defined on {mean.utterance_count} of {len(rows)} utterances", file=sys.stderr)
    for note in (*summary.describe_bandwidth(rows), *summary.describe_loops(rows)):
        print(f"note: {note}", file=sys.stderr)
    print(f"note: MCD and F0 follow the {preset} definition", file=sys.stderr)
    print(format_tsv([["n", *means], [len(rows), *(mean.value for mean in means.values())]]), end="")


def _check_audio(max_seconds_by_path: dict[Path, int]) -> None:
    """Raise one error that names every unusable file, before any slow work."""
    problems = []
    for path, max_seconds in max_seconds_by_path.items():
        try:
            audio.read_waveform(path, max_seconds)
        except ElvcError as error:
            problems.append(str(error))
    raise_errors(f"{len(problems)} of {len(max_seconds_by_path)} files cannot be scored:", problems)


def _read_transcripts(text: Path, hypotheses: dict[str, Path]) -> dict[str, str]:
    transcripts = read_table(text, hypotheses)
    if not any(transcripts.get(key) for key in hypotheses):
        raise ElvcError(
            f"{text}: no line starts with an id such as {next(iter(hypotheses))}; write `<id> <transcript>`"
        )
    return transcripts


def _run_scorer(
    scorer: Scorer, references: dict[str, Path], hypotheses: dict[str, Path], transcripts: dict[str, str], device: str
) -> dict[str, dict[str, Any]]:
    """Return the scores of each hypothesis that has the reference and the transcript that `scorer` needs."""
    keys = [key for key in hypotheses if key in references or not scorer.needs_reference]
    keys = [key for key in keys if transcripts.get(key) or not scorer.needs_transcript]
    models = {name: pretrained.locate_model(name, download=True) for name in scorer.pretrained}
    scorer.load_models(models, check_device(device))
    with tqdm(total=len(keys), desc=scorer.title, unit="file", disable=None, leave=False) as bar:

        def score_utterance(key: str) -> dict[str, Any]:
            reference = scorer.analyse(audio.read_waveform(references[key])) if scorer.needs_reference else None
            measurement = scorer.compare(reference, scorer.analyse(audio.read_waveform(hypotheses[key])))
            bar.update()
            return scorer.compute_scores(measurement, transcripts.get(key))

        scores = map_in_threads(score_utterance, keys) if scorer.is_thread_safe else list(map(score_utterance, keys))
    scorer.unload_models()
    return dict(zip(keys, scores, strict=True))
