"""A run's corpus and splits, and the artifacts under dump/ that belong to one utterance. All configs share them."""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from elvc.corpus.audio_info import AudioInfo, load_audio_info
from elvc.corpus.schema import SIDES, Pair, Side
from elvc.corpus.splits import Split, make_splits
from elvc.io import files
from elvc.pretrained import Pretrained, build_identity, parse_model_name
from elvc.recipe.artifact import Artifact
from elvc.recipe.checked_pairs import select_checked_pairs
from elvc.recipe.external import ExternalInputs
from elvc.recipe.run_options import Run
from elvc.recipe.verification import verify_corpus
from elvc.specs import WORLD_FEATURE, Feature, Spec

MODELS = TypeAdapter(dict[str, Pretrained])
Variant = Side | Literal["el_denoised"]


class UtteranceArtifacts:
    """A run whose stage 0 is done. Its methods only describe artifacts; the scripts in steps/ write them."""

    def __init__(self, exp_dir: Path, verify: bool = True) -> None:
        self.run = Run.load(exp_dir)
        if verify:
            verify_corpus(self.run)
        self.corpus = self.run.load_corpus()
        self.models = MODELS.validate_json((exp_dir / "pretrained.json").read_bytes())
        self.external = ExternalInputs(self.corpus, self.run.workdir)
        self._audio_info = load_audio_info(self.run.workdir)
        self.config = self.run.config
        splits = make_splits(self.corpus, self.config.split, self.config.train_pairs)
        self.splits = [split.select_speaker(speaker) for speaker in self.corpus.speakers for split in splits]
        self._test_splits = {pair.key: split for split in self.splits for pair in split.test}
        self.test_pairs = [pair for pair in self.corpus.pairs if pair.key in self._test_splits]

    def get_test_split(self, pair: Pair) -> Split:
        """Return the split that has `pair` in its test set."""
        return self._test_splits[pair.key]

    @cache
    def get_data_digest(self, speaker: str) -> str:
        """Identify a speaker's recordings and their division into training and test sentences."""
        pairs = [
            [pair.name, pair.el.digest, pair.nl and pair.nl.digest]
            for pair in self.corpus.pairs
            if pair.speaker == speaker
        ]
        return files.compute_digest([pairs, self.corpus.test, self.corpus.dev, self.config.train_pairs])

    def get_audio_info(self, pair: Pair, variant: Variant) -> AudioInfo:
        recording = pair.get_recording(get_side(variant))
        assert recording
        return self._audio_info[recording.digest]

    @cache
    def get_audio(self, pair: Pair, variant: Variant) -> Artifact:
        path = self._build_path("audio", pair, variant, ".wav")
        if variant == "el_denoised":
            return Artifact(path, 1, "denoise", None, (self.get_audio(pair, "el"),))
        return Artifact(path, 1, "resample", self.get_audio_info(pair, variant).samples_digest)

    @cache
    def get_buzz(self, pair: Pair) -> Artifact:
        return Artifact(self._build_path("buzz", pair, "", ".json"), 1, "denoise", None, (self.get_audio(pair, "el"),))

    @cache
    def get_features(self, feature: Feature, pair: Pair, variant: Variant) -> Artifact:
        path = self._build_path(f"features/{self._format_feature_name(feature)}", pair, variant, ".ark")
        stage = 1 if feature == WORLD_FEATURE else 2
        settings = self.get_identity(feature)
        if feature.is_archive:
            settings = self.external.compute_entry_digest(feature, pair, get_side(variant))
        step = "world features" if feature == WORLD_FEATURE else "features"
        return Artifact(path, stage, step, settings, (self.get_audio(pair, variant),), pair.key)

    @cache
    def get_mfcc(self, resolution: str, pair: Pair, variant: Variant) -> Artifact:
        path = self._build_path(f"features/{resolution}", pair, variant, ".ark")
        return Artifact(path, 6, "mfcc", resolution, (self.get_audio(pair, variant),), pair.key)

    @cache
    def get_alignment(self, feature: Feature, pair: Pair, variant: Variant) -> Artifact:
        path = self._build_path(f"alignments/{self._format_feature_name(feature)}", pair, variant, ".ark")
        inputs = self.get_features(feature, pair, variant), self.get_features(feature, pair, "nl")
        return Artifact(path, 3, "align", None, inputs, pair.key)

    @cached_property
    def checked_pairs(self) -> dict[str, list[Pair]]:
        """The pairs that are checked for mismatches, by speaker."""
        return select_checked_pairs(self.run, self.corpus, self._audio_info)

    def get_pair_check(self, speaker: str) -> Artifact:
        feature = self.run.config.pair_check
        assert feature
        pairs = self.checked_pairs[speaker]
        inputs = [self.get_features(feature, pair, side) for pair in pairs for side in SIDES]
        path = self.run.workdir / "dump/pair_checks" / f"{speaker}.{self._format_feature_name(feature)}.json"
        return Artifact(path, 3, "pair check", None, tuple(inputs))

    @cache
    def get_identity(self, spec: Spec) -> object:
        return build_identity(spec, self.models)

    def _build_path(self, kind: str, pair: Pair, variant: str, suffix: str) -> Path:
        return self.run.workdir / "dump" / kind / pair.speaker / variant / f"{pair.name}{suffix}"

    @cache
    def _format_feature_name(self, feature: Feature) -> str:
        if feature == WORLD_FEATURE:
            return "world"
        name = re.sub(r"[^\w.-]", "_", Path(parse_model_name(feature.model).location).name)
        return f"{name}.{feature.layer}.{files.compute_digest(self.get_identity(feature))[:8]}"


def get_side(variant: Variant) -> Side:
    return "nl" if variant == "nl" else "el"
