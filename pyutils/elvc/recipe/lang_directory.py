"""A speaker's phone set and phone transcripts, as the acoustic models' steps share them."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from elvc.corpus.file_names import find_named_file
from elvc.corpus.schema import Corpus, Pair
from elvc.io import files
from elvc.recipe.utterance_artifacts import UtteranceArtifacts
from elvc.text.lexicon import SILENCE, UNKNOWN, Word, look_up_pronunciations, read_lexicon


def read_corpus_lexicon(corpus: Corpus) -> dict[str, list[str]]:
    path = find_named_file(corpus.root, "lexicon.txt")
    return read_lexicon(path) if path else {}


def look_up_transcripts(dump: UtteranceArtifacts, pairs: Iterable[Pair]) -> dict[str, list[Word]]:
    lexicon = read_corpus_lexicon(dump.corpus)
    return {pair.key: look_up_pronunciations(pair.text, dump.run.lang, lexicon) for pair in pairs if pair.text}


def write_lang_directory(directory: Path, transcripts: dict[str, list[Word]]) -> None:
    words = [word for sentence in transcripts.values() for word in sentence]
    phones = [SILENCE, UNKNOWN, *sorted({phone for word in words for phone in word.phones} - {SILENCE, UNKNOWN})]
    unknown = Counter(word.spelling for word in words if word.phones == [UNKNOWN])
    tables = {
        "phones.txt": [f"{phone} {index}" for index, phone in enumerate(phones)],
        "lexicon.txt": sorted({" ".join([word.spelling, *word.phones]) for word in words}),
        "unknown_words.txt": [f"{word} {count}" for word, count in unknown.most_common()],
    }
    for name, lines in tables.items():
        files.write_text(directory / name, "".join(f"{line}\n" for line in lines))
    ids = {key: [[phones.index(phone) for phone in word.phones] for word in line] for key, line in transcripts.items()}
    files.write_text(directory / "transcripts.json", json.dumps(ids))


def read_phones(directory: Path) -> list[str]:
    return (directory / "phones.txt").read_text("utf-8").split()[::2]


def read_transcripts(directory: Path) -> dict[str, list[list[int]]]:
    """Return the phone ids of each word, by utterance."""
    return json.loads((directory / "transcripts.json").read_bytes())
