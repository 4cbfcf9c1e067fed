#!/usr/bin/env python3
"""Measure how many mismatches the pair check detects, by permuting the NL recordings of a run that passed stage 2."""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from elvc.corpus.pair_matching import compute_dtw_cost, find_mismatches
from elvc.io.tables import format_markdown
from elvc.recipe.experiment import Experiment
from elvc.recipe.features import load_pair_check_features

type Arrangement = tuple[list[int], list[int]]  # the sentence of each EL utterance, and of each NL utterance


def list_arrangements(pair_count: int) -> Iterator[tuple[str, list[Arrangement]]]:
    indices, rng = list(range(pair_count)), np.random.default_rng(0)
    yield "untouched", [(indices, indices)]
    replaced, swapped = [], []
    for index in indices:
        other_index = int(rng.choice([candidate for candidate in indices if candidate != index]))
        remaining = [candidate for candidate in indices if candidate != other_index]
        replaced.append((remaining, [other_index if candidate == index else candidate for candidate in remaining]))
        swapped.append(
            (indices, [{index: other_index, other_index: index}.get(candidate, candidate) for candidate in indices])
        )
    yield "one wrong pair at a time, its partner absent", replaced
    yield "two pairs swapped at a time", swapped
    for title, count in {"the last 10": 10, "the last half": pair_count // 2, "all": pair_count}.items():
        yield f"{title} shifted by one", [(indices, indices[:-count] + np.roll(indices[-count:], 1).tolist())]
    yield "all shuffled", [(indices, rng.permutation(pair_count).tolist())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exp_dir", type=Path)
    exp = Experiment(parser.parse_args().exp_dir)
    rows: list[list[object]] = [
        ["Speaker", "Arrangement", "Wrong", "Named", "With the right partner", "Right but named"]
    ]
    for speaker in exp.checked_pairs:
        el, nl = load_pair_check_features(exp, speaker)
        # The arrangements share their alignments, so each cost is computed once.
        costs = {(id(first), id(second)): compute_dtw_cost(first, second) for first in el for second in nl}
        look_up_cost = partial(lambda table, first, second: table[id(first), id(second)], costs)
        for title, arrangements in list_arrangements(len(el)):
            counts = np.zeros(4, int)
            for el_order, nl_order in arrangements:
                result = find_mismatches(
                    [el[index] for index in el_order], [nl[index] for index in nl_order], look_up_cost
                )
                partners = {mismatch.pair_index: mismatch.partner_index for mismatch in result.mismatches}
                mismatched = set(np.flatnonzero(np.not_equal(el_order, nl_order)).tolist())
                matched = [
                    row for row, column in partners.items() if column is not None and nl_order[column] == el_order[row]
                ]
                counts += [
                    len(mismatched),
                    len(mismatched & partners.keys()),
                    len(mismatched & set(matched)),
                    len(partners.keys() - mismatched),
                ]
            rows.append([speaker, title, *counts])
    print(format_markdown(rows), end="")


if __name__ == "__main__":
    main()
