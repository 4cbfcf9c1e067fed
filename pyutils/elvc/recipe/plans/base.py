"""The interface between the recipe and a system: which artifacts the system has, and what each depends on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import ClassVar, NamedTuple

from elvc.corpus.audio_info import AudioInfo
from elvc.corpus.schema import Corpus, Pair
from elvc.corpus.splits import Split
from elvc.recipe.artifact import Artifact
from elvc.recipe.run_options import Run
from elvc.recipe.utterance_artifacts import UtteranceArtifacts, Variant
from elvc.specs import Feature, SystemSpec


class RequiredFeature(NamedTuple):
    feature: Feature
    pair: Pair
    variant: Variant


class TrainingCurve(NamedTuple):
    output: Artifact  # a directory with a losses.tsv
    loss_name: str


class SystemPlan(ABC):
    """One system of a run. A plan only describes artifacts; the scripts in steps/ write them."""

    def __init__(self, dump: UtteranceArtifacts, name: str) -> None:
        self.dump, self.name = dump, name
        self.settings = dump.config.systems[name]
        self.vocoder = dump.config.get_vocoder(name)

    @classmethod
    def validate_split(
        cls, name: str, run: Run, corpus: Corpus, split: Split, audio_info: Mapping[str, AudioInfo]
    ) -> Iterator[str]:
        """Yield each reason why the system `name` cannot train on `split`. It runs before any plan exists."""
        yield from ()

    @abstractmethod
    def get_waveform(self, pair: Pair) -> Artifact:
        """Return the test utterance's audio, which is what stage 7 scores."""

    @abstractmethod
    def describe_method(self) -> str:
        """Return the system's settings as one line of the report."""

    @property
    def needs_nl(self) -> bool:
        """Whether its output is made from the NL recording."""
        return False

    @property
    def is_reference(self) -> bool:
        """Whether its output is the NL recording itself."""
        return False

    @property
    def is_denoised(self) -> bool:
        """Whether it reads EL audio after spectral subtraction."""
        return getattr(self.settings, "denoise", False)

    @property
    def source_variant(self) -> Variant:
        return "el_denoised" if self.is_denoised else "el"

    @property
    def test_pairs(self) -> list[Pair]:
        return [pair for pair in self.dump.test_pairs if self.can_process(pair)]

    def can_process(self, pair: Pair) -> bool:
        return pair.nl is not None or not self.needs_nl

    def get_directory(self, speaker: str) -> Path:
        return self.dump.run.exp_dir / self.name / speaker

    def list_required_features(self) -> Iterator[RequiredFeature]:
        """Yield the features that stages 1 and 2 must extract. Repeats are allowed."""
        yield from ()

    def list_input_checks(self) -> Iterator[Callable[[], object]]:
        """Yield functions that raise `ElvcError` if a file that the user supplies for this system is unusable."""
        yield from ()

    def list_intermediate_outputs(self) -> Iterator[Artifact]:
        """Yield its artifacts under exp/<tag>/ that precede the waveforms."""
        yield from ()

    def list_shared_paths(self, split: Split) -> Iterator[Path]:
        """Yield the trained models under dump/ that it uses, so that clean-up keeps them."""
        yield from ()

    def get_training_curve(self, split: Split) -> TrainingCurve | None:
        return None

    def get_predicted_features(self, pair: Pair) -> Artifact | None:
        """Return WORLD features that are also scored before synthesis, if the system reports those."""
        return None

    def _get_waveform_path(self, pair: Pair) -> Path:
        return self.get_directory(pair.speaker) / "wav" / f"{pair.name}.wav"

    def _build_vocoded_artifact(self, pair: Pair, source: Artifact) -> Artifact:
        """Describe the waveform made from `source`: the vocoder's features, or audio to copy if there is no vocoder."""
        identity = self.vocoder and self.dump.get_identity(self.vocoder)
        return Artifact(self._get_waveform_path(pair), max(5, source.stage), "vocode", identity, (source,))


class TrainedPlan[SpecType: SystemSpec](SystemPlan):
    """A system that learns from the training pairs: model, then converted features, then waveform."""

    training_stage: ClassVar[int]

    def __init__(self, dump: UtteranceArtifacts, name: str) -> None:
        super().__init__(dump, name)
        self.spec: SpecType = dump.config.get_spec(name)  # type: ignore[assignment]

    @abstractmethod
    def list_model_inputs(self, split: Split) -> list[Artifact]:
        """List every artifact that the model is built from."""

    @abstractmethod
    def list_source_features(self, pair: Pair, split: Split) -> list[Artifact]:
        """List the arguments of `ConversionModel.convert` for an EL utterance, under the model of `split`."""

    def list_required_features(self) -> Iterator[RequiredFeature]:
        for split in self.dump.splits:
            for pair in split.train + split.test:
                for feature in self.spec.source_features:
                    yield RequiredFeature(feature, pair, self.source_variant)
            for pair in split.train:
                yield RequiredFeature(self.spec.vocoder.features, pair, "nl")

    def get_target_features(self, pair: Pair) -> Artifact:
        """Return the vocoder's features of the NL recording."""
        return self.dump.get_features(self.spec.vocoder.features, pair, "nl")

    @cache
    def get_model(self, split: Split) -> Artifact:
        speaker = split.test[0].speaker
        name = "model" if split.name == "main" else f"model-{split.name}"
        return Artifact(
            self.get_directory(speaker) / name,
            self.training_stage,
            self.spec.type,
            self.dump.get_identity(self.spec),
            tuple(self.list_model_inputs(split)),
            owner=self.dump.get_data_digest(speaker),
        )

    @cache
    def get_converted_features(self, pair: Pair) -> Artifact:
        """Return a test utterance's output features, from the model that was not trained on it."""
        split = self.dump.get_test_split(pair)
        path = self.get_directory(pair.speaker) / "converted" / f"{pair.name}.ark"
        inputs = self.get_model(split), *self.list_source_features(pair, split)
        return Artifact(path, max(4, self.training_stage), "convert", None, inputs, pair.key)

    @cache
    def get_waveform(self, pair: Pair) -> Artifact:
        return self._build_vocoded_artifact(pair, self.get_converted_features(pair))

    def list_intermediate_outputs(self) -> Iterator[Artifact]:
        yield from map(self.get_model, self.dump.splits)
        yield from map(self.get_converted_features, self.test_pairs)


class DictionaryPlan[SpecType: SystemSpec](TrainedPlan[SpecType]):
    """A trained system that stage 3 builds, stage 4 converts with, and stage 5 vocodes."""

    training_stage = 3
