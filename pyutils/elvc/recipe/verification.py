"""Whether a run still describes its corpus. Every command that reads a run checks this first."""

import os
from contextlib import chdir

from elvc.corpus.reader import CorpusReader
from elvc.corpus.schema import Corpus
from elvc.errors import ElvcError
from elvc.io import files
from elvc.recipe.run_options import Run

VERIFIED_RUN_VARIABLE = "ELVC_VERIFIED_RUN"  # run.sh sets it to exp/<tag>, so that its steps do not repeat the check


def read_corpus(run: Run) -> tuple[Corpus, list[str]]:
    """Return the run's corpus as it is now, and its errors."""
    if not run.corpus.is_dir():
        raise ElvcError(f"the corpus {run.corpus} is not a directory; restore it, or give run.sh its new --corpus")
    hash_file = files.DigestCache(run.workdir / "data/file_digests.json")
    with chdir(run.recipe_directory if run.recipe_directory.is_dir() else "."):  # where wav.scp's commands run
        reader = CorpusReader(run.corpus, hash_file)
        corpus = reader.read()
    hash_file.save()
    return corpus, reader.problems


def check_corpus_unchanged(run: Run, corpus: Corpus) -> None:
    if run.load_corpus().compute_content_digest() != corpus.compute_content_digest():
        raise ElvcError(
            f"the corpus {run.corpus} is not as stage 0 last saw it; start from --stage 0, with --tag {run.tag}"
        )


def verify_corpus(run: Run) -> None:
    if os.environ.get(VERIFIED_RUN_VARIABLE) != str(run.exp_dir):
        check_corpus_unchanged(run, read_corpus(run)[0])
