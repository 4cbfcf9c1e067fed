"""Vocoders: target features on the 20 ms grid to a waveform."""

from collections.abc import Mapping

from elvc.pretrained import Pretrained
from elvc.pretrained.classes import load_class
from elvc.specs import VocoderSpec
from elvc.vocoders.base import Vocoder

__all__ = ["Vocoder", "load_vocoder"]


def load_vocoder(spec: VocoderSpec, models: Mapping[str, Pretrained], device: str = "cpu") -> Vocoder:
    if spec.model is None:
        from elvc.vocoders.world import WorldVocoder

        return WorldVocoder(device)
    if spec.type == "class":
        return load_class(spec.model, models[spec.model].path, Vocoder)(device)  # type: ignore[type-abstract]
    from elvc.vocoders.hifigan.generator import HifiGanVocoder

    return HifiGanVocoder(device, models[spec.model].path)
