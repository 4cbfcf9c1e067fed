"""Writing a trained system's waveform, in stage 5 or stage 6."""

from elvc.corpus.schema import Pair
from elvc.dsp import audio
from elvc.recipe.experiment import Experiment
from elvc.recipe.loaded_models import load_cached_vocoder
from elvc.recipe.plans.base import TrainedPlan


def synthesise_converted_speech(exp: Experiment, plan: TrainedPlan, pair: Pair) -> None:
    """Vocode the converted features to the length of the EL recording, and mute that recording's pauses."""
    from elvc.dsp.vad import detect_speech, gate_pauses

    source = audio.read_waveform(exp.get_audio(pair, "el").path)
    features = plan.get_converted_features(pair).read_array()
    waveform = load_cached_vocoder(exp, plan.spec.vocoder).synthesise(features, len(source))
    with plan.get_waveform(pair).write_atomically() as path:
        audio.write_waveform(path, gate_pauses(waveform, detect_speech(source)))
