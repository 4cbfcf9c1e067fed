"""The plan of an adapted system: NL features -> adapter -> adapted EL features -> dictionary of NL frames."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from elvc.corpus.schema import SIDES, Pair
from elvc.corpus.splits import Split
from elvc.io import files
from elvc.pretrained.labels import format_feature_label, format_vocoder_label
from elvc.recipe.artifact import Artifact
from elvc.recipe.plans.base import DictionaryPlan, RequiredFeature, TrainingCurve
from elvc.specs import AdaptedSpec


class AdaptedPlan(DictionaryPlan[AdaptedSpec]):
    def list_required_features(self) -> Iterator[RequiredFeature]:
        """Yield NL features only: the EL features come from the adapted encoder, in stage 3."""
        for split in self.dump.splits:
            for pair in split.train + split.dev:
                yield from (RequiredFeature(feature, pair, "nl") for feature in self.spec.layers)
            yield from (RequiredFeature(self.spec.vocoder.features, pair, "nl") for pair in split.train)

    @cache
    def get_adapter(self, split: Split) -> Artifact:
        """Return the adapter. Its path holds a digest of its inputs, so configs share it and never evict it."""
        pairs = split.train + split.dev
        inputs = [self.dump.get_audio(pair, side) for pair in pairs for side in SIDES]
        inputs += [self.dump.get_features(feature, pair, "nl") for pair in pairs for feature in self.spec.layers]
        settings = [self.spec.adapt.model_dump(mode="json"), len(split.dev)]
        name = files.compute_digest([settings, [source.digest for source in inputs]])[:8]
        directory = self.dump.run.workdir / "dump/adapters" / split.test[0].speaker / name
        return Artifact(directory / "adapter", 3, "adapt", settings, tuple(inputs))

    @cache
    def list_source_features(self, pair: Pair, split: Split) -> list[Artifact]:
        adapter = self.get_adapter(split)
        inputs = adapter, self.dump.get_audio(pair, "el")
        layer_names = [f"layer.{feature.layer}" for feature in self.spec.layers]
        return [
            Artifact(adapter.path.parent / name / f"{pair.name}.ark", 3, "adapted features", name, inputs, pair.key)
            for name in layer_names
        ]

    def list_model_inputs(self, split: Split) -> list[Artifact]:
        adapter = self.get_adapter(split)
        sources = [output for pair in split.train for output in self.list_source_features(pair, split)]
        return [adapter, *adapter.inputs, *sources, *map(self.get_target_features, split.train)]

    def list_shared_paths(self, split: Split) -> Iterator[Path]:
        yield self.get_adapter(split).path.parent

    def get_training_curve(self, split: Split) -> TrainingCurve:
        return TrainingCurve(self.get_adapter(split), "cosine distance")

    def describe_method(self) -> str:
        spec = self.spec
        return (
            f"{' and '.join(map(format_feature_label, spec.layers))}, adapted to each speaker with the buzz "
            f"{' and '.join(spec.adapt.buzz)}; LLE among k = {spec.k} natural frames in {spec.dim} dimensions, "
            f"regulariser {spec.reg:g}; {format_vocoder_label(spec.vocoder)}"
        )
