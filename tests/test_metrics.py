from itertools import cycle

import numpy as np
import pysptk
import pytest
import pyworld
import scipy.stats
import small_models
from fastdtw import fastdtw
from helpers import make_vowel, read_tsv, run_command, write_wav
from in_process import run_elvc

from elvc import ElvcError
from elvc.metrics import acoustic, summary
from elvc.metrics.asr import load_asr_model
from elvc.metrics.cer import count_character_errors
from elvc.metrics.mosa_net import MosaNet, SincFilters
from elvc.metrics.presets import PRESETS
from elvc.metrics.scorers.speech_bert_score import SpeechBertScorer
from elvc.report.results import format_mean
from elvc.specs import WORLD_FEATURE
from elvc.text.normalisation import normalise_transcript


def make_frames(f0_hz, c1=0.0):
    """Return four frames whose only optimal DTW path is the diagonal."""
    frames = np.zeros((4, 26))
    frames[:, 0], frames[:, 2], frames[:, 3] = f0_hz, c1, 10 * np.arange(4)
    return frames


def compute_scores(preset, reference, hypothesis):
    analyse, compare = PRESETS[preset]
    return compare(analyse(reference), analyse(hypothesis))


def test_compare_frames_gives_known_values():
    scores = acoustic.compare_frames(make_frames([100, 200, 300, 0]), make_frames([110, 220, 390, 100], c1=0.1))
    assert scores["mcd_db"] == pytest.approx(0.614, abs=1e-3)
    assert scores["f0_rmse_hz"] == pytest.approx(np.sqrt((10**2 + 20**2 + 90**2) / 3))
    assert (scores["vde"], scores["gpe"], scores["voiced_pairs"]) == (1 / 4, 1 / 3, 3)


@pytest.mark.parametrize("preset", PRESETS)
def test_mcd_is_zero_for_identical_waveforms(preset):
    assert compute_scores(preset, make_vowel(0.5), make_vowel(0.5))["mcd_db"] == 0


@pytest.mark.parametrize(("preset", "mcd_db"), [("elvc", 0), ("sprocket", 0), ("seq2seq-vc", 4.26), ("espnet", 4.26)])
def test_mcd_depends_on_gain_only_in_presets_that_include_c0(preset, mcd_db):
    assert compute_scores(preset, make_vowel(0.5), make_vowel(0.5) / 2)["mcd_db"] == pytest.approx(mcd_db, abs=0.02)


def test_espnet_f0_error_matches_a_reference_implementation():
    sides = make_vowel(0.6, (120, 160), 1), make_vowel(0.5, (150, 130), 2)
    f0s, cepstra = [], []
    for samples in (32768 * side.astype(float) for side in sides):
        f0, times = pyworld.harvest(samples, 16000, 40, 800, 16)
        f0s.append(f0)
        cepstra.append(pysptk.sp2mc(pyworld.cheaptrick(samples, f0, times, 16000, fft_size=1024), 23, 0.42))
    path = fastdtw(cepstra[1], cepstra[0], dist=2)[1]
    errors = [np.log(f0s[1][i] / f0s[0][j]) ** 2 for i, j in path if f0s[1][i] and f0s[0][j]]
    assert compute_scores("espnet", *sides)["log_f0_rmse"] == pytest.approx(np.sqrt(np.mean(errors)))


def test_f0_scores_are_flagged_and_never_zero_when_undefined():
    reference = make_frames([100, 200, 300, 250])
    rows = [acoustic.compare_frames(reference, make_frames(f0)) for f0 in ([100, 210, 280, 200], 0, 120)]
    assert [row["note"] for row in rows] == ["", "no voiced pair", "flat F0"]
    assert format_mean(rows, "f0_rmse_hz").endswith("(2 of 3)") and format_mean(rows, "f0_corr").endswith("(1 of 3)")
    assert format_mean(rows[1:], "f0_corr") == "NA"


@pytest.mark.parametrize(
    ("reference", "hypothesis", "lang", "cer_pct"),
    [
        ("今天天氣很好", "今天 天气很好。", "zh", 0),
        ("妳看著牠", "你看着它", "zh", 0),
        ("我有二十五本書", "我有25本書", "zh", 0),
        ("我有二十五本書", "我有２５本書", "zh", 0),
        ("我有二十五本書", "我有26本書", "zh", 100 / 7),
        ("今天天氣很好", "", "zh", 100),
        ("AREN’T YOU TWENTY-FIVE", "Aren't you 25?", "en", 0),
        ("the third of two thousand", "The 3rd of 2,000", "en", 0),
        ("猫が三匹います。", "猫が3匹います", "ja", 0),
        ("カタカナ", "ｶﾀｶﾅ", "ja", 0),
    ],
)
def test_cer_ignores_orthographic_variants(reference, hypothesis, lang, cer_pct):
    errors = count_character_errors(reference, hypothesis, lang)
    assert errors["cer_pct"] == pytest.approx(cer_pct) and errors["heard"] == hypothesis and not errors["loop"]


def test_cer_flags_a_repetition_loop_and_is_not_capped():
    errors = count_character_errors("今天天氣很好", "今天天氣很好" * 5, "zh")
    assert (errors["cer_pct"], errors["insertions"], errors["loop"]) == (400, 24, 1)


def test_cer_counts_homophones_tones_and_syllables_separately():
    errors = count_character_errors("他买了书", "她卖了猪", "zh")  # ta1 mai3 le shu1, ta1 mai4 le zhu1
    assert (errors["cer_pct"], errors["syllable_error_pct"], errors["tone_error_pct"]) == (75, 25, 100 / 3)


def test_cer_is_pooled():
    rows = [count_character_errors("a", "b", "en"), count_character_errors("abcdefghi", "abcdefghi", "en")]
    assert summary.compute_mean(rows, "cer_pct") == (10, 2)


def test_paired_bootstrap_matches_scipy():
    rng = np.random.default_rng(0)
    baseline = rng.normal(6, 2, 60)
    system = baseline + rng.normal(0.2, 0.3, 60)
    system_rows, baseline_rows = (
        [{"id": index, "mcd_db": value} for index, value in enumerate(side)] for side in (system, baseline)
    )
    interval = scipy.stats.bootstrap([system - baseline], np.mean, method="percentile", rng=rng).confidence_interval
    actual = summary.compute_bootstrap_interval(system_rows, "mcd_db", baseline_rows)
    assert actual == pytest.approx([np.mean(system - baseline), *interval], abs=0.005)
    assert summary.compute_bootstrap_interval(system_rows * 3, "mcd_db", baseline_rows * 3) == pytest.approx(actual)


def test_speech_bert_score_is_precision():
    reference, hypothesis = np.eye(3), np.array([[2, 0, 0], [0, 3, 4.0]])
    scores = SpeechBertScorer(WORLD_FEATURE).compare(reference, hypothesis)
    assert scores == {"speechbertscore": pytest.approx((1 + 0.8) / 2)}


def test_mosa_net_has_the_published_tensor_and_parameter_counts():
    network = MosaNet()
    assert len(network.state_dict()) == 76 and sum(parameter.numel() for parameter in network.parameters()) == 2_035_013


def test_sinc_filter_passes_its_band():
    import torch

    filters = SincFilters()
    response = filters(torch.sin(2 * torch.pi * 3010 * torch.arange(16000) / 16000))[2:-2].square().mean(dim=0)
    assert 50 + filters.low_hz_[response.argmax()].item() + 40 == pytest.approx(3010, abs=20)


@pytest.mark.slow
def test_asr_transcribes_a_clean_sentence_in_three_checkpoint_formats(tmp_path, whisper_tiny, wav2vec2_base, speech):
    openai_path = small_models.save_openai_whisper(tmp_path / "tiny.pt", whisper_tiny.path)
    hypotheses = [
        load_asr_model(path, "en").transcribe(speech) for path in (whisper_tiny.path, openai_path, wav2vec2_base.path)
    ]
    assert hypotheses[0] == hypotheses[1]
    for hypothesis in hypotheses:
        assert count_character_errors("Please leave the kitchen window open tonight", hypothesis, "en")["cer_pct"] < 6


@pytest.mark.slow
def test_asr_transcribes_speech_beyond_thirty_seconds(whisper_tiny, speech):
    waveform = np.concatenate([speech, np.zeros(29 * 16000, np.float32), speech])
    hypothesis = load_asr_model(whisper_tiny.path, "en").transcribe(waveform)
    assert normalise_transcript(hypothesis, "en").count("kitchen") == 2


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_whisper_decoder_prompt_has_the_requested_language(whisper_tiny, speech, lang):
    asr_model = load_asr_model(whisper_tiny.path, lang)
    decoder_inputs = []
    embedding = asr_model._model.get_decoder().embed_tokens
    embedding.register_forward_pre_hook(lambda _, inputs: decoder_inputs.append(inputs[0][0].tolist()))
    asr_model.transcribe(speech)
    expected = ["<|startoftranscript|>", f"<|{lang}|>", "<|transcribe|>", "<|notimestamps|>"]
    assert asr_model._tokenizer.convert_ids_to_tokens(decoder_inputs[0]) == expected


def test_whisper_decodes_once_despite_timestamp_tokens(whisper_tiny, speech):
    asr_model = load_asr_model(whisper_tiny.path, "en")
    tokenizer = asr_model._tokenizer
    three_seconds = tokenizer.convert_tokens_to_ids("<|notimestamps|>") + 1 + 150  # timestamps are 20 ms apart
    words = [tokenizer.encode(word, add_special_tokens=False) for word in (" hello", " world")]
    injected = cycle([*words[0], three_seconds, three_seconds, *words[1], tokenizer.eos_token_id])

    def inject_token(module, inputs, logits):
        logits[:, -1, next(injected)] = 1e4

    asr_model._model.proj_out.register_forward_hook(inject_token)
    assert asr_model.transcribe(speech) == "hello world"


def test_asr_decoding_is_importable_without_torch():
    script = "import sys; from elvc.metrics.definitions import ASR_DECODING; print('torch' in sys.modules)"
    assert run_command("python3", "-c", script).strip() == "False"


def test_whisper_rejects_an_unknown_language(whisper_tiny):
    with pytest.raises(ElvcError, match="'xx'"):
        load_asr_model(whisper_tiny.path, "xx")


def test_elvc_score_prints_the_mean_row(tmp_path):
    for key, f0_hz in {"a": 110, "b": 130}.items():
        write_wav(tmp_path / "ref" / f"{key}.wav", make_vowel(2, 100))
        write_wav(tmp_path / "hyp" / f"{key}.flac", make_vowel(2, f0_hz))
    directory_options = "--ref", tmp_path / "ref", "--hyp", tmp_path / "hyp"
    header, row = run_elvc("score", *directory_options, "--details", tmp_path / "d.tsv").splitlines()[-2:]
    scores = dict(zip(header.split("\t"), row.split("\t"), strict=True))
    assert (scores["n"], scores["cer_pct"]) == ("2", "NA")
    assert float(scores["f0_rmse_hz"]) == pytest.approx(20, abs=1.5)
    assert [round(float(row["gpe"])) for row in read_tsv(tmp_path / "d.tsv")] == [0, 1]
    assert "--lang" in run_elvc("score", *directory_options, "--text", tmp_path / "d.tsv", ok=False)
