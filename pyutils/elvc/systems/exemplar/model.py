"""An exemplar system: how its tensors are made from aligned pairs, and how they convert features."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from elvc.errors import ElvcError
from elvc.specs import ExemplarSpec
from elvc.systems.base import ConversionModel
from elvc.systems.exemplar.dictionary import select_dictionary_rows
from elvc.systems.exemplar.lle import Exemplars, check_dictionary_size


def build_tensors(
    spec: ExemplarSpec, pairs: Iterable[tuple[Sequence[np.ndarray], np.ndarray, np.ndarray]]
) -> dict[str, np.ndarray]:
    """Build the sets `match`, `target` and, if it differs from `match`, `weight`; each is (rows, dim).

    A pair is its EL `source_features`, its NL target features and its alignment.
    """
    roles = ["match", "weight"][: len(spec.source_features)]
    parts: dict[str, list[np.ndarray]] = {role: [] for role in [*roles, "target"]}
    for el_features, nl_target, alignment in pairs:
        el_frames, nl_frames = select_dictionary_rows(alignment, spec.rows)
        parts["target"].append(nl_target[nl_frames])
        for role, frames in zip(roles, el_features, strict=True):
            parts[role].append(frames[el_frames])
    check_dictionary_size(sum(map(len, parts["target"])), spec.k)
    return {role: np.concatenate(parts.pop(role)) for role in list(parts)}


class ExemplarModel(ConversionModel[ExemplarSpec]):
    def __init__(self, spec: ExemplarSpec, tensors: Mapping[str, np.ndarray], device: str = "cpu") -> None:
        super().__init__(spec, device)
        weight_role = "match" if spec.weight in (None, spec.match) else "weight"
        if missing := {"match", weight_role, "target"} - set(tensors):
            raise ElvcError(f"the model lacks its {' and '.join(sorted(missing))} set; build it again")
        weight_set = tensors[weight_role] if spec.weight else None
        self._exemplars = Exemplars(tensors["match"], weight_set, tensors["target"], device)

    def convert(self, *features: np.ndarray) -> np.ndarray:
        weight_query = features[-1] if self.spec.weight else None
        return self._exemplars.convert(features[0], weight_query, self.spec.k, self.spec.reg)
