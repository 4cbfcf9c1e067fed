"""Training, development and test splits, by sentence. All speakers use the same splits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from elvc.corpus.schema import Corpus, Pair
from elvc.io import files
from elvc.io.text import normalise_sentence


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    train: tuple[Pair, ...]
    dev: tuple[Pair, ...]  # empty unless the corpus lists them
    test: tuple[Pair, ...]
    repeats: tuple[Pair, ...]  # kept out of `train`, because a held-out sentence has the same words

    def select_speaker(self, speaker: str) -> "Split":
        def select_pairs(pairs: tuple[Pair, ...]) -> tuple[Pair, ...]:
            return tuple(pair for pair in pairs if pair.speaker == speaker)

        return Split(self.name, *map(select_pairs, (self.train, self.dev, self.test, self.repeats)))


def make_splits(corpus: Corpus, name: str, train_pairs: int | None = None) -> list[Split]:
    """Build the splits `name`, with at most `train_pairs` training sentences.

    The subsets of different sizes are nested.
    """
    splits = []
    for split in _build_full_splits(corpus, name):
        selected_sentences = set(
            sorted({pair.sentence for pair in split.train}, key=files.compute_digest)[:train_pairs]
        )
        splits.append(replace(split, train=tuple(pair for pair in split.train if pair.sentence in selected_sentences)))
    return splits


def _build_full_splits(corpus: Corpus, name: str) -> list[Split]:
    """Build `main`, which tests on the test sentences; `dev`, which excludes them; or `cvN`, N folds over all."""
    sentences, held_out = corpus.sentences, {*corpus.test, *corpus.dev}
    training_sentences = [sentence for sentence in sentences if sentence not in held_out]
    if name == "main":
        return [_build_split(corpus, name, training_sentences, corpus.dev, corpus.test)]
    if name == "dev":
        dev = corpus.dev or training_sentences[3::4]
        return [_build_split(corpus, name, sorted(set(training_sentences) - set(dev)), (), dev)]
    folds = [sentences[fold :: int(name[2:])] for fold in range(int(name[2:]))]
    return [
        _build_split(corpus, f"{name}-{number}", sorted(set(sentences) - set(fold)), (), fold)
        for number, fold in enumerate(folds, start=1)
    ]


def _select_pairs(corpus: Corpus, sentences: set[str]) -> list[Pair]:
    return [pair for pair in corpus.pairs if pair.sentence in sentences]


def _build_split(corpus: Corpus, name: str, *sentence_lists: Sequence[str]) -> Split:
    """Build a split from its training, development and test sentences."""
    train, dev, test = (_select_pairs(corpus, set(sentences)) for sentences in sentence_lists)
    held_out = {normalise_sentence(pair.text) for pair in dev + test} - {""}
    repeats = {pair for pair in train if normalise_sentence(pair.text) in held_out}
    usable = tuple(pair for pair in train if pair.nl and pair not in repeats)
    return Split(name, usable, tuple(dev), tuple(test), tuple(pair for pair in train if pair in repeats))
