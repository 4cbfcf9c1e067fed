"""Audio as phones, browsers, recorders and pipes save it is read to its end."""

import io
import struct
import sys

import av
import kaldiio
import numpy as np
import pytest
import soundfile
from helpers import QUICK, make_vowel, make_vowel_corpus, run_command, start_recipe, write_config, write_wav
from hypothesis import given
from hypothesis import strategies as st

from elvc import ElvcError
from elvc.corpus.data_directory import read_recordings
from elvc.corpus.recordings import RecordingDecoder
from elvc.dsp import audio
from elvc.io.files import compute_file_digest

SAMPLES = (make_vowel(3, (110, 190)) * 32768).astype(np.int16)


class UnseekableFile:
    """Like a pipe, it keeps an encoder from going back to write the length."""

    def __init__(self):
        self.buffer = io.BytesIO()
        self.write = self.buffer.write


def encode_audio(path, container_format, codec, samples=SAMPLES, is_piped=False, options=None):
    target = UnseekableFile() if is_piped else str(path)
    with av.open(target, "w", container_format, options=options) as container:
        stream = container.add_stream(codec, 16000, layout="mono")
        if codec == "libmp3lame":
            stream.codec_context.options = {"abr": "1", "b": "48000"}
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    if is_piped:
        path.write_bytes(target.buffer.getvalue())
    return path


def decode_all(directory):
    recordings = read_recordings(directory, compute_file_digest)
    return {key: RecordingDecoder().decode(recording)[0][:, 0] for key, recording in recordings.items()}


@pytest.mark.parametrize(
    ("name", "container_format", "codec", "is_piped"),
    [
        ("a.m4a", "ipod", "aac", False),
        ("a.m4a", "ipod", "alac", False),
        ("a.aac", "adts", "aac", True),
        ("a.webm", "webm", "libopus", True),
        ("a.opus", "ogg", "libopus", True),
        ("a.flac", "flac", "flac", True),
        ("a.wav", "wav", "pcm_s16le", True),
        ("a.wav", "webm", "libopus", True),  # as browsers' recorders name it
        ("a.mp3", "mp3", "libmp3lame", True),
    ],
)
def test_compressed_and_piped_audio_is_read_whole(tmp_path, name, container_format, codec, is_piped):
    waveform = audio.read_waveform(encode_audio(tmp_path / name, container_format, codec, is_piped=is_piped))
    assert 0 <= len(waveform) - len(SAMPLES) < 2400  # a codec may add its delay
    assert np.std(waveform[-8000:-3000]) == pytest.approx(np.std(SAMPLES[-8000:] / 32768), rel=0.3)


def test_variable_bitrate_mp3_without_length_header_is_read_whole(tmp_path):
    noise = np.random.default_rng(0).integers(-9000, 9000, 8000)
    samples = np.concatenate([noise, np.zeros(40000), SAMPLES[:16000]]).astype(np.int16)
    path = encode_audio(tmp_path / "a.mp3", "mp3", "libmp3lame", samples, is_piped=True)
    assert len(audio.read_waveform(path)) >= len(samples)


@pytest.mark.parametrize("declared_bytes", [0, 32000, 32001, 2**32 - 1])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_wav_with_stale_length_is_read_whole(tmp_path, declared_bytes, subtype):
    content = bytearray(write_wav(tmp_path / "a.wav", SAMPLES, subtype=subtype).read_bytes())
    content[4:8] = struct.pack("<I", min(declared_bytes + 36, 2**32 - 1))
    content[40:44] = struct.pack("<I", declared_bytes)
    (tmp_path / "a.wav").write_bytes(content)
    np.testing.assert_array_equal(audio.read_waveform(tmp_path / "a.wav"), SAMPLES / 32768)


@pytest.mark.parametrize("tail", [b"LIST\x04\0\0\0INFO", b"ID3" + b"\x7f" * 500, b"\0" * 4096, b"\1\2"])
def test_metadata_after_the_samples_is_not_audio(tmp_path, tail):
    path = write_wav(tmp_path / "a.wav", SAMPLES)
    path.write_bytes(path.read_bytes() + tail)
    np.testing.assert_array_equal(audio.read_waveform(path), SAMPLES / 32768)


@pytest.mark.parametrize("suffix", ["aiff", "au", "caf", "w64", "rf64"])
def test_other_formats_with_stale_length_are_read_whole_or_rejected(tmp_path, suffix):
    path = write_wav(tmp_path / f"a.{suffix}", SAMPLES[:16000])
    assert len(audio.read_waveform(path)) == 16000
    path.write_bytes(path.read_bytes() + SAMPLES[16000:].tobytes())
    try:
        assert len(audio.read_waveform(path)) == len(SAMPLES)
    except ElvcError as error:
        assert "declares 1.00 s but more audio follows" in str(error)


@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.ogg", "libopus"), ("a.webm", "libopus")])
def test_interrupted_stream_is_read_up_to_the_interruption(tmp_path, name, codec):
    path = encode_audio(tmp_path / name, name[2:], codec, np.tile(SAMPLES, 3), is_piped=True)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    assert 6 < len(audio.read_waveform(path)) / 16000 < 8


def test_damage_in_the_middle_is_an_error(tmp_path):
    content = bytearray(write_wav(tmp_path / "a.flac", SAMPLES).read_bytes())
    content[len(content) // 2 : len(content) // 2 + 300] = bytes(300)
    (tmp_path / "a.flac").write_bytes(content)
    with pytest.raises(ElvcError, match=r"a\.flac: unreadable"):
        audio.read_waveform(tmp_path / "a.flac")


def test_playlist_opens_no_other_file(tmp_path):
    write_wav(tmp_path / "private.wav", SAMPLES)
    (tmp_path / "a.wav").write_text(f"ffconcat version 1.0\nfile '{tmp_path}/private.wav'\nfile private.wav\n")
    with pytest.raises(ElvcError, match="unreadable"):
        audio.read_waveform(tmp_path / "a.wav")


@given(st.lists(st.sampled_from([-1, -0.5, 0, 0.7, 1]), min_size=2, max_size=4).filter(any))
def test_channels_of_any_polarity_give_the_speech(gains):
    hiss = np.random.default_rng(0).normal(0, 1e-3, (16000, len(gains)))
    mixed = audio.convert_to_mono_16k(np.outer(make_vowel(), gains) + hiss, 16000)
    assert np.std(mixed) == pytest.approx(np.std(make_vowel()) * np.abs(gains).mean(), rel=0.05)


@pytest.mark.parametrize(
    ("channel_count", "rate_hz", "message"), [(65, 48000, "65 channels"), (8, 800_000, "800000 Hz")]
)
def test_oversized_format_is_rejected_from_the_header(tmp_path, channel_count, rate_hz, message):
    byte_count = 2**31
    layout = struct.pack("<IHHIIHH", 16, 1, channel_count, rate_hz, 2 * channel_count * rate_hz, 2 * channel_count, 16)
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(b"RIFF" + struct.pack("<I", byte_count + 36) + b"WAVEfmt " + layout + b"data")
        file.write(struct.pack("<I", byte_count))
        file.truncate(byte_count + 44)  # sparse
    script = "from pathlib import Path\nfrom elvc import errors\nfrom elvc.dsp import audio\n"
    script += "with errors.exit_on_error(): audio.read_waveform(Path('a.wav'))"
    command = 'ulimit -v 2000000 && exec "$@"'
    assert message in run_command("bash", "-c", command, "bash", sys.executable, "-c", script, cwd=tmp_path, ok=False)


def test_pipe_whose_reader_closes_early_succeeds_and_a_real_failure_does_not(tmp_path):
    write_wav(tmp_path / "a.wav", np.tile(SAMPLES, 20))
    python_writer = f"{sys.executable} -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())' < a.wav"
    (tmp_path / "wav.scp").write_text(f"a cat a.wav | head -c 96044 |\nb {python_writer} | head -c 96044 |\n")
    for samples in decode_all(tmp_path).values():
        np.testing.assert_array_equal(samples, SAMPLES / 32768)
    for command in ("cat a.wav missing.wav | cat |", "false | cat a.wav | head -c 96044 |", "cat a.wav; exit 3 |"):
        (tmp_path / "wav.scp").write_text(f"a {command}\n")
        with pytest.raises(ElvcError, match="the command failed"):
            decode_all(tmp_path)


@pytest.mark.parametrize("audio_format", [None, "flac"])
def test_archive_entries_in_wav_scp_are_read(tmp_path, audio_format):
    entries = {"a": (16000, SAMPLES[:9000]), "b": (16000, SAMPLES[9000:])}
    options = {"write_function": "soundfile", "write_kwargs": {"format": audio_format}} if audio_format else {}
    kaldiio.save_ark(str(tmp_path / "wav.ark"), entries, scp=str(tmp_path / "wav.scp"), **options)
    np.testing.assert_equal(decode_all(tmp_path), {key: samples / 32768 for key, (_, samples) in entries.items()})


@pytest.mark.slow
def test_pipe_with_segments_runs_once_a_stage(tmp_path):
    keys = [f"s{number}" for number in range(6)]
    corpus = make_vowel_corpus(tmp_path / "amy", keys)
    write_wav(corpus / "long.wav", np.concatenate([soundfile.read(corpus / f"el/{key}.wav")[0] for key in keys]))
    (corpus / "el/wav.scp").write_text(f"long echo x >> {tmp_path}/runs.$$; cat {corpus}/long.wav |\n")
    (corpus / "el/segments").write_text("".join(f"{key} long {i / 2} {i / 2 + 0.5}\n" for i, key in enumerate(keys)))
    start_recipe(tmp_path / "work", corpus=corpus, conf=write_config(tmp_path / "c.yaml", QUICK), stop_stage=1, nj=3)
    assert len(list(tmp_path.glob("runs.*"))) == 2
    np.testing.assert_array_equal(
        *map(audio.read_waveform, (tmp_path / "work/dump/audio/amy/el/s4.wav", corpus / "el/s4.wav"))
    )
