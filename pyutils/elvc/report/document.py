"""The tables of an experiment, and `RESULTS.md`, which holds them all."""

import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby

from elvc.io.tables import Table, escape_markdown
from elvc.metrics import definitions
from elvc.pretrained import parse_model_name
from elvc.recipe.artifact import read_record
from elvc.recipe.experiment import Experiment
from elvc.report import diagnostics, f0_paper, lle_paper
from elvc.report.notes import describe_system, list_corpus_notes, list_run_notes, list_table_notes
from elvc.report.results import INTERVAL_NOTE, Results, build_difference_rows, build_display_rows, build_interval_rows


def build_tables(exp: Experiment, results: Results) -> dict[str, Table]:
    """Build each table that has any rows, by its file name, the main one first."""
    notes, ranked = list(list_table_notes(exp, results)), diagnostics.rank_training_pairs(exp)
    all_notes = [*notes, *list_run_notes(exp, results), *diagnostics.list_suspect_notes(ranked)]
    tables = {
        "scores": Table("Scores", build_display_rows(results, exp.corpus.simulated), all_notes),
        "intervals": Table("Scores over all speakers", build_interval_rows(results), [INTERVAL_NOTE, *notes]),
        **dict(_build_comparison_tables(exp, results, notes)),
        "phone_errors": Table(
            "Phone error rates", f0_paper.build_phone_error_rows(exp, results), [*list_corpus_notes(exp)]
        ),
        "buzz": Table("Devices", diagnostics.build_buzz_rows(exp), [diagnostics.BUZZ_DEFINITION]),
        "pairs": Table("Training pairs, worst first", diagnostics.build_pair_rows(ranked), []),
    }
    return {name: table for name, table in tables.items() if table.rows[1:]}


def _build_comparison_tables(exp: Experiment, results: Results, notes: list[str]) -> Iterator[tuple[str, Table]]:
    """Yield the comparisons with `report.against`, and with each paper that has a converted system in these results."""
    report, systems = exp.config.report, {system for system, _ in results}
    if report.against and report.against in systems:
        method = "95% paired bootstrap intervals, from resampling the test sentences with all their speakers."
        rows = build_difference_rows(results, report.against)
        yield "differences", Table(f"Differences from {report.against}", rows, [method, *notes])
    if systems & set(report.lle_paper) - {"el", "nl"}:
        lle_notes = [*notes, *lle_paper.list_differences(exp, results)]
        rows = lle_paper.build_table_rows(exp, results, {"all": exp.corpus.speakers})
        yield "lle_table_I", Table("LLE paper, Table I: all speakers", rows, lle_notes)
        groups = lle_paper.group_speakers(exp, results)
        members = " ".join(f"{group}: {', '.join(speakers)}." for group, speakers in groups.items())
        rows = lle_paper.build_table_rows(exp, results, groups)
        yield "lle_table_III", Table("LLE paper, Table III: by group of speakers", rows, [members, *lle_notes])
    if systems & set(f0_paper.list_converted_systems(exp)):
        rows = f0_paper.build_table_rows(exp, results)
        yield "f0_table_1", Table("F0 paper, Table 1", rows, [*notes, *f0_paper.list_differences(exp, results)])


def build_page_tables(exp: Experiment, results: Results, tables: dict[str, Table]) -> list[Table]:
    """Return the tables for one page, with each note once, followed by the systems, definitions and environment."""
    seen_notes: set[str] = set()
    page_tables = []
    for table in (table for name, table in tables.items() if name != "pairs"):
        page_tables.append(table._replace(notes=[note for note in table.notes if note not in seen_notes]))
        seen_notes.update(table.notes)
    systems = dict.fromkeys(system for system, _ in results)
    return [
        *page_tables,
        Table("Systems", [["System", "Set-up"], *([name, describe_system(exp.plans[name])] for name in systems)], []),
        Table("Definitions", [["Of", "Definition"], *_list_definitions(exp)], []),
        Table("Environment", [["Item", "Value"], *_list_environment_rows(exp, results)], []),
    ]


def format_document(exp: Experiment, page_tables: list[Table]) -> str:
    sections = {table.title: table.to_markdown() for table in page_tables}
    sections["Definitions"] = "\n".join(f"{escape_markdown(text)}\n" for _, text in _list_definitions(exp))
    body = "".join(f"\n## {escape_markdown(title)}\n\n{text}" for title, text in sections.items())
    return f"# Results: {escape_markdown(exp.run.tag)}\n{body}"


def _list_definitions(exp: Experiment) -> Iterator[tuple[str, str]]:
    yield from ((scorer.title, scorer.definition) for scorer in exp.scorers)
    yield "NA", 'NA is undefined. "(2 of 3)" marks a mean over fewer than all the utterances.'


def _list_environment_rows(exp: Experiment, results: Results) -> Iterator[list[str]]:
    commit = subprocess.run("git describe --always --dirty", shell=True, capture_output=True, text=True, check=False)
    yield ["date", datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")]
    yield ["corpus", f"{exp.corpus.root.name}, language {exp.run.lang or 'not given'}"]
    yield ["git, when this report was written", commit.stdout.strip() or "NA"]
    # From the records, because what is installed now may not be what computed the results.
    records = [read_record(exp.get_scores(exp.plans[system], speaker).path) for system, speaker in results]
    recorded = {entry for record in records for entry in record["versions"]}
    for name, entries in groupby(sorted(recorded, key=str.casefold), lambda entry: entry.partition(": ")[0]):
        yield [name, ", ".join(entry.partition(": ")[2] for entry in entries)]
    if exp.cer_scorers:
        yield ["ASR decoding", ", ".join(f"{name} {value}" for name, value in definitions.ASR_DECODING.items())]
    yield from (
        [parse_model_name(name).short_name, f"sha256 {model.sha256[:16]}"] for name, model in exp.models.items()
    )
