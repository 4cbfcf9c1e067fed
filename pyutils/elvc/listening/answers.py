"""The listeners' answer files, validated against the key."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import pydantic

from elvc.errors import ElvcError, raise_errors
from elvc.io.text import read_text
from elvc.listening.design import FORMAT, Key
from elvc.specs import Spec


class Preference(Spec):
    choice: Literal["A", "B", "same"]


class Opinion(Spec):
    naturalness: int = pydantic.Field(ge=1, le=5)
    intelligibility: int = pydantic.Field(ge=1, le=5)
    similarity: int = pydantic.Field(ge=1, le=5)


class Transcript(Spec):
    heard: str = pydantic.Field(max_length=2000)


class _AnswerFile(Spec):
    format: int
    test: str
    listener: str
    answers: tuple[Preference | Opinion | Transcript, ...]


_ANSWER_TYPES = {"ab": Preference, "mos": Opinion, "transcribe": Transcript}


def read_key(path: Path) -> Key:
    if not path.is_file():
        raise ElvcError(f"{path} does not exist; give the output directory of `elvc listening-test`")
    return _read_json_model(path, Key, "restore it from a copy")


def read_answers(key: Key, paths: Iterable[Path]) -> dict[str, tuple[Any, ...]]:
    """Read each listener's answers, in trial order.

    If a listener saved twice, the longer file must extend the shorter.
    """
    latest: dict[str, tuple[Path, tuple[Any, ...]]] = {}
    errors = []
    for path in paths:
        try:
            saved = _read_json_model(path, _AnswerFile, "ask the listener to save it again")
        except ElvcError as error:
            errors.append(str(error))
            continue
        if saved.test != key.test or saved.listener not in key.trials:
            errors.append(f"{path} belongs to another test, expected test {key.test}; omit it")
        elif len(saved.answers) > len(key.trials[saved.listener]) or not all(
            isinstance(answer, _ANSWER_TYPES[key.kind]) for answer in saved.answers
        ):
            errors.append(f"{path} does not match the number or type of its trials; ask the listener to save it again")
        else:
            previous_path, previous_answers = latest.get(saved.listener, (path, ()))
            if any(old != new for old, new in zip(previous_answers, saved.answers, strict=False)):
                errors.append(f"{path} and {previous_path} differ, but are both listener {saved.listener}'s; keep one")
            elif len(saved.answers) > len(previous_answers):
                latest[saved.listener] = path, saved.answers
    raise_errors("these answers cannot be used:", errors)
    if not latest:
        raise ElvcError("there are no answers; name the listeners' answers-*.json files, or their directory")
    return {listener: latest[listener][1] for listener in sorted(latest)}


def _read_json_model[Stored: Spec](path: Path, model_class: type[Stored], remedy: str) -> Stored:
    try:
        raw = json.loads(read_text(path))
        if raw["format"] > FORMAT:
            raise ElvcError(f"{path} has format {raw['format']} and this elvc reads up to {FORMAT}; upgrade elvc")
        return model_class.model_validate(raw)
    except (json.JSONDecodeError, pydantic.ValidationError, KeyError, TypeError) as error:
        raise ElvcError(f"{path}: damaged, or not a file of a listening test; {remedy}") from error
