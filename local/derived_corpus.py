"""Starting a new corpus from one side of another."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from elvc.corpus.file_names import find_named_file
from elvc.corpus.schema import LIST_FILES
from elvc.errors import ElvcError
from elvc.io import files


@contextmanager
def create_derived_corpus(source: Path, corpus: Path, marker_name: str) -> Iterator[Path]:
    """Yield a new corpus directory with copies of the lists, lexicon and `marker_name` file of `source`."""
    if corpus.exists() and any(corpus.iterdir()):
        raise ElvcError(f"{corpus} is not empty; give a new or empty directory")
    with files.write_atomically(corpus) as directory:
        for side in ("el", "nl"):
            (directory / side).mkdir(parents=True)
        for name in (*LIST_FILES, "lexicon.txt", marker_name):
            if path := find_named_file(source, name):
                shutil.copyfile(path, directory / name)
        yield directory
