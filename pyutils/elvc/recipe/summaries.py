"""The files that summarise a whole experiment. They are removed as soon as anything that they show changes."""

from pathlib import Path
from urllib.parse import quote

from elvc.recipe.artifact import Artifact, back_up, get_record_path, read_record, remove_artifact
from elvc.recipe.run_options import Run

SUMMARY_NAMES = ("results.tsv", "RESULTS.md", "report.html")


def get_summary(directory: Path, name: str) -> Artifact:
    return Artifact(directory / name, 8, "summary", is_protected=True)


def get_tables(run: Run) -> Artifact:
    return Artifact(run.exp_dir / "tables", 8, "tables")


def get_latest_report(run: Run) -> Artifact:
    """Return exp/report.html, which redirects to the report of the latest run."""
    return Artifact(run.exp_dir.parent / "report.html", 8, "latest", get_report_link(run), is_protected=True)


def get_report_link(run: Run) -> str:
    return f"{quote(run.tag)}/report.html"


def remove_summaries(run: Run) -> None:
    for name in SUMMARY_NAMES:
        remove_artifact(run.exp_dir / name)
    remove_artifact(get_tables(run).path)
    if get_latest_report(run).is_finished():
        remove_artifact(get_latest_report(run).path)


def back_up_unrecorded_summaries(run: Run) -> None:
    """Move away the summaries of elvc 0.3.0 and earlier, which have no records and so would stop the run."""
    paths = (
        [run.exp_dir / name for name in SUMMARY_NAMES]
        if read_record(run.exp_dir / "tables").get("step") == "tables 1"
        else []
    )
    latest = get_latest_report(run).path
    if latest.is_file() and latest.stat().st_size < 1000 and b"http-equiv" in latest.read_bytes():
        paths.append(latest)
    for path in paths:
        if path.exists() and not get_record_path(path).exists():
            back_up(path, run.workdir)
