"""Expand a transcript into segments of alternative readings."""

from elvc.text.characters import normalise_unicode
from elvc.text.notation import expand_notation
from elvc.text.segments import Segment
from elvc.text.tags import expand_tags


def expand_readings(text: str, lang: str) -> list[Segment]:
    """Return the segments of `text`. The Chinese and Japanese dictionaries are imported only when needed."""
    text = normalise_unicode(text)
    if lang == "zh":
        from elvc.text.chinese import simplify_script

        text = simplify_script(text)
    segments = expand_tags(text)
    if lang != "ja":
        return expand_notation(segments, lang)

    from elvc.text.japanese import expand_japanese

    expanded: list[Segment] = []
    for segment in segments:
        if len(segment) == 1:
            expanded += expand_japanese(segment[0])
        else:
            expanded.append((segment[0], "".join(word[0] for word in expand_japanese(segment[1]))))
    return expanded
