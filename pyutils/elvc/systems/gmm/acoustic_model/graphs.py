"""Search graphs: the allowed phone sequences, expanded to triphones."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

SILENCE_ID = 0
Transcript = Sequence[Sequence[int]]  # the phone ids of each word


class Graph(NamedTuple):
    """Each arc is one triphone's HMM. Arcs meet at junctions, each of which is a step from one phone to the next."""

    triphones: np.ndarray  # (arcs, 3): the left, centre and right phone
    sources: np.ndarray  # (arcs,) junctions
    destinations: np.ndarray
    weights: np.ndarray  # (arcs,) log weights
    initial: np.ndarray  # (junctions,) log weights; -inf where a path cannot start
    final: np.ndarray  # (junctions,) bool


def build_transcript_graph(words: Transcript) -> Graph:
    """Build the graph of `words` in order, with an optional silence before, between and after them."""
    phones, steps, last = [SILENCE_ID], [], 0  # node 0 is the utterance boundary
    for word in [*words, None]:
        pause, first = len(phones), len(phones) + 1 if word else 0
        phones += [SILENCE_ID, *(word or [])]
        steps += [(last, pause), (pause, first), (last, first), *pairwise(range(pause + 1, len(phones)))]
        last = len(phones) - 1
    return _expand_to_triphones(np.array(phones), np.array(steps), np.zeros(len(steps)))


def build_bigram_graph(sequences: Sequence[np.ndarray], phone_count: int, weight: float) -> Graph:
    """Build a phone loop, scored by `weight` times the log bigram probabilities of `sequences`."""
    probabilities = estimate_bigram(sequences, phone_count)
    steps = np.argwhere(probabilities)
    return _expand_to_triphones(
        np.array([SILENCE_ID, *range(phone_count)]), steps, weight * np.log(probabilities.ravel())
    )


def estimate_bigram(sequences: Sequence[np.ndarray], phone_count: int) -> np.ndarray:
    """Return Witten-Bell P(column | row). Index 0 is the utterance boundary, and phone p has index p + 1."""
    counts = np.zeros((phone_count + 1, phone_count + 1))
    for sequence in sequences:
        nodes = np.pad(sequence + 1, 1)
        np.add.at(counts, (nodes[:-1], nodes[1:]), 1)
    unigram = (counts.sum(axis=0) + 0.1) / (counts.sum(axis=0) + 0.1).sum()
    successor_counts = np.maximum((counts > 0).sum(axis=1, keepdims=True), 1)
    return (counts + successor_counts * unigram) / (counts.sum(axis=1, keepdims=True) + successor_counts)


def _expand_to_triphones(phones: np.ndarray, steps: np.ndarray, weights: np.ndarray) -> Graph:
    """Build one arc for each pair of steps into and out of a node.

    `steps` is (steps, 2) nodes; paths start and end at node 0.
    """
    outgoing_steps = defaultdict(list)
    for index, node in enumerate(steps[:, 0].tolist()):
        outgoing_steps[node].append(index)
    step_pairs = []
    for index, node in enumerate(steps[:, 1].tolist()):
        if node:
            step_pairs += [(index, next_index) for next_index in outgoing_steps[node]]
    into, out = np.array(step_pairs).T
    triphones = phones[np.column_stack([steps[into], steps[out, 1]])]
    return Graph(triphones, into, out, weights[out], np.where(steps[:, 0] == 0, weights, -np.inf), steps[:, 1] == 0)
