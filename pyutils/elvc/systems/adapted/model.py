"""The dictionary of an adapted system. It has a row for each NL frame: its layers, concatenated and projected.

Adapted EL features still differ from NL features, so each key is interpolated towards its aligned EL frames.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import torch
from torch.nn.functional import normalize

from elvc.errors import ElvcError
from elvc.io.tensors import Tensors, select_tensors
from elvc.pretrained import Pretrained
from elvc.specs import AdaptedSpec
from elvc.systems.adapted.adapter import AdaptedEncoder
from elvc.systems.adapted.space import Layers, compute_cmvn_stats, concatenate_normalised_layers, sum_aligned_frames
from elvc.systems.base import ConversionModel
from elvc.systems.exemplar.lle import Exemplars
from elvc.systems.pca import compute_principal_axes


def build_tensors(
    spec: AdaptedSpec, natural: Sequence[Layers], adapted: Iterable[Layers], target: np.ndarray
) -> Tensors:
    """Build the model from each pair's NL and adapted EL features. `target` is the vocoder's (NL frames, dim)."""
    scaling = torch.tensor(compute_cmvn_stats(natural))
    rows = torch.cat([concatenate_normalised_layers(layers, scaling) for layers in natural])
    projection = compute_principal_axes((rows.T @ rows).double(), spec.dim).float()
    match = []
    for pair in zip(natural, adapted, strict=True):
        nl, el = (_compute_keys(side, scaling, projection) for side in pair)
        match.append(normalize(nl.lerp(normalize(sum_aligned_frames(nl, el)[0]), spec.el_share)))
    built = {"scaling": scaling, "projection": projection, "match": torch.cat(match)}
    return {name: tensor.contiguous().numpy() for name, tensor in built.items()} | {"target": target}


class AdaptedModel(ConversionModel[AdaptedSpec]):
    def __init__(self, spec: AdaptedSpec, tensors: Mapping[str, np.ndarray], device: str = "cpu") -> None:
        super().__init__(spec, device)
        if missing := {"scaling", "projection", "match", "target"} - set(tensors):
            raise ElvcError(f"the model lacks its {' and '.join(sorted(missing))}; build it again")
        self._scaling, self._projection = torch.tensor(tensors["scaling"]), torch.tensor(tensors["projection"])
        self._k, self._reg = min(spec.k, len(tensors["match"])), spec.reg
        self._exemplars = Exemplars(tensors["match"], tensors["match"], tensors["target"], device)
        self._adapter_tensors = select_tensors(tensors, "adapter")

    def load_encoders(self, models: Mapping[str, Pretrained]) -> None:
        super().load_encoders(models)
        self.encoders = [AdaptedEncoder(self.encoders[0], self.spec.adapt, self._adapter_tensors)]

    def convert(self, *features: np.ndarray) -> np.ndarray:
        query = _compute_keys(features, self._scaling, self._projection).numpy()
        return self._exemplars.convert(query, query, self._k, self._reg)


def _compute_keys(layers: Layers, scaling: torch.Tensor, projection: torch.Tensor) -> torch.Tensor:
    """Return (frames, reduced dim), with rows of unit norm."""
    return normalize(concatenate_normalised_layers(layers, scaling) @ projection)
