"""Artifacts: outputs with a record of their inputs, so that nothing stale is reused.

Beside each output, `.records/<name>.json` holds a digest of its step's version, its settings and
its inputs' digests, and a list of the files written. It is up to date only while both still match.
"""

import json
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from elvc.errors import ElvcError
from elvc.io import files, kaldi
from elvc.recipe.step_versions import STEP_VERSIONS
from elvc.recipe.versions import UNRECORDED_VERSIONS, get_loaded_versions


@dataclass(frozen=True, eq=False)
class Artifact:
    """A file or directory that a step writes."""

    path: Path
    stage: int
    step: str  # see STEP_VERSIONS
    settings: object = None
    inputs: tuple["Artifact", ...] = ()
    key: str | None = None  # set for an archive of one utterance
    owner: str | None = None  # for a model: a digest of its data. A model of other data is backed up, not replaced
    is_protected: bool = False  # if the user has edited it, stop rather than rename it

    @property
    def versioned_step(self) -> str:
        return f"{self.step} {STEP_VERSIONS.get(self.step, 1)}"

    @cached_property
    def digest(self) -> str:
        input_digests = [source.digest for source in self.inputs]
        return files.compute_digest([self.versioned_step, self.settings, self.key, input_digests])

    def is_up_to_date(self) -> bool:
        record = read_record(self.path)
        if record.get("digest") != self.digest:
            return False
        return all(_is_unchanged(self.path / name, *state) for name, state in record["files"].items())

    def is_finished(self) -> bool:
        """Return whether a job has written it since `mark_incomplete`."""
        return read_record(self.path).get("digest") == self.digest

    def find_first_stale_stage(self) -> int:
        """Return the first stage that must run to rebuild this stale artifact."""
        return min(
            [self.stage, *(source.find_first_stale_stage() for source in self.inputs if not source.is_up_to_date())]
        )

    def mark_incomplete(self) -> None:
        """Record the path as unfinished. A file that the recipe did not write is never replaced."""
        record = read_record(self.path)
        is_recorded_file = "." in record.get("files", ".")  # an unreadable record still shows ownership
        if self.path.exists() and not (
            get_record_path(self.path).exists() and (self.path.is_dir() or is_recorded_file)
        ):
            raise _build_foreign_file_error(self.path)
        if self.path.exists() and record.get("owner") not in (None, self.owner):
            back_up(self.path, self.path.parents[4])  # exp/<tag>/<system>/<speaker>/model
            record = {}
        for path in _list_edited_files(self.path, record):
            if self.is_protected:
                raise _build_foreign_file_error(path)
            _rename_edited_file(path)
        files.write_json(get_record_path(self.path), {"files": record.get("files", {}), "owner": self.owner})

    @contextmanager
    def write_atomically(self) -> Iterator[Path]:
        """Yield a temporary path to fill. The output, and then its record, appear when the block succeeds."""
        self.mark_incomplete()
        with files.write_atomically(self.path) as temporary:
            yield temporary
            written = {str(path.relative_to(temporary)): _read_file_state(path) for path in _list_files(temporary)}
            versions = get_loaded_versions()
            for source in self.inputs:
                source_record = read_record(source.path)
                # A cluster job can outlive its run, and the next run may have changed what it read.
                if source_record.get("digest") != source.digest:
                    raise ElvcError(f"{source.path} changed while this job was using it; run the stage again")
                versions.update(source_record.get("versions", [UNRECORDED_VERSIONS]))
            earlier = read_record(self.path)["files"]
            for name in written.keys() - earlier.keys() - {"."}:
                if (self.path / name).exists():
                    raise _build_foreign_file_error(self.path / name)
            files.write_json(get_record_path(self.path), {"files": earlier | written, "owner": self.owner})
            for name in earlier if temporary.is_dir() else ():  # whatever the user added to the directory stays
                (self.path / name).unlink(missing_ok=True)
        record = {"digest": self.digest, "step": self.versioned_step, "settings": self.settings, "owner": self.owner}
        files.write_json(get_record_path(self.path), record | {"versions": sorted(versions), "files": written})

    def write_text(self, text: str) -> None:
        with self.write_atomically() as temporary:
            temporary.write_text(text, encoding="utf-8")

    def write_array(self, array: np.ndarray) -> None:
        with self.write_atomically() as temporary:
            kaldi.write_ark(temporary, self.key or self.path.stem, array)

    def read_array(self) -> np.ndarray:
        [(_, array)] = kaldi.read_ark(self.path)
        return array

    def write_json(self, value: object) -> None:
        with self.write_atomically() as temporary:
            files.write_json(temporary, value)

    def read_json(self) -> Any:
        return json.loads(self.path.read_bytes())


def require_up_to_date(outputs: Iterable[Artifact]) -> None:
    """Raise an error that names the stage to rerun if any of `outputs` is stale."""
    if stale := [output for output in dict.fromkeys(outputs) if not output.is_up_to_date()]:
        stage = min(output.find_first_stale_stage() for output in stale)
        raise ElvcError(f"{stale[0].path} is missing or out of date; start from --stage {stage}")


def list_recorded_paths(directory: Path, recursive: bool = True) -> list[Path]:
    """Return the path of every output that has a record in `directory`."""
    records = directory.glob(f"{'**/' if recursive else ''}.records/[!.]*.json")
    return sorted(record.parents[1] / record.stem for record in records)


def remove_artifact(path: Path) -> None:
    """Delete what the recipe wrote at `path`, then its record. Files that the user added or edited stay."""
    record = read_record(path)
    edited = _list_edited_files(path, record)
    for inner in (path / name for name in record.get("files", {})):
        if inner not in edited:
            inner.unlink(missing_ok=True)
    get_record_path(path).unlink(missing_ok=True)
    for directory in [*sorted(path.glob("**/"), reverse=True), get_record_path(path).parent]:
        with suppress(OSError):  # it is not empty
            directory.rmdir()


def back_up(path: Path, workdir: Path) -> None:
    """Move a file or directory from `workdir`/exp to the same path under `workdir`/backup/<time>."""
    relative_path, timestamp = path.relative_to(workdir / "exp"), time.strftime("%Y%m%d-%H%M%S")
    candidates = (workdir / "backup" / f"{timestamp}{'+' * index}" / relative_path for index in count())
    destination = next(candidate for candidate in candidates if not candidate.exists())
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, destination)
    get_record_path(path).unlink(missing_ok=True)
    print(f"note: {path} is from other data or an earlier release; it is now {destination}")


def rewrite_file(path: Path, text: str) -> None:
    """Replace a file's text. If it is an output, or is inside one, that output stays up to date."""
    for output_path, name in ((path, "."), (path.parent, path.name), (path.parents[1], "/".join(path.parts[-2:]))):
        record = read_record(output_path)
        if name in record.get("files", {}):
            if _is_unchanged(path, *record["files"][name]):
                files.write_text(path, text)
                record["files"][name] = _read_file_state(path)
                files.write_json(get_record_path(output_path), record)
            return
    files.write_text(path, text)


def _list_edited_files(path: Path, record: dict[str, Any]) -> list[Path]:
    """List the files that differ from `record`. An unfinished record has none: its files may not be written yet."""
    states = record["files"] if "digest" in record else {}
    return [
        path / name
        for name, state in states.items()
        if (path / name).exists() and not _is_unchanged(path / name, *state)
    ]


def _rename_edited_file(path: Path) -> None:
    candidates = (path.with_name(f"{path.name}{'.edited' * index}") for index in count(1))
    destination = path.rename(next(candidate for candidate in candidates if not candidate.exists()))
    print(f"note: {path} was changed after the recipe wrote it; it is now {destination.name}")


def _build_foreign_file_error(path: Path) -> ElvcError:
    return ElvcError(f"{path} was not made by this recipe; move it away, or use another --tag or --workdir")


def get_record_path(path: Path) -> Path:
    return path.parent / ".records" / f"{path.name}.json"


def read_record(path: Path) -> dict[str, Any]:
    try:
        return json.loads(get_record_path(path).read_bytes())
    except (FileNotFoundError, json.JSONDecodeError):  # a power cut can leave a record empty
        return {}


def _list_files(path: Path) -> list[Path]:
    return [path] if path.is_file() else sorted(inner for inner in path.rglob("*") if inner.is_file())


def _read_file_state(path: Path) -> tuple[int, int, str]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns, files.compute_file_digest(path)


def _is_unchanged(path: Path, size: int, mtime_ns: int, sha256: str) -> bool:
    if not path.is_file() or (stat := path.stat()).st_size != size:
        return False
    return stat.st_mtime_ns == mtime_ns or files.compute_file_digest(path) == sha256
