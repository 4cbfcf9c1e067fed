"""Transcripts to phones: by the user's lexicon, CMUdict for English, or pinyin for Mandarin."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import distribution
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from elvc.errors import ElvcError
from elvc.io.text import read_lines
from elvc.text.characters import normalise_unicode
from elvc.text.normalisation import expand_transcript
from elvc.text.notation import expand_notation
from elvc.text.segments import join_default_readings
from elvc.text.tags import expand_tags

SILENCE, UNKNOWN = "sil", "unk"
MAX_PHONES = 100  # decoding holds every triphone

# With 21 initials, silence and unknown, these make 38 phones. Tones are not phones, as in the paper's count.
_FINALS = {
    final: phones.split("-")
    for final, phones in re.findall(
        r"(\S+)=(\S+)",
        """a=a o=o e=e ê=eh er=er ai=a-i ei=eh-i ao=a-u ou=o-u an=a-nn en=e-nn ang=a-ng eng=e-ng ong=u-ng
        i=i ia=y-a ie=y-eh io=y-o iao=y-a-u iou=y-o-u ian=y-eh-nn in=i-nn iang=y-a-ng ing=i-ng iong=y-u-ng
        u=u ua=w-a uo=w-o uai=w-a-i uei=w-eh-i uan=w-a-nn uen=w-e-nn uang=w-a-ng ueng=w-e-ng
        v=v ve=yv-eh van=yv-eh-nn vn=v-nn""",
    )
}
_APICAL = dict.fromkeys(["z", "c", "s"], "iz") | dict.fromkeys(["zh", "ch", "sh", "r"], "ir")


class Word(NamedTuple):
    spelling: str
    phones: list[str]  # [UNKNOWN] if no lexicon has it


def read_lexicon(path: Path) -> dict[str, list[str]]:
    """Read Kaldi's lexicon.txt, with a word and its phones on each line. A word's first entry is used."""
    lexicon: dict[str, list[str]] = {}
    for line_number, line in read_lines(path).items():
        word, *phones = line.split()
        if not phones or re.fullmatch(r"\d*\.\d+|\d+", phones[0]):
            raise ElvcError(f"{path}, line {line_number}: write a word and then its phones, with no probability")
        lexicon.setdefault(_fold_case(word), phones)
    if (phone_count := len({phone for phones in lexicon.values() for phone in phones})) > MAX_PHONES:
        raise ElvcError(f"{path} has {phone_count} phones and the limit is {MAX_PHONES}; drop tone or stress marks")
    return lexicon


def look_up_pronunciations(text: str, lang: str | None, user_lexicon: Mapping[str, list[str]]) -> list[Word]:
    """Return the words of `text` with their phones. `user_lexicon` takes precedence over the built-in lexicon."""
    words: list[Word] = []
    max_entry_length = max(map(len, user_lexicon), default=0)
    for token in _split_tokens(_prepare_transcript(text, lang, user_lexicon)):
        if token in user_lexicon:
            words.append(Word(token, user_lexicon[token]))
        elif lang == "en":
            spelled = _split_tokens(expand_transcript(token, lang))
            words += [Word(word, user_lexicon.get(word) or _load_cmudict().get(word, [UNKNOWN])) for word in spelled]
        elif lang in ("zh", "ja", "yue", "th"):
            words += _pronounce_unspaced(token, lang, user_lexicon, max_entry_length)
        else:
            words.append(Word(token, [UNKNOWN]))
    return words


def _prepare_transcript(text: str, lang: str | None, user_lexicon: Mapping[str, list[str]]) -> str:
    """Remove non-speech tags, and spell out notation such as 3.5% before tokenisation drops its punctuation.

    Text that has an entry in `user_lexicon` keeps its written form.
    """
    text = join_default_readings(expand_tags(normalise_unicode(text)))
    if lang not in ("en", "zh"):
        return text
    entries_with_digits = [entry for entry in user_lexicon if re.search(r"\d", entry)] if lang == "zh" else []

    def has_entry(chunk: str) -> bool:
        tokens = _split_tokens(chunk)
        is_single_entry = len(tokens) == 1 and tokens[0] in user_lexicon
        has_word_entry = any(token in user_lexicon and not token.isdigit() for token in tokens)
        return is_single_entry or has_word_entry or any(entry in _fold_case(chunk) for entry in entries_with_digits)

    parts = []
    for is_listed, chunks in groupby(text.split(), key=has_entry):
        part = " ".join(chunks)
        parts.append(part if is_listed else join_default_readings(expand_notation([(part,)], lang)))
    return " ".join(parts)


def _fold_case(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def _split_tokens(text: str) -> list[str]:
    kept = "".join(char if char == "'" or unicodedata.category(char)[0] in "LMN" else " " for char in _fold_case(text))
    return [word for token in kept.split() if (word := token.strip("'"))]


def _pronounce_unspaced(
    token: str, lang: str, user_lexicon: Mapping[str, list[str]], max_entry_length: int
) -> Iterator[Word]:
    """Yield the longest `user_lexicon` entry at each position, and the built-in reading of the text between them."""
    start = position = 0
    while position < len(token):
        candidates = (token[position : position + size] for size in range(max_entry_length, 0, -1))
        word = next((candidate for candidate in candidates if candidate in user_lexicon), "")
        if word:
            yield from _pronounce_unlisted(token[start:position], lang)
            yield Word(word, user_lexicon[word])
            start = position + len(word)
        position += len(word) or 1
    yield from _pronounce_unlisted(token[start:], lang)


def _pronounce_unlisted(text: str, lang: str) -> Iterator[Word]:
    if text:
        yield from _pronounce_mandarin(text) if lang == "zh" else [Word(text, [UNKNOWN])]


def _pronounce_mandarin(text: str) -> Iterator[Word]:
    from pypinyin import lazy_pinyin
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    spelled = expand_transcript(text, "zh")
    syllables = iter(lazy_pinyin(spelled, errors=lambda other: ["?"] * len(other)))
    for word in re.findall(r"[a-z']+|.", spelled):  # a Latin word is one unknown word
        [syllable, *_] = islice(syllables, len(word))
        initial, final = ("", "en") if syllable in ("n", "ng") else (to_initials(syllable), to_finals(syllable))
        vowels = [_APICAL[initial]] if final == "i" and initial in _APICAL else _FINALS.get(final)
        yield Word(word, [*filter(None, [initial]), *vowels] if vowels else [UNKNOWN])


@cache
def _load_cmudict() -> dict[str, list[str]]:
    """Load CMUdict without stress marks. Only the package's data file is read; its code is GPL."""
    text = distribution("cmudict").locate_file("cmudict/data/cmudict.dict").read_text()
    return {
        word: phones.split() for word, phones in re.findall(r"(?m)^(\S+) ([A-Z ]+)", re.sub(r"(?<=[A-Z])\d", "", text))
    }
