"""Convert Japanese text to its readings in hiragana."""

import re
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import fugashi
import unidic_lite
from num2words import num2words

from elvc.text.number_words import MAX_CARDINAL_DIGITS
from elvc.text.segments import Segment, build_segment, combine_readings

_CANDIDATE_COUNT = 12
_CHUNK = re.compile(r"(?s).{1,400}\Z|.{1,400}[、。\s]|.{1,400}")  # bounds the size of MeCab's lattice
_KANJI = re.compile(r"[\u3400-\u9fff\U00020000-\U0003ffff々〆ヶヵ]")
_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)} | str.maketrans("ヂぢヅづ", "じじずず")

_KANJI_DIGITS = "〇一二三四五六七八九"
_TO_DIGITS = str.maketrans(_KANJI_DIGITS + "零", "01234567890")
_MULTIPLIERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "億": 10**8, "兆": 10**12}
_NUMERAL = f"[0-9{_KANJI_DIGITS}零{''.join(_MULTIPLIERS)}]+"
_DIGIT_NAMES = "ぜろ|れい|まる いち に|にい さん よん|し ご|ごう ろく なな|しち はち きゅう|く"
_DIGIT_READINGS = [tuple(names.split("|")) for names in _DIGIT_NAMES.split()]
# The last element of a numeral changes before some counters: いっぽん, よにん, くじ.
_FINAL_VARIANTS = {
    "いち": ("いっ",),
    "よん": ("よ", "し"),
    "ろく": ("ろっ",),
    "なな": ("しち",),
    "はち": ("はっ",),
    "きゅう": ("く",),
    "じゅう": ("じゅっ", "じっ"),
    "ゃく": ("ゃっ",),
}
_NATIVE_COUNTS = {
    "つ": dict(
        enumerate(["ひとつ", "ふたつ", "みっつ", "よっつ", "いつつ", "むっつ", "ななつ", "やっつ", "ここのつ"], 1)
    ),
    "日": dict(
        enumerate(["ついたち", "ふつか", "みっか", "よっか", "いつか", "むいか", "なのか", "ようか", "ここのか"], 1)
    )
    | {10: "とおか", 14: "じゅうよっか", 20: "はつか", 24: "にじゅうよっか"},
    "人": {1: "ひとり", 2: "ふたり"},
    "歳": {20: "はたち"},
    "才": {20: "はたち"},
}
_REGULAR_COUNTERS = {"つ": "つ", "日": "にち", "人": "にん", "歳": "さい", "才": "さい"}
_SYMBOLS = {
    "%": "パーセント",
    "&": "アンド",
    "°C": "度",
    "°": "度",
    "km": "キロメートル",
    "kg": "キログラム",
    "cm": "センチ",
}
_CURRENCIES = {"¥": "円", "$": "ドル", "€": "ユーロ", "£": "ポンド"}
# Readings that the dictionary lacks or ranks low.
_EXTRA_READINGS = {
    "キロメートル": ("きろ",),
    "キログラム": ("きろ",),
    "センチ": ("せんちめーとる",),
    "分": ("ふん", "ぷん", "ぶん"),
    "時": ("じ",),
    "月": ("がつ", "げつ"),
    "階": ("かい", "がい"),
    "軒": ("けん", "げん"),
    "羽": ("わ", "ば", "ぱ"),
}


class _Token(NamedTuple):
    surface: str
    readings: Segment
    is_numeral: bool


def expand_japanese(text: str) -> list[Segment]:
    """Return one segment for each word or numeral, with the reading in context as its default."""
    tokens = [_build_token(node) for chunk in _CHUNK.findall(_rewrite_notation(text)) for node in _get_tagger()(chunk)]
    segments: list[Segment] = []
    previous = ""
    for token in _merge_numerals(tokens):
        half_hour = ("さんじゅっぷん", "さんじっぷん") if (previous[-1:], token.surface) == ("時", "半") else ()
        if token.is_numeral and len(token.surface) > 2 * MAX_CARDINAL_DIGITS:
            segments += [_read_numeral(char) for char in token.surface]
        elif token.is_numeral:
            segments.append(build_segment(_read_numeral(token.surface), token.readings))
        else:
            segments.append(build_segment(token.readings, half_hour))
        previous = token.surface
    return segments


def _rewrite_notation(text: str) -> str:
    """Write times, fractions, decimals, signs and symbols as words, in the order in which they are read."""
    text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    text = re.sub(r"([¥$€£]) ?([\d.]+[万億兆]?)", lambda match: match[2] + _CURRENCIES[match[1]], text)
    text = re.sub(r"(?<![\d:])(\d\d?):00(?![\d:])", r"\1時", text)
    text = re.sub(r"(?<![\d:])(\d\d?):(?:0(\d)|([1-5]\d))(?![\d:])", r"\1時\2\3分", text)
    text = re.sub("(?<=時)(?:30|三十)分", "半", text)
    text = re.sub(r"(?<![\d/])(\d{1,4})[/⁄](\d{1,4})(?![\d/])", r"\2分の\1", text)
    text = re.sub(r"(?<=\d)\.(\d+)", lambda match: "点" + "・".join(match[1]), text)
    text = re.sub(r"(?<![0-9A-Za-z])[-−](?=\d)", "マイナス", text)
    text = re.sub(r"(?<=\d)[〜~](?=\d)", "から", text)
    text = re.sub(r"(?<=\d) +(?=\d)", "・", text)
    return re.sub(r"[%&]|°C?|(?<=\d) ?(?:km|kg|cm)(?![a-z])", lambda match: _SYMBOLS[match[0].strip()], text)


def _build_token(node: Any) -> _Token:
    surface, feature = node.surface, node.feature
    is_numeral = bool(re.fullmatch(f"{_NUMERAL}[{''.join(_NATIVE_COUNTS)}]?", surface))
    if is_numeral:  # a name such as 五十六 keeps its dictionary reading
        return _Token(
            surface, (_to_hiragana(feature.kana),) if feature.pos2 == "固有名詞" and feature.kana else (), True
        )
    if _KANJI.search(surface):
        in_context = [feature.kana, feature.pron]
    else:
        in_context = [surface, feature.pron if surface not in ("は", "へ", "を") else None]
    readings = [_to_hiragana(reading) for reading in in_context if reading and reading != "*"]
    return _Token(surface, tuple(readings), False)


def _merge_numerals(tokens: list[_Token]) -> list[_Token]:
    """Join adjacent numerals with any counter that has native readings, and add other words' alternative readings."""
    merged: list[_Token] = []
    for is_numeral, group in groupby(tokens, key=lambda token: token.is_numeral):
        run = list(group)
        if is_numeral:
            surfaces = re.findall(f"{_NUMERAL}[{''.join(_NATIVE_COUNTS)}]?", "".join(token.surface for token in run))
            merged += [_Token(surface, run[0].readings if len(run) == 1 else (), True) for surface in surfaces]
            continue
        counter = run[0].surface
        if merged and re.fullmatch(_NUMERAL, merged[-1].surface) and counter in (*_NATIVE_COUNTS, "日間", "日目"):
            merged[-1] = _Token(merged[-1].surface + counter[0], (), True)
            run[:1] = [_Token(counter[1], (), False)] if counter[1:] else []
        for token in run:
            readings = build_segment(token.readings, _list_dictionary_readings(token.surface))
            merged.append(token._replace(readings=readings or (token.surface,)))
    return merged


@lru_cache(maxsize=65536)
def _list_dictionary_readings(surface: str) -> Segment:
    """List the readings that `surface` has as a single word, other than as a personal name."""
    readings = list(_EXTRA_READINGS.get(surface, ()))
    if _KANJI.search(surface):
        for path in _get_tagger().nbestToNodeList(surface, _CANDIDATE_COUNT):
            if len(path) == 1 and path[0].feature.kana and path[0].feature.pos3 != "人名":
                readings.append(_to_hiragana(path[0].feature.kana))
    return tuple(readings)


@lru_cache(maxsize=4096)
def _read_numeral(surface: str) -> Segment:
    counter = surface[-1] if surface[-1] in _NATIVE_COUNTS else ""
    numeral = surface.removesuffix(counter).translate(_TO_DIGITS)
    if not numeral:
        return (_REGULAR_COUNTERS[counter],)
    value = _parse_numeral(numeral)
    readings: list[str] = []
    if 0 < value < 10**MAX_CARDINAL_DIGITS and numeral[0] != "0":
        cardinal = num2words(value, lang="ja", reading=True, prefer=["よん", "なな", "きゅう"])
        readings.append(cardinal.removeprefix("いち") if numeral[0] in "万億兆" else cardinal)
        for ending, variants in _FINAL_VARIANTS.items():
            if cardinal.endswith(ending):
                readings += [cardinal.removesuffix(ending) + variant for variant in variants]
        readings += ["いっ" + reading for reading in readings if reading.startswith("せん")]
    if numeral.isdigit():
        names = [_DIGIT_READINGS[int(digit)] for digit in numeral]
        readings += ["".join(options[0] for options in names).replace("ぜろ", zero) for zero in _DIGIT_READINGS[0]]
        readings += combine_readings(names)[:32]
    regular = [reading + _REGULAR_COUNTERS.get(counter, "") for reading in readings or [surface]]
    native = _NATIVE_COUNTS.get(counter, {}).get(value)
    return build_segment([native] if native else [], regular)


def _parse_numeral(numeral: str) -> int:
    """Compute the value of digits and multipliers, such as 3万5千 or 2十4."""
    total = section = pending = 0
    for part in re.findall(r"\d+|.", numeral):
        multiplier = _MULTIPLIERS.get(part)
        if multiplier is None:
            pending = int(part)
        elif multiplier < 10**4:
            section, pending = section + (pending or 1) * multiplier, 0
        else:
            total, section, pending = total + (section + pending or 1) * multiplier, 0, 0
    return total + section + pending


def _to_hiragana(text: str) -> str:
    return text.translate(_TO_HIRAGANA)


@cache
def _get_tagger() -> Any:
    """Load unidic-lite by path: fugashi would otherwise prefer a full UniDic, whose readings differ."""
    return fugashi.Tagger(f'-d "{unidic_lite.DICDIR}" -r "{unidic_lite.DICDIR}/mecabrc"')
