import shutil

import numpy as np
import pytest
import soundfile
from helpers import (
    QUICK,
    find_kaldi_program,
    make_transcribed_corpus,
    make_vowel,
    make_vowel_corpus,
    run_command,
    write_config,
    write_wav,
)
from hypothesis import given
from hypothesis import strategies as st
from in_process import run_recipe

from elvc import ElvcError
from elvc.corpus.data_directory import read_recordings, write_data_directory
from elvc.corpus.reader import CorpusReader
from elvc.corpus.recordings import Recording, RecordingDecoder
from elvc.corpus.schema import Corpus
from elvc.corpus.splits import make_splits
from elvc.io.files import compute_file_digest
from elvc.io.text import read_table


def read_corpus(root):
    reader = CorpusReader(root, compute_file_digest)
    corpus = reader.read()
    assert reader.problems == []
    return corpus


def collect_errors(root):
    reader = CorpusReader(root, compute_file_digest)
    reader.read()
    return "\n".join(reader.problems)


def list_sentences(pairs):
    return [pair.sentence for pair in pairs]


def test_test_set_defaults_to_last_quarter_in_natural_order(tmp_path):
    make_vowel_corpus(tmp_path / "amy", [f"s{number}" for number in range(1, 12)])
    for stray in ("el/.DS_Store", "el/._s1.wav", "nl/Thumbs.db"):
        (tmp_path / "amy" / stray).write_bytes(b"\0")
    corpus = read_corpus(tmp_path / "amy")
    assert (corpus.test, corpus.speakers) == (("s10", "s11"), ["amy"])


def test_splits_exclude_test_sentences_from_dev_and_cover_all_in_folds(tmp_path):
    corpus = read_corpus(make_vowel_corpus(tmp_path, list("abcdefgh")))
    [dev] = make_splits(corpus, "dev")
    assert (list_sentences(dev.train), list_sentences(dev.test)) == (list("abcef"), ["d"])
    folds = make_splits(corpus, "cv4")
    assert sorted(key for fold in folds for key in list_sentences(fold.test)) == list("abcdefgh")
    assert all(sorted(list_sentences(fold.train + fold.test)) == list("abcdefgh") for fold in folds)
    (tmp_path / "dev.list").write_text("a\n")
    assert list_sentences(make_splits(read_corpus(tmp_path), "main")[0].train) == list("bcdef")


def test_split_excludes_test_transcript_from_training_under_any_id(tmp_path):
    (make_vowel_corpus(tmp_path) / "text").write_text("s1 one\ns2 Good day!\ns3 three\ns4 good day\n")
    [split] = make_splits(read_corpus(tmp_path), "main")
    assert (list_sentences(split.train), list_sentences(split.repeats)) == (["s1", "s3"], ["s2"])


def test_split_is_common_to_all_speakers(tmp_path):
    for seed, speaker in enumerate(["A1", "A10"]):
        make_vowel_corpus(tmp_path / speaker, seed=seed)
    (tmp_path / "test.list").write_text("s2\n")
    (tmp_path / "exclude.list").write_text("A10/s1\n")
    [split] = make_splits(read_corpus(tmp_path), "main")
    assert [pair.key for pair in split.test] == ["A1-s2", "A10-s2"]
    assert [pair.key for pair in split.train] == ["A1-s1", "A1-s3", "A1-s4", "A10-s3", "A10-s4"]
    (tmp_path / "A1/test.list").write_text("s3\n")
    (tmp_path / "A10/test.list").write_text("s4\n")
    assert "use one list for all" in collect_errors(tmp_path)


@pytest.mark.parametrize(
    "table",
    [
        "amy\t1\tEL_1\tNL_1\namy\t2\tEL_2\tNL_2\n",
        "\ufeffSpeaker\tSentence\tEL id\tNL id\r\n\r\namy\t1\tEL_1\tNL_1\t\r\n\t\t\t\r\namy\t2\tEL_2\tNL_2",
        'nl\tel\tspeaker\tsentence\n"NL_1"\t"EL_1"\t"amy"\t1\nNL_2 \t EL_2\tamy\t2\n',
        "My study;;;;\n;speaker;sentence;el_id;nl_id\n;amy;1;EL_1;NL_1\n;amy;2;EL_2;NL_2\n",
        "amy 1 EL_1 NL_1\ramy  2  EL_2  NL_2\r",
    ],
)
def test_pairs_table_accepts_common_formats(tmp_path, table):
    for name in ("el/EL_1", "el/EL_2", "nl/NL_1", "nl/NL_2"):
        write_wav(tmp_path / f"{name}.wav", make_vowel(0.1))
    assert "pairs.tsv" in collect_errors(tmp_path)
    (tmp_path / "pairs.tsv").write_bytes(table.encode())
    (tmp_path / "text").write_text("1 one\nNL_2 two\n")
    actual = [(pair.key, pair.el.id, pair.nl.id, pair.text) for pair in read_corpus(tmp_path).pairs]
    assert actual == [("amy-1", "EL_1", "NL_1", "one"), ("amy-2", "EL_2", "NL_2", "two")]


def test_pairs_table_rejects_misspelt_speaker(tmp_path):
    (make_vowel_corpus(tmp_path) / "pairs.tsv").write_text("amy\t1\ts1\ts1\nAmy.\t2\ts2\ts2\n")
    with pytest.raises(ElvcError, match=r"line 2: is Amy\. the speaker amy"):
        read_corpus(tmp_path)


WORDS = st.text(st.characters(categories=["Lu", "Ll", "Nd", "Po"], max_codepoint=0x17F) | st.just("語"), min_size=1)


@given(
    st.dictionaries(WORDS, st.lists(WORDS, min_size=1, max_size=3).map(" ".join), max_size=4),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from([" ", "\t", "  ", "\u3000", "\xa0"]),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n", "\t\r\n"]),
)
def test_read_table_ignores_bom_separator_and_line_ending(
    tmp_path_factory, table, byte_order_mark, separator, line_ending
):
    path = tmp_path_factory.mktemp("table") / "text"
    path.write_bytes(
        (byte_order_mark + line_ending.join(key + separator + text for key, text in table.items())).encode()
    )
    assert read_table(path) == table


@pytest.mark.parametrize("encoding", ["big5", "gbk", "utf-16", "utf-16-le"])
def test_reader_names_non_utf8_file(tmp_path, encoding):
    (make_vowel_corpus(tmp_path) / "text").write_text("s1 天\n", encoding=encoding)
    with pytest.raises(ElvcError, match=r"/text: not UTF-8"):
        read_corpus(tmp_path)


def test_reader_names_invalid_lists_and_transcripts(tmp_path):
    make_vowel_corpus(tmp_path)
    (tmp_path / "test.list").write_text("s1\ns2.wav\n")
    (tmp_path / "text").write_text("s1,hello there\n")
    assert "test.list, line 2" in collect_errors(tmp_path) and "text: no line starts with an id" in collect_errors(
        tmp_path
    )
    (tmp_path / "text").write_text("s1 one\ns1 two\n")
    with pytest.raises(ElvcError, match="line 2: s1"):
        read_corpus(tmp_path)


def test_decoder_gives_equal_samples_for_files_pipes_and_segments(tmp_path):
    samples = (make_vowel(2) * 32768).astype(np.int16)
    write_wav(tmp_path / "audio/a b.wav", samples)
    write_wav(tmp_path / "audio/deep.wav", samples, subtype="PCM_24")
    write_wav(tmp_path / "audio/c.flac", samples)
    (directory := tmp_path / "data/el").mkdir(parents=True)
    lines = f"a audio/a b.wav\ndeep {tmp_path}/audio/deep.wav\nc audio/c.flac\n"
    lines += "pipe cat 'audio/a b.wav' |\nbad false | cat |"
    (directory / "wav.scp").write_text(lines)
    recordings = read_recordings(directory, compute_file_digest)
    for key in ("a", "deep", "c", "pipe"):
        np.testing.assert_array_equal(RecordingDecoder().decode(recordings[key])[0][:, 0], samples / 32768)
    with pytest.raises(ElvcError, match=r"^bad .*the command failed"):
        RecordingDecoder().decode(recordings["bad"])

    (directory / "segments").write_text("u pipe 0.5 1.5\nrest a 1.5 -1\nlate a 1 9\n")
    segments = read_recordings(directory, compute_file_digest)
    np.testing.assert_array_equal(RecordingDecoder().decode(segments["u"])[0][:, 0], samples[8000:24000] / 32768)
    assert len(RecordingDecoder().decode(segments["rest"])[0]) == 8000
    with pytest.raises(ElvcError, match="past the recording"):
        RecordingDecoder().decode(segments["late"])
    write_wav(tmp_path / "audio/a b.wav", samples[::-1])
    assert read_recordings(directory, compute_file_digest)["u"].digest != segments["u"].digest


def test_data_directory_is_readable_by_kaldi_and_reader(tmp_path):
    for seed, speaker in enumerate(["A1", "A10"]):
        make_vowel_corpus(tmp_path / "corpus" / speaker, seed=seed)
    corpus = read_corpus(tmp_path / "corpus")
    (tmp_path / "kaldi").mkdir()
    for side in ("el", "nl"):
        write_data_directory(tmp_path / "kaldi" / side, corpus.pairs, side)
    assert [pair.key for pair in read_corpus(tmp_path / "kaldi").pairs] == [pair.key for pair in corpus.pairs]
    assert (tmp_path / "kaldi/el/spk2utt").read_text().splitlines()[0] == "A1 A1-s1 A1-s2 A1-s3 A1-s4"
    assert "A10-s4 0.5" in run_command(
        find_kaldi_program("wav-to-duration"), f"scp:{tmp_path}/kaldi/el/wav.scp", "ark,t:-"
    )


def test_stage_0_reports_all_errors_at_once(tmp_path):
    corpus = make_vowel_corpus(tmp_path / "amy", [f"s{number}" for number in range(1, 10)])
    (corpus / "nl/s1.wav").unlink()
    (corpus / "el/s2.wav").write_bytes(b"RIFF not audio")
    write_wav(corpus / "nl/s3.wav", np.zeros(8000))
    write_wav(corpus / "nl/s4.wav", np.full(8000, np.nan), subtype="FLOAT")
    write_wav(corpus / "el/s5.wav", np.tile(make_vowel(), 121))
    shutil.copy(corpus / "el/s6.wav", corpus / "el/s6.flac")
    (corpus / "el/s9.wav").unlink()
    soundfile.write(corpus / "el/s9.flac", *soundfile.read(corpus / "el/s7.wav"))
    output = run_recipe(tmp_path / "work", corpus=corpus, conf=write_config(tmp_path / "c.yaml", QUICK), ok=False)
    expected = [
        "el/s1.wav is unpaired",
        "s2.wav: unreadable",
        "s3.wav: the audio is silent",
        "s4.wav: the audio has NaN",
    ]
    expected += ["limit is 120 s", "s9.flac is the same audio as", "s6.flac and s6.wav"]
    assert [message for message in expected if message not in output] == []
    assert "Stage 1" not in output


def test_recording_stores_pipe_directory_as_pipe_folder(tmp_path):
    recording = Recording(id="a", source="cat a.wav |", pipe_directory=tmp_path)
    assert recording.model_dump()["pipe_folder"] == tmp_path
    assert Recording.model_validate_json(recording.model_dump_json()) == recording


def test_corpus_digest_is_independent_of_pipe_directory(tmp_path):
    stored = read_corpus(make_vowel_corpus(tmp_path)).model_dump_json()
    moved = stored.replace('"pipe_folder":null', '"pipe_folder":"moved"')
    assert moved != stored
    assert len({Corpus.model_validate_json(text).compute_content_digest() for text in (stored, moved)}) == 1


def test_stage_0_counts_what_it_converts_and_checks_k(tmp_path):
    corpus = make_vowel_corpus(tmp_path / "amy")
    write_wav(corpus / "el/s1.wav", np.column_stack([make_vowel(0.5, rate=44100)] * 2), 44100)
    write_wav(corpus / "nl/s2.wav", np.clip(20 * make_vowel(0.5, seed=9), -1, 1))
    output = run_recipe(tmp_path / "work", corpus=corpus, conf=write_config(tmp_path / "c.yaml", QUICK), stop_stage=0)
    assert all(note in output for note in ("1 files are resampled", "1 files are mixed down", "s2.wav is clipped"))
    assert "72 EL frames in 3 training pairs, fewer than k = 512" in run_recipe(
        tmp_path / "work", conf="conf/default.yaml", ok=False
    )


def test_stage_0_writes_the_same_lists_twice_and_checks_the_language(tmp_path, whisper_tiny):
    conf = write_config(tmp_path / "c.yaml", QUICK | {"recogniser": "openai/whisper-tiny"})
    written = []
    for _ in range(2):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        run_recipe(tmp_path, corpus=make_transcribed_corpus(tmp_path / "amy"), lang="en", conf=conf, stop_stage=0)
        written.append({path: path.read_text() for path in (tmp_path / "data/main").glob("*/*")})
    assert written[0] == written[1] and written[0][tmp_path / "data/main/el_test/text"] == "amy-s6 or\namy-s7 ah\n"
    assert (
        "does not know the language 'xx'"
        in run_recipe(tmp_path, lang="xx", ok=False).split("== Stage 0")[1].split("== Stage")[0]
    )
