"""`elvc listening-results`: tables and a plot from listeners' answer files."""

from pathlib import Path

from elvc.io.ownership import check_replaceable, write_owned, write_owned_text
from elvc.listening import analysis
from elvc.listening.answers import read_answers, read_key


def main(directory: Path, answers: list[Path], overwrite: bool) -> None:
    key = read_key(key_path := directory / "key.json")
    paths = [
        file for path in answers for file in (sorted(path.glob("[!.]*.[jJ][sS][oO][nN]")) if path.is_dir() else [path])
    ]
    given = read_answers(key, [path for path in paths if not path.samefile(key_path)])
    tables = analysis.build_tables(key, given)
    texts = {
        directory / "results" / file: text
        for name, table in tables.items()
        for file, text in table.to_files(name).items()
    }
    plot_path = directory / "results/scores.png"
    if not overwrite:
        check_replaceable([*texts, plot_path], "move them away, or give --overwrite")
    for path, text in texts.items():
        write_owned_text(path, text)
    with write_owned(plot_path) as temporary:
        analysis.draw_scores(temporary, key, given)
    for table in tables.values():
        print(f"{table.title}\n\n{table.to_markdown()}")
    print(f"These tables, as Markdown, TSV and LaTeX, and a plot are in {directory / 'results'}")
