"""The Viterbi search, for alignment and for decoding. Every phone is three states, left to right."""

import numba
import numpy as np

from elvc.systems.gmm.acoustic_model.graphs import Graph

STATES = 3


def find_viterbi_path(
    graph: Graph, arc_states: np.ndarray, scores: np.ndarray, loop_probs: np.ndarray, beam: float = np.inf
) -> np.ndarray | None:
    """Return the best path as (frames, 4): left, centre and right phone, and HMM position. None if there is none.

    `scores` is (frames, tied states) log-likelihoods, `arc_states` (arcs, 3) indexes its columns, and
    `loop_probs` gives each tied state's self-loop probability.
    """
    transitions = np.log(np.stack([loop_probs, 1 - loop_probs], axis=1).astype(np.float64))
    arcs, positions = _pass_tokens(*graph[1:], arc_states.astype(np.int32), scores, transitions, beam)
    return np.column_stack([graph.triphones[arcs], positions]).astype(np.int16) if len(arcs) else None


@numba.njit(cache=True, nogil=True)
def _pass_tokens(
    sources: np.ndarray,
    destinations: np.ndarray,
    weights: np.ndarray,
    initial: np.ndarray,
    final: np.ndarray,
    arc_states: np.ndarray,
    scores: np.ndarray,
    transitions: np.ndarray,
    beam: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's arc and position. Tokens carry their entry frames, so only junctions need backpointers."""
    frame_count, arc_count = len(scores), len(sources)
    tokens = np.full((arc_count, STATES), -np.inf)
    entry_frames = np.zeros((arc_count, STATES, STATES), np.int32)
    is_active = np.zeros(arc_count, np.bool_)
    history = np.empty((frame_count, len(initial), 1 + STATES), np.int32)  # the best arc and its entry frames
    junction_scores, threshold = initial.copy(), -np.inf
    for frame in range(frame_count):
        next_junction_scores, best = np.full(len(initial), -np.inf), -np.inf
        for arc in range(arc_count):
            if not is_active[arc] and junction_scores[sources[arc]] <= threshold:
                continue
            arc_best = -np.inf
            for position in range(STATES - 1, -1, -1):
                state = arc_states[arc, position]
                score = tokens[arc, position] + transitions[state, 0] if is_active[arc] else -np.inf
                if position == 0:
                    entry_score = junction_scores[sources[arc]] + weights[arc]
                elif is_active[arc]:
                    entry_score = tokens[arc, position - 1] + transitions[arc_states[arc, position - 1], 1]
                else:
                    entry_score = -np.inf
                if entry_score > score:
                    score = entry_score
                    for previous_position in range(position):
                        entry_frames[arc, position, previous_position] = entry_frames[
                            arc, position - 1, previous_position
                        ]
                    entry_frames[arc, position, position] = frame
                tokens[arc, position] = score + scores[frame, state]
                arc_best = max(arc_best, tokens[arc, position])
            is_active[arc], best = arc_best > -np.inf, max(best, arc_best)
            exit_score = tokens[arc, STATES - 1] + transitions[arc_states[arc, STATES - 1], 1]
            if exit_score > next_junction_scores[destinations[arc]]:
                next_junction_scores[destinations[arc]] = exit_score
                history[frame, destinations[arc], 0] = arc
                for position in range(STATES):
                    history[frame, destinations[arc], 1 + position] = entry_frames[arc, STATES - 1, position]
        junction_scores, threshold = next_junction_scores, best - beam
        if beam < np.inf:
            for arc in range(arc_count):
                is_active[arc] = is_active[arc] and max(tokens[arc, 0], tokens[arc, 1], tokens[arc, 2]) > threshold

    final_scores = np.where(final, junction_scores, -np.inf)
    end = frame_count if final_scores.max() > -np.inf else 0
    arcs, positions, junction = np.empty(end, np.int64), np.empty(end, np.int64), final_scores.argmax()
    while end > 0:
        record = history[end - 1, junction]
        for position in range(STATES - 1, -1, -1):
            start = record[1 + position]
            arcs[start:end], positions[start:end] = record[0], position
            end = start
        junction = sources[record[0]]
    return arcs, positions


def extract_phone_sequence(path: np.ndarray) -> np.ndarray:
    """Return the phone ids along a result of `find_viterbi_path`."""
    starts = (path[:, 3] == 0) & (np.diff(path[:, 3], prepend=1) != 0)
    return path[starts, 1].astype(np.int64)
