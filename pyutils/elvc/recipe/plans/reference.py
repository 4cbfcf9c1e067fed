"""Plans of the systems that train nothing: the recordings, their resynthesis, and audio converted elsewhere."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from elvc.corpus.schema import Pair
from elvc.pretrained.labels import format_vocoder_label
from elvc.recipe.artifact import Artifact
from elvc.recipe.config import AudioSystem
from elvc.recipe.plans.base import RequiredFeature, SystemPlan


class RecordingPlan(SystemPlan):
    """The EL or NL recording, unconverted."""

    @property
    def needs_nl(self) -> bool:
        return self.is_reference

    @property
    def is_reference(self) -> bool:
        return self.settings.type == "nl"

    def get_recording(self, pair: Pair) -> Artifact:
        return self.dump.get_audio(pair, "nl" if self.needs_nl else self.source_variant)

    @cache
    def get_waveform(self, pair: Pair) -> Artifact:
        return self._build_vocoded_artifact(pair, self.get_recording(pair))

    def describe_method(self) -> str:
        return "natural speech" if self.needs_nl else "EL speech, unconverted"


class ResynthesisPlan(SystemPlan):
    """The NL recording through the vocoder, which bounds the quality of any system with that vocoder."""

    @property
    def needs_nl(self) -> bool:
        return True

    def list_required_features(self) -> Iterator[RequiredFeature]:
        return (RequiredFeature(self.dump.config.vocoder.features, pair, "nl") for pair in self.test_pairs)

    def get_nl_features(self, pair: Pair) -> Artifact:
        return self.dump.get_features(self.dump.config.vocoder.features, pair, "nl")

    @cache
    def get_waveform(self, pair: Pair) -> Artifact:
        return self._build_vocoded_artifact(pair, self.get_nl_features(pair))

    def describe_method(self) -> str:
        return f"natural speech through {format_vocoder_label(self.dump.config.vocoder)}"


class ImportedPlan(SystemPlan):
    """A directory of audio that was converted elsewhere."""

    settings: AudioSystem

    def find_source_file(self, pair: Pair) -> Path:
        return self.dump.external.find_audio_file(Path(self.settings.folder), pair)

    def list_input_checks(self) -> Iterator[Callable[[], object]]:
        return (partial(self.get_waveform, pair) for pair in self.test_pairs)

    @cache
    def get_waveform(self, pair: Pair) -> Artifact:
        file_digest = self.dump.external.hash_file(self.find_source_file(pair))
        return Artifact(self._get_waveform_path(pair), 7, "import", file_digest)

    def describe_method(self) -> str:
        return f"finished audio from {Path(self.settings.folder).name}"
