"""Encoders: a waveform to layers of features on the 20 ms grid."""

from collections.abc import Iterable, Mapping

from elvc.encoders.base import Encoder
from elvc.errors import ElvcError
from elvc.pretrained import Pretrained, parse_model_name
from elvc.pretrained.classes import load_class
from elvc.pretrained.directories import read_config
from elvc.specs import Feature

__all__ = ["Encoder", "group_by_encoder", "load_encoder"]


def group_by_encoder(features: Iterable[Feature]) -> list[tuple[Feature, ...]]:
    """Group features so that one encoder pass gives each group."""
    groups: dict[Feature, list[Feature]] = {}
    for feature in dict.fromkeys(features):
        groups.setdefault(feature.encoder, []).append(feature)
    return [tuple(group) for group in groups.values()]


def load_encoder(features: tuple[Feature, ...], models: Mapping[str, Pretrained], device: str = "cpu") -> Encoder:
    """Load the encoder of one group from `group_by_encoder`. Each kind is imported on first use."""
    name = features[0].model
    if name == "world":
        from elvc.encoders.world import WorldEncoder

        return WorldEncoder(features, device)
    if features[0].is_archive:
        raise ElvcError(f"{name}: stored features cannot be computed for new audio; use an encoder class")
    path = models[name].path
    if parse_model_name(name).kind == "class":
        return load_class(name, path, Encoder)(features, device)  # type: ignore[type-abstract]
    if parse_model_name(name).kind == "s3prl":
        from elvc.encoders.s3prl import S3prlEncoder

        return S3prlEncoder(features, device, path)
    if path.is_dir() and read_config(path).get("model_type") == "whisper":
        from elvc.encoders.whisper import WhisperEncoder

        return WhisperEncoder(features, device, path)
    from elvc.encoders.wav2vec2 import Wav2Vec2Encoder

    return Wav2Vec2Encoder(features, device, path)
