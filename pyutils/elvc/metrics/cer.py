"""Count character errors between a reference transcript and an ASR hypothesis."""

import re
from collections import Counter
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from elvc.text.characters import fold_characters
from elvc.text.normalisation import expand_transcript
from elvc.text.readings import expand_readings
from elvc.text.segments import join_default_readings
from elvc.text.selection import select_closest_readings

UNSPACED_LANGUAGES = ("ja", "th", "yue", "zh")
_BANDED_ALIGNMENT_LENGTH = 10_000


def split_spoken_tokens(text: str, lang: str) -> list[str]:
    """Split the default reading into words with a trailing space, or into characters if `lang` has no spaces."""
    return _split_tokens(expand_transcript(text, lang), lang)


def count_character_errors(reference: str, hypothesis: str, lang: str) -> dict[str, float | str | None]:
    """Count the edits between the closest readings of `reference` and `hypothesis`.

    `characters` is the length of the default reading of `reference`, so it does not depend on the hypothesis.
    If that is 0, CER is undefined and the result holds only `heard`.
    """
    segments = expand_readings(reference, lang)
    character_count = len(fold_characters(join_default_readings(segments), lang))
    if not character_count:
        return {"heard": hypothesis}
    readings = select_closest_readings(segments, expand_readings(hypothesis, lang), lang)
    ref, hyp = (fold_characters(reading, lang) for reading in readings)
    edits = Counter(edit.tag for edit in Levenshtein.editops(ref, hyp, score_hint=_get_distance_hint(len(ref))))
    syllable_scores = {}
    if lang == "zh":
        from elvc.metrics.mandarin import count_syllable_errors  # its dictionary is slow to load

        syllable_scores = count_syllable_errors(ref, hyp)
    return {
        "cer_pct": 100 * edits.total() / character_count,
        "characters": character_count,
        "substitutions": edits["replace"],
        "deletions": edits["delete"],
        "insertions": edits["insert"],
        "loop": int(len(hyp) >= 2 * len(ref) and re.search(r"(.+?)\1{3}", hyp[-400:]) is not None),
        **syllable_scores,
        "heard": hypothesis,
    }


def align_tokens(reference: str, hypothesis: str, lang: str) -> list[tuple[str, str]]:
    """Align the tokens of the readings that CER compares, and return (reference, hypothesis) runs.

    Runs alternate between equal and different. A difference in spacing alone is equal, as it is for CER.
    """
    readings = select_closest_readings(expand_readings(reference, lang), expand_readings(hypothesis, lang), lang)
    ref, hyp = (_split_tokens(reading, lang) for reading in readings)
    if _remove_spaces("".join(ref)) == _remove_spaces("".join(hyp)):
        return [("".join(ref),) * 2]
    runs = []
    opcodes = Levenshtein.opcodes(ref, hyp, score_hint=_get_distance_hint(len(ref)))
    for _, group in groupby(opcodes, key=lambda opcode: opcode.tag == "equal"):
        blocks = list(group)
        ref_run = "".join(ref[blocks[0].src_start : blocks[-1].src_end])
        hyp_run = "".join(hyp[blocks[0].dest_start : blocks[-1].dest_end])
        runs.append((ref_run, ref_run if _remove_spaces(ref_run) == _remove_spaces(hyp_run) else hyp_run))
    merged = []
    for _, similar in groupby(runs, key=lambda run: run[0] == run[1]):
        ref_runs, hyp_runs = zip(*similar, strict=True)
        merged.append(("".join(ref_runs), "".join(hyp_runs)))
    return merged


def _split_tokens(reading: str, lang: str) -> list[str]:
    if lang in UNSPACED_LANGUAGES:
        return list(fold_characters(reading, lang))
    words = [fold_characters(part, lang) for part in re.split(r"[\s-]+", reading)]
    return [f"{word} " for word in words if word]


def _remove_spaces(text: str) -> str:
    return text.replace(" ", "")


def _get_distance_hint(length: int) -> int | None:
    """With a hint, RapidFuzz widens a band until it holds the exact result: O(length * edits) time."""
    return 64 if length > _BANDED_ALIGNMENT_LENGTH else None
