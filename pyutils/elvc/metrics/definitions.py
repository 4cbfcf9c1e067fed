"""Constants that define the scores. This module imports nothing, so that the command line starts quickly."""

from typing import Literal

PresetName = Literal["elvc", "sprocket", "seq2seq-vc", "espnet"]

PRESET_DEFINITIONS: dict[PresetName, str] = {
    "elvc": "Each file is scaled to an RMS of -24 dB full scale at 16 kHz. Harvest F0 (60 to 500 Hz, or a "
    "range that follows a voice outside that) and CheapTrick "
    "run every 5 ms, giving mel-cepstra c1 to c24 (alpha 0.41, no c0). Frames above -20 dB of their file's mean "
    "power are aligned by exact DTW (Euclidean, three unweighted steps). MCD is the path's mean of "
    "(10 / ln 10) sqrt(2 sum d^2). F0 RMSE, F0 CORR (Pearson) and GPE (the proportion off by over 20%) use the path's "
    "pairs that are voiced on both sides. VDE is the proportion of pairs whose voicing differs, on a second DTW over "
    "all frames. All five are averaged over utterances. F0 CORR is undefined for an F0 that is flat to 0.2%.",
    "sprocket": "As sprocket logs it: a 70 Hz high-pass, WORLD every 5 ms (F0 40 to 700 Hz), c1 to c24 with their "
    "deltas (alpha 0.41), frames above -15 dB of the mean power, fastdtw. It has no F0 scores.",
    "seq2seq-vc": "As seq2seq-vc evaluates: a 70 Hz high-pass, WORLD every 5 ms (F0 60 to 500 Hz), c0 to c39 (alpha "
    "0.466), frames above -20 dB of the mean power, fastdtw. F0 RMSE and CORR use a second fastdtw between the "
    "voiced frames. Files are not levelled, so with c0 a difference in level counts.",
    "espnet": "As ESPnet evaluates: SPTK mcep on Hamming frames of 1024 every 256 samples, c0 to c23 (alpha 0.42), "
    "silence kept, fastdtw. The RMSE of ln F0 (Harvest, 40 to 800 Hz) is over the pairs of a second fastdtw that "
    "are voiced on both sides. Files are not levelled, so with c0 a difference in level counts.",
}
# Keyword arguments of transformers' Whisper `generate`. openai-whisper uses the same token limit.
ASR_DECODING: dict[str, bool | int] = {
    "do_sample": False,
    "num_beams": 1,
    "max_new_tokens": 224,  # Whisper's own limit; it ends a transcript that loops
    "force_unique_generate_call": True,  # otherwise a pair of timestamp tokens restarts decoding on the same audio
}
