#!/usr/bin/env python3
"""Stage 6: each acoustic model's phone errors on the test sentences, decoded with a phone bigram."""

from collections.abc import Iterator
from functools import partial

from elvc.io import files, kaldi, tensors
from elvc.io.tables import format_markdown
from elvc.recipe.experiment import Experiment
from elvc.recipe.lang_directory import look_up_transcripts, read_phones
from elvc.recipe.plans.gmm import GmmPlan
from elvc.recipe.plans.gmm_artifacts import ACOUSTIC_MODELS, GmmArtifacts
from elvc.recipe.step import Task, run_step
from elvc.report.f0_paper import build_phone_error_rows


def list_tasks(exp: Experiment) -> Iterator[Task]:
    for artifacts in exp.list_acoustic_models():
        yield from (
            Task([artifacts.get_decoding(name)], partial(decode_test_set, exp, artifacts, name))
            for name in ACOUSTIC_MODELS
        )


def decode_test_set(exp: Experiment, artifacts: GmmArtifacts, name: str) -> None:
    from elvc.systems.gmm.acoustic_model.decoding import PhoneDecoder, count_errors
    from elvc.systems.gmm.acoustic_model.hmm import Hmm

    directory = (artifacts.mono if name == "mono" else artifacts.tri).path
    network = None
    if name == "tdnn":
        from elvc.systems.gmm.acoustic_model.tdnn import Tdnn

        network = Tdnn.from_tensors(
            tensors.load_tensors(artifacts.tdnn.path), artifacts.spec.phonetic, exp.device
        ).compute_log_likelihoods
    decoder = PhoneDecoder(
        Hmm.from_tensors(tensors.load_tensors(directory)),
        [*kaldi.read_indices(directory / "ali.ark").values()],
        network,
    )
    phones, transcripts = read_phones(artifacts.lang.path), look_up_transcripts(exp, artifacts.split.test)
    features = {
        pair.key: (artifacts.get_hires_mfcc if network else artifacts.get_mfcc)(pair) for pair in artifacts.split.test
    }
    hypotheses = {key: [phones[index] for index in decoder.decode(features[key].read_array())] for key in transcripts}
    references = [[phone for word in words for phone in word.phones] for words in transcripts.values()]
    with artifacts.get_decoding(name).write_atomically() as output:
        files.write_json(output / "errors.json", count_errors(references, [*hypotheses.values()]))
        files.write_text(output / "text", "".join(f"{key} {' '.join(line)}\n" for key, line in hypotheses.items()))


def format_phone_errors(exp: Experiment) -> str:
    return format_markdown(
        build_phone_error_rows(
            exp, [(plan.name, speaker) for plan in exp.select_plans(GmmPlan) for speaker in exp.corpus.speakers]
        )
    )


if __name__ == "__main__":
    run_step(list_tasks, summarise=format_phone_errors)
