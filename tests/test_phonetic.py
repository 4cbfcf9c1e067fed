from itertools import combinations, product

import numpy as np
import pytest
import scipy.special
import scipy.stats
from helpers import find_kaldi_program, run_command, write_wav
from hypothesis import given
from hypothesis import strategies as st

from elvc import ElvcError
from elvc.dsp import audio, mfcc
from elvc.io import kaldi
from elvc.io.tensors import nest_tensors
from elvc.specs import PhoneticSettings
from elvc.systems.gmm.acoustic_model import gaussians, hmm, tree
from elvc.systems.gmm.acoustic_model.decoding import PhoneDecoder, count_errors
from elvc.systems.gmm.acoustic_model.graphs import build_bigram_graph, build_transcript_graph, estimate_bigram
from elvc.systems.gmm.acoustic_model.posteriors import PosteriorModel, fit_pca
from elvc.systems.gmm.acoustic_model.tdnn import Tdnn, TdnnTrainer
from elvc.systems.gmm.acoustic_model.viterbi import extract_phone_sequence, find_viterbi_path
from elvc.text import lexicon

HIRES_OPTIONS = ["--frame-shift=5", "--num-mel-bins=40", "--num-ceps=40", "--low-freq=40", "--high-freq=7800"]


def look_up_phones(text, lang, user_lexicon=None):
    return ["-".join(word.phones) for word in lexicon.look_up_pronunciations(text, lang, user_lexicon or {})]


@pytest.mark.parametrize(("resolution", "options"), [("mfcc", []), ("mfcc_hires", HIRES_OPTIONS)])
def test_mfccs_and_deltas_match_kaldi(tmp_path, corpus, resolution, options):
    wav = write_wav(tmp_path / "u.wav", audio.read_waveform(corpus / "el/d01.wav"))
    (tmp_path / "wav.scp").write_text(f"u {wav}\n")
    run_command(
        find_kaldi_program("compute-mfcc-feats"),
        "--dither=0",
        "--use-energy=false",
        *options,
        "scp:wav.scp",
        "ark:m.ark",
        cwd=tmp_path,
    )
    run_command(find_kaldi_program("add-deltas"), "ark:m.ark", "ark:d.ark", cwd=tmp_path)
    [(_, expected)] = kaldi.read_ark(tmp_path / "d.ark")
    actual = mfcc.add_deltas(mfcc.compute_kaldi_mfcc(audio.read_waveform(wav), resolution))
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_lexicon_gives_the_expected_pronunciations():
    assert look_up_phones("Aren’t you 2, Zzyzq?", "en") == ["AA-R-AH-N-T", "Y-UW", "T-UW", "unk"]
    assert look_up_phones("我有2本書, OK", "zh") == ["w-o", "y-o-u", "er", "b-e-nn", "sh-u", "unk"]
    assert look_up_phones("银行，是字，女军", "zh") == ["i-nn", "h-a-ng", "sh-ir", "z-iz", "n-v", "j-v-nn"]
    assert look_up_phones("嗯Ω好", "zh") == ["e-nn", "unk", "h-a-u"]
    assert look_up_phones("今日は猫", "ja", {"今日": ["k", "y", "o"], "今": ["i"], "猫": ["n", "e"]}) == [
        "k-y-o",
        "unk",
        "n-e",
    ]


def test_mandarin_lexicon_has_38_phones_with_silence_and_unknown():
    gb2312_bytes = bytes(byte for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFA) for byte in (row, cell))
    words = lexicon.look_up_pronunciations(gb2312_bytes.decode("gb2312"), "zh", {})
    assert len({phone for word in words for phone in word.phones} | {"sil", "unk"}) == 38
    assert np.mean([word.phones == ["unk"] for word in words]) < 0.01


def test_user_lexicon_takes_precedence_and_accepts_a_bom_and_crlf(tmp_path):
    path = tmp_path / "lexicon.txt"
    path.write_bytes("\ufeffHELLO\th  e\r\n\r\nhello x\r\n".encode())
    assert look_up_phones("Hello you", "en", lexicon.read_lexicon(path)) == ["h-e", "Y-UW"]
    path.write_text("hello 1.0 h e\n")
    with pytest.raises(ElvcError, match="line 1"):
        lexicon.read_lexicon(path)


def find_best_path_exhaustively(sequences, tying, scores, loop_probs):
    """Return the best frame labels over every (phone sequence, weight) in `sequences` and every segmentation."""
    best = (-np.inf, None)
    for sequence, weight in sequences:
        padded = [0, *sequence, 0]
        labels = [(*padded[index : index + 3], position) for index in range(len(sequence)) for position in range(3)]
        states = np.array([tying[label] for label in labels])
        for boundaries in combinations(range(1, len(scores)), len(labels) - 1):
            lengths = np.diff([0, *boundaries, len(scores)])
            total = weight + scores[np.arange(len(scores)), np.repeat(states, lengths)].sum()
            total += ((lengths - 1) * np.log(loop_probs[states]) + np.log(1 - loop_probs[states])).sum()
            if total > best[0]:
                best = total, np.repeat(labels, lengths, axis=0)
    return best[1]


@given(st.integers(5, 10), st.integers(0, 999), st.booleans())
def test_viterbi_equals_brute_force(frame_count, seed, uses_bigram):
    rng = np.random.default_rng(seed)
    tying, scores = np.arange(81).reshape(3, 3, 3, 3), 3 * rng.normal(size=(frame_count, 81)).astype(np.float32)
    loop_probs = rng.uniform(0.2, 0.8, 81)
    if uses_bigram:
        training = [np.array([1, 2, 2]), np.array([0, 1])]
        graph, weights = build_bigram_graph(training, 3, 2.0), 2 * np.log(estimate_bigram(training, 3))
        candidates = [np.array(candidate) for length in (1, 2, 3) for candidate in product(range(3), repeat=length)]
        sequences = [
            (candidate, weights[np.append(0, candidate + 1), np.append(candidate + 1, 0)].sum())
            for candidate in candidates
        ]
    else:
        graph = build_transcript_graph([[1], [2]])
        sequences = [([*[0] * a, 1, *[0] * b, 2, *[0] * c], 0) for a, b, c in product(range(2), repeat=3)]
    path = find_viterbi_path(graph, tying[tuple(graph.triphones.T)], scores, loop_probs)
    np.testing.assert_array_equal(path, find_best_path_exhaustively(sequences, tying, scores, loop_probs))


def test_state_likelihoods_match_scipy():
    rng = np.random.default_rng(0)
    model = gaussians.Gaussians(
        np.array([0, 1, 3]), np.array([1, 0.3, 0.7]), rng.normal(size=(3, 4)), rng.uniform(0.5, 2, (3, 4))
    )
    frames = rng.normal(size=(5, 4)).astype(np.float32)
    log_densities = scipy.stats.norm.logpdf(frames[:, None], model.means, np.sqrt(model.variances)).sum(axis=2)
    component_scores = log_densities + np.log(model.weights)
    expected = np.column_stack([scipy.special.logsumexp(component_scores[:, 1:], axis=1), component_scores[:, 0]])
    actual = gaussians.compute_log_likelihoods(model.compute_linear_form(), model.starts, frames, np.array([1, 0]))
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def generate_utterances(count, seed):
    """Yield (features, transcript, frame phones) of five phones and silence. Phone 1 has an allophone after 2 and 3."""
    rng, phone_means = np.random.default_rng(seed), 2 * np.random.default_rng(0).normal(size=(7, 13))
    for _ in range(count):
        phones = np.array([0, *rng.permutation(5) + 1, 0])
        allophones = np.where((phones == 1) & np.isin(np.roll(phones, 1), [2, 3]), 6, phones)
        lengths = rng.integers(8, 16, len(phones))
        frames = np.repeat(phone_means[allophones], lengths, axis=0)
        features = (frames + rng.normal(size=frames.shape)).astype(np.float32)
        transcript = [[phone] for phone in phones[1:-1]]
        yield features, transcript, np.repeat(phones, lengths)


def test_hmms_train_from_a_flat_start_and_the_tree_splits_on_context():
    mfccs, transcripts, phone_labels = zip(*generate_utterances(60, 1), strict=True)
    mono, paths = hmm.train_monophones(mfccs, transcripts, 6, 30)
    assert np.mean(np.concatenate(paths)[:, 1] == np.concatenate(phone_labels)) > 0.8
    assert [phone for phone in extract_phone_sequence(paths[0]) if phone] == [word[0] for word in transcripts[0]]

    def build_triphone_labels(frame_phones):
        starts = np.diff(frame_phones, prepend=-1) != 0
        phones, index = frame_phones[starts], np.cumsum(starts) - 1
        return np.column_stack([np.roll(phones, 1)[index], frame_phones, np.roll(phones, -1)[index], 0 * frame_phones])

    labels = map(build_triphone_labels, phone_labels)
    tying = tree.build_triphone_tying(zip(mfccs, labels, strict=True), 6, max_leaves=20)
    assert tying.max() == 19 and not set(tying[[2, 3], 1, 4, 0]) & set(tying[[0, 4, 5], 1, 4, 0])

    tri, tri_paths = hmm.train_triphones(mono, mfccs, transcripts, paths, 30, 60)
    decoder = PhoneDecoder(hmm.Hmm.from_tensors(tri.to_tensors()), tri_paths)
    assert all(decoder.decode(frames) == [word[0] for word in words] for frames, words, _ in generate_utterances(10, 2))


def test_count_errors_gives_the_edit_distance():
    assert count_errors([list("abc"), list("de")], [list("axcc"), []]) == {"errors": 4, "phones": 5}


def test_default_tdnn_has_six_layers_of_625_units_and_60_ms_of_context():
    network = Tdnn(PhoneticSettings(), 100)
    assert [layer.out_channels for layer in network.layers[::4]] == [625] * 6 + [100] and network.context_frames == 12


def test_tdnn_learns_and_pca_matches_scikit_learn():
    from sklearn.decomposition import PCA

    settings = PhoneticSettings(tdnn_units=24, tdnn_dilations=(1, 2), tdnn_epochs=40)
    data = [
        (np.pad(np.repeat(frames, 2, axis=0), [(0, 0), (0, 27)]), frame_phones)
        for frames, _, frame_phones in generate_utterances(21, 1)
    ]
    mfccs, states = zip(*data[1:], strict=True)
    trainer = TdnnTrainer(mfccs, states, 6, settings, "cpu")
    trainer.train(lambda: None)
    network = trainer.network.eval()
    assert np.mean(network.compute_log_likelihoods(data[0][0]).argmax(axis=1) == data[0][1]) > 0.9

    posteriors = [next(network.compute_log_posteriors(frames)).exp().numpy() for frames in mfccs]
    model = PosteriorModel(nest_tensors(tdnn=network.to_tensors(), pca=fit_pca(network, mfccs, 3)), settings, "cpu")
    expected = PCA(3).fit(np.concatenate(posteriors)).transform(posteriors[0])
    np.testing.assert_allclose(np.abs(model.compute_lppp(mfccs[0])), np.abs(expected), atol=1e-3)
