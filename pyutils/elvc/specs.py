"""The schemas of features, vocoders and systems. Model directories store them."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator


def _reject_boolean(value: object) -> object:
    """Map a Boolean to an invalid value: YAML reads `yes` as True, which would validate as 1."""
    return None if isinstance(value, bool) else value


Count = Annotated[int, BeforeValidator(_reject_boolean), Field(ge=1)]


class ConfigContext(NamedTuple):
    """The validation context of a user's config. Stored settings have none, because their names are resolved."""

    resolve_model_name: Callable[[str], str]
    look_up_feature: Callable[[str], object]


def _resolve_model_name(name: object, info: ValidationInfo) -> object:
    return info.context.resolve_model_name(name) if info.context and isinstance(name, str) else name


ModelName = Annotated[str, BeforeValidator(_resolve_model_name)]  # a hub id, a prefixed name or a path


class Spec(BaseModel):
    """Immutable settings; an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def dump_with_model_names(self, names: Mapping[str, str]) -> Any:
        """Return the settings as plain data, with each pretrained model renamed by `names`."""

        def rename_models(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: rename_models(inner) for key, inner in value.items()}
            if isinstance(value, list):
                return list(map(rename_models, value))
            return names.get(value, value) if isinstance(value, str) else value

        return rename_models(self.model_dump(mode="json"))


class Feature(Spec):
    """One layer of one encoder, or the user's own archives."""

    model: ModelName
    layer: Count | Literal["last"] = "last"
    normalise: bool = True
    window: Literal["utterance", "full"] = "utterance"

    @model_validator(mode="before")
    @classmethod
    def _look_up_name(cls, value: object, info: ValidationInfo) -> object:
        """Let a config give the name of a feature in place of its settings."""
        return info.context.look_up_feature(value) if info.context and isinstance(value, str) else value

    @property
    def encoder(self) -> "Feature":
        """Equal for all features that one encoder pass can give."""
        return self.model_copy(update={"layer": "last"})

    @property
    def is_archive(self) -> bool:
        return self.model.startswith("scp:")

    @property
    def pretrained(self) -> list[str]:
        """The pretrained model that it needs, if any."""
        return [] if self.model == "world" or self.is_archive else [self.model]


WORLD_FEATURE = Feature(model="world")


class VocoderSpec(Spec):
    type: Literal["world", "hifigan", "class"] = "world"
    model: ModelName | None = None
    features: Feature = WORLD_FEATURE  # what it turns into a waveform

    @model_validator(mode="after")
    def _validate_model(self) -> Self:
        if (self.type == "world") != (self.model is None):
            raise ValueError("the hifigan and class vocoders need a `model`, and world takes none")
        if (self.type == "class") != str(self.model).startswith("class:"):
            raise ValueError("`type: class` goes with `model: class:FILE.py:Name`")
        return self

    @property
    def pretrained(self) -> list[str]:
        return [self.model] if self.model else []


class ExemplarSpec(Spec):
    """LLE, or a plain average of the neighbours when there is no `weight` feature."""

    type: Literal["exemplar"] = "exemplar"
    denoise: bool = False
    match: Feature
    weight: Feature | None
    vocoder: VocoderSpec
    k: Count
    reg: float
    rows: Literal["frame", "step"]

    @property
    def source_features(self) -> list[Feature]:
        """The distinct features taken from EL speech."""
        return list(dict.fromkeys(filter(None, [self.match, self.weight])))

    @property
    def pretrained(self) -> list[str]:
        """The pretrained models that conversion needs."""
        return sorted({*self.vocoder.pretrained, *(name for f in self.source_features for name in f.pretrained)})


Buzz = Literal["kept", "subtracted", "cancelled"]


class AdaptSettings(Spec):
    epochs: Annotated[int, BeforeValidator(_reject_boolean), Field(ge=0)] = 10
    max_steps: Count = 600  # a step is one pair
    rank: Count = Field(default=128, le=1024)
    learning_rate: float = Field(default=1e-3, gt=0, le=0.1)
    tempo: Annotated[float, Field(ge=1, le=4)] | Literal["auto"] = "auto"
    buzz: tuple[Buzz, ...] = Field(default=("subtracted", "cancelled"), min_length=1)
    seed: int = Field(default=0, ge=0)
    threads: Count = Field(default=2, le=256)  # a setting, because their number changes the last bits of a sum


class AdaptedSpec(Spec):
    """LLE among natural frames, from an encoder that is fine-tuned to give NL features for the speaker's EL speech."""

    type: Literal["adapted"]
    layers: tuple[Feature, ...] = Field(min_length=1)
    adapt: AdaptSettings = AdaptSettings()
    el_share: Annotated[float, BeforeValidator(_reject_boolean), Field(ge=0, le=1)] = 0.5
    dim: Count = 512
    k: Count = 512
    reg: float = Field(2e-3, ge=1e-10)
    vocoder: VocoderSpec = VocoderSpec()

    @model_validator(mode="after")
    def _validate_layers(self) -> Self:
        if len({feature.encoder for feature in self.layers}) > 1 or len(set(self.layers)) < len(self.layers):
            raise ValueError("`layers` must be different layers of one encoder")
        if self.layers[0].is_archive:
            raise ValueError("`scp:` features have no encoder to adapt; use an encoder class")
        return self

    @property
    def denoise(self) -> bool:
        """Its encoder removes the buzz itself."""
        return False

    @property
    def source_features(self) -> list[Feature]:
        return list(self.layers)

    @property
    def pretrained(self) -> list[str]:
        return sorted({*self.vocoder.pretrained, *self.layers[0].pretrained})


Size = Count | Literal["auto"]  # auto: scaled to the amount of training speech


class GmmSettings(Spec):
    mixtures: Size = "auto"
    iterations: Count = 100
    dtw_passes: Count = 3
    seed: int = Field(default=0, ge=0)


class PhoneticSettings(Spec):
    mono_gaussians: Size = "auto"
    leaves: Size = "auto"
    tri_gaussians: Size = "auto"
    tdnn_dilations: tuple[Annotated[Count, Field(le=100)], ...] = Field(
        default=(1, 1, 1, 3, 3, 3), min_length=1, max_length=32
    )
    tdnn_units: Count = Field(default=625, le=4096)
    tdnn_epochs: Count = 4
    pca_dim: Size = "auto"
    pca_utterances: Count = 1000


class GmmSpec(Spec):
    """The F0 paper's method: a GMM for the spectrum, another for F0, and WORLD."""

    type: Literal["gmm"]
    f0_from: Literal["posteriors", "spectrum"]
    denoise: bool = True
    global_variance: bool = False
    spectrum: GmmSettings = GmmSettings()
    f0_mixtures: Size = "auto"
    phonetic: PhoneticSettings = PhoneticSettings()

    @property
    def uses_posteriors(self) -> bool:
        return self.f0_from == "posteriors"

    @property
    def vocoder(self) -> VocoderSpec:
        return VocoderSpec()

    @property
    def source_features(self) -> list[Feature]:
        return [WORLD_FEATURE]

    @property
    def pretrained(self) -> list[str]:
        return []


# A config holds these as they are. It writes an ExemplarSpec as `type: knn` or `type: lle`.
ConfigurableSpec = AdaptedSpec | GmmSpec
SystemSpec = ExemplarSpec | ConfigurableSpec
