"""Load each language's conventions for reading numbers, symbols and abbreviations."""

from functools import cache
from importlib.resources import files
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict

type Alternatives = Annotated[tuple[str, ...], BeforeValidator(lambda text: text.split("|"))]


class Conventions(BaseModel):
    """One entry of conventions.yaml, where "|" separates `Alternatives` and the first is the default.

    A variant maps a regular expression to replacements, each of which adds a reading.
    Units and currencies list the plural first and the singular second.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    word_separator: str = " "
    decimal_mark: str = ","
    point: Alternatives = ("",)
    minus: Alternatives = ("",)
    conjunction: Alternatives = ("",)
    range_word: Alternatives = ("",)
    digits: dict[str, Alternatives] = {}  # replace the cardinal in a digit-by-digit reading
    inflections: dict[str, Alternatives] = {}  # keyword arguments of num2words
    variants: dict[str, Alternatives] = {}  # of cardinals and ordinals
    ordinal_variants: dict[str, Alternatives] = {}
    ordinal_suffix: str = "(?!)"
    ordinal_context: str = "(?!)"  # where a bare integer, written as #, may be an ordinal
    contextual_ordinals: Alternatives = ("{n}",)
    year_context: str = "(?!)"  # where the year reading of a four-digit integer is the default
    years: Alternatives = ()  # {high} and {low} are the two pairs of digits
    scales: dict[str, int] = {}  # lowercase words and their powers of 10
    scale_abbreviations: dict[str, str] = {}
    named_decimals: dict[str, Alternatives] = {}
    halves: Alternatives = ()  # {n}.5
    fractions: Alternatives = ("{n} {ordinal}",)
    denominators: dict[int, Alternatives] = {}
    denominator_variants: dict[str, Alternatives] = {}  # of the ordinal
    unit_numerator: Alternatives = ()
    time_separator: str = ":"
    time_suffix: str = "(?!)"
    times: Alternatives = ("{hour} {minute}",)
    times_by_minute: dict[int, Alternatives] = {}  # {next} is the next hour; {rest} the minutes until it
    units: dict[str, Alternatives] = {}  # symbols and abbreviations that follow a number
    prefix_units: Alternatives = ()  # are read before the number
    currencies: dict[str, Alternatives] = {}
    cents: Alternatives = ("",)
    # {count} is the number of cents, {pair} the same with a leading zero, {tenths} and {hundredths} its digits.
    prices: Alternatives = (
        "{n} {unit} {conjunction} {count} {cent}",
        "{n} {unit} {count} {cent}",
        "{n} {unit} {count}",
        "{n} {unit} {conjunction} {count}",
        "{n} {conjunction} {count} {unit}",
        "{n} {pair}",
    )
    round_prices: Alternatives = ()  # the cents are a multiple of 10
    small_prices: Alternatives = ("{count} {cent}",)  # less than one unit
    abbreviations: dict[str, Alternatives] = {}  # keys are regular expressions that match whole words
    spellings: dict[str, Alternatives] = {}  # keys are regular expressions that match inside words


@cache
def get_conventions(lang: str) -> Conventions:
    """Return the conventions of `lang`. A language with no entry has only cardinals and digit-by-digit readings."""
    return Conventions(**_load_entries().get(lang, {"decimal_mark": "."}))


@cache
def _load_entries() -> dict[str, Any]:
    return yaml.safe_load(files("elvc.text").joinpath("conventions.yaml").read_bytes())
