"""The plan of the LLE paper's systems: features -> DTW alignment -> exemplar dictionary."""

from collections.abc import Iterator, Mapping

from elvc.corpus.audio_info import AudioInfo
from elvc.corpus.schema import Corpus, Pair
from elvc.corpus.splits import Split
from elvc.grid import count_frames
from elvc.pretrained.labels import format_feature_label, format_vocoder_label
from elvc.recipe.artifact import Artifact
from elvc.recipe.plans.base import DictionaryPlan, RequiredFeature
from elvc.recipe.run_options import Run
from elvc.specs import ExemplarSpec


class ExemplarPlan(DictionaryPlan[ExemplarSpec]):
    @classmethod
    def validate_split(
        cls, name: str, run: Run, corpus: Corpus, split: Split, audio_info: Mapping[str, AudioInfo]
    ) -> Iterator[str]:
        spec = run.config.get_spec(name)
        assert isinstance(spec, ExemplarSpec)
        for speaker in corpus.speakers:
            pairs = split.select_speaker(speaker).train
            if any(pair.el.digest not in audio_info for pair in pairs):  # unreadable audio has its own error
                continue
            frame_count = sum(count_frames(audio_info[pair.el.digest].n_samples) for pair in pairs)
            if frame_count < spec.k:
                yield (
                    f"{speaker} has {frame_count} EL frames in {len(pairs)} training pairs, fewer than "
                    f"k = {spec.k} of {name}; add pairs or lower k"
                )

    def list_required_features(self) -> Iterator[RequiredFeature]:
        yield from super().list_required_features()
        for split in self.dump.splits:
            yield from (RequiredFeature(self.spec.match, pair, "nl") for pair in split.train)

    def get_alignment(self, pair: Pair) -> Artifact:
        return self.dump.get_alignment(self.spec.match, pair, self.source_variant)

    def list_source_features(self, pair: Pair, split: Split) -> list[Artifact]:
        return [self.dump.get_features(feature, pair, self.source_variant) for feature in self.spec.source_features]

    def list_model_inputs(self, split: Split) -> list[Artifact]:
        sources = [output for pair in split.train for output in self.list_source_features(pair, split)]
        return [*map(self.get_alignment, split.train), *sources, *map(self.get_target_features, split.train)]

    def describe_method(self) -> str:
        spec, weighting = self.spec, "plain mean"
        if spec.weight:
            weighting = f"LLE weights on {format_feature_label(spec.weight)}, regulariser {spec.reg:g}"
        return (
            f"k = {spec.k} on {format_feature_label(spec.match)}; {weighting}; a row per {spec.rows}; "
            f"{format_vocoder_label(spec.vocoder)}"
        )
