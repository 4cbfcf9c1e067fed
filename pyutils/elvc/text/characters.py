"""Normalise Unicode, case and letter variants."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

_LETTER_VARIANTS: dict[str, Mapping[int, str | int | None]] = {
    "fr": str.maketrans({"œ": "oe", "æ": "ae"}),
    "ro": str.maketrans("şţ", "șț"),
    "ru": str.maketrans("ё", "е", "\u0301"),  # U+0301 marks stress
    "uk": str.maketrans("", "", "\u0301"),
    "be": str.maketrans("", "", "\u0301"),
}
_TURKISH_LOWERCASE = str.maketrans("Iİ", "ıi")


def normalise_unicode(text: str) -> str:
    """Apply NFKC, convert every script's digits to ASCII, and replace NUL and surrogates with spaces."""
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞²³¹⁰⁴-⁹])", " ", text)  # NFKC alone would turn 1½ into 11/2
    text = unicodedata.normalize("NFKC", re.sub("[\0\ud800-\udfff]", " ", text))
    return re.sub(r"(?![0-9])\d", lambda match: str(int(match[0])), text)


def fold_characters(text: str, lang: str) -> str:
    """Fold case and the letter variants of `lang`, and keep only letters, combining marks and digits."""
    if lang in ("az", "tr"):
        text = text.translate(_TURKISH_LOWERCASE)
    text = text.casefold().translate(_LETTER_VARIANTS.get(lang, {}))
    return "".join(filter(_is_spoken, text))


@cache
def _is_spoken(char: str) -> bool:
    return unicodedata.category(char)[0] in "LMN" and char != "ʼ"
