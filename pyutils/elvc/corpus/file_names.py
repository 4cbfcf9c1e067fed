"""File names in a corpus directory: matching their variant spellings, and detecting files that would be ignored."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from elvc.corpus.schema import LIST_FILES, NL_VOICE_FILE, SIDES, SIMULATED_MARKER
from elvc.dsp.audio_search import AUDIO_SUFFIXES, BACKUP_ENDINGS, is_hidden, list_files
from elvc.errors import ElvcError

SPEAKER_FILES = (*LIST_FILES, NL_VOICE_FILE, SIMULATED_MARKER)
ROOT_FILES = (*SPEAKER_FILES, "pairs.tsv", "lexicon.txt")
_SIDE_FILES = ("text", "wav.scp", "segments", "utt2spk")
_OTHER_SPELLINGS = {"pairs.tsv": ("pairs.csv", "pairs.txt"), "lexicon.txt": ("lexicon",)}
_LIST_SUFFIXES = (".list", ".lst", ".txt", ".tsv", ".csv")


def find_named_file(directory: Path, name: str) -> Path | None:
    """Return the file `name`, in any case, and with any `.txt` that an editor appended."""
    matches = [path for path in _list_entries(directory) if _is_spelling_of(path.name, name) and not path.is_dir()]
    if len(matches) > 1 and len({path.read_bytes() for path in matches}) > 1:
        raise ElvcError(f"{matches[0]} and {matches[1].name} both stand for `{name}`, and they differ; keep one")
    return matches[0] if matches else None


def find_side_directory(directory: Path, side: str) -> Path:
    """Return the subdirectory `el` or `nl`, in any case. It may not exist."""
    matches = [path for path in _list_entries(directory) if path.name.strip().casefold() == side and path.is_dir()]
    if len(matches) > 1:
        raise ElvcError(f"{matches[0]} and {matches[1].name} differ only in case or spaces; merge them")
    return matches[0] if matches else directory / side


def list_speaker_directories(root: Path) -> list[Path]:
    """Return the directories that hold `el` and `nl`: the root itself, or its subdirectories."""
    if find_side_directory(root, "el").is_dir():
        return [root]
    directories = [path for path in _list_entries(root) if _count_sides(path)]
    if not directories:
        raise ElvcError(f"{root}: no el/ directory; a corpus is DIR/el and DIR/nl, or DIR/<speaker>/el and nl")
    return directories


def list_misplaced_entries(root: Path, speaker_directories: Collection[Path]) -> Iterator[tuple[bool, str]]:
    """Describe what looks like a list, a speaker or a recording and is not read. Yields (is_error, message)."""
    sides = [find_side_directory(directory, side) for directory in speaker_directories for side in SIDES]
    for directory in dict.fromkeys([root, *speaker_directories, *sides]):
        names = _SIDE_FILES if directory in sides else ROOT_FILES if directory == root else SPEAKER_FILES
        missing_names = [name for name in names if not find_named_file(directory, name)]
        for path in _list_entries(directory):
            if path in sides or path in speaker_directories or path.name.endswith(BACKUP_ENDINGS):
                continue
            if path.is_dir() or path.suffix.lower() in AUDIO_SUFFIXES:
                if directory not in sides:
                    yield from _describe_unused_audio(path, root)
            elif any(_is_spelling_of(path.name, name) for name in names):
                continue
            elif any(_is_spelling_of(path.name, name) for name in ROOT_FILES):
                yield True, f"{path} is not read there; move it to {root}"
            elif directory in sides:  # a transcript beside each recording is common there
                continue
            elif intended := _guess_intended_name(path.name, missing_names):
                yield True, f"{path} looks like `{intended}`; save it as plain text with that name, or move it away"
            elif path.suffix.lower() in _LIST_SUFFIXES and not path.name.upper().startswith(("README", "LICEN")):
                yield False, f"{path.relative_to(root)} is not a file that the recipe reads."


def _describe_unused_audio(path: Path, root: Path) -> Iterator[tuple[bool, str]]:
    if not path.is_dir():
        yield False, f"{path.relative_to(root)} is outside el/ and nl/, so it is not used."
    elif any(_count_sides(descendant) == len(SIDES) for descendant in [path, *path.glob("*/"), *path.glob("*/*/")]):
        yield True, f"{path} looks like another speaker; lay each out as {root}/<speaker>/el and nl, or move it away"
    elif any(
        descendant.suffix.lower() in AUDIO_SUFFIXES or descendant.name == "wav.scp" for descendant in list_files(path)
    ):
        yield False, f"The recordings in {path.relative_to(root)}/ are outside el/ and nl/, so they are not used."


def _guess_intended_name(file_name: str, names: Collection[str]) -> str | None:
    """Match names such as `exclude.txt`, `test_list.rtf`, `text (1).txt` and `exlude.list`."""
    file_name = file_name.casefold()
    if file_name.endswith((".py", ".sh", ".yaml", ".log")):
        return None
    first_word = re.split(r"[\W_]", file_name)[0]
    by_stem = {name.partition(".")[0].casefold(): name for name in names}
    if not file_name.endswith((".list", ".lst")):
        stem = re.sub(r"([-_ ](list|copy|\(\d+\)))*$", "", file_name.partition(".")[0])
        return by_stem.get(stem)
    list_stems = [stem for stem, name in by_stem.items() if name.endswith(".list")]
    return next((by_stem[stem] for stem in get_close_matches(first_word, list_stems, cutoff=0.75)), None)


def _is_spelling_of(file_name: str, name: str) -> bool:
    spellings = (name.casefold(), *_OTHER_SPELLINGS.get(name, ()))
    file_name = file_name.strip().casefold()
    return file_name in spellings or file_name.removesuffix(".txt") in spellings


def _count_sides(directory: Path) -> int:
    return sum(find_side_directory(directory, side).is_dir() for side in SIDES)


def _list_entries(directory: Path) -> list[Path]:
    return sorted(path for path in directory.glob("*") if not is_hidden(path))
