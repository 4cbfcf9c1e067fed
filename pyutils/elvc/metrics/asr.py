"""Deterministic speech recognition, by Whisper or by a CTC model."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
import torch
import transformers
from transformers.modeling_outputs import BaseModelOutput

from elvc.dsp import audio
from elvc.encoders.whisper_network import FULL_SAMPLES, load_whisper
from elvc.grid import RATE_HZ
from elvc.io.checkpoints import load_torch_file, wrap_checkpoint_errors
from elvc.metrics.definitions import ASR_DECODING
from elvc.pretrained.directories import read_config
from elvc.pretrained.layers import read_block_count
from elvc.pretrained.transformers_models import load_model
from elvc.text.languages import read_whisper_languages, require_language


class AsrModel(ABC):
    def transcribe(self, waveform: np.ndarray) -> str:
        """Return the raw transcript of audio of any length."""
        segments = audio.split_at_pauses(audio.normalise_rms(waveform), max_seconds=30)
        with torch.inference_mode():
            return " ".join(self.transcribe_segment(segment).strip() for segment in segments)

    @abstractmethod
    def transcribe_segment(self, waveform: np.ndarray) -> str:
        """Return the raw transcript of at most 30 s."""


class CtcAsrModel(AsrModel):
    """The most likely symbol of each frame, with no language model."""

    def __init__(self, directory: Path, device: str) -> None:
        self._model = load_model(transformers.AutoModelForCTC, directory, device)
        self._extractor = transformers.AutoFeatureExtractor.from_pretrained(directory, trust_remote_code=False)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(directory, trust_remote_code=False)

    def transcribe_segment(self, waveform: np.ndarray) -> str:
        inputs = self._extractor(waveform, sampling_rate=RATE_HZ, return_tensors="pt").to(self._model.device)
        text = str(self._tokenizer.decode(self._model(**inputs).logits[0].argmax(dim=-1).tolist()))
        # Not `skip_special_tokens`: dropping blanks before repeats merge would turn LL into L.
        return text.replace(self._tokenizer.unk_token, "")


class WhisperAsrModel(AsrModel):
    """Greedy decoding in a fixed language, with no sampling fallback."""

    def __init__(self, directory: Path, lang: str, device: str) -> None:
        self._encoder = load_whisper(
            directory, device, read_block_count(directory)
        )  # faster than transformers' encoder
        self._model = load_model(transformers.WhisperForConditionalGeneration, directory, device, encoder_layers=0)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(directory, trust_remote_code=False)
        require_language(lang, read_whisper_languages(directory), directory)
        multilingual = getattr(self._model.generation_config, "is_multilingual", False)
        self._prompt = {"language": lang, "task": "transcribe"} if multilingual else {}

    def transcribe_segment(self, waveform: np.ndarray) -> str:
        encoded = BaseModelOutput(self._encoder(self._encoder.embed_waveform(waveform, FULL_SAMPLES)[None])["last"])
        tokens = self._model.generate(encoder_outputs=encoded, **ASR_DECODING, **self._prompt)
        return self._tokenizer.batch_decode(tokens, skip_special_tokens=True)[0]


class OpenAiWhisperAsrModel(AsrModel):
    """The same decoding by openai-whisper. Its `transcribe` would sample at random, and pads differently."""

    def __init__(self, path: Path, lang: str, device: str) -> None:
        import whisper

        checkpoint = load_torch_file(path)
        with wrap_checkpoint_errors(path, "an openai-whisper checkpoint, with `dims` and `model_state_dict`"):
            self._model = whisper.Whisper(whisper.ModelDimensions(**checkpoint["dims"]))
            self._model.load_state_dict(checkpoint["model_state_dict"])
        self._model.to(device).eval()
        known = list(whisper.tokenizer.LANGUAGES)[: self._model.num_languages if self._model.is_multilingual else 1]
        require_language(lang, known, path)
        self._options = whisper.DecodingOptions(
            language=lang, without_timestamps=True, sample_len=ASR_DECODING["max_new_tokens"], fp16=False
        )

    def transcribe_segment(self, waveform: np.ndarray) -> str:
        import whisper

        mel = whisper.log_mel_spectrogram(whisper.pad_or_trim(waveform), self._model.dims.n_mels)
        return self._model.decode(mel.to(self._model.device), self._options).text


def load_asr_model(path: Path, lang: str, device: str = "cpu") -> AsrModel:
    if path.is_file():
        return OpenAiWhisperAsrModel(path, lang, device)
    if read_config(path).get("model_type") == "whisper":
        return WhisperAsrModel(path, lang, device)
    return CtcAsrModel(path, device)
