#!/usr/bin/env python3
"""Stage 6: the phone set, the lexicon and the training transcripts as phones."""

from collections.abc import Iterator
from functools import partial

from elvc.recipe.experiment import Experiment
from elvc.recipe.lang_directory import look_up_transcripts, read_phones, write_lang_directory
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.step import Task, run_step


def list_tasks(exp: Experiment) -> Iterator[Task]:
    return (Task([artifacts.lang], partial(prepare_lang, exp, artifacts)) for artifacts in exp.list_acoustic_models())


def prepare_lang(exp: Experiment, artifacts: GmmArtifacts) -> None:
    with artifacts.lang.write_atomically() as directory:
        write_lang_directory(directory, look_up_transcripts(exp, artifacts.transcribed_pairs))


def describe_lang(exp: Experiment) -> str:
    lines: dict[str, None] = {}
    for artifacts in exp.list_acoustic_models():
        sizes = ", ".join(
            f"{name} {artifacts.resolve_size(name)}"
            for name in ("mono_gaussians", "leaves", "tri_gaussians", "pca_dim")
        )
        lines[
            f"{artifacts.split.test[0].speaker}: {len(read_phones(artifacts.lang.path))} phones; at most {sizes}\n"
        ] = None
        if unknown := (artifacts.lang.path / "unknown_words.txt").read_text("utf-8").split()[::2]:
            shown = " ".join(unknown[:20]) + (" ..." if len(unknown) > 20 else "")
            lines[
                f"note: no lexicon has these {len(unknown)} words; add them to the corpus's lexicon.txt: {shown}\n"
            ] = None
    return "".join(lines)


if __name__ == "__main__":
    run_step(list_tasks, summarise=describe_lang)
