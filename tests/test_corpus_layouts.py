"""Test that the corpus reader never silently misreads or skips a file."""

import shutil

import numpy as np
import pytest
import soundfile
from helpers import QUICK, make_vowel, make_vowel_corpus, read_tsv, write_config, write_wav
from hypothesis import given
from hypothesis import strategies as st
from in_process import run_recipe
from test_corpus import collect_errors, list_sentences, read_corpus
from test_decoding import encode_audio

from elvc import ElvcError
from elvc.corpus.audio_info import inspect_audio
from elvc.corpus.splits import make_splits
from elvc.io.text import read_table

KEYS = [f"s{number:02}" for number in range(1, 13)]


@pytest.fixture
def offset_corpus(tmp_path):
    """Build a corpus of sentences 1 to 12, whose EL ids are 2 to 13."""
    for number in range(1, 13):
        write_wav(tmp_path / f"el/{number + 1}.wav", make_vowel(0.1))
        write_wav(tmp_path / f"nl/n{number}.wav", make_vowel(0.1))
    (tmp_path / "pairs.tsv").write_text("".join(f"amy\t{number}\t{number + 1}\tn{number}\n" for number in range(1, 13)))
    return tmp_path


@pytest.mark.parametrize("key_format", ["{0}", "{1}", "n{0}", "amy/{0}", "el:{1}"])
def test_transcripts_are_resolved_in_one_id_column(offset_corpus, key_format):
    (offset_corpus / "text").write_text(
        "".join(f"{key_format.format(number, number + 1)} text {number}\n" for number in range(1, 13))
    )
    assert [pair.text for pair in read_corpus(offset_corpus).pairs] == [f"text {number}" for number in range(1, 13)]


@pytest.mark.parametrize("name", ["test.list", "dev.list", "exclude.list", "text"])
def test_id_that_matches_two_columns_is_an_error_that_names_both(offset_corpus, name):
    (offset_corpus / name).write_text("10 ten\n" if name == "text" else "10\n")
    with pytest.raises(ElvcError, match=r"`10` is an EL id of the pair amy/9 and a sentence of the pair amy/10"):
        read_corpus(offset_corpus)


@pytest.mark.parametrize(("lines", "expected"), [("sentence:10", ["10"]), ("el:10", ["9"]), ("1\n10", ["1", "10"])])
def test_list_that_matches_one_column_is_resolved_in_it(offset_corpus, lines, expected):
    (offset_corpus / "test.list").write_text(lines)
    assert list(read_corpus(offset_corpus).test) == expected


def test_reader_accepts_phone_formats_and_subdirectories(tmp_path):
    corpus = make_vowel_corpus(tmp_path / "amy", KEYS)
    expected = read_corpus(corpus).test
    (corpus / "el/day2").mkdir()
    for side in ("el", "nl"):
        (corpus / side / "s12.wav").unlink()
        encode_audio(corpus / side / "s12.M4A", "ipod", "aac")
    (corpus / "el/s11.wav").rename(corpus / "el/day2/s11.wav")
    (corpus / "nl").rename(corpus / "NL")
    assert list_sentences(read_corpus(corpus).pairs) == KEYS and read_corpus(corpus).test == expected


@pytest.mark.parametrize("name", ["el/s5", "el/s5.rec", "nl/s5.pcm", "el/.s5.wav.icloud", "el/s5.wav.crdownload"])
def test_reader_reports_an_unusable_recording(tmp_path, name):
    shutil.copy(make_vowel_corpus(tmp_path) / "el/s1.wav", tmp_path / name)
    assert name in collect_errors(tmp_path)


@pytest.mark.parametrize("rename", [lambda name: f"{name}.txt", str.capitalize, lambda name: f"{name.upper()}.TXT"])
def test_reader_accepts_txt_suffixes_and_any_case_in_metadata_names(tmp_path, rename):
    contents = {"exclude.list": "s01", "test.list": "s02", "dev.list": "s03", "text": "s02 two", "nl_voice": "own"}
    contents |= {"lexicon.txt": "two t u", "pairs.tsv": "\n".join(f"bo {key} {key} {key}" for key in KEYS)}
    make_vowel_corpus(tmp_path, KEYS)
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    expected = read_corpus(tmp_path)
    for name in contents:
        (tmp_path / name).rename(tmp_path / rename(name))
    assert read_corpus(tmp_path) == expected


@pytest.mark.parametrize(
    "name",
    [
        "exclude.txt",
        "exlude.list",
        "test_list.txt",
        "test.lst",
        "text.rtf",
        "pairs.xlsx",
        "dev (1).list",
        "el/test.list",
    ],
)
def test_reader_rejects_a_misnamed_or_misplaced_list(tmp_path, name):
    (make_vowel_corpus(tmp_path) / name).write_text("s1\n")
    assert name in collect_errors(tmp_path)


def test_reader_rejects_conflicting_lists_and_ignores_backups(tmp_path):
    (make_vowel_corpus(tmp_path) / "exclude.list.bak").write_text("s1\n")
    (tmp_path / "test.list").write_text("s1\n")
    assert len(read_corpus(tmp_path).pairs) == 4
    (tmp_path / "test.list.txt").write_text("s2\n")
    with pytest.raises(ElvcError, match=r"test\.list and test\.list\.txt both stand for"):
        read_corpus(tmp_path)


def test_reader_reports_speakers_and_recordings_outside_the_layout(tmp_path):
    make_vowel_corpus(tmp_path)
    write_wav(tmp_path / "published/lle/s1.wav", make_vowel(0.1))
    assert "published/" in " ".join(read_corpus(tmp_path).notes)
    make_vowel_corpus(tmp_path / "later/bob")
    assert "later looks like another speaker" in collect_errors(tmp_path)


@given(st.sets(st.sampled_from(KEYS), min_size=1, max_size=3), st.sampled_from(["dev", "cv4", "cv3"]))
def test_exclusion_moves_no_other_sentence_between_folds(tmp_path_factory, excluded, split_name):
    corpus = tmp_path_factory.getbasetemp() / "folds"
    if not corpus.exists():
        make_vowel_corpus(corpus, KEYS)
    folds = []
    for lines in ([], excluded):
        (corpus / "exclude.list").write_text("\n".join(lines))
        folds.append(
            [set(list_sentences(split.test)) - excluded for split in make_splits(read_corpus(corpus), split_name)]
        )
    assert folds[0] == folds[1]


def test_split_keeps_all_recordings_of_a_sentence_in_one_partition(tmp_path):
    corpus = make_vowel_corpus(tmp_path / "amy")
    rows = [f"amy s{number} s{number} s{number}\n" for number in range(1, 5)]
    for number in (1, 4):
        write_wav(corpus / f"el/again{number}.wav", make_vowel(0.6, 100, number))
        rows.append(f"amy s{number} again{number} s{number}\n")
    (corpus / "pairs.tsv").write_text("".join(rows))
    for split in make_splits(read_corpus(corpus), "cv4"):
        assert len(split.train + split.test) == 6 and not set(list_sentences(split.train)) & set(
            list_sentences(split.test)
        )
    output = run_recipe(tmp_path, corpus=corpus, conf=write_config(tmp_path / "c.yaml", QUICK))
    assert "4 training and 2 test pairs" in output
    assert [row["n"] for row in read_tsv(tmp_path / "exp/c/results.tsv")] == ["2", "2"]
    assert len(list((tmp_path / "exp/c/lle/amy/wav").glob("*.wav"))) == 2


def swap_directories(corpus):
    for old, new in (("el", "old"), ("nl", "el"), ("old", "nl")):
        (corpus / old).rename(corpus / new)


def swap_one_pair(corpus):
    for old, new in (("el", "."), ("nl", "el"), (".", "nl")):
        (corpus / old / "s2.wav").rename(corpus / new / "s2.wav")


def copy_el_directory(corpus):
    shutil.copytree(corpus / "el", corpus / "nl", dirs_exist_ok=True)


def copy_el_at_another_level(corpus):
    write_wav(corpus / "nl/s2.wav", soundfile.read(corpus / "el/s2.wav")[0] / 2)


def replace_el_with_noise(corpus):
    write_wav(corpus / "el/s2.wav", np.random.default_rng(0).normal(0, 0.01, 16000))


@pytest.mark.parametrize(
    ("corrupt_corpus", "message"),
    [
        (swap_directories, "swapped in amy/s1 amy/s2 amy/s3 amy/s4:"),
        (swap_one_pair, "swapped in amy/s2:"),
        (copy_el_directory, "nl/s1.wav is a copy of"),
        (copy_el_at_another_level, "seems to hold EL speech in amy/s2:"),
        (replace_el_with_noise, "el/s2.wav: no speech"),
    ],
)
def test_inspect_audio_reports_the_wrong_kind_of_audio_on_a_side(tmp_path, corrupt_corpus, message):
    corpus = make_vowel_corpus(tmp_path / "amy")
    assert inspect_audio(read_corpus(corpus), tmp_path / "work")[1] == []
    corrupt_corpus(corpus)
    assert message in "\n".join(inspect_audio(read_corpus(corpus), tmp_path / "work")[1])
    (corpus / "confirmed.list").write_text("s1\ns2\ns3\ns4\n")
    assert bool(inspect_audio(read_corpus(corpus), tmp_path / "work")[1]) == (corrupt_corpus is copy_el_directory)


def test_read_table_limits_the_id_search_to_the_longest_id(tmp_path):
    class CountingSet(set):
        lookup_count = 0

        def __contains__(self, key):
            self.lookup_count += 1
            return super().__contains__(key)

    (tmp_path / "text").write_text("my take " + "word " * 2000)
    ids = CountingSet({"my take", "other"})
    assert list(read_table(tmp_path / "text", ids)) == ["my take"] and ids.lookup_count == 2
