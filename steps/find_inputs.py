#!/usr/bin/env python3
"""Stage 0: find every model and external file that the run needs, so that later stages need no network."""

import argparse
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from elvc import pretrained
from elvc.corpus.audio_info import load_audio_info
from elvc.errors import ElvcError, add_error_context, exit_on_error, raise_errors
from elvc.io import files
from elvc.pretrained.directories import read_config
from elvc.pretrained.layers import count_required_blocks, read_block_count
from elvc.recipe.checked_pairs import select_checked_pairs
from elvc.recipe.experiment import Experiment
from elvc.recipe.run_options import Run
from elvc.recipe.utterance_artifacts import MODELS, get_side
from elvc.specs import Feature, VocoderSpec
from elvc.text.languages import read_whisper_languages, require_language
from elvc.vocoders import load_vocoder


def list_required_models(run: Run) -> set[str]:
    corpus = run.load_corpus()
    names = {name for system in run.selected_systems for name in run.config.list_pretrained(system)}
    for scorer in run.build_scorers(has_transcripts=any(pair.text for pair in corpus.pairs)):
        names.update(scorer.pretrained)
    if run.config.pair_check and select_checked_pairs(run, corpus, load_audio_info(run.workdir)):
        names.update(run.config.pair_check.pretrained)
    return names


def find_models(run: Run, download: bool) -> list[str]:
    """Write pretrained.json; return the errors."""
    required = list_required_models(run)
    # The other systems' models are looked up too: their rows stay in the tables while they are current.
    others = {name for system in run.config.systems for name in run.config.list_pretrained(system)}
    hash_file = files.DigestCache(run.workdir / "data/file_digests.json")
    models, problems = {}, []
    for name in sorted(required | others):
        try:
            models[name] = pretrained.locate_model(name, download=download and name in required, hash_file=hash_file)
        except ElvcError as error:
            problems += [str(error)] if name in required else []
    for name, model in models.items():
        if pretrained.parse_model_name(name).path:
            pretrained.register_local_model(model)
    hash_file.save()
    files.write_text(run.exp_dir / "pretrained.json", MODELS.dump_json(models, indent=1).decode())
    return problems


def check_vocoder(exp: Experiment, spec: VocoderSpec) -> None:
    vocoder = load_vocoder(spec, exp.models)
    if (encoder := exp.models.get(spec.features.model)) and encoder.path.is_dir():
        config = read_config(encoder.path)
        with add_error_context(spec.model):
            vocoder.check_dim(config.get("hidden_size") or config["d_model"])


def check_layer(feature: Feature, model_directory: Path) -> None:
    count_required_blocks([feature], read_block_count(model_directory))


def list_checks(exp: Experiment, load_vocoders: bool) -> Iterator[Callable[[], object]]:
    """Yield functions that raise the errors that a later stage would otherwise find after hours of work."""
    features = [feature for system in exp.run.selected_systems for feature in exp.config.list_features(system)]
    features += filter(None, [exp.config.metrics.speechbertscore, exp.config.pair_check or None])
    for feature in dict.fromkeys(features):
        if (model := exp.models.get(feature.model)) and model.path.is_dir():
            yield partial(check_layer, feature, model.path)
    for spec in {plan.vocoder for plan in exp.selected_plans}:
        if load_vocoders and spec and spec.model in exp.models:
            yield partial(check_vocoder, exp, spec)
    for model in filter(None, (exp.models.get(scorer.asr_model) for scorer in exp.cer_scorers)):
        if model.path.is_dir() and read_config(model.path).get("model_type") == "whisper":
            yield partial(require_language, str(exp.run.lang), read_whisper_languages(model.path), model.path)
    for feature, pair, variant in exp.list_required_features():
        if feature.is_archive:
            yield partial(exp.external.compute_entry_digest, feature, pair, get_side(variant))
    for plan in exp.selected_plans:
        yield from plan.list_input_checks()


def collect_errors(checks: Iterable[Callable[[], object]]) -> Iterator[str]:
    for check in checks:
        try:
            check()
        except ElvcError as error:
            yield str(error)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--download", action="store_true", help="fetch what the caches lack")
    parser.add_argument("exp_dir", type=Path)
    args = parser.parse_args()
    problems = find_models(Run.load(args.exp_dir), args.download)
    exp = Experiment(args.exp_dir)
    problems += collect_errors(list_checks(exp, load_vocoders=args.download))
    exp.external.hash_file.save()
    listed = {speaker for speakers in exp.config.report.groups.values() for speaker in speakers}
    problems += [f"report.groups: the corpus has no speaker {name}" for name in sorted(listed - {*exp.corpus.speakers})]
    raise_errors(f"{exp.run.conf} names things that cannot be used:", list(dict.fromkeys(problems)))


if __name__ == "__main__":
    with exit_on_error():
        main()
