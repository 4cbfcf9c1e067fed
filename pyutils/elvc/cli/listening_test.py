"""`elvc listening-test`: blind pages for listeners, from an experiment's speech."""

import secrets
from pathlib import Path

from elvc.corpus.schema import Pair
from elvc.errors import ElvcError
from elvc.io import files
from elvc.io.text import normalise_sentence
from elvc.listening.design import Item, Key, Kind, assign_trials
from elvc.listening.site import write_site
from elvc.recipe.experiment import Experiment
from elvc.report.lle_paper import group_speakers
from elvc.report.notes import list_corpus_notes
from elvc.report.results import load_current_results

MAX_LISTENERS = 1000


def main(
    exp_dir: Path, kind: Kind, systems: str, listeners: int, trials: int, page_lang: str, seed: int, directory: Path
) -> None:
    if directory.exists() and any(directory.iterdir()):
        raise ElvcError(f"{directory} is not empty, and may hold a test's only key; name a new directory")
    if not (1 <= listeners <= MAX_LISTENERS and trials >= 1):
        raise ElvcError(f"give --listeners from 1 to {MAX_LISTENERS}, and --trials from 1")
    exp, names = Experiment(exp_dir), tuple(dict.fromkeys(systems.replace(",", " ").split()))
    results = load_current_results(exp)
    scored_systems = [name for name in exp.config.systems if all((name, s) in results for s in exp.corpus.speakers)]
    if not names or not set(names) <= set(scored_systems) or (kind == "ab" and len(names) != 2):
        raise ElvcError(
            f"give --systems {'two' if kind == 'ab' else 'any'} of those that have run: {' '.join(scored_systems)}"
        )
    if kind == "transcribe" and not exp.run.lang:
        raise ElvcError(f"{exp_dir} has no language to count errors in; run it with --lang")

    groups = {speaker: group for group, members in group_speakers(exp, results).items() for speaker in members}
    needs_nl = kind == "mos" or any(exp.plans[name].needs_nl for name in names)
    pairs: dict[Item, Pair] = {
        Item(speaker=pair.speaker, sentence=pair.sentence, text=pair.text, group=groups.get(pair.speaker, "all")): pair
        for pair in exp.test_pairs
        if (pair.nl or not needs_nl) and (kind != "transcribe" or normalise_sentence(pair.text))
    }
    if not pairs:
        raise ElvcError(f"this test needs {'transcripts' if kind == 'transcribe' else 'NL speech'} of test sentences")
    key = Key(
        test=secrets.token_hex(8),
        kind=kind,
        systems=names,
        lang=exp.run.lang,
        notes=tuple(list_corpus_notes(exp)),
        trials=assign_trials(kind, list(pairs), names, listeners, trials, seed),
    )

    def find_audio(item: Item, system: str | None) -> Path:
        return (exp.plans[system].get_waveform(pairs[item]) if system else exp.get_audio(pairs[item], "nl")).path

    with files.write_atomically(directory.resolve()) as temporary:
        write_site(temporary / "site", key, page_lang, find_audio)
        files.write_text(temporary / "key.json", key.model_dump_json(indent=1))
    print(f"Give listeners {directory / 'site'}, and each one their own listener-NN.html in it.")
    print(f"Keep {directory / 'key.json'} from them, and keep it safe: their answers mean nothing without it.")
