"""Reading a corpus directory into a `Corpus`, and collecting all its errors. No audio is decoded here."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from elvc.corpus.data_directory import read_recordings
from elvc.corpus.file_names import (
    find_named_file,
    find_side_directory,
    list_misplaced_entries,
    list_speaker_directories,
)
from elvc.corpus.id_columns import Entry, IdIndex
from elvc.corpus.pairs_table import read_pairs
from elvc.corpus.recordings import Recording
from elvc.corpus.schema import NL_VOICE_FILE, NL_VOICES, SIDES, SIMULATED_MARKER, Corpus, Pair, get_natural_sort_key
from elvc.dsp.audio_search import list_recordings
from elvc.errors import ElvcError, raise_errors
from elvc.io.text import normalise_name, read_lines, read_table

_MAX_IDS_PER_NOTE = 20


class CorpusReader:
    def __init__(self, root: Path, hash_file: Callable[[Path], str]) -> None:
        self.problems: list[str] = []
        self._notes: list[str] = []
        self._root, self._hash_file = root, hash_file
        self._find_file, self._find_side = cache(find_named_file), cache(find_side_directory)
        self._get_recordings, self._get_index = cache(self._read_recordings), cache(self._build_index)
        self._get_transcripts = cache(self._read_transcripts)
        self._directories = list_speaker_directories(root)
        for is_error, message in list_misplaced_entries(root, self._directories):
            (self.problems if is_error else self._notes).append(message)
        table = self._find_file(root, "pairs.tsv")
        entries = self._list_table_entries(table) if table else self._list_matching_entries()
        self._entries = sorted(
            entries, key=lambda entry: (get_natural_sort_key(entry.speaker), get_natural_sort_key(entry.name))
        )

    def read(self) -> Corpus:
        """Return the usable part of the corpus; `problems` then holds the errors in the rest."""
        sentences = sorted({entry.sentence for entry in self._entries}, key=get_natural_sort_key)
        dev, test = self._read_sentence_list("dev.list"), self._read_sentence_list("test.list")
        if not self._list_files("test.list"):
            test = set(sentences[len(sentences) - len(sentences) // 4 :]) - dev
        if overlap := dev & test:
            self.problems.append(f"dev.list and test.list both hold {' '.join(sorted(overlap))}; keep each in one")
        excluded, confirmed = self._read_entry_list("exclude.list"), self._read_entry_list("confirmed.list")
        included_entries = [entry for entry in self._entries if entry not in excluded]
        candidates = (self._build_pair(entry, entry.sentence in test, entry in confirmed) for entry in included_entries)
        pairs = [pair for pair in candidates if pair]
        untranscribed = [pair.key for pair in pairs if not pair.text]
        if 0 < len(untranscribed) < len(pairs):
            self._notes.append(f"No transcript for {', '.join(untranscribed)}.")
        if excluded:
            self._notes.append(f"exclude.list leaves out {len(excluded)} pairs.")
        directories = {entry.speaker: entry.directory for entry in included_entries}
        voice_files = {name: self._list_speaker_files(path, NL_VOICE_FILE) for name, path in directories.items()}
        simulated = [name for name, path in directories.items() if self._list_speaker_files(path, SIMULATED_MARKER)]
        lexicon = self._find_file(self._root, "lexicon.txt")
        return Corpus(
            root=self._root,
            pairs=tuple(pairs),
            sentences=tuple(sentences),
            excluded=tuple((entry.speaker, entry.name) for entry in self._entries if entry in excluded),
            test=tuple(sorted(test, key=get_natural_sort_key)),
            dev=tuple(sorted(dev, key=get_natural_sort_key)),
            lexicon_digest=self._hash_file(lexicon) if lexicon else None,
            simulated=tuple(sorted(simulated)),
            nl_voices={speaker: _read_nl_voice(paths[0]) for speaker, paths in voice_files.items() if paths},
            notes=tuple(self._notes),
        )

    def _read_recordings(self, speaker_directory: Path, side: str) -> dict[str, Recording]:
        directory = self._find_side(speaker_directory, side)
        if not directory.is_dir():
            return {}
        recordings = read_recordings(directory, self._hash_file, self.problems)
        if self._find_file(directory, "wav.scp"):
            words = {word for item in recordings.values() for word in re.split(r"""[/\s'"]""", item.source)}
            unlisted = [path.name for path in list_recordings(directory, []) if path.name.split()[-1] not in words]
            self._add_unused_note(f"{directory.relative_to(self._root)}/wav.scp", unlisted)
        return recordings

    def _list_matching_entries(self) -> Iterator[Entry]:
        """Pair recordings by id."""
        for directory in self._directories:
            ids = self._get_recordings(directory, "el") | self._get_recordings(directory, "nl")
            el_directory = self._find_side(directory, "el")
            if not ids:
                raise_errors(f"the corpus {self._root} has errors:", self.problems)
                raise ElvcError(f"{el_directory} holds no audio files and no wav.scp; put the EL recordings there")
            utt2spk = read_table(path) if (path := self._find_file(el_directory, "utt2spk")) else {}
            # Kaldi users with no speaker labels give each utterance a speaker of its own.
            has_speakers = 1 < len(set(utt2spk.values())) < len(utt2spk)
            if has_speakers and (unlabelled := ids.keys() - utt2spk.keys()):
                self.problems.append(f"{path} has no line for {' '.join(sorted(unlabelled))}; add `<id> <speaker>`")
            for key in ids:
                speaker = utt2spk.get(key, directory.name) if has_speakers else normalise_name(directory.name)
                sentence = re.sub(f"^{re.escape(speaker)}[-_]", "", key) if has_speakers else key
                yield Entry(speaker, sentence, key, key, directory)

    def _list_table_entries(self, table: Path) -> Iterator[Entry]:
        """Pair recordings as listed in `pairs.tsv`."""
        used: set[tuple[Path, str, str]] = set()
        seen: set[tuple[str, str]] = set()
        for speaker, sentence, el_id, nl_id in sorted(read_pairs(table), key=lambda row: get_natural_sort_key(row[2])):
            directory = self._root if self._directories == [self._root] else self._root / speaker
            used |= {(directory, "el", el_id), (directory, "nl", nl_id)}
            yield Entry(speaker, sentence, el_id, nl_id, directory, el_id if (speaker, sentence) in seen else None)
            seen.add((speaker, sentence))
        sides = [(directory, side) for directory in self._directories for side in SIDES]
        unused = [key for side in sides for key in self._get_recordings(*side) if (*side, key) not in used]
        self._add_unused_note("pairs.tsv", unused)

    def _add_unused_note(self, table_name: str, keys: list[str]) -> None:
        if keys:
            suffix = f" and {len(keys) - _MAX_IDS_PER_NOTE} more" if len(keys) > _MAX_IDS_PER_NOTE else ""
            listed_ids = ", ".join(keys[:_MAX_IDS_PER_NOTE])
            self._notes.append(f"Recordings that {table_name} does not name are not used: {listed_ids}{suffix}.")

    def _build_pair(self, entry: Entry, is_test: bool, is_confirmed: bool) -> Pair | None:
        el = self._get_recordings(entry.directory, "el").get(entry.el_id)
        nl = self._get_recordings(entry.directory, "nl").get(entry.nl_id)
        if any("/" in name or name.startswith(".") for name in (entry.speaker, entry.name)):
            self.problems.append(f"{entry.speaker} {entry.name}: rename it, with no `/` and no leading `.`")
            return None
        if not el or not (nl or is_test):
            side, key = ("nl", entry.nl_id) if el else ("el", entry.el_id)
            present = el or nl
            partner = f"{present.label} is unpaired: " if present else ""
            self.problems.append(
                f"{partner}{self._find_side(entry.directory, side)} has no {key or entry.sentence}; add it, put the id "
                "in exclude.list, or write a pairs.tsv if the two sides' ids differ"
            )
            return None
        if not nl:
            self._notes.append(f"{entry.speaker}/{entry.name} has no NL partner, so its acoustic scores are NA.")
        sources = [(entry.directory, None), (self._root, None), *((entry.directory, side) for side in SIDES)]
        texts = [self._get_transcripts(*source).get(entry) for source in sources]
        return Pair(
            speaker=entry.speaker,
            sentence=entry.sentence,
            take=entry.take,
            el=el,
            nl=nl,
            text=next(filter(None, texts), None),
            is_confirmed=is_confirmed,
        )

    def _build_index(self, directory: Path) -> IdIndex:
        """Index the entries to which a file in `directory` applies."""
        return IdIndex(entry for entry in self._entries if directory in (self._root, entry.directory))

    def _read_transcripts(self, directory: Path, side: str | None) -> dict[Entry, str]:
        if not (path := self._find_file(self._find_side(directory, side) if side else directory, "text")):
            return {}
        index = self._get_index(directory)
        table = read_table(path, index.ids)
        resolved = index.resolve(path, table, side)
        if not resolved and not side:
            self.problems.append(
                f"{path}: no line starts with an id such as {self._entries[0].sentence}; write `<id> <transcript>`"
            )
        # A line for one take or one speaker takes precedence over a line for the whole sentence.
        keys = sorted(resolved, key=lambda key: -len(resolved[key]))
        return {entry: table[key] for key in keys if table[key] for entry in resolved[key]}

    def _list_speaker_files(self, directory: Path, name: str) -> list[Path]:
        """Return the files of this name that apply to a speaker: that speaker's, then the corpus's."""
        return [path for parent in (directory, self._root) if (path := self._find_file(parent, name))]

    def _list_files(self, name: str) -> list[Path]:
        directories = dict.fromkeys([self._root, *self._directories])
        return [path for directory in directories if (path := self._find_file(directory, name))]

    def _read_entry_list(self, name: str) -> set[Entry]:
        """Return the entries that the lists of this name hold."""
        entries: set[Entry] = set()
        for path in self._list_files(name):
            line_numbers = {normalise_name(line): line_number for line_number, line in read_lines(path).items()}
            entries.update(*self._get_index(path.parent).resolve(path, line_numbers).values())
            self.problems += [
                f"{path}, line {line_number}: no recording has the id `{key}`; write one id a line, with no suffix"
                for key, line_number in line_numbers.items()
                if key not in self._get_index(self._root).ids
            ]
        return entries

    def _read_sentence_list(self, name: str) -> set[str]:
        """Return the listed sentences. The split is by sentence, for all speakers and takes."""
        listed = {(entry.speaker, entry.sentence) for entry in self._read_entry_list(name)}
        sentences = {sentence for _, sentence in listed}
        for entry in self._entries:
            speaker_list = entry.directory != self._root and self._find_file(entry.directory, name)
            if speaker_list and entry.sentence in sentences and (entry.speaker, entry.sentence) not in listed:
                self.problems.append(
                    f"{speaker_list} lacks {entry.sentence}, which another speaker's has; use one list for all"
                )
        return sentences


def _read_nl_voice(path: Path) -> str:
    if (word := " ".join(read_lines(path).values()).lower()) not in NL_VOICES:
        raise ElvcError(f"{path}: write one of these words in it, and nothing else: {', '.join(NL_VOICES)}")
    return word
