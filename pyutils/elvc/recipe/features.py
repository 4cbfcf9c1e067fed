"""Reading stored features for training, without the frames of long pauses."""

from collections.abc import Iterable, Iterator

import numpy as np

from elvc.corpus.schema import Pair, Side
from elvc.dsp import audio
from elvc.recipe.artifact import Artifact
from elvc.recipe.utterance_artifacts import UtteranceArtifacts
from elvc.specs import Feature


def load_nl_features(dump: UtteranceArtifacts, pair: Pair, features: Iterable[Feature]) -> list[np.ndarray]:
    """Return (frames, dim) for each feature of the NL recording."""
    archives = [dump.get_features(feature, pair, "nl") for feature in features]
    return load_without_pauses(dump.get_audio(pair, "nl"), archives)


def load_pair_check_features(dump: UtteranceArtifacts, speaker: str) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return the EL and the NL utterances that `find_mismatches` takes."""
    from elvc.corpus.pair_matching import standardise_utterances

    def load_side(side: Side) -> Iterator[np.ndarray]:
        for pair in dump.checked_pairs[speaker]:
            archive = dump.get_features(dump.config.pair_check, pair, side)
            yield from load_without_pauses(dump.get_audio(pair, side), [archive])

    return standardise_utterances(load_side("el")), standardise_utterances(load_side("nl"))


def load_without_pauses(recording: Artifact, archives: Iterable[Artifact]) -> list[np.ndarray]:
    """Return (frames, dim) from each of `archives`, keeping the frames in which `recording` has speech."""
    from elvc.dsp.time_stretch import compute_vad_mask

    is_speech = compute_vad_mask(audio.read_waveform(recording.path))
    return [archive.read_array()[is_speech] for archive in archives]
