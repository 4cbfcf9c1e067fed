"""Removing what was derived from recordings that the corpus no longer has. Models are backed up, never deleted."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from elvc.corpus.schema import SIDES
from elvc.errors import ElvcError
from elvc.io import files
from elvc.recipe.artifact import Artifact, back_up, get_record_path, list_recorded_paths, read_record, remove_artifact
from elvc.recipe.experiment import Experiment
from elvc.recipe.run_options import Run
from elvc.recipe.summaries import remove_summaries

type Utterance = tuple[str, str, str]  # speaker, name and side


def clean_experiment(exp: Experiment, report_outputs: Iterable[Artifact]) -> None:
    """If the corpus has changed since this tag's last run, leave in exp/<tag>/ only what the present one would give."""
    marker = Artifact(exp.run.exp_dir / "log/corpus.json", 0, "corpus marker", exp.corpus.compute_content_digest())
    model_owners = {exp.get_data_digest(speaker) for speaker in exp.corpus.speakers}
    if marker.is_up_to_date():
        return
    expected = {output.path: output.digest for output in [*_list_experiment_outputs(exp), *report_outputs]}
    remove_summaries(exp.run)
    for path in list_recorded_paths(exp.run.exp_dir):
        record = read_record(path)
        if path in expected and record.get("digest") == expected[path]:
            continue
        if not (record.get("owner") and path.exists()):
            remove_artifact(path)
        elif record["owner"] not in model_owners:
            back_up(path, exp.run.workdir)
    for manifest in exp.run.exp_dir.glob("*/*/model*.*/model.yaml"):  # where 0.3.0 kept another corpus's models
        back_up(manifest.parent, exp.run.workdir)
    _prune_directories(exp.run.exp_dir)
    marker.write_json({"corpus": exp.corpus.root.name})


def clean_dump(exp: Experiment) -> None:
    """Remove the copies of deleted or replaced recordings from dump/ and from this corpus's other tags."""
    workdir = exp.run.workdir
    deleted = set(_list_deleted_utterances(exp))
    if not deleted:
        return
    for run in _list_runs(exp):
        if run.tag != exp.run.tag and _remove_derived_files(run.exp_dir, deleted, match_side=False):
            remove_summaries(run)
            for path in list_recorded_paths(run.exp_dir / "figures"):
                remove_artifact(path)
    # dump/audio goes last, since it shows what is left to remove after an interruption.
    for directory in sorted((workdir / "dump").iterdir(), key=lambda path: path.name == "audio"):
        _remove_derived_files(directory, deleted, match_side=True)


def clean_shared_models(exp: Experiment) -> None:
    """Remove the adapters and stage 6 models in dump/ that no tag's config would use for this corpus's speakers."""
    dump, speakers = exp.run.workdir / "dump", _list_own_speakers(exp)
    adapters = [path for speaker in speakers for path in (dump / "adapters" / speaker).glob("*/")]
    gmm_outputs = [path for speaker in speakers for path in list_recorded_paths(dump / "gmm" / speaker)]
    unused = {*adapters, *gmm_outputs}
    for run in sorted(_list_runs(exp), key=lambda run: run.tag != exp.run.tag):
        if unused:
            with suppress(ElvcError, OSError):  # a tag whose stage 0 never finished uses nothing
                unused -= set(_list_shared_models(Experiment(run.exp_dir, verify=False)))
    for path in unused:
        for inner in [*list_recorded_paths(path), path]:
            inner.with_name(f"{inner.name}.checkpoint").unlink(missing_ok=True)
            remove_artifact(inner)
        _prune_directories(path)


def _list_experiment_outputs(exp: Experiment) -> Iterator[Artifact]:
    for plan in exp.plans.values():
        with suppress(ElvcError):  # a system that was not selected may lack its external files
            yield from plan.list_intermediate_outputs()
            for speaker in exp.corpus.speakers:
                scores = exp.get_scores(plan, speaker)
                yield from (scores, *scores.inputs)


def _list_shared_models(exp: Experiment) -> Iterator[Path]:
    for plan, split in product(exp.plans.values(), exp.splits):
        if split.test:
            yield from plan.list_shared_paths(split)


def _list_runs(exp: Experiment) -> Iterator[Run]:
    """Yield every tag's run on the present corpus."""
    for path in exp.run.exp_dir.parent.glob("*/run.json"):
        with suppress(ElvcError):
            if (run := Run.load(path.parent)).corpus == exp.run.corpus:
                yield run


def _list_own_speakers(exp: Experiment) -> set[str]:
    """Return the speakers in dump/ that this corpus has or once had. Other corpora's stay cached while those exist."""
    path = exp.run.workdir / "data/speaker_corpora.json"
    corpora = json.loads(path.read_bytes()) if path.exists() else {}
    updated = corpora | dict.fromkeys(exp.corpus.speakers, str(exp.run.corpus))
    if updated != corpora:
        files.write_json(path, updated)
    return {speaker for speaker, root in updated.items() if root == str(exp.run.corpus) or not Path(root).exists()}


def _list_deleted_utterances(exp: Experiment) -> Iterator[Utterance]:
    current = {
        exp.get_audio(pair, side).path: exp.get_audio(pair, side)
        for pair in exp.corpus.pairs
        for side in SIDES
        if pair.get_recording(side)
    }
    excluded = set(exp.corpus.excluded)
    for speaker, side in product(_list_own_speakers(exp), SIDES):
        for path in list_recorded_paths(exp.run.workdir / "dump/audio" / speaker / side, recursive=False):
            is_up_to_date = path in current and read_record(path).get("digest") in (None, current[path].digest)
            if not is_up_to_date and (speaker, path.stem) not in excluded:
                yield speaker, path.stem, side


def _remove_derived_files(directory: Path, deleted: Collection[Utterance], match_side: bool) -> bool:
    """Remove the files under `directory` that are named after `deleted` utterances; return whether there were any."""
    is_any_removed = False
    for path in list_recorded_paths(directory):
        parents = path.relative_to(directory).parts[:-1]
        own_side = path.parent.name.removesuffix("_denoised")
        is_one_sided = match_side and own_side in SIDES and directory.name != "alignments"
        candidates = product(parents[:2], [path.stem], [own_side] if is_one_sided else SIDES)
        if not path.is_dir() and any(candidate in deleted for candidate in candidates):
            remove_artifact(path)
            is_any_removed = True
    _prune_directories(directory)
    return is_any_removed


def _prune_directories(top: Path) -> None:
    """Drop removed archives from each feats.scp, and remove the directories that are then empty."""
    for scp in top.glob("**/feats.scp"):
        if not get_record_path(scp.parent).exists():
            lines = scp.read_text("utf-8").splitlines(keepends=True)
            archives = (Path(line.partition(" ")[2].rpartition(":")[0]) for line in lines)
            kept = [
                line
                for line, archive in zip(lines, archives, strict=True)
                if archive.parent != scp.parent or archive.exists()
            ]
            if not kept:
                scp.unlink()
            elif kept != lines:
                files.write_text(scp, "".join(kept))
    for directory in sorted(top.glob("**/"), reverse=True):
        with suppress(OSError):  # it is not empty
            directory.rmdir()
