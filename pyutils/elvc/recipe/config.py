"""The YAML config: named features, a vocoder, ASR models and systems."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import pydantic
from pydantic import Field

from elvc.metrics.settings import Metrics
from elvc.specs import ConfigurableSpec, Count, ExemplarSpec, Feature, ModelName, Spec, SystemSpec, VocoderSpec

Name = Annotated[str, Field(pattern=r"^\w[\w.+=-]*$")]  # it names a directory
ByLanguage = ModelName | dict[str, ModelName] | None
LlePaperRow = Literal[
    "WavLM", "HuBERT", "Chinese-HuBERT", "ContentVec", "Whisper", "Baseline", "EL speech", "NL speech"
]


class Reference(Spec):
    """A row that converts nothing: EL speech, NL speech, or NL speech through the vocoder."""

    type: Literal["el", "nl", "resynthesis"]
    denoise: bool = False

    @pydantic.model_validator(mode="after")
    def _validate_denoise(self) -> Self:
        if self.denoise and self.type != "el":
            raise ValueError("`denoise` applies to EL speech only")
        return self


class AudioSystem(Spec):
    """Speech that was converted elsewhere."""

    type: Literal["audio"]
    folder: str

    @pydantic.field_validator("folder")
    @classmethod
    def _resolve_path(cls, path: str, info: pydantic.ValidationInfo) -> str:
        return str(Path(path).expanduser().resolve()) if info.context else path


class KnnSystem(Spec):
    type: Literal["knn"]
    match: Feature
    k: Count = 8
    rows: Literal["frame", "step"] = "frame"
    vocoder: VocoderSpec
    denoise: bool = False


class LleSystem(Spec):
    type: Literal["lle"]
    match: Feature
    weight: Feature
    k: Count = 512
    reg: float = Field(1e-3, ge=1e-10)
    rows: Literal["frame", "step"] = "frame"
    vocoder: VocoderSpec
    denoise: bool = False


System = Reference | AudioSystem | KnnSystem | LleSystem | ConfigurableSpec
_TYPES_WITH_VOCODER = [
    name
    for schema in get_args(System)
    if "vocoder" in schema.model_fields
    for name in get_args(schema.model_fields["type"].annotation)
]


class Report(Spec):
    against: str | None = None  # the system that paired intervals compare with
    groups: dict[str, tuple[str, ...]] = {}  # speakers; by default they are grouped by the CER of `el`
    lle_paper: dict[str, LlePaperRow] = {}  # a system's row in that paper's tables
    f0_paper: dict[str, Literal["EL", "LPPP", "CVMCC"]] = {}


class Config(Spec):
    note: str = ""
    split: str = "main"
    train_pairs: Count | None = None  # for each speaker, at most
    features: dict[Name, Feature] = {}
    vocoder: VocoderSpec = VocoderSpec()
    pair_check: Feature | Literal[False] = Feature(model="openai/whisper-small", layer=9)  # finds mismatched pairs
    recogniser: ByLanguage = None
    second_recogniser: ByLanguage = None
    metrics: Metrics = Metrics()
    report: Report = Report()
    systems: dict[Name, Annotated[System, Field(discriminator="type")]] = Field(min_length=1)
    by_request: tuple[str, ...] = ()  # systems that run only when --systems names them

    @pydantic.model_validator(mode="before")
    @classmethod
    def _fill_default_vocoder(cls, settings: Any) -> Any:
        """Give the config's vocoder to each system that names none."""
        systems = settings.get("systems")
        for system in systems.values() if isinstance(systems, dict) else ():
            if isinstance(system, dict) and system.get("type") in _TYPES_WITH_VOCODER:
                system["vocoder"] = system.get("vocoder") or settings.get("vocoder") or {}
        return settings

    @pydantic.model_validator(mode="after")
    def _validate_names(self) -> Self:
        if not re.fullmatch(r"main|dev|cv([2-9]|[1-9][0-9])", self.split):
            raise ValueError(f"split: {self.split} is not main, dev, or cv2 to cv99")
        if reserved := self.systems.keys() & {"log", "tables"}:
            raise ValueError(f"systems.{reserved.pop()}: the recipe has a directory of that name; rename the system")
        for name in self.systems:
            spec = self.get_spec(name)
            if spec and spec.denoise and any(feature.is_archive for feature in spec.source_features):
                raise ValueError(f"systems.{name}: `scp:` features cannot be denoised; remove `denoise`")
        return self

    def get_spec(self, name: str) -> SystemSpec | None:
        """Return the settings that a system's model stores, or None if the system trains nothing."""
        system = self.systems[name]
        if isinstance(system, KnnSystem | LleSystem):
            return ExemplarSpec.model_validate({"weight": None, "reg": 1e-3} | dict(system) | {"type": "exemplar"})
        return system if isinstance(system, ConfigurableSpec) else None

    def get_vocoder(self, name: str) -> VocoderSpec | None:
        if spec := self.get_spec(name):
            return spec.vocoder
        return self.vocoder if self.systems[name].type == "resynthesis" else None

    def list_features(self, name: str) -> list[Feature]:
        spec, vocoder = self.get_spec(name), self.get_vocoder(name)
        return [*(spec.source_features if spec else []), *([vocoder.features] if vocoder else [])]

    def list_pretrained(self, name: str) -> set[str]:
        """List the pretrained models that a system needs."""
        parts = [*self.list_features(name), self.get_vocoder(name)]
        return {model for part in parts if part for model in part.pretrained}


def select_for_language(choice: ByLanguage, lang: str | None) -> str | None:
    """Return the model that a key such as `recogniser` names for this language."""
    if lang is None:
        return None
    return choice.get(lang, choice.get("other")) if isinstance(choice, dict) else choice
