"""Short descriptions of features and vocoders for reports. They hold no absolute path."""

from elvc.pretrained.names import parse_model_name
from elvc.specs import Feature, VocoderSpec


def format_feature_label(feature: Feature) -> str:
    name = parse_model_name(feature.model).short_name
    return name if feature.is_archive else f"{name} layer {feature.layer}"


def format_vocoder_label(vocoder: VocoderSpec) -> str:
    if not vocoder.model:
        return "the WORLD vocoder"
    return f"the vocoder {parse_model_name(vocoder.model).short_name} on {format_feature_label(vocoder.features)}"
