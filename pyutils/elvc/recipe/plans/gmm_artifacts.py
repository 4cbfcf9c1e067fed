"""The artifacts of stage 6 for one system, speaker and split. Systems with equal settings share them.

WORLD frames -> spectrum --------------------------------------.
transcripts -> lang -> mono -> tri -> tdnn -> posteriors -> the F0 GMM, and the model directory
"""

from collections.abc import Iterable
from functools import cached_property

from elvc.corpus.schema import Pair
from elvc.corpus.splits import Split
from elvc.grid import RATE_HZ
from elvc.io import files
from elvc.recipe.artifact import Artifact
from elvc.recipe.utterance_artifacts import UtteranceArtifacts, Variant
from elvc.specs import WORLD_FEATURE, GmmSpec, Size

ACOUSTIC_MODELS = ("mono", "tri", "tdnn")
# For `auto`: the size per minute of EL training speech, the minimum, and the paper's or Kaldi's size as the maximum.
AUTO_SIZES = {
    "mono_gaussians": (120, 120, 1000),
    "leaves": (20, 150, 2500),
    "tri_gaussians": (200, 200, 15_000),
    "pca_dim": (2, 8, 100),
}


class GmmArtifacts:
    def __init__(self, dump: UtteranceArtifacts, spec: GmmSpec, split: Split, source_variant: Variant) -> None:
        self._dump, self.spec, self.split = dump, spec, split
        self._source_variant: Variant = source_variant
        self.transcribed_pairs = [pair for pair in split.train if pair.text]

    def resolve_size(self, name: str) -> int:
        """Return the size `name` of the acoustic model, computing it if the config says `auto`."""
        configured: Size = getattr(self.spec.phonetic, name)
        if configured != "auto":
            return configured
        sample_count = sum(self._dump.get_audio_info(pair, "el").n_samples for pair in self.transcribed_pairs)
        minutes = sample_count / (60 * RATE_HZ)
        per_minute, minimum, maximum = AUTO_SIZES[name]
        return min(maximum, max(minimum, round(per_minute * minutes)))

    def get_el_world(self, pair: Pair) -> Artifact:
        return self._dump.get_features(WORLD_FEATURE, pair, self._source_variant)

    def get_nl_world(self, pair: Pair) -> Artifact:
        return self._dump.get_features(WORLD_FEATURE, pair, "nl")

    def get_source_audio(self, pair: Pair) -> Artifact:
        return self._dump.get_audio(pair, self._source_variant)

    def get_mfcc(self, pair: Pair) -> Artifact:
        return self._dump.get_mfcc("mfcc", pair, self._source_variant)

    def get_hires_mfcc(self, pair: Pair) -> Artifact:
        return self._dump.get_mfcc("mfcc_hires", pair, self._source_variant)

    @cached_property
    def spectrum(self) -> Artifact:
        features = [get(pair) for pair in self.split.train for get in (self.get_el_world, self.get_nl_world)]
        return self._build_artifact("spectrum", self.spec.spectrum.model_dump(), features)

    @cached_property
    def lang(self) -> Artifact:
        texts = [[pair.key, pair.text] for pair in self.transcribed_pairs]
        settings = files.compute_digest([self._dump.run.lang, self._dump.corpus.lexicon_digest, texts])
        return self._build_artifact("lang", settings, ())

    @cached_property
    def mono(self) -> Artifact:
        features = map(self.get_mfcc, self.transcribed_pairs)
        return self._build_artifact("mono", self.resolve_size("mono_gaussians"), features, self.lang)

    @cached_property
    def tri(self) -> Artifact:
        settings = [self.resolve_size("leaves"), self.resolve_size("tri_gaussians")]
        return self._build_artifact("tri", settings, map(self.get_mfcc, self.transcribed_pairs), self.lang, self.mono)

    @cached_property
    def tdnn(self) -> Artifact:
        settings = self.spec.phonetic.model_dump(include={"tdnn_dilations", "tdnn_units", "tdnn_epochs"})
        return self._build_artifact("tdnn", settings, map(self.get_hires_mfcc, self.transcribed_pairs), self.tri)

    @cached_property
    def posteriors(self) -> Artifact:
        settings = [self.resolve_size("pca_dim"), self.spec.phonetic.pca_utterances]
        return self._build_artifact("posteriors", settings, map(self.get_hires_mfcc, self.split.train), self.tdnn)

    def get_decoding(self, name: str) -> Artifact:
        """Return the phone errors of `name`, one of `ACOUSTIC_MODELS`, on the test sentences."""
        pairs = [pair for pair in self.split.test if pair.text]
        features = map(self.get_hires_mfcc if name == "tdnn" else self.get_mfcc, pairs)
        hmm = self.mono if name == "mono" else self.tri
        settings = files.compute_digest([pair.text for pair in pairs])
        return self._build_artifact(f"decode_{name}", settings, features, self.lang, hmm, getattr(self, name))

    def list_outputs(self) -> list[Artifact]:
        if not self.spec.uses_posteriors:
            return [self.spectrum]
        models = [self.spectrum, self.lang, self.mono, self.tri, self.tdnn, self.posteriors]
        return [*models, *map(self.get_decoding, ACOUSTIC_MODELS)]

    def _build_artifact(self, name: str, settings: object, features: Iterable[Artifact], *models: Artifact) -> Artifact:
        """Name the path after `settings` and the preceding `models`, so that configs do not evict each other's."""
        is_denoised = self.spec.denoise and name != "lang"
        digest = files.compute_digest([is_denoised, settings, [model.path.name for model in models]])
        directory = self._dump.run.workdir / "dump/gmm" / self.split.test[0].speaker / self.split.name
        return Artifact(directory / f"{name}.{digest[:8]}", 6, name, settings, (*models, *features))
