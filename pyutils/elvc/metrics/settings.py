"""The `metrics` block of a config."""

from elvc.metrics.definitions import PresetName
from elvc.specs import Feature, ModelName, Spec


class Mosa(Spec):
    model: ModelName
    whisper: ModelName


class Metrics(Spec):
    preset: PresetName = "elvc"
    speechbertscore: Feature | None = None
    mosa: Mosa | None = None
