"""The model class of each kind of trained system."""

from collections.abc import Mapping
from pkgutil import resolve_name

import numpy as np

from elvc.specs import SystemSpec
from elvc.systems.base import ConversionModel

# By the `type` in model.yaml. They are names, so that torch is imported only when a model is loaded.
MODEL_CLASSES = {
    "exemplar": "elvc.systems.exemplar.model:ExemplarModel",
    "adapted": "elvc.systems.adapted.model:AdaptedModel",
    "gmm": "elvc.systems.gmm.model:GmmModel",
}


def load_model(spec: SystemSpec, tensors: Mapping[str, np.ndarray], device: str) -> ConversionModel:
    return resolve_name(MODEL_CLASSES[spec.type])(spec, tensors, device)
