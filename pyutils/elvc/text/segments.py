"""Represent a transcript as a sequence of segments, each with one or more readings."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, product

type Segment = tuple[str, ...]  # alternative readings; index 0 is the default

MAX_READINGS_PER_TEMPLATE = 256


def build_segment(*groups: Iterable[str]) -> Segment:
    """Concatenate `groups` of readings and remove duplicates, keeping the order."""
    return tuple(dict.fromkeys(reading for group in groups for reading in group))


def combine_readings(parts: Iterable[Sequence[str]], separator: str = "") -> Segment:
    """Join one reading of each of `parts`, in every combination up to `MAX_READINGS_PER_TEMPLATE`."""
    return build_segment(map(separator.join, islice(product(*parts), MAX_READINGS_PER_TEMPLATE)))


def fill_templates(templates: Iterable[str], **fields: Sequence[str]) -> Segment:
    """Replace each `{name}` in `templates` with every reading in `fields[name]`."""
    groups = []
    for template in templates:
        parts = re.split(r"\{(\w+)\}", template)
        groups.append(combine_readings(fields[part] if index % 2 else [part] for index, part in enumerate(parts)))
    return build_segment(*groups)


def expand_matches(
    segments: Iterable[Segment], pattern: re.Pattern[str], expand: Callable[[re.Match[str]], Iterable[Segment]]
) -> list[Segment]:
    """Replace each match of `pattern` with `expand(match)`, in the segments that have a single reading."""
    expanded: list[Segment] = []
    for segment in segments:
        if len(segment) > 1:
            expanded.append(segment)
            continue
        text, position = segment[0], 0
        for match in pattern.finditer(text):
            expanded += [(text[position : match.start()],), *expand(match)]
            position = match.end()
        expanded.append((text[position:],))
    return expanded


def join_default_readings(segments: Iterable[Segment]) -> str:
    return "".join(segment[0] for segment in segments)
