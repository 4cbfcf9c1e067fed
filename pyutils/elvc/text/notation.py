"""Expand numerals, symbols and abbreviations into their readings."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache

from elvc.text.conventions import get_conventions
from elvc.text.number_words import (
    MAX_CARDINAL_DIGITS,
    add_variants,
    call_num2words,
    has_number_words,
    list_cardinals,
    list_digit_readings,
    list_group_readings,
    list_ordinals,
    list_year_readings,
)
from elvc.text.segments import Segment, build_segment, combine_readings, expand_matches, fill_templates

_CONTEXT_LENGTH = 12
_MAX_CONTEXTUAL_ORDINAL = 2100
_DEFAULT_YEARS = (range(1100, 2000), range(2010, 2100))
_WORD_END = r"(?![^\W\d_\u3400-\u9fff])"  # a Chinese character may follow a unit


def expand_notation(segments: list[Segment], lang: str) -> list[Segment]:
    """Expand the numerals, symbols and abbreviations of `lang` in the segments that have a single reading."""
    if not has_number_words(lang):
        return segments
    expander = _get_expander(lang)
    return expand_matches(segments, expander.pattern, expander.read_match)


class _Expander:
    """The patterns of one language, and the readings of their matches."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._conventions = conventions = get_conventions(lang)
        self._space: Segment = (conventions.word_separator,)
        self._units = conventions.units | conventions.currencies
        self._words = [*conventions.abbreviations.values(), *conventions.spellings.values()]
        words = [*(rf"(?<![\w'’]){key}(?![\w'’])" for key in conventions.abbreviations), *conventions.spellings]
        word_groups = "|".join(f"(?P<word_{index}>{word})" for index, word in enumerate(words)) or "(?!)"
        digits = rf"\d{{1,{MAX_CARDINAL_DIGITS}}}"
        currency = _join_symbols(conventions.currencies)
        group_mark = "," if conventions.decimal_mark == "." else r"\."
        decimal_mark = r"\." if conventions.decimal_mark == "." else "[.,]"
        self.pattern = re.compile(
            rf"""
            (?P<long>\d{{{MAX_CARDINAL_DIGITS + 1},}})
            | (?<![\d:])(?P<hour>[01]?\d|2[0-4])(?-x:{conventions.time_separator})(?P<minute>[0-5]\d)
              (?!:?\d)(?:\ ?(?:{conventions.time_suffix}){_WORD_END})?
            | (?P<minus>(?<![0-9A-Za-zÀ-ӿ%°)\-])(?<!\d\ )[-−–])?
              (?:
                (?<![\d/])(?:(?P<whole>{digits})[ -])?(?P<numerator>\d{{1,4}})[/⁄](?P<denominator>\d{{1,4}})(?!/?\d)
              | (?:(?P<prefix>{currency})\ ?(?P<inner_minus>[-−])?)?
                (?P<integer>
                    [1-9]\d{{0,2}}(?P<group>{group_mark}|['’ ])\d{{3}}(?:(?P=group)\d{{3}}){{0,3}}(?!\d)
                    | {digits}(?!\d)
                    | (?<![\w.])(?=\.{digits}(?![.,]?\d))
                )
                (?:
                    (?P<ordinal>(?i:{conventions.ordinal_suffix}))(?!\w)
                  | (?<=0)(?P<decade>{"['’]?[sS]" if lang == "en" else "(?!)"})(?!\w)
                  | (?:(?<!\d[.,]\d){decimal_mark}(?P<decimals>{digits})(?!{decimal_mark}?\d))?
                    (?(decimals)|(?:[-–~](?P<upper>{digits})(?![.,]?\d)(?(prefix)|(?=%)))?)
                    (?:\ ?(?P<scale>(?i:{_join_symbols(conventions.scales)}))
                      | (?(prefix)(?P<short_scale>(?i:{_join_symbols(conventions.scale_abbreviations)}))|(?!)))?
                    (?(prefix)|(?:(?!\ (?:{currency})\d)\ ?(?P<unit>{_join_symbols(self._units)}))?)
                )
              )
            | \b(?P<roman>(?=[IVX]{{2}})X{{0,3}}(?:IX|IV|V?I{{0,3}}))(?<=[IVX])
              (?P<roman_suffix>{conventions.ordinal_suffix})?\b
            | (?<=\d)(?P<point>\.)(?=\d)
            | (?<=[\d%])\ ?(?P<range>[-–~])\ ?(?=\d)
            | (?P<symbol>[&%‰€$£])
            | (?i-x:{word_groups})
            """,
            re.VERBOSE,
        )

    def read_match(self, match: re.Match[str]) -> list[Segment]:
        group_name = match.lastgroup or ""
        if not group_name.startswith("word_"):
            return self._read_numeral(match)
        return [build_segment(self._words[int(group_name.removeprefix("word_"))], [match[0]])]

    def _read_numeral(self, match: re.Match[str]) -> list[Segment]:
        """Return the readings of the match, with a word separator wherever it touches a word."""
        segments = []
        for part in self._list_parts(match):
            segments += [self._space, part]
        if not match.string[match.start() - 1 : match.start()].isalnum() and not match["range"]:
            del segments[0]
        if match.string[match.end() : match.end() + 1].isalpha():
            segments.append(self._space)
        return segments

    def _list_parts(self, match: re.Match[str]) -> list[Segment]:
        conventions = self._conventions
        if match["long"]:
            return [list_digit_readings(digit, self._lang) for digit in match["long"]]
        if match["hour"]:
            return [self._read_time(int(match["hour"]), match["minute"])]
        if match["roman"]:
            return [self._read_roman_numeral(match["roman"], match[0])]
        if match["point"]:
            return [build_segment([""], conventions.point), self._space]
        if match["range"]:
            return [build_segment([""], conventions.range_word, conventions.minus), self._space]
        if match["symbol"]:
            words = conventions.conjunction if match["symbol"] == "&" else self._units.get(match["symbol"], ("",))
            return [build_segment(words, [""] if match["symbol"] == "&" else []), self._space]
        sign = [conventions.minus] if match["minus"] or match["inner_minus"] else []
        if match["denominator"]:
            return sign + self._read_fraction(match)
        return sign + self._read_amount(match)

    def _read_roman_numeral(self, numeral: str, written: str) -> Segment:
        """List the readings of 2 to 39. The default is `written`, which may be an acronym."""
        value = 10 * numeral.count("X") + 5 * numeral.count("V") + numeral.count("I")
        value -= 2 if numeral.endswith(("IV", "IX")) else 0
        ordinals = fill_templates(self._conventions.contextual_ordinals, n=list_ordinals(value, self._lang))
        return build_segment([written], list_cardinals(value, self._lang), ordinals)

    def _read_time(self, hour: int, minute_digits: str) -> Segment:
        minute, conventions = int(minute_digits), self._conventions
        special = conventions.times_by_minute.get(minute, ())
        on_the_hour = (*(special or ["{hour}"]), "{hour} {minute}")
        templates = (*conventions.times, *special) if minute else on_the_hour
        return fill_templates(
            templates,
            hour=self._list_hours(hour),
            next=self._list_hours(hour + 1),
            minute=list_group_readings(minute_digits, self._lang),
            minutes=list_cardinals(minute, self._lang),
            rest=list_cardinals(60 - minute, self._lang),
        )

    def _list_hours(self, hour: int) -> Segment:
        """List the readings of `hour` on the 24-hour and the 12-hour clock."""
        return build_segment(list_cardinals(hour, self._lang), list_cardinals(hour % 12 or 12, self._lang))

    def _read_fraction(self, match: re.Match[str]) -> list[Segment]:
        lang, conventions = self._lang, self._conventions
        numerator, denominator = int(match["numerator"]), int(match["denominator"])
        numerators, cardinals = list_cardinals(numerator, lang), list_cardinals(denominator, lang)
        ordinals = add_variants(list_ordinals(denominator, lang), conventions.denominator_variants)
        if numerator > 1 and conventions.denominator_variants:
            ordinals = ordinals[::-1]  # the plural is the default
        named = conventions.denominators.get(denominator, ())
        if numerator == 1 and denominator > 2:
            named = named[::-1]
        fractions = fill_templates(
            conventions.fractions,
            n=build_segment(numerators, conventions.unit_numerator if numerator == 1 else ()),
            ordinal=build_segment(named, ordinals) or cardinals,
            cardinal=cardinals,
        )
        two_numbers = combine_readings([numerators, cardinals], conventions.word_separator)
        if numerator >= denominator:  # 24/7, 50/50
            fractions = build_segment(two_numbers, fractions)
        elif denominator > 10:  # 9/11
            fractions = build_segment(fractions, two_numbers)
        if not match["whole"]:
            return [fractions]
        return [list_cardinals(int(match["whole"]), lang), build_segment(conventions.conjunction, [""]), fractions]

    def _read_amount(self, match: re.Match[str]) -> list[Segment]:
        conventions = self._conventions
        digits = re.sub(r"\D", "", match["integer"])
        if match["ordinal"]:
            return [self._read_ordinal(int(digits), match["ordinal"])]
        if match["decade"]:
            return [tuple(re.sub("y$", "ie", reading.strip()) + "s" for reading in self._read_integer(digits, match))]
        symbol = match["prefix"] or match["unit"]
        number = (
            self._read_decimal(digits, match["decimals"]) if match["decimals"] else self._read_integer(digits, match)
        )
        scale = match["scale"] or conventions.scale_abbreviations.get((match["short_scale"] or "").casefold())
        parts = [self._read_scaled_amount(f"{digits}.{match['decimals'] or 0}", number, scale) if scale else number]
        if match["upper"]:
            parts = [self._read_range(number, match), *([(scale,)] if scale else [])]
        if not symbol:
            return parts
        units = self._units[symbol]
        if digits == "1" and not (match["decimals"] or scale or match["upper"]):
            units = build_segment(units[1:2], units)
            parts = [build_segment(number, filter(None, conventions.unit_numerator))]
        if symbol in conventions.currencies and len(match["decimals"] or "") in (1, 2) and not scale:
            parts = [self._read_price(int(digits or 0), match["decimals"], number, units)]
        elif symbol in conventions.prefix_units:
            parts = [units, *parts]
        else:
            parts.append(build_segment(units, [symbol] if symbol.isalpha() else []))
        return parts

    def _read_scaled_amount(self, amount: str, readings: Segment, scale: str) -> Segment:
        """List the readings of `amount` before the word `scale`, then those of their product."""
        conventions = self._conventions
        value = Decimal(amount).scaleb(conventions.scales.get(scale.casefold(), 0))
        is_cardinal = value == int(value) and value < 10**MAX_CARDINAL_DIGITS
        products = list_cardinals(int(value), self._lang) if is_cardinal else ()
        return build_segment(combine_readings([readings, [scale]], conventions.word_separator), products)

    def _read_range(self, lower: Segment, match: re.Match[str]) -> Segment:
        """List the readings of a range whose unit is written once, as in $5-10 or 10-20%."""
        conventions = self._conventions
        repeated_unit = self._units["%"] if match["unit"] == "%" else ()
        return fill_templates(
            [
                "{lower}{space}{to}{space}{unit}{upper}"
                if "%" in conventions.prefix_units
                else "{lower} {unit} {to} {upper}"
            ],
            lower=lower,
            space=self._space,
            to=build_segment(conventions.range_word, [""]),
            unit=build_segment([""], repeated_unit),
            upper=list_cardinals(int(match["upper"]), self._lang),
        )

    def _read_integer(self, digits: str, match: re.Match[str]) -> Segment:
        lang, conventions, value = self._lang, self._conventions, int(digits)
        cardinals = list_cardinals(value, lang)
        years = list_year_readings(digits, lang) if len(digits) in (3, 4) and digits[0] != "0" else ()
        if match["group"] == " ":  # one number, or several
            groups = [list_group_readings(group, lang) for group in match["integer"].split()]
            return build_segment(cardinals, combine_readings(groups, conventions.word_separator))
        if match["group"] or match["prefix"] or match["scale"]:
            return build_segment(cardinals, years)
        digit_readings = list_digit_readings(digits, lang)
        if digits[0] == "0" and len(digits) > 1:
            unpadded = cardinals if len(digits) == 2 else ()  # a day or a month
            return build_segment(digit_readings, list_group_readings(digits, lang), unpadded)
        before = match.string[max(0, match.start() - _CONTEXT_LENGTH) : match.start()]
        after = match.string[match.end("integer") : match.end("integer") + _CONTEXT_LENGTH]
        context = f"{before}#{after}".casefold()
        ordinals: Segment = ()
        if value <= _MAX_CONTEXTUAL_ORDINAL and re.search(conventions.ordinal_context, context):
            ordinals = fill_templates(conventions.contextual_ordinals, n=list_ordinals(value, lang))
        in_year_range = len(digits) == 4 if lang == "zh" else any(value in span for span in _DEFAULT_YEARS)
        is_year = in_year_range and not match["unit"] and re.search(conventions.year_context, context)
        return build_segment(years if is_year else (), cardinals, years, digit_readings, ordinals)

    def _read_ordinal(self, value: int, suffix: str) -> Segment:
        """List the ordinals of `value`, with those that end as `suffix` does first."""
        ordinals = list_ordinals(value, self._lang) or list_cardinals(value, self._lang)
        inflected_cardinals = list_cardinals(value, self._lang) if suffix[0] == "-" else ()
        ending = suffix[-1].casefold()
        agreeing = [reading for reading in (*ordinals, *inflected_cardinals) if reading.endswith(ending)]
        return build_segment(agreeing, ordinals)

    def _read_decimal(self, digits: str, decimals: str) -> Segment:
        lang, conventions = self._lang, self._conventions
        integers = list_cardinals(int(digits or 0), lang)
        if not int(digits or 0):
            integers = build_segment(integers, [""])
        fractions = list_digit_readings(decimals, lang)
        if 0 < len(decimals.rstrip("0")) < len(decimals) <= 2:
            fractions = build_segment(fractions, list_digit_readings(decimals[0], lang))
        if len(decimals) <= 3 and lang != "zh":
            fractions = build_segment(fractions, list_group_readings(decimals, lang))
        readings = build_segment(
            *(
                combine_readings([integers, [point], fractions], conventions.word_separator)
                for point in conventions.point
            )
        )
        if decimals == "5" and int(digits or 0):
            readings = build_segment(readings, fill_templates(conventions.halves, n=integers))
        if lang in ("hu", "ru") and len(digits + decimals) <= 12:  # these name the tenths or hundredths
            readings = build_segment(call_num2words("to_cardinal", float(f"{digits}.{decimals}"), lang), readings)
        return build_segment(readings, conventions.named_decimals.get(f"{digits}.{decimals}", ()))

    def _read_price(self, value: int, decimals: str, as_decimal: Segment, units: Segment) -> Segment:
        lang, conventions = self._lang, self._conventions
        cent_digits = decimals.ljust(2, "0")
        templates = list(conventions.prices)
        if cent_digits == "00":
            templates = ["{n}{space}{unit}"]
        elif cent_digits[1] == "0":
            templates = [*conventions.round_prices, *templates]
        if value == 0 and cent_digits != "00":
            templates = [*conventions.small_prices, *templates]
        return fill_templates(
            [*templates, "{decimal}{space}{unit}"],
            space=self._space,
            n=list_cardinals(value, lang),
            unit=build_segment(units[1:2], units) if value == 1 else units,
            conjunction=conventions.conjunction,
            count=list_cardinals(int(cent_digits), lang),
            pair=list_group_readings(cent_digits, lang),
            cent=conventions.cents,
            decimal=as_decimal,
            tenths=list_cardinals(int(cent_digits[0]), lang),
            hundredths=list_cardinals(int(cent_digits[1]), lang) if cent_digits[1] != "0" else ("",),
        )


@cache
def _get_expander(lang: str) -> _Expander:
    return _Expander(lang)


def _join_symbols(symbols: Iterable[str]) -> str:
    """Build a pattern that matches the longest of `symbols`. One that ends in a letter must end a word."""
    ordered = sorted(symbols, key=len, reverse=True)
    patterns = [re.escape(symbol) + (_WORD_END if symbol[-1].isalpha() else "") for symbol in ordered]
    return "|".join(patterns) or "(?!)"
