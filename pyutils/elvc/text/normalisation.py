"""The default reading of a transcript."""

from elvc.text.characters import fold_characters
from elvc.text.readings import expand_readings
from elvc.text.segments import join_default_readings


def expand_transcript(text: str, lang: str) -> str:
    """Return the default reading: no tags, notation as words, Mandarin in simplified script, Japanese in hiragana."""
    return join_default_readings(expand_readings(text, lang))


def normalise_transcript(text: str, lang: str) -> str:
    """Return the default reading without case, spaces or punctuation."""
    return fold_characters(expand_transcript(text, lang), lang)
