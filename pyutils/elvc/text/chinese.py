"""Fold Chinese script variants to simplified script."""

from functools import cache
from typing import Any

import opencc

# OpenCC keeps these variants apart, though each pair is one word.
_VARIANTS = str.maketrans("妳牠著〇○衞", "你它着零零卫")


def simplify_script(text: str) -> str:
    # The Taiwanese conversion would read a simplified 么 as 幺.
    simplified: str = _get_converter().convert(text.replace("么", "麼"))
    return simplified.translate(_VARIANTS).replace("甚么", "什么")


@cache
def _get_converter() -> Any:
    return opencc.OpenCC("tw2s")
