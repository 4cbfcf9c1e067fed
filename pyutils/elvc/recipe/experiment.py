"""A run's systems and scorers, and the artifacts that join them.

audio -> features -> alignment -> model -> converted features -> waveform -> measurement -> scores
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from elvc.corpus.schema import SIDES, Pair
from elvc.metrics.scorers import Scorer
from elvc.metrics.scorers.cer import CerScorer
from elvc.recipe.artifact import Artifact
from elvc.recipe.plans import PLAN_CLASSES
from elvc.recipe.plans.base import RequiredFeature, SystemPlan
from elvc.recipe.plans.gmm import GmmPlan
from elvc.recipe.plans.gmm_artifacts import GmmArtifacts
from elvc.recipe.utterance_artifacts import UtteranceArtifacts


class Experiment(UtteranceArtifacts):
    """Adds the artifacts under exp/<tag>/, which belong to a system."""

    def __init__(self, exp_dir: Path, device: str = "cpu", verify: bool = True) -> None:
        super().__init__(exp_dir, verify)
        self.device = device
        self.plans = {name: PLAN_CLASSES[system.type](self, name) for name, system in self.config.systems.items()}
        self.selected_plans = [self.plans[name] for name in self.run.selected_systems]
        self.scorers = self.run.build_scorers(has_transcripts=any(pair.text for pair in self.test_pairs))

    def select_plans[Plan: SystemPlan](self, plan_class: type[Plan]) -> list[Plan]:
        """Return the plans of the selected systems that are instances of `plan_class`."""
        return [plan for plan in self.selected_plans if isinstance(plan, plan_class)]

    @property
    def cer_scorers(self) -> list[CerScorer]:
        return [scorer for scorer in self.scorers if isinstance(scorer, CerScorer)]

    def list_acoustic_models(self) -> list[GmmArtifacts]:
        """List stage 6's artifacts for each split of each selected system that needs phone posteriors."""
        plans = [plan for plan in self.select_plans(GmmPlan) if plan.spec.uses_posteriors]
        return [plan.get_artifacts(split) for plan in plans for split in self.splits]

    def list_required_features(self) -> Iterator[RequiredFeature]:
        """Yield every feature that a selected system or the pair check needs, with repeats."""
        for plan in self.selected_plans:
            yield from plan.list_required_features()
        if feature := self.config.pair_check:
            for pairs in self.checked_pairs.values():
                yield from (RequiredFeature(feature, pair, side) for pair in pairs for side in SIDES)

    @cache
    def get_measurement(self, scorer: Scorer, plan: SystemPlan, pair: Pair) -> Artifact | None:
        """Return one scorer's result for one utterance, or None if `pair` lacks the reference or transcript for it."""
        if (scorer.needs_reference and not pair.nl) or (scorer.needs_transcript and not pair.text):
            return None
        inputs = [plan.get_waveform(pair)]
        if scorer.needs_reference:
            inputs.append(self.get_audio(pair, "nl"))
        if scorer.scores_predicted_features and (predicted := plan.get_predicted_features(pair)):
            inputs.append(predicted)
        path = plan.get_directory(pair.speaker) / "measurements" / scorer.name / f"{pair.name}.json"
        return Artifact(path, 7, scorer.name, self._get_scorer_identity(scorer), tuple(inputs))

    def list_measurements(self, scorer: Scorer, pair: Pair) -> dict[SystemPlan, Artifact]:
        """Return the measurement of `pair` for each selected system that has one."""
        plans = [plan for plan in self.selected_plans if plan.can_process(pair)]
        measurements = {plan: self.get_measurement(scorer, plan, pair) for plan in plans}
        return {plan: measurement for plan, measurement in measurements.items() if measurement}

    def get_scores(self, plan: SystemPlan, speaker: str) -> Artifact:
        """Return the directory with every score of one system on one speaker's test utterances."""
        pairs = [pair for pair in plan.test_pairs if pair.speaker == speaker]
        measurements = [self.get_measurement(scorer, plan, pair) for pair in pairs for scorer in self.scorers]
        inputs = *map(plan.get_waveform, pairs), *filter(None, measurements)
        settings = [self.run.lang, [[pair.name, pair.text] for pair in pairs]]
        return Artifact(plan.get_directory(speaker) / "scores", 7, "collect", settings, inputs)

    @cache
    def _get_scorer_identity(self, scorer: Scorer) -> object:
        return scorer.build_identity(self.models)
