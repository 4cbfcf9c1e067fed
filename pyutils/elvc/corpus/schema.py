"""The schema of a corpus: pairs of recordings, by speaker and sentence."""

import re
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from elvc.corpus.recordings import Recording
from elvc.io import files
from elvc.specs import Spec

Side = Literal["el", "nl"]
SIDES: tuple[Side, ...] = ("el", "nl")
SIMULATED_MARKER = "SIMULATED"
# Stored listening keys hold this exact text, which identifies a test of simulated speech. Do not reword it.
SIMULATED_NOTE = "Simulated EL speech: these scores say little about real electrolaryngeal speech."
LIST_FILES = ("text", "test.list", "dev.list", "exclude.list", "confirmed.list")
NL_VOICE_FILE = "nl_voice"
NL_VOICES = {"own": "the speaker's own voice", "donor": "a donor's voice", "synthetic": "a synthetic voice"}


class Pair(Spec):
    speaker: str
    sentence: str
    el: Recording
    nl: Recording | None
    text: str | None
    take: str | None = None  # the EL id, for each take of a sentence after the first
    is_confirmed: bool = False  # the user has checked that both sides are right

    @property
    def name(self) -> str:
        """The name of its files, unique for its speaker."""
        return get_pair_name(self.sentence, self.take)

    @property
    def key(self) -> str:
        """The utterance id in data directories and archives."""
        return f"{escape_kaldi_id(self.speaker)}-{escape_kaldi_id(self.name)}"

    def get_recording(self, side: Side) -> Recording | None:
        return self.el if side == "el" else self.nl


class Corpus(Spec):
    root: Path
    pairs: tuple[Pair, ...]  # in natural order of speaker, then sentence
    sentences: tuple[str, ...] = ()  # in natural order, excluded ones too, so that an exclusion moves no split
    excluded: tuple[tuple[str, str], ...] = ()  # the speaker and name of each pair in exclude.list
    test: tuple[str, ...]
    dev: tuple[str, ...]  # empty unless the corpus lists them
    lexicon_digest: str | None  # of its lexicon.txt
    simulated: tuple[str, ...]  # speakers
    nl_voices: dict[str, str] = {}  # a key of NL_VOICES, for the speakers with an nl_voice file
    notes: tuple[str, ...]  # they are exported, so they hold no absolute path

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(pair.speaker for pair in self.pairs))

    def compute_content_digest(self) -> str:
        """Hash everything but the paths, which change when a directory moves, and the notes."""
        paths = {"source", "pipe_directory"}
        excluded = {"root": True, "notes": True, "pairs": {"__all__": {"el": paths, "nl": paths}}}
        return files.compute_digest(self.model_dump(mode="json", exclude=excluded))  # type: ignore[arg-type]


def get_pair_name(sentence: str, take: str | None) -> str:
    return f"{sentence}+{take}" if take else sentence


def escape_kaldi_id(name: str) -> str:
    """Percent-encode white space, which a Kaldi id cannot contain, and `%`."""
    return re.sub(r"[\s%]", lambda match: quote(match[0]), name)


def get_natural_sort_key(name: str) -> tuple[list[int | str], str]:
    """Return a key that sorts s2 before s10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))], name
