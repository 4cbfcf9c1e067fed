"""Models that a job loads once for all of its tasks. Each cache holds one, which bounds the memory."""

from functools import lru_cache

from elvc.corpus.splits import Split
from elvc.io import tensors
from elvc.recipe.experiment import Experiment
from elvc.recipe.plans.base import TrainedPlan
from elvc.specs import VocoderSpec
from elvc.systems import load_model
from elvc.systems.base import ConversionModel
from elvc.vocoders import Vocoder, load_vocoder


@lru_cache(maxsize=1)
def load_cached_model(exp: Experiment, plan: TrainedPlan, split: Split) -> ConversionModel:
    return load_model(plan.spec, tensors.load_tensors(plan.get_model(split).path), exp.device)


@lru_cache(maxsize=1)
def load_cached_vocoder(exp: Experiment, spec: VocoderSpec) -> Vocoder:
    return load_vocoder(spec, exp.models, exp.device)
