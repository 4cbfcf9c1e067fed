"""The plan of the F0 paper's systems, which stage 6 trains and runs."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path

from elvc.corpus.audio_info import AudioInfo
from elvc.corpus.schema import Corpus, Pair
from elvc.corpus.splits import Split
from elvc.io import tensors
from elvc.recipe.artifact import Artifact
from elvc.recipe.lang_directory import read_corpus_lexicon
from elvc.recipe.plans.base import TrainedPlan, TrainingCurve
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.run_options import Run
from elvc.specs import GmmSpec


class GmmPlan(TrainedPlan[GmmSpec]):
    training_stage = 6

    @classmethod
    def validate_split(
        cls, name: str, run: Run, corpus: Corpus, split: Split, audio_info: Mapping[str, AudioInfo]
    ) -> Iterator[str]:
        spec = run.config.get_spec(name)
        assert isinstance(spec, GmmSpec)
        if not spec.uses_posteriors:
            return
        if run.lang not in ("en", "zh") and not corpus.lexicon_digest:
            yield f"{name} needs pronunciations; give --lang en or zh, or put a lexicon.txt in the corpus"
        for speaker in corpus.speakers:
            pairs = split.select_speaker(speaker).train
            if pairs and not any(pair.text for pair in pairs):
                yield f"{name} needs transcripts of {speaker}'s training sentences; add them to `text`"

    def list_input_checks(self) -> Iterator[Callable[[], object]]:
        if self.spec.uses_posteriors:
            yield partial(read_corpus_lexicon, self.dump.corpus)

    @cache
    def get_artifacts(self, split: Split) -> GmmArtifacts:
        return GmmArtifacts(self.dump, self.spec, split, self.source_variant)

    def list_model_inputs(self, split: Split) -> list[Artifact]:
        artifacts = self.get_artifacts(split)
        acoustic_model = [artifacts.tdnn, artifacts.posteriors] if self.spec.uses_posteriors else []
        return [artifacts.spectrum, *acoustic_model, *artifacts.spectrum.inputs]

    def list_source_features(self, pair: Pair, split: Split) -> list[Artifact]:
        artifacts = self.get_artifacts(split)
        mfcc = [artifacts.get_hires_mfcc(pair)] if self.spec.uses_posteriors else []
        return [artifacts.get_el_world(pair), *mfcc]

    def get_predicted_features(self, pair: Pair) -> Artifact:
        return self.get_converted_features(pair)

    def list_shared_paths(self, split: Split) -> Iterator[Path]:
        return (output.path for output in self.get_artifacts(split).list_outputs())

    def get_training_curve(self, split: Split) -> TrainingCurve | None:
        return TrainingCurve(self.get_artifacts(split).tdnn, "cross-entropy") if self.spec.uses_posteriors else None

    def describe_method(self) -> str:
        models = [model for model in map(self.get_model, self.dump.splits) if model.is_up_to_date()]
        sizes = " or ".join(sorted({_describe_sizes(model.path) for model in models}))
        return f"{sizes}; global-variance filter" if self.spec.global_variance else sizes


def _describe_sizes(model_directory: Path) -> str:
    """Describe the sizes that were trained, which `auto` and the amount of data decide."""
    trained = tensors.load_tensors(model_directory)
    f0_source = "CVMCC"
    if "pca.components" in trained:
        state_count, dim = trained["pca.components"].shape
        f0_source = f"LPPP of {dim} dimensions over {state_count} tied states"
    spectrum_count, f0_count = len(trained["spectrum.weights"]), len(trained["pitch.weights"])
    return f"spectrum by {spectrum_count} mixtures, F0 by {f0_count} from {f0_source}"
