#!/usr/bin/env python3
"""Stage 8: the tables and the page, with each speaker and each system whose scores are current."""

import argparse
from pathlib import Path

from elvc.errors import exit_on_error
from elvc.io import files
from elvc.io.html import render_template
from elvc.io.tables import format_tsv
from elvc.recipe.experiment import Experiment
from elvc.recipe.summaries import get_latest_report, get_report_link, get_summary, get_tables
from elvc.report.document import build_page_tables, build_tables, format_document
from elvc.report.export import write_export
from elvc.report.page import render_report
from elvc.report.results import build_results_rows, build_utterance_rows, load_current_results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--export", default="", help="also write the results, with no voice in them, to this .zip")
    parser.add_argument("exp_dir", type=Path)
    args = parser.parse_args()
    exp = Experiment(args.exp_dir)
    results = load_current_results(exp)
    tables = build_tables(exp, results)
    page_tables = build_page_tables(exp, results, tables)
    table_files = {file: text for name, table in tables.items() for file, text in table.to_files(name).items()}
    summaries = {
        "results.tsv": format_tsv(build_results_rows(results, exp.corpus.simulated, exp.config.metrics.preset)),
        "RESULTS.md": format_document(exp, page_tables),
        "report.html": render_report(exp, results, page_tables),
    }
    with get_tables(exp.run).write_atomically() as directory:
        for name, text in table_files.items():
            files.write_text(directory / name, text)
    for name, text in summaries.items():
        get_summary(exp.run.exp_dir, name).write_text(text)
    if exp.run.remembered:
        get_latest_report(exp.run).write_text(render_template("latest.html", link=get_report_link(exp.run)))
    if args.export:
        texts = summaries | {"report.html": render_report(exp, results, page_tables, with_voice=False)}
        texts |= {f"tables/{name}": text for name, text in table_files.items()}
        texts |= {
            f"utterances/{'/'.join(key)}.tsv": format_tsv(build_utterance_rows(rows)) for key, rows in results.items()
        }
        write_export(Path(args.export), texts)
        print(f"The results, with no audio and no models: {args.export}")
    print(f"To look and listen: {args.exp_dir / 'report.html'}")
    print(f"All tables, with definitions: {args.exp_dir / 'RESULTS.md'}\n\n{tables['scores'].to_markdown()}", end="")


if __name__ == "__main__":
    with exit_on_error():
        main()
