"""Language codes, and the ASR models that support them."""

import json
from collections.abc import Collection
from pathlib import Path

from elvc.errors import ElvcError


def check_language(code: str) -> str:
    """Validate `code` and return it in Whisper's form, without a region such as the TW of zh-TW."""
    base = code.lower().replace("_", "-").partition("-")[0]
    if not (base.isascii() and base.isalpha() and (len(base) == 2 or base in ("yue", "haw"))):
        raise ElvcError(f"--lang must be a two-letter code such as en, zh or ja, got {code!r}")
    return base


def get_default_asr_model(lang: str) -> str:
    """Return the ASR model that conf/default.yaml selects for `lang`."""
    return "facebook/wav2vec2-base-960h" if lang == "en" else "openai/whisper-small"


def read_whisper_languages(model_directory: Path) -> list[str]:
    """Read the language codes of a transformers Whisper model. A model that lists none is English-only."""
    settings = json.loads((model_directory / "generation_config.json").read_bytes())
    return [token[2:-2] for token in settings.get("lang_to_id", ["<|en|>"])]


def require_language(lang: str, supported_languages: Collection[str], asr_model: Path) -> None:
    if lang not in supported_languages:
        raise ElvcError(f"{asr_model} does not know the language {lang!r}; check --lang or set another `recogniser`")
