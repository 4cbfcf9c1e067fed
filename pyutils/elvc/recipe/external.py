"""Inputs that a config names outside the corpus: `scp:` features and directories of converted audio."""

from collections import Counter
from functools import cache, partial
from pathlib import Path

from elvc.corpus.schema import Corpus, Pair, Side
from elvc.dsp.audio_search import find_audio
from elvc.errors import ElvcError
from elvc.io import files, kaldi
from elvc.specs import Feature


class ExternalInputs:
    def __init__(self, corpus: Corpus, workdir: Path) -> None:
        self.hash_file = files.DigestCache(workdir / "data/file_digests.json")
        self._has_one_speaker = len(corpus.speakers) == 1
        self._el_id_counts = Counter(pair.el.id for pair in corpus.pairs)
        self._read_scp, self._find_audio = cache(kaldi.read_scp), cache(partial(find_audio, recursive=False))
        self._recording_by_entry: dict[tuple[Path, int], str] = {}

    def find_entry(self, feature: Feature, pair: Pair, side: Side) -> tuple[Path, int]:
        """Return the archive and offset of an utterance's `scp:` features."""
        scp = Path(feature.model.removeprefix("scp:").replace("{side}", side).replace("{speaker}", pair.speaker))
        if not scp.is_file():
            raise ElvcError(f"{scp}: no such file; correct `{feature.model}` in the config")
        recording = pair.get_recording(side)
        assert recording
        keys = [f"{pair.key}-{side}", pair.key, recording.id]
        entry = next((self._read_scp(scp)[key] for key in keys if key in self._read_scp(scp)), None)
        if not entry or not entry[0].is_file():
            raise ElvcError(f"{scp} has no readable entry for {side} under any of {', '.join(keys)}; add one")
        if self._recording_by_entry.setdefault(entry, recording.digest) != recording.digest:
            raise ElvcError(
                f"{scp}: two recordings would get the same features; put {{side}} and {{speaker}} in the path, "
                "or use keys of the form <speaker>-<id>-<side>"
            )
        return entry

    def compute_entry_digest(self, feature: Feature, pair: Pair, side: Side) -> str:
        return kaldi.compute_entry_digest(*self.find_entry(feature, pair, side), self.hash_file)

    def find_audio_file(self, directory: Path, pair: Pair) -> Path:
        """Find `<directory>/<speaker>/<id>`, or a file in `directory` itself if its name is unambiguous."""
        speaker_directory = directory / pair.speaker
        searched = speaker_directory if speaker_directory.is_dir() else directory
        found = self._find_audio(searched) if searched.is_dir() else {}
        if searched == speaker_directory or self._has_one_speaker:
            keys = [pair.key, pair.name, pair.el.id]
        else:
            keys = [pair.key, *([pair.el.id] if self._el_id_counts[pair.el.id] == 1 else [])]
        if not (path := next((found[key] for key in keys if key in found), None)):
            raise ElvcError(f"{speaker_directory / pair.name}.wav is missing; a system needs every test sentence")
        return path
