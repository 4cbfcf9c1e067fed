"""The design of listening tests, and their analysis against worked examples."""

import json
from collections import Counter

import pytest
from helpers import ROOT, read_tsv, run_command
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from elvc import ElvcError
from elvc.listening.answers import read_answers, read_key
from elvc.listening.design import Item, assign_trials
from elvc.listening.statistics import apply_holm_correction, compute_sign_flip_p

STORED = ROOT / "tests/stored/listening_format_1"


def make_items(speakers, sentences):
    return [
        Item(speaker=f"p{speaker}", sentence=f"s{sentence}", text=None, group="all")
        for speaker in range(speakers)
        for sentence in range(sentences)
    ]


@given(st.sampled_from(["ab", "mos"]), st.integers(1, 4), st.integers(1, 6), st.integers(3, 9), st.integers(0, 9))
def test_assign_trials_balances_systems_without_repeating_sentences(kind, speakers, listeners, trials, seed):
    systems = ["x", "y", "z"][: 2 if kind == "ab" else 3]
    for listener_trials in assign_trials(kind, make_items(speakers, 9), systems, listeners, trials, seed).values():
        assert len({trial.item.sentence for trial in listener_trials}) == trials
        first_system_counts = Counter(trial.systems[0] for trial in listener_trials)
        assert (
            set(first_system_counts) == set(systems)
            and max(first_system_counts.values()) - min(first_system_counts.values()) <= 1
        )


def test_assign_trials_varies_order_and_covers_all_combinations():
    assigned = assign_trials("mos", make_items(1, 8), ["x", "y"], 4, 8, seed=0).values()
    assert len({tuple(trial.item.sentence for trial in listener_trials) for listener_trials in assigned}) == 4
    assert len({trial for listener_trials in assigned for trial in listener_trials}) == 16


def test_assign_trials_treats_equal_transcripts_as_one_sentence():
    duplicates = [
        Item(speaker="p", sentence=key, text=text, group="all") for key, text in {"a": "Hi!", "b": "hi"}.items()
    ]
    with pytest.raises(ElvcError, match="--trials 2 exceeds the 1 distinct"):
        assign_trials("ab", duplicates, ["x", "y"], 1, 2, seed=0)


def test_p_values_match_worked_examples():
    differences = [0.5, 1.25, -0.25, 2, 0.75, 1, -0.5]
    assert compute_sign_flip_p(differences) == pytest.approx(
        stats.permutation_test([differences], sum, permutation_type="samples").pvalue
    )
    assert compute_sign_flip_p([0.5]) == 1
    assert compute_sign_flip_p([1, 2, 3]) == 2 / 8
    assert compute_sign_flip_p([0.1, 0.2, -0.3]) == 1  # a sum of 0, but for rounding error
    assert compute_sign_flip_p([1] * 14 + [-1] * 6) == pytest.approx(stats.binomtest(14, 20).pvalue, abs=0.005)
    assert apply_holm_correction([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_listening_results_reads_stored_answers(tmp_path):
    (tmp_path / "key.json").write_bytes((STORED / "key.json").read_bytes())
    run_command("elvc", "listening-results", tmp_path, STORED / "answers-01.json")
    assert [row["lle"] for row in read_tsv(tmp_path / "results/scores.tsv")] == ["3.00", "4.00", "2.00"]


def test_read_answers_merges_repeated_saves_and_names_invalid_files(tmp_path):
    key, complete_path = read_key(STORED / "key.json"), STORED / "answers-01.json"
    saved = json.loads(complete_path.read_bytes())

    def read_with_modified_copy(**changes):
        (tmp_path / "other.json").write_text(json.dumps(saved | changes), "utf-8-sig")
        return read_answers(key, [complete_path, tmp_path / "other.json"])

    assert read_with_modified_copy(answers=saved["answers"][:1]) == read_answers(key, [complete_path])
    for changes, message in [
        ({"answers": [saved["answers"][0] | {"similarity": "5"}]}, "keep one"),
        ({"answers": [saved["answers"][0] | {"similarity": "6"}]}, "damaged"),
        ({"answers": [{"choice": "A"}]}, "does not match"),
        ({"test": "0"}, "another test"),
        ({"format": 2}, "upgrade elvc"),
    ]:
        with pytest.raises(ElvcError, match=f"other.json.*{message}"):
            read_with_modified_copy(**changes)
