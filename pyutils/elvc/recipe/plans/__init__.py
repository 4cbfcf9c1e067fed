"""The plan class of each kind of system."""

from collections.abc import Iterator, Mapping

from elvc.corpus.audio_info import AudioInfo
from elvc.corpus.schema import Corpus
from elvc.corpus.splits import Split
from elvc.recipe.plans.adapted import AdaptedPlan
from elvc.recipe.plans.base import SystemPlan
from elvc.recipe.plans.exemplar import ExemplarPlan
from elvc.recipe.plans.gmm import GmmPlan
from elvc.recipe.plans.reference import ImportedPlan, RecordingPlan, ResynthesisPlan
from elvc.recipe.run_options import Run

# By the `type` in a config.
PLAN_CLASSES: dict[str, type[SystemPlan]] = {
    "el": RecordingPlan,
    "nl": RecordingPlan,
    "resynthesis": ResynthesisPlan,
    "audio": ImportedPlan,
    "knn": ExemplarPlan,
    "lle": ExemplarPlan,
    "adapted": AdaptedPlan,
    "gmm": GmmPlan,
}


def validate_split(run: Run, corpus: Corpus, split: Split, audio_info: Mapping[str, AudioInfo]) -> Iterator[str]:
    """Yield each reason why the selected systems cannot be trained and tested on `split`."""
    for speaker in corpus.speakers:
        speaker_split = split.select_speaker(speaker)
        if not speaker_split.test:
            yield f"{speaker} has no test sentence in the split `{split.name}`; add sentences, or write a test.list"
        if run.has_trained_system and not speaker_split.train:
            yield f"{speaker} has no training pair in the split `{split.name}`; add sentences, or test on fewer"
    for name in run.selected_systems:
        yield from PLAN_CLASSES[run.config.systems[name].type].validate_split(name, run, corpus, split, audio_info)
