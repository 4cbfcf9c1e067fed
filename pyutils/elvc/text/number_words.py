"""List the readings of integers: cardinal, ordinal, year and digit by digit."""

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import product

from num2words import CONVERTER_CLASSES

from elvc.text.conventions import get_conventions
from elvc.text.segments import Segment, build_segment, combine_readings, fill_templates

MAX_CARDINAL_DIGITS = 15  # a longer integer is read digit by digit
_MAX_DIGIT_COMBINATIONS = 16
_MAX_AMHARIC_VALUE = 999_999  # num2words never returns for some larger values


def has_number_words(lang: str) -> bool:
    return lang == "zh" or lang in CONVERTER_CLASSES


def add_variants(readings: Segment, variants: Mapping[str, Segment]) -> Segment:
    """Apply each substitution in `variants` to the readings so far, and append the results."""
    for pattern, replacements in variants.items():
        matching = [reading for reading in readings if re.search(pattern, reading)]
        added = [re.sub(pattern, replacement, reading) for reading in matching for replacement in replacements]
        readings = build_segment(readings, added)
    return readings


@lru_cache(maxsize=4096)
def list_cardinals(value: int, lang: str) -> Segment:
    """List the inflected forms and variants of `value`; its digits if the library cannot spell it."""
    if lang == "zh":
        import cn2an

        readings: Segment = (cn2an.an2cn(value),)
    else:
        readings = call_num2words("to_cardinal", value, lang) or (str(value),)
    return add_variants(readings, get_conventions(lang).variants)


@lru_cache(maxsize=4096)
def list_ordinals(value: int, lang: str) -> Segment:
    """List the inflected ordinals of `value`. The result is empty if the library has none for `lang`."""
    conventions = get_conventions(lang)
    readings = add_variants(call_num2words("to_ordinal", value, lang), conventions.ordinal_variants)
    return add_variants(readings, conventions.variants)


def list_digit_readings(digits: str, lang: str) -> Segment:
    """List the digit-by-digit readings. Digit names are mixed freely while there are few combinations."""
    conventions = get_conventions(lang)
    names = [conventions.digits.get(digit) or list_cardinals(int(digit), lang)[:1] for digit in digits]
    uniform = [
        conventions.word_separator.join(options[min(index, len(options) - 1)] for options in names)
        for index in range(max(map(len, names)))
    ]
    mixed = combine_readings([options[:2] for options in names], conventions.word_separator)
    readings = build_segment(uniform, mixed[:_MAX_DIGIT_COMBINATIONS])
    return add_variants(readings, conventions.variants) if lang == "en" and len(digits) > 1 else readings


def list_group_readings(digits: str, lang: str) -> Segment:
    """List the readings of `digits` as one number, with each leading zero read out: 05 is "oh five"."""
    significant = digits.lstrip("0")
    if not significant:
        return list_digit_readings(digits, lang)
    cardinals = list_cardinals(int(significant), lang)
    if significant == digits:
        return cardinals
    zeros = list_digit_readings(digits.removesuffix(significant), lang)
    zeros = build_segment(zeros[1:2], zeros)  # the second name of zero, if any, is the usual one here
    return combine_readings([zeros, cardinals], get_conventions(lang).word_separator)


def list_year_readings(digits: str, lang: str) -> Segment:
    """List the readings of three or four digits as hundreds and a remainder; in Mandarin, digit by digit."""
    if lang == "zh":
        return list_digit_readings(digits, lang)
    high, low = divmod(int(digits), 100)
    templates = get_conventions(lang).years
    if high % 10 == 0 and (low == 0 or lang != "en"):
        templates = templates if high == 20 and lang == "sv" else ()
    if len(digits) == 3:
        templates = templates[:1] if lang == "en" and low else ()
    groups = []
    for template in templates:
        is_digit_pair = not re.sub(r"\{\w+\}", "", template).strip()
        if low:
            remainders = list_group_readings(digits[-2:] if is_digit_pair else str(low), lang)
        elif is_digit_pair or re.search(r" (and|og) ", template):
            continue
        else:
            remainders = ("",)
        groups.append(fill_templates([template], high=list_cardinals(high, lang)[:1], low=remainders))
    return build_segment(*groups)


def call_num2words(method: str, value: float, lang: str) -> Segment:
    """Call a num2words converter's `method` with each combination of inflections that it supports."""
    if lang not in CONVERTER_CLASSES or (lang == "am" and value > _MAX_AMHARIC_VALUE):
        return ()
    inflections = get_conventions(lang).inflections
    options = [dict(zip(inflections, values, strict=True)) for values in product(*inflections.values())]
    readings = []
    for keywords in [{}, *filter(None, options)]:
        # Converters raise many exception types for unsupported input, and some keep state between calls.
        with suppress(Exception):
            readings.append(getattr(copy(CONVERTER_CLASSES[lang]), method)(value, **keywords).strip())
    return build_segment(filter(None, readings))
