"""How a config names a pretrained model: an optional prefix for its loader, then where it is.

openai/whisper-small   openai/whisper-small@REVISION
./my-model             ./WavLM-Large.pt                release:WavLM-Large.pt
s3prl:wavlm_large      s3prl:wavlm_local:./file.pt     openai-whisper:large-v3
class:local/log_mel.py:LogMel                          scp:feats/{side}.scp
"""

import re
from pathlib import Path
from typing import NamedTuple

_FORMS = re.compile(r"(s3prl:\w+:|s3prl:|openai-whisper:|release:|class:|scp:)?(.*?)((?<=\.py):\w+)?", re.DOTALL)
_PINNED_REPOSITORY = re.compile(r"(\w[\w.-]*(?:/[\w.-]+)?)@(\S+)")


class ModelName(NamedTuple):
    prefix: str
    location: str
    suffix: str  # `:Name` after a Python file
    revision: str | None = None  # a commit, tag or branch of a hub repository

    @property
    def kind(self) -> str:
        return self.prefix.partition(":")[0]

    @property
    def path(self) -> Path | None:
        """The path of a local model, or None. `resolve_model_name` has made such a path absolute."""
        return Path(self.location) if Path(self.location).is_absolute() else None

    @property
    def is_on_hub(self) -> bool:
        return not self.path and self.prefix != "s3prl:" and self.kind in ("", "s3prl")

    def format_with_location(self, location: object) -> str:
        return f"{self.prefix}{location}{self.suffix}"

    @property
    def short_name(self) -> str:
        """The name without its directories or revision."""
        return self.format_with_location(self.path.name if self.path else self.location)


def parse_model_name(name: str) -> ModelName:
    """Parse a resolved name. Only a hub repository has a revision; in a path, `@` is an ordinary character."""
    parsed = _split_prefix_and_suffix(name)
    pinned = _PINNED_REPOSITORY.fullmatch(parsed.location)
    return parsed._replace(location=pinned[1], revision=pinned[2]) if pinned and parsed.is_on_hub else parsed


def _split_prefix_and_suffix(name: str) -> ModelName:
    match = _FORMS.fullmatch(name)
    assert match
    return ModelName(*match.groups(""))


def resolve_model_name(name: str) -> str:
    """Make the path in a model name absolute, if it has one, which distinguishes it from a hub id."""
    parsed = _split_prefix_and_suffix(name)
    path = Path(parsed.location).expanduser()
    if parsed.prefix in ("release:", "s3prl:") or name == "world":
        return name
    looks_local = parsed.location.startswith((".", "~", "/")) or path.suffix in (".pt", ".pth", ".safetensors")
    return (
        parsed.format_with_location(path.resolve())
        if looks_local or parsed.kind in ("class", "scp") or path.exists()
        else name
    )
