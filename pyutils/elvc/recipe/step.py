"""The command line that all steps share: find what is out of date, and send it through `$cmd`.

A step lists its tasks. Called by run.sh, it writes down which are pending and starts jobs; each job
is the same script again, which runs its shard. A task's result never depends on its job.
"""

import argparse
import json
import logging
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from elvc.errors import ElvcError, add_error_context, exit_on_error
from elvc.io import files, kaldi
from elvc.jobs.launch import build_job_error, decode_path, encode_path, launch_jobs, wait_for_shared_files
from elvc.recipe.artifact import Artifact, list_recorded_paths, remove_artifact, require_up_to_date
from elvc.recipe.experiment import Experiment
from elvc.recipe.summaries import remove_summaries

TRAINING_THREADS = 2  # fixed, because the number of threads changes the last bits of a sum


class Task(NamedTuple):
    outputs: Sequence[Artifact]
    worker: Callable[[], object]


def run_step(
    list_tasks: Callable[[Experiment], Iterable[Task]],
    threads: int | Callable[[Experiment], int] = 1,
    summarise: Callable[[Experiment], str] | None = None,
) -> None:
    """Run a step's command line. Tasks with the same output, as when systems share it, run once."""
    script = Path(sys.argv[0])
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--cmd", default="", help="the job runner; without one, the work is done here")
    parser.add_argument("--nj", type=int, default=1, help="the most jobs to split the work into")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--job", type=int, help=argparse.SUPPRESS)
    parser.add_argument("exp_dir", help="exp/<tag>")
    args = parser.parse_args()
    with exit_on_error():
        exp = Experiment(
            decode_path(args.exp_dir) if args.job else Path(args.exp_dir), args.device, verify=not args.job
        )
        tasks = list({task.outputs[0].path: task for task in list_tasks(exp)}.values())
        log_dir = exp.run.exp_dir / "log"
        pending_path = log_dir / f"{script.stem}.pending.json"
        if args.job:
            logging.basicConfig(level=logging.WARNING, format="%(message)s")
            _run_shard(tasks, json.loads(pending_path.read_bytes())[args.job - 1 :: args.nj])
            return
        if not tasks:
            return
        pending = _mark_pending_tasks(exp, tasks)
        print(f"{script.stem}: {len(pending)} of {len(tasks)} tasks to do", flush=True)
        if pending and args.cmd:
            files.write_json(pending_path, [[str(task.outputs[0].path), task.outputs[0].digest] for task in pending])
            threads = threads(exp) if callable(threads) else threads
            n_jobs = max(1, args.nj // threads) if exp.device == "cpu" else args.nj
            _submit_jobs(args.cmd, min(n_jobs, len(pending)), threads, script, exp, pending)
        else:
            for task in tqdm(pending, desc=script.stem, disable=None, leave=False):
                _run_task(task)
        _index_directories(exp, [output for task in tasks for output in task.outputs])
        print(summarise(exp) if summarise else "", end="")


def _mark_pending_tasks(exp: Experiment, tasks: list[Task]) -> list[Task]:
    stale = dict.fromkeys(output for task in tasks for output in task.outputs if not output.is_up_to_date())
    pending = [task for task in tasks if any(output in stale for output in task.outputs)]
    require_up_to_date(source for output in stale for source in output.inputs)
    for directory in {output.path.parent for task in tasks for output in task.outputs}:
        files.remove_temporary_files(directory)
    if any(output.path.is_relative_to(exp.run.exp_dir) and output.path.exists() for output in stale):
        remove_summaries(exp.run)
    for output in stale:
        output.mark_incomplete()
    return pending


def _run_shard(tasks: list[Task], shard: list[list[str]]) -> None:
    by_output = {(str(task.outputs[0].path), task.outputs[0].digest): task for task in tasks}
    for path, digest in shard:
        if (path, digest) not in by_output:
            raise ElvcError(f"{path}: the run changed after this job was submitted; run the stage again")
        print(path, flush=True)
        _run_task(by_output[path, digest])


def _run_task(task: Task) -> None:
    with add_error_context(task.outputs[0].key or task.outputs[0].path):
        task.worker()


def _submit_jobs(cmd: str, n_jobs: int, threads: int, script: Path, exp: Experiment, pending: list[Task]) -> None:
    """Run the jobs, show their progress, and judge their success by the records that they write."""
    shards = [pending[job::n_jobs] for job in range(n_jobs)]
    arguments = ["--nj", str(n_jobs), "--device", exp.device, encode_path(exp.run.exp_dir)]
    with tqdm(total=len(pending), desc=script.stem, unit="task", disable=None, leave=False) as bar:

        def update_progress() -> bool:
            for shard in shards:  # a job works through its shard in order
                while shard and all(output.is_finished() for output in shard[0].outputs):
                    del shard[0]
                    bar.update()
            bar.refresh()  # keeps the elapsed time current during a long task
            return not any(shards)

        succeeded, logs = launch_jobs(cmd, exp.run.exp_dir / "log", script, arguments, n_jobs, update_progress, threads)
        if succeeded:
            wait_for_shared_files(cmd, update_progress)
    if any(shards) or not succeeded:
        unfinished = [
            task.outputs[0].key or str(task.outputs[0].path.relative_to(exp.run.workdir))
            for shard in shards
            for task in shard
        ]
        names = ", ".join(unfinished[:20]) + (" ..." if len(unfinished) > 20 else "")
        log = next((log for log, shard in zip(logs, shards, strict=True) if shard), logs[0])
        raise build_job_error(f"{script.stem} failed; {len(unfinished)} tasks are not done: {names}", log)


def _index_directories(exp: Experiment, outputs: list[Artifact]) -> None:
    """Give each directory of archives its `feats.scp`, and remove earlier test sets from exp/."""
    directories: dict[Path, list[Artifact]] = defaultdict(list)
    for output in outputs:
        directories[output.path.parent].append(output)
    for directory, directory_outputs in directories.items():
        if directory.is_relative_to(exp.run.exp_dir):
            current = {output.path for output in directory_outputs}
            for path in list_recorded_paths(directory, recursive=False):
                if path not in current and not path.is_dir():
                    remove_summaries(exp.run)
                    remove_artifact(path)
        if lines := sorted(
            kaldi.format_scp_line(output.path, output.key) for output in directory_outputs if output.key
        ):
            files.write_text(directory / "feats.scp", "".join(lines))
