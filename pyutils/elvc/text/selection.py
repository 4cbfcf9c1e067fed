"""Select the readings of two transcripts that are closest to each other in edit distance.

The search runs on the product of two character lattices, in order of increasing edit count. Its three limits do not
bind on sentences, and keep the time linear in the length of longer text.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from heapq import nlargest
from typing import NamedTuple

from elvc.text.characters import fold_characters
from elvc.text.segments import Segment, join_default_readings

MAX_EDITS = 5000  # segments beyond this many edits keep their default readings
MAX_LAG = 1000  # characters by which a state may trail the most advanced one
STATE_BUDGET, MIN_BEAM_WIDTH = 300_000, 16  # the beam width is the budget divided by the character count

type _Node = tuple[int, str]  # the index of a trie, and the prefix read in it
type _State = tuple[_Node, _Node]
type _Trie = dict[str, list[tuple[str, str | None]]]


class _Edge(NamedTuple):
    char: str  # empty for an empty reading
    target: _Node
    completed: str | None  # the folded reading that this edge completes


type _Move = tuple[_Edge | None, _Edge | None]
type _Step = tuple[_State, _Edge | None, _Edge | None]  # the previous state, and the edge taken on each side


def select_closest_readings(reference: Sequence[Segment], hypothesis: Sequence[Segment], lang: str) -> tuple[str, str]:
    """Return both texts with one reading for each segment.

    A reading replaces the default only if at least half of its characters match; otherwise an omitted numeral
    would cost only as much as its shortest reading. It replaces an empty default only if all of them match.
    """
    if all(len(segment) == 1 for segment in (*reference, *hypothesis)):
        return join_default_readings(reference), join_default_readings(hypothesis)
    lattices = _Lattice(reference, lang), _Lattice(hypothesis, lang)
    path = _find_path(*lattices)
    return lattices[0].join_readings(path, 0), lattices[1].join_readings(path, 1)


class _Lattice:
    """A sequence of tries: one for each segment with alternatives, and one for each other character."""

    def __init__(self, segments: Sequence[Segment], lang: str) -> None:
        self._segments, self._lang = segments, lang
        self._tries: list[tuple[int, Segment]] = []  # the segment's index, and its folded readings
        self._offsets = [0]
        for index, segment in enumerate(segments):
            folded = _fold_segment(segment, lang)
            for readings in [folded] if len(folded) > 1 else [(char,) for char in folded[0]]:
                self._tries.append((index, readings))
                self._offsets.append(self._offsets[-1] + max(1, len(readings[0])))
        self.end: _Node = (len(self._tries), "")

    def list_edges(self, node: _Node) -> list[_Edge]:
        if node == self.end:
            return []
        index, prefix = node
        return [
            _Edge(char, (index, prefix + char) if completed is None else (index + 1, ""), completed)
            for char, completed in _build_trie(self._tries[index][1])[prefix]
        ]

    def get_position(self, node: _Node) -> int:
        """Return the offset of `node` in the default reading, in characters."""
        index, prefix = node
        return min(self._offsets[index] + len(prefix), self._offsets[index + 1]) if prefix else self._offsets[index]

    def join_readings(self, path: Sequence[_Step], side: int) -> str:
        """Join the readings that `path` takes in this lattice, which is element `side` of each state."""
        readings = [segment[0] for segment in self._segments]
        match_counts: Counter[int] = Counter()
        for state, *edges in path:
            edge, other_edge = edges[side], edges[1 - side]
            if edge is None:
                continue
            index, folded = self._tries[state[side][0]]
            match_counts[index] += other_edge is not None and other_edge.char == edge.char
            if len(folded) == 1 or edge.completed is None:
                continue
            if match_counts[index] >= len(edge.completed) * (0.5 if folded[0] else 1):
                readings[index] = self._segments[index][folded.index(edge.completed)]
        return "".join(readings)


@lru_cache(maxsize=4096)
def _fold_segment(segment: Segment, lang: str) -> Segment:
    return tuple(fold_characters(reading, lang) for reading in segment)


@lru_cache(maxsize=4096)
def _build_trie(readings: Segment) -> _Trie:
    """Map each proper prefix to its next characters, each with the reading that it completes or None."""
    trie: _Trie = {}
    for reading in readings:
        for length in range(max(1, len(reading))):
            branch = reading[length : length + 1], reading if length + 1 >= len(reading) else None
            branches = trie.setdefault(reading[:length], [])
            if branch not in branches:
                branches.append(branch)
    return trie


def _find_path(reference: _Lattice, hypothesis: _Lattice) -> list[_Step]:
    """Return the steps of the cheapest path, or of the most advanced one after `MAX_EDITS` edits."""

    def get_progress(state: _State) -> int:
        return reference.get_position(state[0]) + hypothesis.get_position(state[1])

    start, end = ((0, ""), (0, "")), (reference.end, hypothesis.end)
    beam_width = max(MIN_BEAM_WIDTH, STATE_BUDGET // max(1, get_progress(end)))
    steps: dict[_State, _Step | None] = {}
    stack: list[tuple[_State, _Step | None]] = [(start, None)]
    best_state, best_progress = start, 0
    for _ in range(MAX_EDITS + 1):
        visited = []
        while stack and end not in steps:
            state, step = stack.pop()
            progress = get_progress(state)
            if state in steps or progress < best_progress - MAX_LAG:
                continue
            steps[state] = step
            if progress > best_progress or state == end:
                best_state, best_progress = state, progress
            edges = reference.list_edges(state[0]), hypothesis.list_edges(state[1])
            free_moves = _list_free_moves(*edges)
            stack += [(_apply_move(state, *move), (state, *move)) for move in reversed(free_moves)]
            # With no alternative on either side, a free move is always optimal.
            if not (free_moves and len(edges[0]) == len(edges[1]) == 1):
                visited.append((progress, state, edges))
        if end in steps:
            break
        edit_steps: dict[_State, _Step] = {}
        for progress, state, edges in visited:
            for move in _list_edit_moves(*edges) if progress >= best_progress - MAX_LAG else ():
                edit_steps.setdefault(_apply_move(state, *move), (state, *move))
        beam = nlargest(beam_width, (state for state in edit_steps if state not in steps), key=get_progress)
        stack = [(state, edit_steps[state]) for state in reversed(beam)]
    path = []
    while (step := steps[best_state]) is not None:
        path.append(step)
        best_state = step[0]
    return path[::-1]


def _list_free_moves(reference_edges: list[_Edge], hypothesis_edges: list[_Edge]) -> list[_Move]:
    """List the matches, and the moves over an empty reading."""
    moves: list[_Move] = [(left, None) for left in reference_edges if not left.char]
    moves += [(None, right) for right in hypothesis_edges if not right.char]
    moves += [(left, right) for left in reference_edges for right in hypothesis_edges if left.char == right.char != ""]
    return moves


def _list_edit_moves(reference_edges: list[_Edge], hypothesis_edges: list[_Edge]) -> list[_Move]:
    """List the substitutions, deletions and insertions."""
    sides = [[*(edge for edge in edges if edge.char), None] for edges in (reference_edges, hypothesis_edges)]
    return [(left, right) for left in sides[0] for right in sides[1] if left or right]


def _apply_move(state: _State, left: _Edge | None, right: _Edge | None) -> _State:
    return left.target if left else state[0], right.target if right else state[1]
