"""Test that mismatched pairs stop the run, and are reported with their likely partners."""

import shutil

import numpy as np
import pytest
from helpers import QUICK_BEST, write_config
from hypothesis import given, settings
from hypothesis import strategies as st
from in_process import run_recipe

from elvc.corpus import pair_matching
from elvc.corpus.pair_matching import find_mismatches, standardise_utterances


def make_utterances(sentence_seeds, recording_seed, noise=1.0):
    """Return features in which a sentence is a random phone sequence, with timing and noise per recording."""
    utterances = []
    for index, seed in enumerate(sentence_seeds):
        phones, rng = np.random.default_rng(seed).normal(size=(12, 32)), np.random.default_rng([recording_seed, index])
        frames = np.repeat(phones, rng.integers(3, 8, len(phones)), axis=0)
        utterances.append(frames + noise * rng.normal(size=frames.shape))
    return standardise_utterances(utterances)


def find_partners(el_sentences, nl_sentences):
    result = find_mismatches(make_utterances(el_sentences, 1), make_utterances(nl_sentences, 2))
    return {mismatch.pair_index: mismatch.partner_index for mismatch in result.mismatches}


@settings(max_examples=12)
@given(st.integers(8, 60), st.integers(0, 60), st.integers(0, 99))
def test_find_mismatches_reports_permuted_pairs_with_their_partners(pair_count, mismatch_count, seed):
    order = np.arange(pair_count)
    mismatched = np.random.default_rng(seed).permutation(pair_count)[:mismatch_count]
    order[mismatched] = np.roll(mismatched, 1)
    expected = {int(sentence): index for index, sentence in enumerate(order) if sentence != index}
    assert find_partners(range(pair_count), order) == expected


def test_find_mismatches_reports_no_partner_when_it_is_absent():
    assert find_partners(range(30), [*range(29), 99]) == {29: None}


def test_find_mismatches_accepts_repeated_sentences():
    assert find_partners([0, 1, 2, 3, 4] * 6, [0, 1, 2, 3, 4] * 6) == {}


def test_find_mismatches_is_inconclusive_on_uninformative_features():
    result = find_mismatches(make_utterances(range(40), 1, noise=100), make_utterances(range(40), 2, noise=100))
    assert not result.mismatches and not result.is_conclusive


def test_find_mismatches_computes_a_linear_number_of_alignments():
    calls = []

    def record_and_compute_cost(*pair):
        calls.append(1)
        return pair_matching.compute_dtw_cost(*pair)

    sides = make_utterances(range(200), 1), make_utterances(np.roll(range(200), 77), 2)
    result = find_mismatches(*sides, record_and_compute_cost)
    assert len(result.mismatches) == 200
    assert len(calls) <= 200 * (pair_matching.COHORT_SIZE + pair_matching.SHORTLIST_SIZE)


@pytest.fixture(scope="module")
def swapped_run(corpus, whisper_tiny, tmp_path_factory):
    """Run with no exemplar system and two NL recordings swapped. Return the work directory and the output."""
    workdir = tmp_path_factory.mktemp("swapped")
    shutil.copytree(corpus, workdir / "amy")
    for first, second in [("d02", "d05"), ("d05", "d02")]:
        shutil.copy(corpus / f"nl/{first}.wav", workdir / f"amy/nl/{second}.wav")
    systems = {"best": QUICK_BEST | {"layers": ["content"]}, "cvmcc": {"type": "gmm", "f0_from": "spectrum"}}
    features = {"content": {"model": "openai/whisper-tiny", "layer": 4}}
    conf = write_config(workdir / "c.yaml", {"features": features, "pair_check": "content", "systems": systems})
    return workdir, run_recipe(workdir, corpus=workdir / "amy", conf=conf, ok=False)


@pytest.mark.slow
def test_run_stops_before_training_until_the_pairs_are_confirmed(swapped_run):
    workdir, output = swapped_run
    lines = [line for line in output.splitlines() if "does not match" in line]
    assert [(line.split()[1], line.rpartition("/")[2]) for line in lines] == [
        ("amy/d02:", "d05.wav"),
        ("amy/d05:", "d02.wav"),
    ]
    assert "2 pairs seem to hold" in run_recipe(workdir, stage=6, systems="cvmcc", ok=False)
    assert not (workdir / "dump/adapters").exists() and not (workdir / "dump/gmm").exists()
    (workdir / "amy/confirmed.list").write_text("d02\nd05\n")
    assert "check_pairs: 0 of 1" in run_recipe(workdir, systems="cvmcc", stop_stage=3)
