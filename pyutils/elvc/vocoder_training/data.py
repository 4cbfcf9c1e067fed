"""A vocoder's training settings, utterances and stored features."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import numpy as np
from pydantic import Field

from elvc import grid, pretrained
from elvc.corpus.data_directory import read_recordings
from elvc.corpus.recordings import Recording, RecordingDecoder, group_by_source
from elvc.dsp import audio
from elvc.encoders import Encoder, load_encoder
from elvc.encoders.base import trim_or_pad_frames
from elvc.errors import ElvcError, add_error_context
from elvc.io import files, kaldi
from elvc.io.text import read_table
from elvc.recipe.artifact import Artifact
from elvc.recipe.config_loader import load_settings
from elvc.specs import Count, Feature, Spec
from elvc.systems.exemplar.lle import Exemplars

PREMATCH_POOL = 100  # utterances; about a LibriSpeech chapter, which is what kNN-VC draws on


class TrainingSettings(Spec):
    """conf/hifigan.yaml explains the keys."""

    features: dict[str, Feature] = {}
    input: Feature
    generator: str | None = None
    discriminators: str | None = None
    prematch: int = Field(4, ge=0)
    steps: Count
    batch_size: Count = 16
    segment_frames: int = Field(22, ge=4)
    learning_rate: float = Field(2e-4, gt=0)
    decay_per_epoch: float = Field(0.999, gt=0, le=1)
    channels: int = Field(512, ge=16, multiple_of=16)
    discriminator_width: int = Field(1024, ge=128, multiple_of=128)
    held_out: Count = 16
    save_every: Count = 1000
    seed: int = Field(1234, ge=0)


class Utterance(Spec):
    recording: Recording
    speaker: str
    entry: tuple[Path, int] | None  # where `scp:` features are
    entry_digest: str | None


class VocoderPlan(Spec):
    out: Path
    settings: TrainingSettings
    utterances: tuple[Utterance, ...]
    models: dict[str, pretrained.Pretrained]

    def count_completed_steps(self) -> int:
        losses = self.out / "losses.tsv"
        return int(losses.read_text().splitlines()[-1].split()[0]) if losses.exists() else 0


def plan_training(conf: Path, data: Path, out: Path) -> VocoderPlan:
    """Read the inputs, and fetch the models, where there is a network."""
    settings = load_settings(conf, TrainingSettings)
    hash_file = files.DigestCache(out / "file_digests.json")
    recordings = read_recordings(data, hash_file)
    if len(recordings) <= settings.held_out:
        raise ElvcError(
            f"{data} has {len(recordings)} utterances and {conf} sets held_out to {settings.held_out}; "
            "add utterances or lower held_out"
        )
    speakers = read_table(data / "utt2spk") if (data / "utt2spk").exists() else {}
    scp = Path(settings.input.model.removeprefix("scp:"))
    entries = kaldi.read_scp(scp) if settings.input.is_archive else {}
    if settings.input.is_archive and (missing := recordings.keys() - entries.keys()):
        raise ElvcError(f"{scp} lacks {len(missing)} utterances, such as {min(missing)}; add them")
    utterances = [
        Utterance(
            recording=recording,
            speaker=speakers.get(key, ""),
            entry=entries.get(key),
            entry_digest=kaldi.compute_entry_digest(*entries[key], hash_file) if entries else None,
        )
        for key, recording in sorted(recordings.items())
    ]
    names = [*settings.input.pretrained, *filter(None, [settings.generator, settings.discriminators])]
    models = {name: pretrained.locate_model(name, download=True, hash_file=hash_file) for name in names}
    hash_file.save()
    return VocoderPlan(out=out, settings=settings, utterances=tuple(utterances), models=models)


class VocoderData:
    """Each utterance's audio and input features, computed once and stored as artifacts."""

    def __init__(self, plan: VocoderPlan, device: str) -> None:
        self._plan, self._device = plan, device
        identity = pretrained.build_identity(plan.settings.input, plan.models)
        self.audio, self._features = [], []
        for utterance in plan.utterances:
            name = quote(utterance.recording.id, safe="")
            self.audio.append(Artifact(plan.out / "audio" / f"{name}.wav", 1, "resample", utterance.recording.digest))
            path, settings = plan.out / "features" / f"{name}.ark", utterance.entry_digest or identity
            self._features.append(Artifact(path, 2, "features", settings, (self.audio[-1],), name))
        self.inputs = list(self._features)
        self._pools = list(self._list_prematch_pools()) if plan.settings.prematch else []
        for pool in self._pools:
            sources = tuple(self._features[index] for index in pool)
            for index, unmatched in zip(pool, sources, strict=True):
                path = plan.out / "prematched" / unmatched.path.name
                self.inputs[index] = Artifact(path, 3, "prematch", plan.settings.prematch, sources, unmatched.key)

    def prepare(self) -> None:
        for group in group_by_source(
            (utterance.recording, index) for index, utterance in enumerate(self._plan.utterances)
        ):
            decoder = RecordingDecoder()
            for _, index in group:
                if not (self.audio[index].is_up_to_date() and self._features[index].is_up_to_date()):
                    self._extract_features(index, decoder)
        for pool in self._pools:
            if stale_indices := [index for index in pool if not self.inputs[index].is_up_to_date()]:
                self._prematch_features(pool, stale_indices)

    def _extract_features(self, index: int, decoder: RecordingDecoder) -> None:
        utterance, wav, features = self._plan.utterances[index], self.audio[index], self._features[index]
        samples, rate_hz = decoder.decode(utterance.recording)
        with add_error_context(utterance.recording.label):
            waveform = audio.convert_to_mono_16k(samples, rate_hz)
            audio.check_not_silent(waveform)
            if self._plan.settings.input.normalise:  # such features hold no level, so nor should the target
                waveform = audio.normalise_for_playback(waveform)
            with wav.write_atomically() as path:
                audio.write_waveform(path, waveform, "FLOAT")
            if utterance.entry:
                frames = trim_or_pad_frames(
                    kaldi.read_entry(*utterance.entry), grid.count_frames(len(waveform)), str(utterance.entry[0])
                )
            else:
                [frames] = self._encoder.encode(waveform).values()
        features.write_array(frames)

    def _prematch_features(self, pool: list[int], stale_indices: list[int]) -> None:
        """Replace each frame by the mean of its nearest neighbours in the other utterances of `pool`."""
        frames = {index: self._features[index].read_array() for index in pool}
        for index in stale_indices:
            other_frames = np.concatenate([array for other, array in frames.items() if other != index])
            k = min(self._plan.settings.prematch, len(other_frames))
            self.inputs[index].write_array(
                Exemplars(other_frames, None, other_frames, self._device).convert(frames[index], None, k, 1)
            )

    def _list_prematch_pools(self) -> Iterator[list[int]]:
        by_speaker = defaultdict(list)
        for index, utterance in enumerate(self._plan.utterances):
            by_speaker[utterance.speaker].append(index)
        for indices in by_speaker.values():
            if len(indices) > 1:
                yield from (part.tolist() for part in np.array_split(indices, -(-len(indices) // PREMATCH_POOL)))

    @cached_property
    def _encoder(self) -> Encoder:
        return load_encoder((self._plan.settings.input,), self._plan.models, self._device)
