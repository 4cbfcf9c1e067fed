"""Training a HiFi-GAN on stored features, with checkpoints."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from elvc.compute.devices import check_device
from elvc.compute.training_loop import ResumableTrainer
from elvc.dsp import audio
from elvc.errors import ElvcError
from elvc.grid import HOP_SAMPLES
from elvc.io import files
from elvc.io.checkpoints import load_torch_file, save_torch_file, wrap_checkpoint_errors
from elvc.io.tables import format_tsv
from elvc.recipe.artifact import Artifact
from elvc.vocoder_training.data import TrainingSettings, VocoderData, VocoderPlan
from elvc.vocoders.hifigan.generator import Generator, load_generator
from elvc.vocoders.hifigan.training import Trainer

_COLUMNS = ["step", "held_out_mel", "mel", "matching", "adversarial", "discriminator"]
Example = tuple[torch.Tensor, torch.Tensor]  # (frames, dim) and (1, 320 frames)


class Segments(Dataset[Example]):
    """Item n is the nth segment of the whole run; each epoch visits every training utterance once."""

    def __init__(self, data: VocoderData, indices: list[int], settings: TrainingSettings) -> None:
        # Worker processes unpickle this object, so it must not hold `data`, which has the encoder.
        self._inputs, self._audio, self._indices, self._settings = data.inputs, data.audio, indices, settings

    def __getitem__(self, number: int) -> Example:
        epoch, position = divmod(number, len(self._indices))
        index = self._indices[_permute_indices(self._settings.seed, epoch, len(self._indices))[position]]
        features, waveform = load_utterance(self._inputs[index], self._audio[index])
        length = self._settings.segment_frames
        start = int(
            np.random.default_rng([self._settings.seed, 1, number]).integers(max(1, len(features) - length + 1))
        )
        frames = torch.arange(start, start + length) % len(features)  # a very short utterance repeats
        return features[frames], waveform.view(-1, HOP_SAMPLES)[frames].view(1, -1)


def load_utterance(feature_file: Artifact, audio_file: Artifact) -> Example:
    features = feature_file.read_array()
    return torch.tensor(features), torch.tensor(
        audio.read_waveform(audio_file.path)[None, : len(features) * HOP_SAMPLES]
    )


class VocoderTrainer(ResumableTrainer):
    max_checkpoint_time_ratio = math.inf  # the user's `save_every` decides

    def __init__(self, plan: VocoderPlan, data: VocoderData, device: str, worker_count: int) -> None:
        self._settings, self._data, self._device, self._worker_count = plan.settings, data, device, worker_count
        positions = np.linspace(0, len(data.inputs) - 1, plan.settings.held_out + 1)
        self._held_out_indices = positions.round().astype(int)[1:].tolist()
        self._training_indices = sorted(set(range(len(data.inputs))) - set(self._held_out_indices))
        self._gan = _build_gan_trainer(plan, data.inputs[0].read_array().shape[1], device)
        self._step_count = 0
        self._last_losses: dict[str, float] = {}
        self.history: list[list[float | None]] = []  # a row of _COLUMNS for each checkpoint

    @property
    def total_steps(self) -> int:
        return self._settings.steps

    @property
    def completed_steps(self) -> int:
        return self._step_count

    def state_dict(self) -> dict[str, Any]:
        return self._gan.state_dict() | {"steps": self._step_count, "history": self.history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._gan.load_state_dict(state)
        self._step_count, self.history = state["steps"], state["history"]

    def step(self) -> bool:
        settings = self._settings
        features, waveforms = next(self._batches)
        epoch = self._step_count * settings.batch_size // len(self._training_indices)
        learning_rate = settings.learning_rate * settings.decay_per_epoch**epoch
        self._last_losses = self._gan.step(features.to(self._device), waveforms.to(self._device), learning_rate)
        self._step_count += 1
        if not math.isfinite(sum(self._last_losses.values())):
            raise ElvcError(f"the loss is not finite at step {self._step_count}; lower learning_rate in a new --out")
        return self._step_count % settings.save_every == 0 or self._step_count == settings.steps

    def record_losses(self) -> None:
        """Append the held-out mel loss and the last step's losses to `history`, unless it has this step."""
        if self.history and self.history[-1][0] == self._step_count:
            return
        losses = []
        for index in self._held_out_indices:
            features, waveform = load_utterance(self._data.inputs[index], self._data.audio[index])
            if len(features) > 1:
                losses.append(
                    self._gan.compute_mel_loss(features[None].to(self._device), waveform[None].to(self._device))
                )
        self.history.append([self._step_count, float(np.mean(losses)), *map(self._last_losses.get, _COLUMNS[2:])])

    @cached_property
    def _batches(self) -> Iterator[Example]:
        """The batches of the remaining steps."""
        batch_size = self._settings.batch_size
        loader = DataLoader(
            Segments(self._data, self._training_indices, self._settings),
            batch_size,
            sampler=range(self._step_count * batch_size, self.total_steps * batch_size),
            num_workers=self._worker_count,
            multiprocessing_context="forkserver" if self._worker_count else None,  # a fork with threads can deadlock
        )
        return iter(loader)


def train_vocoder(plan: VocoderPlan, device: str, worker_count: int | None = None) -> None:
    """Train or resume. `worker_count` processes load the batches; the default is 2 for a GPU and 0 for a CPU."""
    state_path = plan.out / "state.pt"
    data = VocoderData(plan, check_device(device))
    hashes = {name: model.sha256 for name, model in plan.models.items()}
    fixed_settings = plan.settings.dump_with_model_names(hashes) | {"steps": None, "save_every": None, "features": None}
    identity = files.compute_digest([fixed_settings, [output.digest for output in data.inputs]])
    state = load_torch_file(state_path) if state_path.exists() else None
    if state and state.get("identity") != identity:
        raise ElvcError(f"{state_path} was trained with other data or settings; choose another --out")
    data.prepare()
    if worker_count is None:
        worker_count = 0 if device == "cpu" else 2
    trainer = VocoderTrainer(plan, data, device, worker_count)
    if state:
        trainer.load_state_dict(state)

    def save_checkpoint() -> None:
        trainer.record_losses()
        current = trainer.state_dict()
        save_torch_file(state_path, current | {"identity": identity})
        save_torch_file(plan.out / "generator.pt", {"generator": current["generator"]})
        files.write_text(plan.out / "losses.tsv", format_tsv([_COLUMNS, *trainer.history]))
        print(dict(zip(_COLUMNS, trainer.history[-1], strict=True)), flush=True)

    save_checkpoint()
    trainer.train(save_checkpoint)


def _build_gan_trainer(plan: VocoderPlan, dim: int, device: str) -> Trainer:
    settings = plan.settings
    torch.manual_seed(settings.seed)
    start = settings.generator
    generator = load_generator(plan.models[start].path) if start else Generator(dim, settings.channels)
    if generator.lin_pre.in_features != dim:
        raise ElvcError(f"{start} takes {generator.lin_pre.in_features} dimensions, not {dim}; set `generator: null`")
    trainer = Trainer(generator, settings.discriminator_width, device)
    if settings.discriminators:
        with wrap_checkpoint_errors(path := plan.models[settings.discriminators].path, "discriminators of this width"):
            trainer.load_state_dict(load_torch_file(path), ("mpd", "msd"))
    return trainer


@lru_cache(maxsize=2)
def _permute_indices(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)
