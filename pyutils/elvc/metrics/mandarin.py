"""Count Mandarin syllable and tone errors."""

from typing import Any

import jiwer
from pypinyin import Style, lazy_pinyin


def count_syllable_errors(reference: str, hypothesis: str) -> dict[str, float | None]:
    """Count edits on toneless pinyin, and tone errors among the matching syllables. Both texts are normalised."""
    ref, hyp = (
        lazy_pinyin(text, Style.TONE3, errors=_split_letters, neutral_tone_with_five=True)
        for text in (reference, hypothesis)
    )
    toneless = [" ".join(syllable.rstrip("12345") or syllable for syllable in side) for side in (ref, hyp)]
    edits = jiwer.process_words(toneless[0], toneless[1])
    same_tone = [
        ref[chunk.ref_start_idx + offset] == hyp[chunk.hyp_start_idx + offset]
        for chunk in edits.alignments[0]
        if chunk.type == "equal"
        for offset in range(chunk.ref_end_idx - chunk.ref_start_idx)
    ]
    return {
        "syllable_error_pct": 100 * edits.wer,
        "syllables": len(ref),
        "tone_error_pct": 100 * same_tone.count(False) / len(same_tone) if same_tone else None,
        "right_syllables": len(same_tone),
    }


def _split_letters(text: str) -> Any:
    """Split text that has no pinyin, so that each letter counts as a syllable."""
    return list(text)
