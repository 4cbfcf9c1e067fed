"""Updating the absolute paths in a work directory that was moved or copied."""

import json
import re
from pathlib import Path

from elvc.recipe.artifact import rewrite_file

# The files that name the work directory come last, so that an interrupted relocation is started again.
_FILE_PATTERNS = (
    "data/**/wav.scp",
    "data/corpus.json",
    "data/speaker_corpora.json",
    *(f"{top}/**/{name}.scp" for top in ("dump", "exp") for name in ("feats", "ali", "paths")),
    "exp/*/pretrained.json",
    "exp/*/run.json",
    "exp/last_run.json",
)


def relocate_work_directory(old: Path, new: Path) -> None:
    """Point every path that lay inside `old` to the same file in `new`, if that has moved with it."""
    for pattern in _FILE_PATTERNS:
        for path in new.glob(pattern):
            if path.suffix == ".json" or _is_recipe_index(path):
                text = path.read_text("utf-8")
                if (relocated := _replace_prefix(text, old, new, is_json=path.suffix == ".json")) != text:
                    rewrite_file(path, relocated)


def _is_recipe_index(scp: Path) -> bool:
    """Recognise an index that the recipe wrote: it is beside records, or inside an output directory."""
    is_in_output = any((parent.parent / ".records" / f"{parent.name}.json").exists() for parent in scp.parents[:2])
    return is_in_output or (scp.parent / ".records").is_dir()


def _replace_prefix(text: str, old: Path, new: Path, is_json: bool) -> str:
    old_text, new_text = (
        json.dumps(str(path), ensure_ascii=False)[1:-1] if is_json else str(path) for path in (old, new)
    )
    moved_names = {path.name for path in new.iterdir()}

    def replace_match(match: re.Match[str]) -> str:
        name = json.loads(f'"{match[2]}"') if is_json and match[2] else match[2]
        return match[0].replace(match[1], new_text, 1) if not name or name in moved_names else match[0]

    # One directory may be inside the other, so the longer is tried first.
    prefixes = "|".join(map(re.escape, sorted([old_text, new_text], key=len, reverse=True)))
    return re.sub(rf"""(?<=[\s"':])({prefixes})(?:/((?:[^/"\n\\]|\\.)+)|(?="))""", replace_match, text)
